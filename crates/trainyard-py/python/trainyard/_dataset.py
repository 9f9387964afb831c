"""Epochs, resuming, and the sharing of an epoch between ranks and a DataLoader's workers."""

import operator
import os
import sys
from collections.abc import Iterator, Mapping
from multiprocessing import context, sharedctypes
from typing import Any

import numpy as np

from ._core import feeding as _feeding
from ._runs import Runs, runs_for_rank
from ._sources import Source

# The cells that a dataset shares with its copies in workers, which nothing else can reach.
_EPOCH, _IS_RESUMING, _HAS_WORKERS = range(3)

_USE_STATEFUL = "use torchdata's StatefulDataLoader, and the loader's own state"


class Dataset:
    """What the frame cache and the sequence batches have in common."""

    def __init__(
        self, source: Source, settings: dict[str, Any], rank: int | None, world_size: int | None
    ) -> None:
        self._source, self._settings = source, settings
        self.rank, self.world_size = _shard(rank, world_size)
        self._follows_torch = rank is None and world_size is None
        if self.world_size > 1:
            source.measure()
        self._share([0, 0, 0])
        # The epoch that was last asked for here, which a resumed one interrupts.
        self._epoch = 0
        self._running: Runs | None = None
        self._running_epoch = 0
        # Where it stood at `set_epoch`. A loader may have made it earlier and still go on with it.
        self._left_at: str | None = None
        self._is_resuming = False
        # Bad settings show now, and not in a worker.
        source.corpus.open(settings, (self.rank, self.world_size), (source.count, 1), 0, None)

    @property
    def epoch(self) -> int:
        """The epoch that the next iteration serves."""
        if self._is_resuming:
            return self._running_epoch
        return self._cells[_EPOCH] if _worker()[1] else self._epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of later iterations, also in persistent workers. Call it each epoch."""
        if not 0 <= operator.index(epoch) < 2**64:
            raise ValueError(f"epoch cannot be {epoch}")
        self._follow_torch()
        if self._is_resuming and epoch != self._running_epoch:
            rest = self._open(self._running_epoch, self.state_dict()["position"])
            if next(iter(rest), None) is not None:
                raise ValueError(
                    f"the loaded state is partway through epoch {self._running_epoch}, "
                    f"so epoch {epoch} cannot come next"
                )
            self._is_resuming = False
        if self._running is not None and not self._is_resuming:
            self._left_at = self._running.position()
        self._epoch = operator.index(epoch)
        self._publish()

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch, in a few plain values. Each rank saves its own."""
        worker, workers = _worker()
        if not workers and self._cells[_HAS_WORKERS]:
            raise ValueError(f"only the workers know where this epoch stands; {_USE_STATEFUL}")
        position = None if self._running is None else self._running.position()
        if position is None or position == self._left_at:
            return {"epoch": self.epoch, "position": None}
        epoch = self._running_epoch
        return {"epoch": epoch, "position": position, "worker": worker, "workers": workers}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iteration serve the rest of the state's epoch.

        Other settings, data, ranks or numbers of workers are refused.
        """
        is_state = isinstance(state, Mapping) and {"epoch", "position"} <= state.keys()
        if not is_state or not isinstance(state["epoch"], int) or not 0 <= state["epoch"] < 2**64:
            raise ValueError("this is not a state from state_dict()")
        if state["position"] is None:
            self._is_resuming = False
            self.set_epoch(state["epoch"])
            return
        self._follow_torch()
        saved, here = (state.get("worker"), state.get("workers")), _worker()
        if saved != here:
            raise ValueError(f"the state was saved {_place(*saved)}, not {_place(*here)}")
        self._running = self._open(state["epoch"], state["position"])
        self._running_epoch, self._is_resuming, self._left_at = state["epoch"], True, None
        self._publish()

    def _begin(self) -> Iterator[Any]:
        self._follow_torch()
        if _worker()[1]:
            if self._cells[_IS_RESUMING]:
                return _refuse(f"workers cannot resume the dataset's own state; {_USE_STATEFUL}")
            self._cells[_HAS_WORKERS] = 1
        if self._running is None or not self._is_resuming:
            epoch = self.epoch
            self._running, self._running_epoch = self._open(epoch, None), epoch
        self._is_resuming, self._left_at = False, None
        self._publish()
        return iter(self._running)

    def _open(self, epoch: int, position: str | None) -> Runs:
        source, settings, rank, ranks = self._source, self._settings, self.rank, self.world_size
        worker, workers = _worker()
        runs = workers = max(workers, 1)
        if ranks > 1:
            runs = runs_for_rank(int(np.sum(source.lengths)) // ranks, self._least_run())

        def open_run(run: int, within: str | None) -> _feeding.Epoch:
            if source.lengths is None:
                shard, stride = (0, 1), (run, runs)
            else:
                shard, stride = (rank * runs + run, ranks * runs), (0, 1)
            return source.corpus.open(settings, shard, stride, epoch, within)

        return Runs(open_run, range(worker, runs, workers), position)

    def _least_run(self) -> int:
        """The fewest frames worth a run of their own, which may end in a short batch."""
        raise NotImplementedError

    def _follow_torch(self) -> None:
        """A dataset is often made before `init_process_group`, or before its rank's process."""
        shard = _torch_shard() if self._follows_torch else None
        if shard is None or shard == (self.rank, self.world_size):
            return
        if self._is_resuming:
            raise ValueError("the state was loaded before torch.distributed was initialised")
        if shard[1] > 1:
            self._source.measure()
        (self.rank, self.world_size), self._running = shard, None

    def _share(self, cells: list[int]) -> None:
        self._cells: Any = sharedctypes.RawArray("Q", cells)
        self._owner = os.getpid()

    def _publish(self) -> None:
        if _worker()[1]:
            return
        cells = [self._epoch, int(self._is_resuming), 0]
        if self._owner == os.getpid():
            self._cells[:] = cells
        else:
            # This process is another rank, and has workers of its own.
            self._share(cells)

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker cannot ask.
        self._follow_torch()
        state = {**vars(self), "_running": self._running and self._running.position()}
        if context.get_spawning_popen() is None:
            state["_cells"] = list(self._cells)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _running=None)
        if isinstance(state["_cells"], list):
            self._share(state["_cells"])
        if state["_running"] is not None and (self._is_resuming or self._owner == os.getpid()):
            self._running = self._open(self._running_epoch, state["_running"])

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # A DataLoader asks `isinstance(dataset, IterableDataset)`, which looks here first. So torch
        # may be imported before the dataset is made, after that, or never.
        iterable = getattr(sys.modules.get("torch.utils.data"), "IterableDataset", None)
        if iterable is not None:
            iterable.register(Dataset)
        return type(self)


def _refuse(message: str) -> Iterator[Any]:
    """Raises at the first batch. An exception from `__iter__` would kill a persistent worker."""
    yield from ()
    raise ValueError(message)


def _worker() -> tuple[int, int]:
    """This worker's number, and how many the loader has; outside a worker, none."""
    data = sys.modules.get("torch.utils.data")
    info = None if data is None else data.get_worker_info()
    return (0, 0) if info is None else (info.id, info.num_workers)


def _place(worker: Any, workers: Any) -> str:
    return f"in worker {worker} of {workers}" if workers else "without workers"


def _shard(rank: int | None, world_size: int | None) -> tuple[int, int]:
    if rank is not None and world_size is not None:
        return operator.index(rank), operator.index(world_size)
    if world_size == 1:
        return 0, 1
    if rank is not None or world_size is not None:
        raise ValueError("rank and world_size must be given together")
    return _torch_shard() or (0, 1)


def _torch_shard() -> tuple[int, int] | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None
