import json
import pickle

import numpy as np
import pytest
from test_ctc import LABELS, program

from trainyard.ctc import Decoder

ARPA = """\\data\\
ngram 1=6

\\1-grams:
-3 <unk>
-99 <s>
-1 </s>
-0.5 a
-1 ab
-2 ba

\\end\\
"""
# "A", and then "A" by a small lead over "B".
UNSURE = np.array([[0, 0, 9, 0], [9, 0, 0, 0], [0, 0, 9, 8.5]], np.float32)


@pytest.fixture
def lm(tmp_path):
    (tmp_path / "lm.arpa").write_text(ARPA)
    return tmp_path / "lm.arpa"


@pytest.fixture
def corpus(tmp_path):
    random = np.random.default_rng(0)
    scores = {f"u{n}": 3 * random.standard_normal((n, 4), np.float32) for n in range(1, 20)}
    np.savez(tmp_path / "scores.npz", **scores)
    (tmp_path / "vocab.json").write_text(json.dumps(LABELS))
    return scores, ["decode", tmp_path / "scores.npz", "--vocab", tmp_path / "vocab.json"]


def test_lists_and_times_are_the_programs(tmp_path, lm, corpus):
    scores, command = corpus
    (tmp_path / "hot.txt").write_text("bb a\t3\nbab\t5\n")
    flags = ["--lm", lm, "--hotwords", tmp_path / "hot.txt", "--alpha", 0.8, "--beta", -0.5]
    printed = program(*command, *flags, "--n-best", 3, "--to", "json", "--frame-seconds", 0.5)
    decoder = Decoder(LABELS, lm=lm, alpha=0.8, beta=-0.5, frame_seconds=0.5)
    hotwords = {"bb a": 3, "bab": 5}
    lists = decoder.n_best_batch(scores.values(), n=3, hotwords=hotwords, times=True)
    for found, expected in zip(lists, json.loads("".join(printed))["recordings"], strict=True):
        assert [(one.text, one.score, [w._asdict() for w in one.words]) for one in found] == [
            (one["text"], one["score"], one["words"]) for one in expected["hypotheses"]
        ]


def test_tuning_is_the_programs(tmp_path, lm, corpus):
    scores, command = corpus
    decoder = Decoder(LABELS, lm=lm)
    texts = Decoder(LABELS, lm=lm, alpha=0.3, beta=4, unknown_offset=-2).decode_batch(
        scores.values()
    )
    assert decoder.decode_batch(scores.values()) != texts
    tuning = decoder.tune(scores.values(), texts)
    assert tuning.errors == 0 < tuning.errors_before
    assert decoder.decode_batch(scores.values()) == texts
    lines = [f"{key} {text}\n" for key, text in zip(scores, texts, strict=True)]
    (tmp_path / "ref.txt").write_text("".join(lines))
    (flags,) = program(*command, "--lm", lm, "--tune", tmp_path / "ref.txt")
    assert tuple(map(float, flags.split()[1::2])) == tuning[:3]


def test_a_changed_list_of_hotwords_is_noticed():
    decoder, hotwords = Decoder(LABELS), ["ab"]
    assert decoder.decode(UNSURE, hotwords=hotwords) == "AB"
    hotwords[0] = "bbb"
    assert decoder.decode(UNSURE, hotwords=hotwords) == "AA"
    assert decoder.decode(UNSURE, hotwords=iter(["ab"])) == "AB"
    decoder.hotword_weight = 0.1
    assert decoder.decode(UNSURE, hotwords=["ab"]) == "AA"


def test_a_calls_hotwords_replace_the_decoders():
    decoder = Decoder(LABELS, hotwords=np.array(["ab"]))
    assert decoder.decode(UNSURE) == "AB"
    assert decoder.n_best(UNSURE, hotwords=[]) == Decoder(LABELS).n_best(UNSURE)


def test_a_pickle_holds_the_model(lm):
    decoder = Decoder(LABELS, lm=lm, beta=0.25, hotwords={"b": 2})
    saved = pickle.dumps(decoder)
    lm.unlink()
    assert pickle.loads(saved).n_best(UNSURE) == decoder.n_best(UNSURE)
    assert decoder.decode(UNSURE) == "AB"


@pytest.mark.parametrize("has_model", [False, True])
def test_a_stream_gives_the_words_of_the_whole(lm, corpus, has_model):
    decoder, scores = Decoder(LABELS, lm=lm if has_model else None), corpus[0]["u19"]
    stream = decoder.stream()
    assert (stream.text(), stream.words()) == ("", [])
    for start in range(0, 19, 4):
        with pytest.raises(ValueError, match="classes"):
            stream.push(scores[:1, :3])
        stream.push(scores[None, start : start + 4])
        assert stream.text() == decoder.decode(scores[: start + 4])
    assert stream.words() == decoder.words(scores)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda lm: Decoder(LABELS, lm=lm, alpha=-1), ValueError, "alpha must be"),
        (lambda lm: Decoder(LABELS, alpha=1), ValueError, "needs a language model"),
        (lambda lm: Decoder(["<pad>", "|", "Я"], lm=lm), ValueError, "can spell few"),
        (lambda lm: Decoder(LABELS, lm=lm.with_name("none")), FileNotFoundError, "none"),
        (lambda lm: Decoder(LABELS, hotwords=["abc"]), ValueError, 'hotword "abc"'),
        (lambda lm: Decoder(LABELS).decode(UNSURE, hotwords="ab"), TypeError, "list of phrases"),
        (lambda lm: Decoder(LABELS).stream(beam=0), ValueError, "beam width"),
        (lambda lm: Decoder(LABELS).tune([UNSURE], ["a"]), ValueError, "needs a language model"),
        (lambda lm: Decoder(LABELS, lm=lm).tune([UNSURE], []), ValueError, "but 0 texts"),
        (lambda lm: Decoder(LABELS, lm=lm).tune([], []), ValueError, "no words"),
    ],
)
def test_faults_are_named(lm, call, kind, message):
    with pytest.raises(kind, match=message):
        call(lm)
