"""Normalisers and compounds, against `whisper-normalizer` and `kaldialign`."""

import json
import pickle
import random
from pathlib import Path

import kaldialign
import pytest
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

import trainyard


@pytest.fixture
def data(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benches" / "peers")
    import normalizing_data

    return normalizing_data


@pytest.fixture
def texts(data):
    generator = random.Random(2)
    numbers = data.SMALL + data.TENS + data.POWERS + data.INFLECTED + 2 * data.JOINERS
    numbers += ["0", "1", "10", "1.5", "0.0", "$0", "$1", "$0.5", "x"]
    scraps = data.CONTRACTIONS + data.SIGNS + data.FOREIGN + list("0011 5sst'''    ..$%,\t\x1c")
    return [
        "5mm, mhm5",
        *(text for pair in data.pairs(1500, seed=2) for text in pair),
        *(" ".join(generator.choices(numbers, k=generator.randint(1, 8))) for _ in range(4000)),
        *("".join(generator.choices(scraps, k=generator.randint(1, 7))) for _ in range(4000)),
    ]


@pytest.mark.parametrize(
    ("name", "oracle"),
    [("whisper", EnglishTextNormalizer()), ("whisper-basic", BasicTextNormalizer())],
)
def test_whispers_normalisers_equal_the_oracle(data, texts, name, oracle):
    spellings = json.loads(data.spellings()) if name == "whisper" else None
    ours = trainyard.normalize(texts, name, spellings=spellings)
    for text, normalized in zip(texts, ours, strict=True):
        assert normalized == " ".join(oracle(text).split()), text


@pytest.mark.filterwarnings("ignore:.*many errors")
@pytest.mark.parametrize("costs", [None, (4, 3, 3)])
def test_compounds_equal_kaldialigns(costs):
    generator = random.Random(3)
    words = ["a", "b", "ab", "ba", "aa", "aab", "c"]
    sides = [
        [generator.choices(words, k=generator.randint(1, most)) for most in [9] * 2000 + [300] * 9]
        for _ in range(2)
    ]
    report = trainyard.score(*sides, merge_compounds=True, costs=costs)
    for ours, said, heard in zip(report.utterances, *sides, strict=True):
        theirs = kaldialign.edit_distance(said, heard, costs is not None, merge_compounds=True)
        split = [ours.substitutions, ours.deletions, ours.insertions, ours.reference_length]
        assert split == [theirs[kind] for kind in ("sub", "del", "ins", "ref_len")]


def test_a_report_names_its_method_and_outlives_its_spellings_file(tmp_path):
    path = tmp_path / "normalizer.json"
    path.write_text('{"grey": "gray"}')
    report = trainyard.score(
        "TWENTY GREY CATS", "20 gray cats.", normalize="whisper", spellings=path
    )
    path.unlink()
    report = pickle.loads(pickle.dumps(report))
    assert report.errors == 0
    assert report.method == "kaldi rules, words, whisper normaliser, 1 spelling"


def test_units_and_notes():
    assert trainyard.score("我用 python", "我爱python", unit="mixed").error_rate == 1 / 3
    assert trainyard.score("ab c", "a bc", unit="char", ignore_spaces=True).errors == 0
    with pytest.warns(UserWarning, match='normalize="plain" the WER is 0.00%'):
        trainyard.score("GOOD DAY", "Good day!")
    with pytest.warns(UserWarning, match="spellings="):
        trainyard.score("a", "a", normalize="whisper")


def test_bad_input_is_refused(tmp_path):
    (tmp_path / "pairs").write_text("grey gray\nGrey silver\n")
    with pytest.raises(ValueError, match="pairs, line 2"):
        trainyard.normalize("a", spellings=tmp_path / "pairs")
    with pytest.raises(FileNotFoundError):
        trainyard.normalize("a", spellings=tmp_path / "absent")
    with pytest.raises(TypeError, match="strings"):
        trainyard.normalize("a", spellings={"a": 1})
    with pytest.raises(TypeError, match=r"texts\[1\]"):
        trainyard.normalize(["a", None])
    with pytest.raises(ValueError, match="whisper-basic"):
        trainyard.normalize("a", "english")
    with pytest.raises(TypeError, match="normalize"):
        trainyard.score("a", "a", normalize=True)
