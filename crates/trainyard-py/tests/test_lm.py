import pickle
import random

import kenlm
import pytest

from trainyard import lm


def sentences(seed, count):
    draw = random.Random(seed)
    return [
        " ".join(f"é{int(draw.paretovariate(0.6))}" for _ in range(draw.randint(1, 9)))
        for _ in range(count)
    ]


TRAIN, HELD_OUT = sentences(0, 2000), sentences(1, 100)


@pytest.fixture(scope="module")
def model():
    return lm.estimate(TRAIN)


@pytest.mark.parametrize(("order", "prune"), [(2, []), (3, [0, 0, 1]), (5, []), (6, [1, 1, 2])])
@pytest.mark.filterwarnings("ignore:the text is too small")
def test_kenlm_loads_what_we_write_and_gives_the_same_bits(order, prune, tmp_path):
    ours = lm.estimate(TRAIN, order, prune=prune)
    ours.save(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    assert ours.order == theirs.order == order
    for sentence in HELD_OUT + TRAIN[:100]:
        for bos, eos in [(True, True), (False, True), (True, False)]:
            expected = [log10 for log10, _, _ in theirs.full_scores(sentence, bos, eos)]
            assert ours.word_scores(sentence, bos, eos) == expected
            assert ours.score(sentence, bos, eos) == pytest.approx(sum(expected))
        assert ours.perplexity([sentence]).with_unknown == pytest.approx(
            theirs.perplexity(sentence), rel=1e-4
        )
        assert all((word in ours) == (word in theirs) for word in [*sentence.split(), "<unk>"])


def test_files_iterables_snapshots_and_pickles_agree(model, tmp_path):
    (tmp_path / "train").write_text("\n".join(TRAIN), "utf-8")
    (tmp_path / "held-out").write_text("\n".join(HELD_OUT), "utf-8")
    model.save(tmp_path / "m", "snapshot")
    assert (tmp_path / "m").read_bytes().startswith(b"\x89TRNYRD")
    expected = model.perplexity(iter(HELD_OUT))
    assert expected.sentences == 100
    assert expected.without_unknown < expected.with_unknown
    for other in [
        lm.estimate(str(tmp_path / "train"), n_jobs=1),
        lm.load(tmp_path / "m"),
        pickle.loads(pickle.dumps(model)),
    ]:
        assert (other.counts, other.words()) == (model.counts, model.words())
        assert other.perplexity(tmp_path / "held-out") == expected


def test_oddities_warn(tmp_path):
    (tmp_path / "m").write_text("\\data\\\nngram 1=2\n\\1-grams:\n-1 a\n-1 </s>\n\\end\\\n")
    with pytest.warns(UserWarning, match="no <unk>"):
        assert lm.load(tmp_path / "m").score("b") == -101
    with pytest.warns(UserWarning, match="too small"):
        lm.estimate(["a b"])


def test_mistakes_are_named(model, tmp_path):
    with pytest.raises(FileNotFoundError):
        lm.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError):
        model.perplexity("a sentence is not a file")
    with pytest.raises(TypeError, match=r"text\[1\] must be a string"):
        lm.estimate(["a", ["b"]])
    with pytest.raises(ValueError, match=r"text\[0\]: </s> stands inside"):
        lm.estimate(["a </s> b"])
    with pytest.raises(ValueError, match="no words"):
        model.perplexity([])
    with pytest.raises(ValueError, match="format must be"):
        model.save(tmp_path / "m", "binary")
    with pytest.raises(TypeError, match=r"lm\.load"):
        lm.Model("m.arpa")
