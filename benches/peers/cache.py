"""numpy and torch on the epochs of src/bin/cache.rs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import protocol
from seq import scramble

Frames = NDArray[np.float32]
Targets = NDArray[np.int32]
Epoch = Callable[[], Iterator[tuple[Frames, Targets]]]

CAPACITY, BATCH = 32_768, 256
# Segments, the shortest, the longest, values a frame, and neighbours on either side.
CASES = {
    "narrow": (2500, 100, 1500, 40, 0),
    "wide": (500, 100, 1500, 440, 0),
    "spliced": (2500, 100, 1500, 40, 5),
    "crumbs": (1_000_000, 1, 1, 40, 0),
    "monolith": (1, 10_000_000, 10_000_000, 13, 0),
}


@dataclass
class Corpus:
    features: Frames
    targets: Targets
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    context: int

    def segments(self) -> list[tuple[Frames, Targets]]:
        """Each in memory of its own, as the other side has them."""
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [(self.features[a:b].copy(), self.targets[a:b].copy()) for a, b in bounds]


def make_corpus(count: int, shortest: int, longest: int, width: int, context: int) -> Corpus:
    lengths = (shortest + scramble(count) % (longest + 1 - shortest)).astype(np.int64)
    ends = np.cumsum(lengths)
    frames = int(ends[-1])
    values = scramble(frames).astype(np.uint8)[:, None] + np.arange(width).astype(np.uint8)
    targets = np.arange(frames, dtype=np.int32) % 7
    return Corpus(values.astype(np.float32), targets, ends - lengths, ends, context)


def server(
    rows: Frames, targets: Targets, context: int
) -> Callable[[NDArray[np.int64]], Iterator[tuple[Frames, Targets]]]:
    """Serves batches of the windows that begin at the given rows, each in one copy."""
    width, span = rows.shape[1], 2 * context + 1
    features, labels = np.empty((BATCH, width), np.float32), np.empty(BATCH, np.int32)
    windows = np.lib.stride_tricks.sliding_window_view(rows.ravel(), span * width)[::width]

    def serve(order: NDArray[np.int64]) -> Iterator[tuple[Frames, Targets]]:
        for start in range(0, len(order), BATCH):
            chosen = order[start : start + BATCH]
            # Without "clip", `take` goes through a buffer. It would also copy all the windows.
            yield (
                windows[chosen]
                if context
                else rows.take(chosen, 0, features[: len(chosen)], "clip"),
                targets.take(chosen, 0, labels[: len(chosen)], "clip"),
            )

    return serve


def numpy_cache(corpus: Corpus) -> Epoch:
    """Copies segments into a fill, shuffles its indices, and takes each batch out."""
    context, whole = corpus.context, corpus.segments()
    cuts = (slice(at, at + CAPACITY) for at in range(0, len(corpus.targets), CAPACITY))
    segments = whole if len(whole) > 1 else [(whole[0][0][cut], whole[0][1][cut]) for cut in cuts]
    rows = np.empty((3 * CAPACITY, corpus.features.shape[1]), np.float32)
    targets, steps = np.empty(len(rows), np.int32), np.arange(len(rows))
    serve = server(rows, targets, context)

    def fill(parts: list[tuple[Frames, Targets]], frames: int) -> NDArray[np.int64]:
        if not context:
            np.concatenate([part[0] for part in parts], out=rows[:frames])
            np.concatenate([part[1] for part in parts], out=targets[:frames])
            return steps[:frames]
        at, starts = 0, []
        for features, labels in parts:
            end = at + context + len(labels)
            rows[at : at + context] = features[0]
            rows[at + context : end] = features
            rows[end : end + context] = features[-1]
            targets[at : end - context] = labels
            starts.append(steps[at : end - context])
            at = end + context
        return np.concatenate(starts)

    def epoch() -> Iterator[tuple[Frames, Targets]]:
        random = np.random.default_rng(0)
        parts, frames = [], 0
        for index in random.permutation(len(segments)).tolist():
            parts.append(segments[index])
            frames += len(parts[-1][1])
            if frames >= CAPACITY:
                yield from serve(random.permutation(fill(parts, frames)))
                parts, frames = [], 0
        if parts:
            yield from serve(random.permutation(fill(parts, frames)))

    return epoch


def numpy_index(corpus: Corpus) -> Epoch:
    """Takes batches straight from one array of the whole corpus, which is padded beforehand."""
    context, rows, targets = corpus.context, corpus.features, corpus.targets
    starts = np.arange(len(targets))
    if context:
        segments = corpus.segments()
        rows = np.concatenate(
            [np.pad(f, ((context, context), (0, 0)), "edge") for f, _ in segments]
        )
        targets = np.concatenate([np.pad(labels, (0, 2 * context)) for _, labels in segments])
        starts += 2 * context * np.repeat(np.arange(len(segments)), corpus.ends - corpus.starts)
    serve = server(rows, targets, context)

    def in_order_of(segments: NDArray[np.int64]) -> NDArray[np.int64]:
        # Segments of one frame need no slice each.
        if len(segments) == len(starts):
            return starts[segments]
        return np.concatenate([starts[corpus.starts[at] : corpus.ends[at]] for at in segments])

    def epoch() -> Iterator[tuple[Frames, Targets]]:
        random = np.random.default_rng(0)
        order = random.permutation(len(corpus.ends))
        shuffled = in_order_of(order)
        for start in range(0, len(shuffled), CAPACITY):
            yield from serve(random.permutation(shuffled[start : start + CAPACITY]))

    return epoch


def torch_loader(corpus: Corpus) -> Epoch:
    """Fetches each batch whole, by a tensor of indices. By default it would fetch every frame."""
    import torch
    from torch.utils.data import DataLoader, Dataset

    torch.set_num_threads(protocol.threads())
    features, targets = torch.from_numpy(corpus.features), torch.from_numpy(corpus.targets)

    class Batches(Dataset):
        def __getitem__(self, chosen: Any) -> tuple[Any, Any]:
            return features.index_select(0, chosen), targets.index_select(0, chosen)

    def epoch() -> Iterator[tuple[Frames, Targets]]:
        order = torch.randperm(len(targets)).split(BATCH)
        loader = DataLoader(Batches(), batch_size=None, sampler=order, collate_fn=lambda pair: pair)
        return ((rows.numpy(), labels.numpy()) for rows, labels in loader)

    return epoch


def checksum(features: Frames, targets: Targets) -> float:
    columns = (np.arange(features.shape[1]) % 16).astype(np.float32)
    return float((features @ columns).astype(np.float64) @ (targets + 1)) + len(targets)


def main() -> None:
    case, contender = protocol.arguments()
    peers = {"numpy-cache": numpy_cache, "numpy-index": numpy_index, "torch": torch_loader}
    corpus = make_corpus(*CASES[case])
    epoch = peers[contender](corpus)
    total = sum(checksum(*batch) for batch in epoch())
    _, cost = protocol.measure(lambda: sum(1 for _ in epoch()))
    if contender == "numpy-cache":
        # Like `Cache::feed`, it takes the segments one at a time.
        segments = corpus.segments()
        cost = cost.with_calls(lambda: [len(targets) for _, targets in segments])
        cost.report("pushed", total)
    cost.report("epoch", total)


if __name__ == "__main__":
    main()
