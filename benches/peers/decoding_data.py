"""Writes the input of one decoding case: packed logits and targets, with their offsets."""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import protocol

Utterance = tuple[NDArray[np.float32], NDArray[np.int64]]

# Utterances, and the frames, classes and labels of each.
SHAPES = {
    "pieces": (128, 400, 1024, 60),
    "words": (4, 100, 50_000, 12),
    "tiny": (4000, 6, 5, 2),
    "hour": (1, 180_000, 32, 50_000),
}


def path_of(case: str) -> Path:
    return protocol.inputs() / f"decoding-{case}.npz"


def speech(folder: Path) -> list[Utterance]:
    ids = json.loads((folder / "vocab.json").read_text())
    logits = np.load(folder / "logits.npz")
    lines = map(str.split, (folder / "ref.txt").read_text().splitlines())
    return [(logits[key], np.array([ids[c] for c in "|".join(words)])) for key, *words in lines]


def generated(rng: np.random.Generator, frames: int, classes: int, labels: int) -> Utterance:
    """Logits as a trained model gives them: a peak for each label, with a rival, amid blanks."""
    target = rng.integers(1, classes, labels)
    path = np.zeros(frames, np.int64)
    path[2 * np.sort(rng.choice(frames // 2, labels, replace=False))] = target
    logits = rng.standard_normal((frames, classes), np.float32)
    every_frame, noise = np.arange(frames), np.log(classes)
    logits[every_frame, rng.integers(0, classes, frames)] += noise + rng.normal(1, 2, frames)
    logits[every_frame, path] += noise + 6
    return logits, target


def main() -> None:
    case = sys.argv[1]
    path = path_of(case)
    if path.exists():
        return
    if case == "speech":
        utterances = speech(Path(sys.argv[2]) / "ctc")
    else:
        count, *shape = SHAPES[case]
        rng = np.random.default_rng(1)
        utterances = [generated(rng, *shape) for _ in range(count)]
    logits, targets = zip(*utterances, strict=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial.npz")
    np.savez(
        partial,
        logits=np.concatenate(logits),
        offsets=np.cumsum([0, *map(len, logits)]),
        labels=np.concatenate(targets),
        label_offsets=np.cumsum([0, *map(len, targets)]),
    )
    partial.rename(path)


if __name__ == "__main__":
    main()
