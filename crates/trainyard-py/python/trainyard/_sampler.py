"""Batches of indices, for a dataset that reads and augments its own audio."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ._core import feeding as _feeding
from ._epochs import USE_STATEFUL, Epochs, states_within


class BucketSampler(Epochs[_feeding.Plan]):
    """Lists of indices of like length, longest first, for `DataLoader(batch_sampler=...)`.

    A batch's size times its longest length never exceeds `max_frames`, in whatever unit `lengths`
    has. Lengths are sorted in pools of `pool_frames`, by default 64 times `max_frames`. The
    batches are those of `trainyard.cache.SequenceBatches`.

    `rank` and `world_size` are by default those of `torch.distributed`, if it is initialised. All
    ranks take equally many steps, and like lengths in each. A batch is empty only on a rank that
    has fewer sequences than steps.
    """

    def __init__(
        self,
        lengths: Sequence[int] | NDArray[Any],
        *,
        max_frames: int = 16_384,
        pool_frames: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        super().__init__(rank, world_size)
        self._lengths = _feeding.Lengths(lengths)
        self._settings = {
            "max_frames": max_frames,
            "pool_frames": min(64 * max_frames, 2**31) if pool_frames is None else pool_frames,
            "shuffle": shuffle,
            "seed": seed,
        }
        self._is_read_ahead = False
        # The steps that lay behind when the last iteration began.
        self._first_step = 0
        # A plan that was made for `len`, with its epoch and ranks. Bad settings show here.
        self._spare: tuple[tuple[int, ...], _feeding.Plan] | None = None
        self._upcoming()

    def __len__(self) -> int:
        """This rank's batches in the epoch, with those that came before a loaded state."""
        self._follow_torch()
        if self._running is None and self._loaded is not None:
            self._running = self._open(self._running_epoch, self._loaded)
        if self._running is not None and self._running_epoch == self.epoch:
            return sum(self._running.steps())
        return sum(self._upcoming().steps())

    def __iter__(self) -> Iterator[list[int]]:
        """Serves one epoch. Nothing begins before the first batch, as loaders call this twice."""
        # A loader loads its state late, and so after the `set_epoch` that was to follow it.
        if self._loaded is not None and self._epoch > self._running_epoch and not self._has_rest():
            self._loaded = None
        self._is_read_ahead = _is_called_by_plain_loader_with_workers()
        yield from self._begin()

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of later iterations. Call it before each epoch."""
        super().set_epoch(epoch)
        self._is_read_ahead = False

    def state_dict(self, steps: int | None = None) -> dict[str, Any]:
        """The position after the last batch, in a few plain values. Any one rank's serves all.

        A plain `DataLoader` with workers takes batches before they are used. Then give the `steps`
        that were trained on since this iteration began.
        """
        if steps is None and self._is_read_ahead:
            raise ValueError(
                "the loader's workers have taken batches that may not be used yet; "
                f"give the steps taken in this iteration, or {USE_STATEFUL}"
            )
        state = super().state_dict()
        has_begun = state["position"] is not None and self._loaded is None
        given = self._running.steps()[0] - self._first_step if has_begun and self._running else 0
        if steps is None or steps == given:
            return state
        if self._running is None or not 0 <= steps < given:
            raise ValueError(f"steps is {steps}, but this iteration has given {given} batches")
        position = self._running.position(self._first_step + steps)
        return {"epoch": self._running_epoch, "position": position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iteration serve the rest of the state's epoch.

        The state may be any rank's, or that of a `StatefulDataLoader` around such a sampler. The
        ranks, `max_frames` and `pool_frames` may have changed since, but other settings or lengths
        are refused.
        """
        super().load_state_dict(next(iter(states_within(state)), {}))
        self._is_read_ahead = False

    def _begin(self) -> _feeding.Plan:
        plan = super()._begin()
        self._first_step = plan.steps()[0]
        return plan

    def _upcoming(self) -> _feeding.Plan:
        plan = self._open(self._epoch, None)
        self._spare = (self._epoch, self.rank, self.world_size), plan
        return plan

    def _open(self, epoch: int, position: str | None) -> _feeding.Plan:
        ranks = (self.rank, self.world_size)
        if self._spare is not None and position is None and self._spare[0] == (epoch, *ranks):
            (_, plan), self._spare = self._spare, None
            return plan
        self._spare = None
        return self._lengths.open(self._settings, ranks, epoch, position)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_spare": None}


def _is_called_by_plain_loader_with_workers() -> bool:
    """torch tells a sampler nothing, and a state that lost batches would show no sign of it."""
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "_next_index":
            return type(frame.f_locals.get("self")).__name__ == "_MultiProcessingDataLoaderIter"
        frame = frame.f_back
    return False
