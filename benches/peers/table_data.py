"""Builds the program, and writes tree workloads as table files: `table_data.py WORKLOAD...`.

A workload's folder gets `train` and `test` as CSV and as Parquet, with the label first, and
`table-model.txt`, the one model that every contender predicts with.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import protocol
import tree_data

PROGRAM = ["cargo", "run", "--quiet", "--release", "--package", "trainyard-cli", "--"]


def write_part(folder: Path, part: str) -> Path:
    y = np.load(folder / f"{part}_y.npy")
    x = np.load(folder / f"{part}_x.npy")
    columns = {f"x{at}": pa.array(x[:, at], from_pandas=True) for at in range(x.shape[1])}
    path = folder / f"{part}.csv"
    options = pyarrow.csv.WriteOptions(quoting_header="none")
    table = pa.table({"label": y.astype(np.float32), **columns})
    pyarrow.csv.write_csv(table, path, options)
    pyarrow.parquet.write_table(table, path.with_suffix(".parquet"))
    return path


def write(name: str) -> None:
    tree_data.write(name)
    folder = protocol.inputs() / "trees" / name
    model = folder / "table-model.txt"
    if model.exists() and (folder / "train.parquet").exists():
        return
    settings = tree_data.Settings(**json.loads((folder / "settings.json").read_text()))
    write_part(folder, "test")
    train = [*PROGRAM, "train", str(write_part(folder, "train")), "--label=label", "--model=-"]
    train += [f"--{key}={getattr(settings, key)}" for key in ("objective", "rounds", "leaves")]
    train += [f"--categorical=x{column}" for column in settings.categorical]
    saved = subprocess.run(train, check=True, stdout=subprocess.PIPE).stdout
    # Last, since it marks the folder as whole.
    subprocess.run([*PROGRAM, "export", "-", str(model)], check=True, input=saved)


if __name__ == "__main__":
    subprocess.run([*PROGRAM, "--version"], check=True)
    for workload in sys.argv[1:]:
        write(workload)
