"""The cases `sampling` and `corpus` of compare/python-cache.toml."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import archives
import protocol

UTTERANCES, FRAMES_A_SECOND, MAX_FRAMES = 100_000, 100, 20_000

# Starts an epoch, and says how long the members of one of its batches are.
Contender = tuple[Callable[[], Iterable[Any]], Callable[[Any], list[float]]]


def ours(lengths: list[int]) -> Contender:
    from trainyard.torch import BucketSampler

    return (
        lambda: BucketSampler(lengths, max_frames=MAX_FRAMES),
        lambda batch: [lengths[index] for index in batch],
    )


def lhotse(lengths: list[int]) -> Contender:
    """The cuts are in memory and bare, and the 30 buckets are those of icefall's recipes."""
    from lhotse import CutSet, MonoCut
    from lhotse.dataset import DynamicBucketingSampler

    seconds = [frames / FRAMES_A_SECOND for frames in lengths]
    cuts = CutSet([MonoCut(str(index), 0, one, 0) for index, one in enumerate(seconds)])
    budget = MAX_FRAMES / FRAMES_A_SECOND
    return (
        lambda: DynamicBucketingSampler(cuts, max_duration=budget, num_buckets=30, shuffle=True),
        lambda batch: [cut.duration for cut in batch],
    )


def sample(contender: str) -> None:
    """The quality is the padding, as a percentage of the real frames."""
    seconds = np.random.default_rng(0).lognormal(1.8, 0.6, UTTERANCES).clip(0.5, 35)
    lengths = (seconds * FRAMES_A_SECOND).astype(int).tolist()
    start, measure = {"trainyard": ours, "lhotse": lhotse}[contender](lengths)
    # Not `list`, which would ask for a length first.
    batches, cost = protocol.measure(lambda: [batch for batch in start()])  # noqa: C416
    sizes = list(map(measure, batches))
    assert sum(map(len, sizes)) == UTTERANCES
    padded, real = sum(len(one) * max(one) for one in sizes), sum(map(sum, sizes))
    cost.report("sample", 100 * (padded / real - 1))


def feed() -> None:
    from trainyard import cache, kaldi, seq

    corpus = kaldi.Corpus(archives.FOLDER, "characters")
    batches = cache.SequenceBatches(corpus, transform=seq.SpecAugment())
    archives.report(lambda: batches)


def main() -> None:
    case, contender = protocol.arguments()
    if case == "sampling":
        sample(contender)
    else:
        feed()


if __name__ == "__main__":
    main()
