"""Writes the input of one aligning case: a long recording, its exact text and a faulty one."""

import gzip
import itertools
import json
import random
import sys
from pathlib import Path

import numpy as np

import protocol

HOUR = 180_000
# The shares of the utterances that lack a text or follow an unspoken line, and of digits.
FAULTS, DIGITS = 1 / 8, 0.03


def main() -> None:
    case, data = sys.argv[1], Path(sys.argv[2])
    path = protocol.inputs() / f"aligning-{case}.json"
    if path.exists():
        return
    folder = data / ("ctc" if case == "noisy" else "speech")
    logits = dict(np.load(folder / "logits.npz"))
    utterances = [line.split() for line in (folder / "ref.txt").read_text().splitlines()]
    with gzip.open(data / "speech/novels.txt.gz", "rt") as novels:
        others = [line.split() for line in itertools.islice(novels, 100_000, 110_000)]
    rng = random.Random(1)
    if case == "hour":
        utterances *= 5
        rng.shuffle(utterances)
        ends = np.cumsum([len(logits[key]) for key, *_ in utterances])
        utterances = utterances[: np.searchsorted(ends, HOUR) + 1]

    exact: list[str] = []
    lines: list[list[str]] = []
    # For each word of the lines, its place in the exact text.
    places: list[int | None] = []
    for _, *words in utterances:
        if rng.random() < FAULTS:
            lines.append(rng.choice(others))
            places += [None] * len(lines[-1])
        if rng.random() >= FAULTS:
            lines.append([str(rng.randrange(2000)) if rng.random() < DIGITS else w for w in words])
            places += range(len(exact), len(exact) + len(words))
        exact += words

    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path.with_suffix(".npy"), np.concatenate([logits[key] for key, *_ in utterances]))
    ids = json.loads((folder / "vocab.json").read_text())
    texts = {"exact": " ".join(exact), "faulty": "\n".join(map(" ".join, lines))}
    path.write_text(json.dumps({"tokens": sorted(ids, key=ids.get), "places": places, **texts}))


if __name__ == "__main__":
    main()
