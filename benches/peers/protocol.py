"""The peers' side of the protocol of `cargo xtask compare`; see ../README.md."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# Short work is repeated until it has taken this long; ../src/lib.rs does the same.
MIN_SECONDS = 0.3


def arguments() -> tuple[str, str]:
    """The case and the contender that this process was started for."""
    case, contender = sys.argv[1:]
    return case, contender


def threads() -> int:
    """How many threads the contender may use."""
    return int(os.environ.get("COMPARE_THREADS", "1"))


def inputs() -> Path:
    """The folder of generated inputs."""
    return Path(os.environ.get("COMPARE_INPUTS", "target/compare/inputs"))


def data() -> Path:
    """The folder of real data, which `--data` names."""
    return Path(os.environ["TRAINYARD_DATA"])


@dataclass(frozen=True)
class Cost:
    """The median time, and the first run's peak memory beyond what was held before it."""

    seconds: float
    bytes: int | None
    # What the work's calls from Python cost by themselves. The harness adds it to our time.
    call_seconds: float = 0.0

    def with_calls(self, idle: Callable[[], object]) -> "Cost":
        """For work that makes a call for each item; `idle` makes as many, on the least input."""
        return replace(self, call_seconds=measure(idle)[1].seconds)

    def report(self, row: str, quality: float | str | None = None) -> None:
        """Prints one row for the harness."""
        line = {"row": row, "quality": quality, **asdict(self)}
        print(json.dumps(line, default=lambda scalar: scalar.item()), flush=True)


def measure(work: Callable[[], T]) -> tuple[T, Cost]:
    """Runs `work`, several times if it is short, and returns its last result and its cost."""
    held, used, total = None, None, 0.0
    if sys.platform == "linux":
        # Writing 5 resets the peak to what is resident now.
        Path("/proc/self/clear_refs").write_text("5")
        held = _peak_memory()
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        if not times and held is not None:
            used = max(_peak_memory() - held, 0)
        times.append(seconds)
        total += seconds
        if total >= MIN_SECONDS:
            return result, Cost(statistics.median_low(times), used)
        del result


def measure_once(work: Callable[[], object]) -> Cost:
    """The time of a first call, with whatever it sets up for the later ones."""
    start = time.perf_counter()
    work()
    return Cost(time.perf_counter() - start, None)


def _peak_memory() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
