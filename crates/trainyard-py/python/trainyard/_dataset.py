"""The sharing of a rank's epoch between a DataLoader's workers."""

import os
import sys
from collections.abc import Iterator, Mapping
from multiprocessing import context, sharedctypes
from typing import Any

from ._core import feeding as _feeding
from ._epochs import USE_STATEFUL, Epochs, is_state, states_within, unpack
from ._sources import Source

# The cells that a dataset shares with its copies in workers, which nothing else can reach: the
# epoch, the number of the state that is loaded or else 0, and for each worker whether it has begun.
_EPOCH, _LOAD, _FIRST_WORKER = range(3)
_MOST_WORKERS = 1024

_NEEDS_LENGTHS = "a dataset without lengths resumes only on the same workers, by the loader's state"


class Dataset(Epochs[_feeding.Epoch]):
    """What the frame cache and the sequence batches have in common."""

    def __init__(
        self, source: Source, settings: dict[str, Any], rank: int | None, world_size: int | None
    ) -> None:
        super().__init__(rank, world_size)
        self._source, self._settings = source, settings
        # The states loaded so far, and whether the last was loaded outside any worker.
        self._loads, self._is_inherited = 0, False
        self._share([0] * (_FIRST_WORKER + _MOST_WORKERS))
        # Bad settings show now, and not in a worker.
        self._open(0, None)

    @property
    def epoch(self) -> int:
        """The epoch that the next iteration serves."""
        if self._loaded is None and _worker()[1]:
            return int(self._cells[_EPOCH])
        return super().epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of later iterations, also in persistent workers. Call it each epoch."""
        if self._has_workers():
            self._loaded = None
        super().set_epoch(epoch)
        self._publish()

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch, in a few plain values. Any one rank's serves all."""
        if self._has_workers():
            raise ValueError(f"only the workers know where this epoch stands; {USE_STATEFUL}")
        state = super().state_dict()
        if state["position"] is not None and self._stride() != (0, 1):
            state["stride"] = list(self._stride())
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iteration serve the rest of the state's epoch.

        The state may be any rank's, or that of a `StatefulDataLoader` around such a dataset. The
        ranks, the workers and the sizes of batches, fills and pools may have changed since, but
        other settings or data are refused.
        """
        state = state if is_state(state) else _joined(states_within(state))
        position = unpack(state)[1]
        if position is not None and _feeding.declares_lengths(position):
            self._source.measure()
        if position is not None and tuple(state.get("stride", (0, 1))) != self._stride():
            raise ValueError(_NEEDS_LENGTHS)
        super().load_state_dict(state)
        self._loads += 1
        self._is_inherited = not _worker()[1]
        self._publish()

    def _serve(self) -> Iterator[Any]:
        worker, workers = _worker()
        if not workers:
            if self._has_workers():
                self._loaded = None
            running = self._begin()
            self._publish()
            return running
        try:
            self._inherit(worker)
            return self._begin()
        except ValueError as error:
            return _refuse(error)

    def _inherit(self, worker: int) -> None:
        """In a worker, takes up a state that was loaded before it started, unless that is used."""
        if worker >= _MOST_WORKERS:
            raise ValueError(f"a loader may have at most {_MOST_WORKERS} workers")
        is_due = self._cells[_LOAD] and not self._cells[_FIRST_WORKER + worker]
        self._cells[_FIRST_WORKER + worker] = 1
        if self._loaded is not None and not self._is_inherited:
            return
        if is_due and (self._loaded is None or self._cells[_LOAD] != self._loads):
            raise ValueError("the state was loaded after these workers started; make a new loader")
        if is_due and self._stride() != (0, 1):
            raise ValueError(_NEEDS_LENGTHS)
        self._loaded, self._running = self._loaded if is_due else None, None

    def _open(self, epoch: int, position: str | None) -> _feeding.Epoch:
        if self.world_size > 1:
            self._source.measure()
        (worker, workers), stride = _worker(), self._stride()
        share = (worker, workers) if workers and stride == (0, 1) else (0, 1)
        ranks = (self.rank, self.world_size)
        return self._source.corpus.open(self._settings, ranks, share, stride, epoch, position)

    def _stride(self) -> tuple[int, int]:
        """Without lengths, each worker takes every so-manyth segment, from its own number on."""
        worker, workers = _worker()
        is_dealt = workers > 1 and self.world_size == 1 and self._source.lengths is None
        return (worker, workers) if is_dealt else (0, 1)

    def _follow_torch(self) -> None:
        super()._follow_torch()
        # Here, before each worker would.
        if self.world_size > 1:
            self._source.measure()

    def _has_workers(self) -> bool:
        """Whether workers have begun an epoch since this process last chose one."""
        return not _worker()[1] and bool(self._cells[_FIRST_WORKER])

    def _share(self, cells: list[int]) -> None:
        self._cells: Any = sharedctypes.RawArray("Q", cells)
        self._owner = os.getpid()

    def _publish(self) -> None:
        if _worker()[1]:
            return
        cells = [self._epoch, 0 if self._loaded is None else self._loads] + [0] * _MOST_WORKERS
        if self._owner == os.getpid():
            self._cells[:] = cells
        else:
            # This process is another rank, and has workers of its own.
            self._share(cells)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if context.get_spawning_popen() is None:
            return state | {"_cells": list(self._cells)}
        return state | {"_running": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(self._cells, list):
            self._share(self._cells)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # A DataLoader asks `isinstance(dataset, IterableDataset)`, which looks here first. So torch
        # may be imported before the dataset is made, after that, or never.
        iterable = getattr(sys.modules.get("torch.utils.data"), "IterableDataset", None)
        if iterable is not None:
            iterable.register(Dataset)
        return type(self)


def _joined(states: list[Mapping[str, Any]]) -> Mapping[str, Any]:
    """The state of a rank, from those of its workers."""
    if not states or all(state == states[0] for state in states):
        return states[0] if states else {}
    if any("stride" in state for state in states):
        raise ValueError(_NEEDS_LENGTHS)
    positions = [unpack(state)[1] or "" for state in states]
    return {"epoch": states[0]["epoch"], "position": _feeding.join_positions(positions)}


def _refuse(error: Exception) -> Iterator[Any]:
    """Raises at the first batch. An exception from `__iter__` would kill a persistent worker."""
    yield from ()
    raise error


def _worker() -> tuple[int, int]:
    """This worker's number, and how many the loader has; outside a worker, none."""
    data = sys.modules.get("torch.utils.data")
    info = None if data is None else data.get_worker_info()
    return (0, 0) if info is None else (info.id, info.num_workers)
