"""A worker's part of an epoch: some runs of batches, one after another.

Ranks do not know each other's numbers of workers. So an epoch is cut into runs by the data and the
settings alone, each rank takes equally many, and only then are they dealt to its workers.
"""

from collections.abc import Callable, Iterator
from typing import Any

from ._core import feeding as _feeding

# More would keep more workers busy, but each run must find its place among all the lengths.
_MOST_RUNS = 64


def runs_for_rank(frames: int, least_frames: int) -> int:
    """The number of runs for a rank's frames. A power of two suits the usual numbers of workers."""
    fitting = min(max(frames // max(least_frames, 1), 1), _MOST_RUNS)
    return 1 << (fitting.bit_length() - 1)


class Runs:
    """Serves the runs with these `numbers`, from the start or from a saved `position`."""

    def __init__(
        self,
        open_run: Callable[[int, str | None], _feeding.Epoch],
        numbers: range,
        position: str | None,
    ) -> None:
        self._open_run, self._numbers = open_run, numbers
        self._done, within = 0, None
        if position is not None:
            done, _, within = str(position).partition(":")
            if not done.isdecimal():
                raise ValueError("the saved state is damaged")
            self._done = int(done)
            if self._done >= max(len(numbers), 1) or bool(within) != bool(numbers):
                raise ValueError("the state was saved with other data, settings or ranks")
        self._run = open_run(numbers[self._done], within) if numbers else None

    def __iter__(self) -> Iterator[Any]:
        while self._run is not None:
            yield from self._run
            if self._done + 1 == len(self._numbers):
                return
            self._run = self._open_run(self._numbers[self._done + 1], None)
            self._done += 1

    def position(self) -> str:
        """Where the last batch ended."""
        return f"{self._done}:{'' if self._run is None else self._run.position()}"
