"""numpy and torch on the padding and transforms of src/bin/seq.rs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import protocol

Frames = NDArray[np.float32]

BATCH = 32
CONTEXT = 5
WINDOW, MIN_WINDOW = 600, 100
# Utterances, the shortest, the longest, and values a frame.
CASES = {"short": (3200, 12, 100, 13), "long": (256, 100, 1500, 40)}


def scramble(count: int) -> NDArray[np.uint32]:
    mixed = np.arange(count, dtype=np.uint32) * np.uint32(2_654_435_761)
    return ((mixed ^ (mixed >> np.uint32(15))) * np.uint32(2_246_822_519)) >> np.uint32(8)


def make_corpus(count: int, shortest: int, longest: int, width: int) -> list[Frames]:
    ends = np.cumsum(shortest + scramble(count) % (longest + 1 - shortest), dtype=np.int64)
    values = scramble(int(ends[-1]) * width).astype(np.float32) / np.float32(1 << 20)
    return [part.copy() for part in np.split(values.reshape(-1, width), ends[:-1])]


def checksum(array: Frames) -> float:
    return float(np.abs(array.ravel()).astype(np.float64) @ (np.arange(array.size) % 7))


class Transforms:
    """Each transform in the fastest numpy form found, with its scratch space made once."""

    def __init__(self, longest: int, width: int) -> None:
        self.width = width
        self.ones = np.ones(longest, np.float32)
        self.padded, self.first, self.second, self.far = np.empty(
            (4, longest + 2 * CONTEXT, width), np.float32
        )
        self.windows = np.lib.stride_tricks.sliding_window_view(
            self.padded.ravel(), (2 * CONTEXT + 1) * width
        )[::width]
        self.sums = np.zeros((2, longest + 1, width))
        self.steps = np.arange(longest)

    def clamp(self, frames: Frames, context: int) -> Frames:
        padded: Frames = self.padded[: len(frames) + 2 * context]
        padded[:context] = frames[0]
        padded[context:-context] = frames
        padded[-context:] = frames[-1]
        return padded

    def cmvn(self, frames: Frames, out: Frames) -> None:
        # A product with ones is several times as fast as mean(axis=0).
        length = len(frames)
        ones, squares = self.ones[:length], self.first[:length]
        np.subtract(frames, ones @ frames / length, out=out)
        variance = ones @ np.square(out, out=squares) / length
        out *= np.maximum(variance, 1e-20) ** -0.5

    def sliding_cmvn(self, frames: Frames, out: Frames) -> None:
        length = len(frames)
        if length <= MIN_WINDOW:
            self.cmvn(frames, out)
            return
        start = np.maximum(self.steps[:length] - WINDOW, 0)
        end = np.maximum(self.steps[:length] + 1, MIN_WINDOW)
        sums = self.sums[:, 1 : length + 1]
        sums[0] = frames
        np.square(sums[0], out=sums[1])
        np.cumsum(sums, axis=1, out=sums)
        moments = self.sums.take(end, axis=1)
        moments -= self.sums.take(start, axis=1)
        moments *= 1 / (end - start)[:, None]
        mean, variance = moments
        np.subtract(frames, mean, out=out)
        variance -= np.square(mean, out=mean)
        out /= np.sqrt(np.maximum(variance, 1e-10, out=variance), out=variance)

    def slope(self, frames: Frames, scratch: Frames) -> Frames:
        length = len(frames) - 4
        near = np.subtract(frames[3:-1], frames[1:-3], out=scratch[:length])
        far = np.subtract(frames[4:], frames[:-4], out=self.far[:length])
        near *= 0.1
        far *= 0.2
        near += far
        return near

    def deltas(self, frames: Frames, out: Frames) -> None:
        width = self.width
        first = self.slope(self.clamp(frames, 4), self.first)
        out[:, :width] = frames
        out[:, width : 2 * width] = first[2:-2]
        out[:, 2 * width :] = self.slope(first, self.second)

    def splice(self, frames: Frames, out: Frames) -> None:
        self.clamp(frames, CONTEXT)
        np.copyto(out, self.windows[: len(frames)])


def run_numpy(corpus: list[Frames]) -> None:
    def apply(transform: Callable[[Frames, Frames], None], buffer: Frames) -> None:
        for frames in corpus:
            transform(frames, buffer[: len(frames)])

    def idle(frames: Frames, out: Frames) -> None:
        """One call into numpy, though each transform makes several."""
        np.copyto(out[0, :1], frames[0, :1])

    longest, width = max(frames.shape for frames in corpus)
    transforms = Transforms(longest, width)
    for row, transform, copies in [
        ("cmvn", transforms.cmvn, 1),
        ("sliding-cmvn", transforms.sliding_cmvn, 1),
        ("deltas", transforms.deltas, 3),
        ("splice", transforms.splice, 2 * CONTEXT + 1),
    ]:
        buffer = np.ones((longest, copies * width), np.float32)
        _, cost = protocol.measure(partial(apply, transform, buffer))
        total = checksum(buffer)
        cost.with_calls(partial(apply, idle, buffer)).report(row, total)


def run_torch(corpus: list[Frames]) -> None:
    import torch
    from torch.nn.utils.rnn import pad_sequence

    torch.set_num_threads(protocol.threads())
    tensors = [torch.from_numpy(frames) for frames in corpus]
    batches = [tensors[start : start + BATCH] for start in range(0, len(tensors), BATCH)]
    least = [[tensor[:1] for tensor in batch[:1]] for batch in batches]

    def pad_all(batches: list[list[Any]], batch_first: bool) -> None:
        for batch in batches:
            pad_sequence(batch, batch_first)

    for row, batch_first in [("pad-batch-major", True), ("pad-time-major", False)]:
        _, cost = protocol.measure(partial(pad_all, batches, batch_first))
        cost = cost.with_calls(partial(pad_all, least, batch_first))
        cost.report(row, checksum(pad_sequence(batches[0], batch_first).numpy()))


def main() -> None:
    case, contender = protocol.arguments()
    {"numpy": run_numpy, "torch": run_torch}[contender](make_corpus(*CASES[case]))


if __name__ == "__main__":
    main()
