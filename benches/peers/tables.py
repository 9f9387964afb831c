"""LightGBM from and to table files, as a whole process.

    tables.py train LOADER WORKLOAD MODEL
    tables.py predict LOADER WORKLOAD OUT
    tables.py loss WORKLOAD PREDICTIONS    the held-out loss of any contender's file

The loader is `lightgbm` or `pyarrow` for CSV, or `parquet` for Parquet through pyarrow.
Each step imports only what it needs, since that time counts.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import protocol


def workload(name: str) -> tuple[Path, dict[str, Any]]:
    folder = protocol.inputs() / "trees" / name
    return folder, json.loads((folder / "settings.json").read_text())


def read_arrow(loader: str, path: Path, settings: dict[str, Any]) -> tuple[Any, Any]:
    import pyarrow as pa

    pa.set_cpu_count(protocol.threads())
    if loader == "parquet":
        import pyarrow.parquet

        file = pyarrow.parquet.ParquetFile(path.with_suffix(".parquet"))
        table = file.read(use_threads=protocol.threads() > 1)
        return table.drop_columns("label"), table["label"]
    import pyarrow.csv

    names = ["label", *(f"x{column}" for column in range(settings["columns"]))]
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(use_threads=protocol.threads() > 1),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64())),
    )
    return table.drop_columns("label"), table["label"]


def import_lightgbm() -> Any:
    # LightGBM would import these if it found them, which takes a second and serves nothing here.
    sys.modules.update(dict.fromkeys(["pandas", "sklearn"], None))  # type: ignore[arg-type]
    import lightgbm

    return lightgbm


def train(loader: str, name: str, model: str) -> None:
    lightgbm = import_lightgbm()
    folder, settings = workload(name)
    path = folder / "train.csv"
    params = {
        "objective": settings["objective"],
        "num_class": settings["classes"],
        "num_leaves": settings["leaves"],
        "num_threads": protocol.threads(),
        # Our limit on a classifier's step: 4 over the learning rate.
        "max_delta_step": 40,
        "header": True,
        "verbose": -1,
    }
    data, label = (path, None) if loader == "lightgbm" else read_arrow(loader, path, settings)
    rows = lightgbm.Dataset(data, label, categorical_feature=settings["categorical"], params=params)
    del data
    lightgbm.train(params, rows, settings["rounds"]).save_model(model)


def predict(loader: str, name: str, out: str) -> None:
    lightgbm = import_lightgbm()
    folder, settings = workload(name)
    path = folder / "test.csv"
    model = lightgbm.Booster(model_file=folder / "table-model.txt")
    if loader == "lightgbm":
        # File to file, as LightGBM's own program does it; `Booster.predict` would read it back.
        has_header = 1
        call = lightgbm.basic._LIB.LGBM_BoosterPredictForFile
        status = call(model._handle, bytes(path), has_header, 0, 0, -1, b"", out.encode())
        lightgbm.basic._safe_call(status)
        return
    import pyarrow as pa
    import pyarrow.csv

    predictions = model.predict(read_arrow(loader, path, settings)[0])
    outputs = np.ascontiguousarray(predictions.reshape(len(predictions), -1).T)
    # `pa.array` would import pandas.
    columns = {
        f"p_{at}": pa.Array.from_buffers(pa.float64(), len(row), [None, pa.py_buffer(row)])
        for at, row in enumerate(outputs)
    }
    pyarrow.csv.write_csv(pa.table(columns), out)


def loss(name: str, predictions: str) -> None:
    import tree_data
    import trees

    folder, settings = workload(name)
    y = np.load(folder / "test_y.npy")
    # With or without a header, the last columns hold the scores.
    lines = Path(predictions).read_text().replace(",", " ").splitlines()[-len(y) :]
    scores = np.loadtxt(lines, ndmin=2)[:, -settings["classes"] :]
    print(trees.loss(scores.squeeze(), y, tree_data.Settings(**settings)))


if __name__ == "__main__":
    steps: dict[str, Any] = {"train": train, "predict": predict, "loss": loss}
    steps[sys.argv[1]](*sys.argv[2:])
