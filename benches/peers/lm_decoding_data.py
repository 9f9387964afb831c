"""Writes the input of one case of decoding with a model: scores, tokens, texts and hotwords."""

import gzip
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import protocol

MODEL = protocol.inputs() / "lm-decoding.arpa"
PIECES = 1024
WORD_START = "\u2581"
# Words beyond the commonest are rare, as in the lists that come with the real speech.
COMMON_WORDS = 5000
DISTRACTORS = 100
MANY_HOTWORDS = 10_000


def path_of(case: str, ending: str) -> Path:
    return protocol.inputs() / f"lm-decoding-{case}.{ending}"


def make_model(novels: Path) -> None:
    """A trigram from a third tool, so that it favours neither contender."""
    if not shutil.which("irstlm"):
        sys.exit("this area needs the program `irstlm`, from the Debian package of that name")
    marked, partial = MODEL.with_suffix(".txt"), MODEL.with_suffix(".partial")
    with gzip.open(novels, "rt") as lines:
        marked.write_text("".join(f"<s> {line.strip()} </s>\n" for line in lines))
    options = [f"-tr={marked}", "-n=3", "-lm=ikn", "-bo=yes", "-ps=yes", f"-o={partial}"]
    subprocess.run(["irstlm", "tlm", *options], check=True, capture_output=True)
    partial.rename(MODEL)
    marked.unlink()


def references(folder: Path) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in (folder / "ref.txt").read_text().splitlines())


def word_pieces(counts: Counter[str]) -> list[str]:
    """The blank, every letter, and the runs of letters that cover most of the text."""
    runs: Counter[str] = Counter()
    for word, count in counts.most_common(COMMON_WORDS):
        marked = WORD_START + word
        for start in range(len(marked)):
            for end in range(start + 2, min(start + 7, len(marked)) + 1):
                runs[marked[start:end]] += count
    letters = ["<pad>", WORD_START, *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"]
    return letters + [run for run, _ in runs.most_common(PIECES - len(letters))]


def spoken(rng: np.random.Generator, text: str, tokens: list[str]) -> NDArray[np.float32]:
    """A peak for each piece of the text, amid blanks, with two rivals that are spelled alike."""
    ids = {token: label for label, token in enumerate(tokens)}
    rest, rows = WORD_START + text.replace(" ", WORD_START), []
    while rest:
        piece = next(rest[:length] for length in range(7, 0, -1) if rest[:length] in ids)
        rest = rest[len(piece) :]
        alike = [
            label
            for label, other in enumerate(tokens)
            if other != piece
            and other.startswith(WORD_START) == piece.startswith(WORD_START)
            and abs(len(other) - len(piece)) <= 1
            and len(set(other) ^ set(piece)) <= 2
        ]
        frames = rng.standard_normal((rng.integers(2, 5), len(tokens)), np.float32)
        frames[0, rng.choice(alike, 2)] += rng.normal(9, 2, 2)
        frames[0, ids[piece]] += rng.normal(14, 1.5)
        frames[0, 0] += 8
        frames[1:, ids[piece]] += 7
        frames[1:, 0] += 14
        rows.append(frames)
    return np.concatenate(rows)


def main() -> None:
    case, data = sys.argv[1], Path(sys.argv[2])
    protocol.inputs().mkdir(parents=True, exist_ok=True)
    if not MODEL.exists():
        make_model(data / "speech/novels.txt.gz")
    if path_of(case, "json").exists():
        return
    counts: Counter[str] = Counter()
    with gzip.open(data / "speech/novels.txt.gz", "rt") as novels:
        for line in novels:
            counts.update(line.split())
    rng = np.random.default_rng(0)
    if case == "pieces":
        texts = references(data / "speech") | references(data / "ctc")
        tokens = word_pieces(counts)
        logits = {key: spoken(rng, text, tokens) for key, text in texts.items()}
    else:
        texts = references(data / case)
        ids = json.loads((data / case / "vocab.json").read_text())
        tokens = sorted(ids, key=ids.get)
        logits = dict(np.load(data / case / "logits.npz"))

    rows = [line.split("\t") for line in (data / "speech/hotwords.tsv").read_text().splitlines()]
    listed = {key: words.split() for key, _, words in rows}
    distractors = sorted({word for words in listed.values() for word in words})
    ranked = [word for word, _ in counts.most_common()]
    common = set(ranked[:COMMON_WORDS])
    rare = {key: sorted(set(text.split()) - common) for key, text in texts.items()}
    hotwords = [
        listed.get(key) or [*rare[key], *rng.choice(distractors, DISTRACTORS, replace=False)]
        for key in texts
    ]
    said = [word for words in rare.values() for word in words]
    many = list(dict.fromkeys([*said, *distractors, *ranked[4 * COMMON_WORDS :]]))[:MANY_HOTWORDS]

    np.savez(path_of(case, "npz"), allow_pickle=False, **logits)
    task = {"tokens": tokens, "ids": list(texts), "texts": list(texts.values())}
    path_of(case, "json").write_text(json.dumps({**task, "hotwords": hotwords, "many": many}))


if __name__ == "__main__":
    main()
