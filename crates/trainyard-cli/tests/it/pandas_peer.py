"""LightGBM's side of `real_lightgbm.rs`. It prints its predictions for `t.csv`.

`predict COLUMN...` loads `m.txt`, and gives it those columns as categories.
`train COLUMN:ROLE...` saves `m.txt`; a role is `category`, `ordered` or `declared`.
"""

import sys

import lightgbm
import pandas as pd


def main(task: str, *columns: str) -> None:
    table = pd.read_csv("t.csv")
    labels = table.pop("y")
    if task == "predict":
        table = table.astype(dict.fromkeys(columns, "category"))
        model = lightgbm.Booster(model_file="m.txt")
    else:
        roles = dict(column.split(":") for column in columns)
        for name, role in roles.items():
            if role != "declared":
                order = table[name].unique()
                table[name] = pd.Categorical(table[name], order, ordered=role == "ordered")
        declared = [name for name, role in roles.items() if role == "declared"]
        data = lightgbm.Dataset(table, labels, categorical_feature=declared or "auto")
        model = lightgbm.train({"verbose": -1, "num_threads": 1}, data, 5)
        model.save_model("m.txt")
    print("prediction", *model.predict(table).tolist(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
