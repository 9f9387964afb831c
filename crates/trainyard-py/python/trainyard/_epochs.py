"""Choosing an epoch, resuming it, and following torch.distributed's ranks."""

import operator
import sys
from collections.abc import Iterator, Mapping
from typing import Any, Generic, Protocol, TypeVar

USE_STATEFUL = "use torchdata's StatefulDataLoader, and the loader's own state"


class Running(Protocol):
    """An epoch under way."""

    def __iter__(self) -> Iterator[Any]: ...

    def position(self) -> str: ...


R = TypeVar("R", bound=Running)


class Epochs(Generic[R]):
    """What the datasets and the sampler have in common."""

    def __init__(self, rank: int | None, world_size: int | None) -> None:
        self.rank, self.world_size = _shard(rank, world_size)
        self._follows_torch = rank is None and world_size is None
        # The epoch that was last asked for here, which a resumed one interrupts.
        self._epoch = 0
        self._running: R | None = None
        self._running_epoch = 0
        # Where it stood at `set_epoch`. A loader may have made it earlier and still go on with it.
        self._left_at: str | None = None
        # The position that the next iteration goes on from.
        self._loaded: str | None = None

    @property
    def epoch(self) -> int:
        """The epoch that the next iteration serves."""
        return self._epoch if self._loaded is None else self._running_epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of later iterations. Call it before each epoch."""
        if not 0 <= operator.index(epoch) < 2**64:
            raise ValueError(f"epoch cannot be {epoch}")
        self._follow_torch()
        if self._loaded is not None and epoch != self._running_epoch:
            if self._has_rest():
                raise ValueError(
                    f"the loaded state is partway through epoch {self._running_epoch}, "
                    f"so epoch {epoch} cannot come next"
                )
            self._loaded = None
        if self._running is not None and self._loaded is None:
            self._left_at = self._running.position()
        self._epoch = operator.index(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch, in a few plain values. Any one rank's serves all."""
        position = self._loaded
        if position is None and self._running is not None:
            position = self._running.position()
        if position is None or position == self._left_at:
            return {"epoch": self.epoch, "position": None}
        return {"epoch": self._running_epoch, "position": position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iteration serve the rest of the state's epoch.

        The state may be any rank's. The ranks and the sizes of batches, fills and pools may have
        changed since, but other settings or data are refused.
        """
        epoch, position = unpack(state)
        if position is None:
            self._loaded = None
            self.set_epoch(epoch)
            return
        self._follow_torch()
        self._running = self._open(epoch, position)
        self._running_epoch, self._loaded, self._left_at = epoch, position, None

    def _begin(self) -> R:
        """Starts the next iteration."""
        self._follow_torch()
        if self._running is None or self._loaded is None:
            epoch = self.epoch
            self._running, self._running_epoch = self._open(epoch, self._loaded), epoch
        self._loaded, self._left_at = None, None
        return self._running

    def _open(self, epoch: int, position: str | None) -> R:
        raise NotImplementedError

    def _has_rest(self) -> bool:
        """Whether the loaded position has batches after it."""
        return next(iter(self._open(self._running_epoch, self._loaded)), None) is not None

    def _follow_torch(self) -> None:
        """This is often made before `init_process_group`, or before its rank's process."""
        shard = _torch_shard() if self._follows_torch else None
        if shard is not None and shard != (self.rank, self.world_size):
            (self.rank, self.world_size), self._running = shard, None

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker cannot ask.
        self._follow_torch()
        running = self._running if self._loaded is None else None
        return {**vars(self), "_running": None if running is None else running.position()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _running=None)
        if state["_running"] is not None:
            self._running = self._open(self._running_epoch, state["_running"])


def is_state(state: Any) -> bool:
    """Whether this has the keys of a `state_dict`."""
    return isinstance(state, Mapping) and {"epoch", "position"} <= state.keys()


def unpack(state: Any) -> tuple[int, str | None]:
    """The epoch and the position in a `state_dict`."""
    epoch, position = (state["epoch"], state["position"]) if is_state(state) else (None, None)
    if not (isinstance(epoch, int) and 0 <= epoch < 2**64 and isinstance(position, str | None)):
        raise ValueError("this is not a state from state_dict()")
    return epoch, position


def states_within(state: Any) -> list[Mapping[str, Any]]:
    """This state, or all of ours that lie in the state of a `StatefulDataLoader`."""
    if is_state(state):
        return [state]
    if not isinstance(state, Mapping):
        return []
    if state.get("_steps_since_snapshot"):
        raise ValueError("the loader has gone on since its last snapshot; save it at one")
    return [found for part in state.values() for found in states_within(part)]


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
