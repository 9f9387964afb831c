import itertools
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from trainyard import kaldi
from trainyard.ctc import Decoder

SAMPLES = Path(__file__).parents[3] / "samples"
LABELS = ["<pad>", "|", "A", "B"]


def peaks(path, classes=4):
    return 9 * np.eye(classes, dtype=np.float32)[path]


def program(*arguments):
    command = [sys.executable, "-m", "trainyard", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.parametrize("beam", [None, 8])
def test_texts_are_the_programs(tmp_path, beam):
    random = np.random.default_rng(0)
    scores = {f"u{n}": 3 * random.standard_normal((n, 4), np.float32) for n in range(1, 60)}
    scores["u9"][-3:] = -100
    np.savez(tmp_path / "scores.npz", **scores)
    vocab = tmp_path / "vocab.json"
    vocab.write_text(json.dumps(LABELS))
    flags = ["--beam", beam] if beam else []
    lines = program("decode", tmp_path / "scores.npz", "--vocab", vocab, *flags)
    expected = [line.partition(" ")[2] for line in lines]
    decoder = Decoder(vocab)
    assert [decoder.decode(one, beam=beam) for one in scores.values()] == expected
    assert decoder.decode_batch(scores.values(), beam=beam) == expected
    words = decoder.words_batch(scores.values(), beam=beam)
    assert [" ".join(word.text for word in found) for found in words] == expected


def test_alignment_is_the_programs():
    files = SAMPLES / "scores.ark", SAMPLES / "said.txt", "--vocab", SAMPLES / "vocab.json"
    expected = program("align", *files, "--frame-seconds", 0.04)
    scores = dict(kaldi.read(files[0]))
    decoder = Decoder(files[3], frame_seconds=0.04)
    found = decoder.align_batch(scores.values(), ["No tea.", "Too"])
    assert found[1] == decoder.align(scores["utt2"], "Too")
    assert expected == [
        f"{key} 1 {start:.3f} {end - start:.3f} {text} {confidence:.3f}"
        for key, words in zip(scores, found, strict=True)
        for text, start, end, confidence in words
    ]


@pytest.mark.parametrize(
    ("labels", "options", "path"),
    [
        (["", " ", "A", "B"], {}, [2, 0, 2, 1, 3]),
        ([" ", "A", "B", ""], {}, [1, 3, 1, 0, 2]),
        ([" ", "A", "B"], {"blank": 3}, [1, 3, 1, 0, 2]),
        (["_", "+", "A", "B"], {"blank": 0, "words": 1}, [2, 0, 2, 1, 3]),
        (["<blk>", "▁A", "A", "▁B"], {}, [1, 2, 2, 3]),
        ({"B": 3, "A": 2, "|": 1, "<pad>": 0}, {}, [2, 0, 2, 1, 3]),
        ({"|": 0, "A": 1, "B": 2, "[PAD]": 3, "<s>": 4, "</s>": 5}, {}, [1, 3, 1, 0, 2]),
    ],
)
def test_labels_in_each_form_survive_a_pickle(labels, options, path):
    decoder = Decoder(labels, **options)
    assert decoder.decode(peaks(path)) == "AA B"
    assert pickle.loads(pickle.dumps(decoder)).decode(peaks(path)) == "AA B"


def test_a_pickle_needs_no_files(tmp_path):
    files = tmp_path / "vocab.json", tmp_path / "added_tokens.json"
    files[0].write_text('{"|": 0, "A": 1}')
    files[1].write_text('{"<pad>": 2}')
    saved = pickle.dumps(Decoder(files[0]))
    for file in files:
        file.unlink()
    assert pickle.loads(saved).decode(peaks([1, 2, 1], 3)) == "AA"


def unaligned(values):
    records = np.zeros(values.shape, [("byte", "u1"), ("value", "f4")])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize(
    "form",
    [
        lambda values: values.astype(np.float16),
        lambda values: values.astype(">f8"),
        lambda values: values.astype(">f4"),
        lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
        lambda values: np.broadcast_to(values, values.shape),
        lambda values: values[None],
        lambda values: values[:, None],
        lambda values: torch.tensor(values, requires_grad=True).log_softmax(1),
        lambda values: torch.tensor(values).bfloat16(),
        np.asfortranarray,
        np.ndarray.tolist,
        unaligned,
    ],
)
def test_scores_in_any_form(form):
    assert Decoder(LABELS).decode(form(peaks([2, 0, 2, 1, 3]))) == "AA B"


def test_padding_is_never_read_and_times_count_from_the_first_frame():
    padded = np.stack([peaks([2, 0, 3, 3]), peaks([3, 1, 2, 2])])
    padded[0, 2:] = np.nan
    decoder = Decoder(LABELS)
    assert decoder.decode_batch(padded, [2, 4]) == ["A", "B A"]
    time_first = torch.tensor(padded).transpose(0, 1)
    assert decoder.decode_batch(time_first, torch.tensor([0, 1]), batch_first=False) == ["", "B"]
    assert decoder.decode_batch([]) == []
    late = np.concatenate([np.zeros((3, 4)), padded[1]])
    assert [word[:3] for word in decoder.words(late)] == [("B", 3, 4), ("A", 5, 7)]


def test_n_best_equals_exhaustive_search():
    probabilities = np.random.default_rng(1).dirichlet(np.ones(3), 5)
    totals = {}
    for path in itertools.product(range(3), repeat=5):
        labels = tuple(label for label, _ in itertools.groupby(path) if label)
        totals[labels] = totals.get(labels, 0) + probabilities[range(5), path].prod()
    decoder = Decoder(["", "a", "b"], kind="probabilities")
    found = decoder.n_best(probabilities, 6)
    assert [tuple(one.labels) for one in found] == sorted(totals, key=totals.get)[::-1][:6]
    assert np.exp([one.score for one in found]) == pytest.approx(sorted(totals.values())[:-7:-1])
    assert found[0].text == decoder.decode(probabilities, beam=100)
    assert decoder.n_best_batch([probabilities], n=6) == [found]


GOOD = peaks([2, 3])


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda d: d.decode(GOOD[0]), ValueError, "2-dimensional"),
        (lambda d: d.decode("AB"), TypeError, "real numbers"),
        (lambda d: d.decode(GOOD + 0j), TypeError, "real numbers"),
        (lambda d: d.decode(peaks([1], 3)), ValueError, "4 tokens, but the scores have 3"),
        (lambda d: d.decode(GOOD / 9), ValueError, "kind='probabilities'"),
        (lambda d: d.decode(np.empty((10**12, 0))), ValueError, "too large"),
        (lambda d: d.decode(np.broadcast_to(GOOD[0], (10**12, 4))), ValueError, "too large"),
        (lambda d: d.decode(GOOD, beam=-1), ValueError, "beam cannot be -1"),
        (lambda d: d.decode(GOOD, beam=10**30), ValueError, "beam cannot be"),
        (lambda d: d.decode(GOOD, beam=2.5), TypeError, "beam must be an integer"),
        (lambda d: d.n_best(GOOD, 5, beam=2), ValueError, "beam width"),
        (lambda d: d.decode_batch([GOOD, GOOD * np.nan]), ValueError, "utterance 1: frame 0"),
        (lambda d: d.decode_batch([GOOD], [3]), ValueError, "only 2"),
        (lambda d: d.decode_batch([GOOD], [-1]), ValueError, "lengths cannot be -1"),
        (lambda d: d.decode_batch([GOOD], [0.5]), TypeError, "integers"),
        (lambda d: d.decode_batch([GOOD], [1, 1]), ValueError, "1 utterances but 2 lengths"),
        (lambda d: d.align_batch([GOOD], []), ValueError, "0 texts"),
        (lambda d: d.align(GOOD, "AAB", exact=True), ValueError, "needs 4 frames"),
        (lambda d: d.align(GOOD, "AC", exact=True), ValueError, "cannot spell"),
        (lambda _: Decoder(["a", "b"]), ValueError, "blank="),
        (lambda _: Decoder({"<pad>": 0, "a": 2}), ValueError, "no token has id 1"),
        (lambda _: Decoder({"<pad>", "a"}), TypeError, "no order"),
        (lambda _: Decoder([0, 1]), TypeError, "must be a str"),
        (lambda _: Decoder("missing.json"), FileNotFoundError, "missing.json"),
    ],
)
def test_bad_input(call, kind, message):
    with pytest.raises(kind, match=message):
        call(Decoder(LABELS))


def test_a_ragged_array_is_a_batch():
    ragged = np.array([np.eye(3)[[1, 0, 1]] * 9, np.eye(3)[[2]] * 9], dtype=object)
    assert Decoder(["<pad>", "a", "b"]).decode_batch(ragged) == ["aa", "b"]
