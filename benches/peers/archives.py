"""Python's libraries on the case `corpus` of src/bin/archives.rs."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import protocol

Frames = NDArray[np.float32]

MAX_FRAMES, POOL_FRAMES = 16_384, 1_048_576
FOLDER = protocol.inputs() / "archives" / "corpus"


def table(name: str) -> dict[str, str]:
    return dict(line.split(maxsplit=1) for line in (FOLDER / name).read_text().splitlines())


def native_reader() -> Callable[[str], Frames]:
    """Kaldi's own C++, which is how Lhotse reads archives."""
    import kaldi_native_io

    reader = kaldi_native_io.RandomAccessFloatMatrixReader(f"scp:{FOLDER / 'feats.scp'}")
    return reader.__getitem__


def numpy_reader() -> Callable[[str], Frames]:
    """Looks each code up in a table of its column's 256 values."""
    places = {key: place.rsplit(":", 1) for key, place in table("feats.scp").items()}
    data = np.memmap(Path(next(iter(places.values()))[0]), np.uint8, "r").view(np.ndarray)
    shares = [np.interp(np.arange(256), [0, 64, 192, 255], knot) for knot in np.eye(4)]
    weights = np.array(shares, np.float32)

    def read(key: str) -> Frames:
        at = int(places[key][1]) + len(b"\0BCM ")
        least, span = data[at : at + 8].view(np.float32)
        rows, columns = data[at + 8 : at + 16].view(np.int32).tolist()
        body = at + 16 + 8 * columns
        quantiles = least + span / 65535 * data[at + 16 : body].view(np.uint16)
        values = quantiles.reshape(columns, 4) @ weights
        codes = data[body : body + rows * columns].reshape(columns, rows).T
        return values.ravel().take(np.add(codes, np.arange(0, 256 * columns, 256), order="C"))

    return read


def buckets(lengths: NDArray[np.int64], random: np.random.Generator) -> Iterator[list[int]]:
    order = random.permutation(len(lengths))
    ends = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // POOL_FRAMES)) + 1
    for pool in np.split(order, ends):
        rest, batches = pool[np.argsort(-lengths[pool])].tolist(), []
        while rest:
            count = MAX_FRAMES // lengths[rest[0]]
            batches.append(rest[:count])
            del rest[:count]
        yield from (batches[at] for at in random.permutation(len(batches)))


def mask(frames: Frames, draws: list[float]) -> None:
    """SpecAugment's two masks on each axis, in place."""
    for view, width, percent in ((frames, 100, 20), (frames.T, 27, 34)):
        widest = min(width, len(view) * percent // 100)
        for _ in range(2):
            count = int(draws.pop() * (widest + 1))
            start = int(draws.pop() * (len(view) - count + 1))
            view[start : start + count] = 0


def epochs(read: Callable[[str], Frames]) -> Callable[[], Iterator[Any]]:
    """Normalises each utterance straight into a buffer that all batches share."""
    import kaldi_native_io

    speakers, texts = table("utt2spk"), table("text")
    keys, lengths = list(speakers), np.array(list(table("utt2num_frames").values()), np.int64)
    labels = [np.frombuffer(texts[key].encode(), np.uint8).astype(np.int64) for key in keys]
    moments = {}
    for speaker, stats in kaldi_native_io.SequentialDoubleMatrixReader(f"ark:{FOLDER}/cmvn.ark"):
        mean, squares = stats[:, :-1] / stats[0, -1]
        # Tiled, so that numpy's inner loop runs over a whole utterance and not over one frame.
        parts = (mean, (squares - mean**2) ** -0.5)
        moments[speaker] = [np.tile(np.float32(part), (lengths.max(), 1)) for part in parts]
    width = len(mean)
    buffer = np.empty(MAX_FRAMES * width, np.float32)

    def epoch() -> Iterator[Any]:
        random = np.random.default_rng(0)
        for batch in buckets(lengths, random):
            shape = (len(batch), lengths[batch[0]], width)
            padded = buffer[: np.prod(shape)].reshape(shape)
            draws = random.random(8 * len(batch)).tolist()
            for row, index in zip(padded, batch, strict=True):
                frames, (mean, scale) = read(keys[index]), moments[speakers[keys[index]]]
                out = np.subtract(frames, mean[: len(frames)], out=row[: len(frames)])
                out *= scale[: len(frames)]
                mask(out, draws)
                row[len(frames) :] = 0
            yield padded, lengths[batch], np.concatenate([labels[index] for index in batch])

    return epoch


def report(epoch: Callable[[], Iterable[Any]]) -> None:
    _, cost = protocol.measure(lambda: sum(1 for _ in epoch()))
    cost.report("epoch", sum(float(np.square(batch[0], dtype=float).sum()) for batch in epoch()))


def main() -> None:
    _, contender = protocol.arguments()
    report(epochs({"kaldi-native-io": native_reader, "numpy": numpy_reader}[contender]()))


if __name__ == "__main__":
    main()
