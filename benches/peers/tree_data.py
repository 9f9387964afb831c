"""Writes one tree workload as npy files: `tree_data.py WORKLOAD`.

A workload's folder holds `settings.json` and, for the parts `train` and `test`, `PART_y.npy` with
either `PART_x.npy` or the CSR arrays `PART_offsets.npy`, `PART_indices.npy` and `PART_values.npy`,
and `train_weights.npy` if the rows have weights.
"""

import gzip
import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import protocol


@dataclass
class Settings:
    objective: str
    rounds: int
    leaves: int
    classes: int = 1
    categorical: list[int] = field(default_factory=list)
    columns: int = 0
    bins: int = 255
    is_weighted: bool = False
    is_double: bool = False
    order: str = "C"


Workload = tuple[Any, Any, Settings]


def signal(x: Any) -> Any:
    """Slopes, steps, curves and interactions of the first sixteen columns."""
    c = x.T
    slopes = x[:, 8:16] @ np.linspace(0.5, 0.1, 8, dtype=np.float32)
    # With no effect of its own, a product is found or missed by luck, and the loss with it.
    product = (c[0] + 1) * (c[1] + 1) / 2
    return product + np.sin(2 * c[2]) + np.abs(c[3]) * c[4] + (c[5] > c[6] * c[7]) + slopes


def coin_flips(rng: np.random.Generator, logits: Any) -> Any:
    return logits - np.median(logits) + rng.logistic(size=len(logits)) > 0


def regression(rows: int, columns: int, **changes: Any) -> Workload:
    rng = np.random.default_rng(1)
    x = rng.standard_normal((rows, columns), dtype=np.float32)
    return x, signal(x) + rng.normal(size=rows), replace(Settings("regression", 100, 31), **changes)


def dense(rows: int = 1_250_000) -> Workload:
    rng = np.random.default_rng(2)
    x = rng.standard_normal((rows, 28), dtype=np.float32)
    return x, coin_flips(rng, signal(x)), Settings("binary", 100, 63)


def flights_frame() -> tuple[Any, Any]:
    """The features as a pandas frame, whose first three columns are categories, and the labels."""
    folder = Path(str(distribution("nycflights13").locate_file("nycflights13/data")))
    table = pd.read_csv(folder / "flights.csv.zip").dropna(subset="arr_delay")
    weather = pd.read_csv(folder / "weather.csv").drop(columns=["year", "month", "day", "hour"])
    table = table.merge(weather, on=["origin", "time_hour"], how="left")
    table["weekday"] = pd.to_datetime(table[["year", "month", "day"]]).dt.day_of_week
    categories = ["carrier", "origin", "dest"]
    table = table.astype(dict.fromkeys(categories, "category"))
    schedule = ["month", "day", "weekday", "sched_dep_time", "sched_arr_time", "distance"]
    columns = categories + schedule + list(weather.columns.drop(["origin", "time_hour"]))
    table = table.iloc[np.random.default_rng(3).permutation(len(table))]
    return table[columns], table["arr_delay"].to_numpy() > 15


def flights() -> Workload:
    table, is_late = flights_frame()
    codes = table.assign(**{name: table[name].cat.codes for name in table.columns[:3]})
    return codes.to_numpy(np.float32), is_late, Settings("binary", 100, 63, categorical=[0, 1, 2])


