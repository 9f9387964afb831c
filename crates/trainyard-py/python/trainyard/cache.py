"""Shuffled minibatches of frames or of whole sequences, each served once an epoch.

Both classes are iterable datasets, for `DataLoader(dataset, batch_size=None)` with any number of
workers, or for a plain loop. Neither needs torch. They share these arguments:

`source` holds a matrix of frames for each segment. It is a list or a dict of arrays, anything with
`__len__` and `__getitem__`, a `kaldi.Corpus`, or the path of a Kaldi scp or ark. An item may also
be a tuple of features and targets. Otherwise `targets` is such a collection too, matched by key if
it has keys and else by position. Arrays in a list or a dict are borrowed, so do not change them
during an epoch.

`transform(item, seed)` changes a copy of each item, as `seq.SpecAugment` does. The seed follows
from `seed`, the epoch and the item's index. If all random numbers come from it, the batches are
the same after resuming. A transform that changes the number of frames needs
`transform_length(frames, seed)`, which gives the new number.

Features come as `dtype`: by default float64 if the first segment is, and else float32. Integer
targets come as int64, and others as `dtype`.

`rank` and `world_size` are by default those of `torch.distributed`, if it is initialised. All ranks
then take equally many steps, whatever their numbers of workers. That needs each segment's number of
frames: if the source is not a list, a dict or a file, give `lengths`, or it is read once at the
start.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import DTypeLike, NDArray

from ._dataset import Dataset
from ._sources import Source, Transform, TransformLength

__all__ = ["FrameCache", "SequenceBatch", "SequenceBatches"]


class FrameCache(Dataset):
    """Batches of `batch_size` frames, shuffled within fills of `capacity` frames.

    A batch is like an item: features alone, or a tuple with targets, and then with `weights` if
    there are any. Each frame has one target, or one row of them. With `origins` a last array
    gives each row's segment and frame. `context` splices on that many neighbours before and
    after. The module's docstring has the other arguments.
    """

    def __init__(
        self,
        source: Any,
        targets: Any = None,
        weights: Any = None,
        *,
        batch_size: int = 256,
        capacity: int = 32_768,
        context: int | tuple[int, int] = 0,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
        origins: bool = False,
        dtype: DTypeLike | None = None,
        lengths: Sequence[int] | NDArray[Any] | None = None,
        transform: Transform | None = None,
        transform_length: TransformLength | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if weights is not None and targets is None:
            raise ValueError("weights need targets")
        left, right = context if isinstance(context, Sequence) else (context, context)
        settings = {
            "batch_size": batch_size,
            "capacity": capacity,
            "context.left": left,
            "context.right": right,
            "shuffle": shuffle,
            "seed": seed,
            "drop_last": drop_last,
            "origins": origins,
        }
        columns = _columns(source, targets=targets, weights=weights)
        joined = Source(columns, lengths, dtype, transform, transform_length)
        super().__init__(joined, settings, rank, world_size)

    def __iter__(self) -> Iterator[Any]:
        """Serves one epoch."""
        return self._serve()


class SequenceBatch(NamedTuple):
    """Sequences of like length, longest first. A DataLoader turns the arrays into tensors.

    The targets lie end to end, as `ctc_loss` takes them, and are None if the source has none.
    `indices` are the sequences' positions in the source.
    """

    features: Any
    lengths: Any
    targets: Any
    target_lengths: Any
    indices: Any


class SequenceBatches(Dataset):
    """Batches of whole sequences, whose number times the longest never exceeds `max_frames`.

    Sequences are sorted by length in pools of `pool_frames`, and may have any number of targets.
    Features are padded with zeros to sequences x frames x values, or without `batch_first` to
    frames x sequences x values. Unless `padded`, they lie end to end. The module's docstring has
    the other arguments.
    """

    def __init__(
        self,
        source: Any,
        targets: Any = None,
        *,
        max_frames: int = 16_384,
        pool_frames: int = 1_048_576,
        padded: bool = True,
        batch_first: bool = True,
        shuffle: bool = True,
        seed: int = 0,
        dtype: DTypeLike | None = None,
        lengths: Sequence[int] | NDArray[Any] | None = None,
        transform: Transform | None = None,
        transform_length: TransformLength | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        settings = {
            "max_frames": max_frames,
            "pool_frames": pool_frames,
            "padded": padded,
            "batch_first": batch_first,
            "shuffle": shuffle,
            "seed": seed,
        }
        columns = _columns(source, targets=targets)
        joined = Source(columns, lengths, dtype, transform, transform_length)
        if joined.form.parts > 2:
            raise ValueError("a sequence has features and targets, but no weights")
        super().__init__(joined, settings, rank, world_size)

    def __iter__(self) -> Iterator[SequenceBatch]:
        """Serves one epoch."""
        return map(SequenceBatch._make, self._serve())


def _columns(source: Any, **others: Any) -> dict[str, Any]:
    return {"source": source} | {name: one for name, one in others.items() if one is not None}