def fashion() -> Workload:
    folder = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
    if not folder.is_dir():
        sys.exit("install Debian's dataset-fashion-mnist, or name its folder in FASHION_MNIST")

    def read(kind: str, header: int) -> Any:
        files = [folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        payload = b"".join(gzip.decompress(file.read_bytes())[header:] for file in files)
        return np.frombuffer(payload, np.uint8)

    x = read("images-idx3", 16).reshape(-1, 784).astype(np.float32)
    return x, read("labels-idx1", 8), Settings("multiclass", 10, 31, classes=10)


def zipf_sparse() -> Workload:
    rng = np.random.default_rng(5)
    # Repeated draws of a column collapse, which leaves about 50 entries a row.
    rows, columns, draws = 250_000, 20_000, 60
    frequency = 1 / np.arange(1, columns + 1)
    drawn = rng.choice(columns, size=rows * draws, p=frequency / frequency.sum())
    offsets = np.arange(rows + 1) * draws
    x = sparse.csr_matrix((np.ones(len(drawn), np.float32), drawn, offsets), (rows, columns))
    x.sum_duplicates()
    x.data = rng.lognormal(sigma=0.5, size=x.nnz).astype(np.float32)
    weights = rng.normal(size=columns) * (rng.random(columns) < 0.3)
    return x, coin_flips(rng, x @ weights), Settings("binary", 10, 63)


def outliers() -> Workload:
    x, y, settings = regression(250_000, 20)
    # Only in the training part, or they would be all of the held-out loss.
    y[:5] = 1e4
    # Few enough values for a bin each. Otherwise the loss turns on which rows happen to share a
    # bin with an outlier, and differs by a tenth either way between any two ways of binning.
    return np.round(x * 10), y, settings


def rare_class() -> Workload:
    x, y, _ = regression(1_250_000, 20)
    return x, y > np.quantile(y, 0.9999), Settings("binary", 30, 31)


def many_classes() -> Workload:
    x, y, _ = regression(50_000, 20)
    return x, y.argsort().argsort() * 100 // len(y), Settings("multiclass", 5, 31, classes=100)


def many_categories() -> Workload:
    x, y, settings = regression(625_000, 20, rounds=20, categorical=[19])
    rng = np.random.default_rng(6)
    codes = rng.integers(100_000, size=len(y))
    x[:, 19] = codes
    return x, y + rng.normal(size=100_000)[codes], settings


def column_major_doubles() -> Workload:
    x, y, settings = regression(250_000, 28, rounds=30, is_double=True, order="F")
    return x.astype(np.float64), y, settings


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "small": lambda: regression(5_000, 20),
    "dense": dense,
    "dense-tenth": lambda: dense(125_000),
    "flights": flights,
    "fashion": fashion,
    "sparse": zipf_sparse,
    "weights": lambda: regression(250_000, 20, is_weighted=True),
    "outliers": outliers,
    "rare": rare_class,
    "200-rows": lambda: regression(250, 20),
    "5000-columns": lambda: regression(5_000, 5_000, rounds=10),
    "100-classes": many_classes,
    "1000-leaves": lambda: regression(250_000, 20, rounds=20, leaves=1000),
    "1000-bins": lambda: regression(250_000, 20, rounds=50, bins=1000),
    "100000-categories": many_categories,
    "column-major": column_major_doubles,
}


def write(name: str) -> None:
    folder = protocol.inputs() / "trees" / name
    if (folder / "settings.json").exists():
        return
    x, y, settings = WORKLOADS[name]()
    cut = len(y) * 4 // 5
    save(folder, (x, y, settings), slice(cut), slice(cut, None))


def save(folder: Path, workload: Workload, train: Any, test: Any) -> None:
    """`train` and `test` pick each part's rows."""
    x, y, settings = workload
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in (("train", train), ("test", test)):
        np.save(folder / f"{part}_y.npy", y[rows].astype(np.float64))
        table = x[rows]
        if sparse.issparse(table):
            np.save(folder / f"{part}_offsets.npy", table.indptr.astype(np.uint32))
            np.save(folder / f"{part}_indices.npy", table.indices.astype(np.uint32))
            np.save(folder / f"{part}_values.npy", table.data)
        else:
            np.save(folder / f"{part}_x.npy", table.copy(settings.order))
    if settings.is_weighted:
        exponents = np.random.default_rng(7).uniform(-6, 6, len(y[train]))
        np.save(folder / "train_weights.npy", 10**exponents)
    settings.columns = x.shape[1]
    # Last, since it marks the folder as whole.
    (folder / "settings.json").write_text(json.dumps(asdict(settings)))


if __name__ == "__main__":
    for workload in sys.argv[1:]:
        write(workload)
