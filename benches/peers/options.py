"""LightGBM, and for ranking XGBoost and hessboost, on the workloads of `option_data.py`."""

import importlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

import protocol

LEAVES, LEARNING_RATE, TRUNCATION, CUTOFF = 31, 0.1, 30, 10


@dataclass
class Part:
    x: Any
    y: Any
    offsets: Any
    queries: Any

    @classmethod
    def load(cls, case: dict[str, Any], part: str) -> "Part":
        def array(name: str) -> Any:
            return np.load(protocol.inputs() / "options" / f"{case['table']}_{part}_{name}.npy")

        offsets = array("offsets") if case["labels"] == "exposed" else None
        queries = array("queries").astype(int) if case["labels"] == "grades" else None
        return cls(array("x"), array(case["labels"]), offsets, queries)


def ndcg(scores: Any, test: Part) -> float:
    """The mean NDCG@10, where a query without a relevant row scores 1."""

    def of_query(scores: Any, gains: Any) -> float:
        discounts = 1 / np.log2(np.arange(min(CUTOFF, len(gains))) + 2)
        ideal = np.sort(gains)[::-1][:CUTOFF] @ discounts
        found = gains[np.argsort(-scores, kind="stable")][:CUTOFF] @ discounts
        return float(found / ideal) if ideal > 0 else 1.0

    ends = np.cumsum(test.queries)[:-1]
    return float(
        np.mean(list(map(of_query, np.split(scores, ends), np.split(2**test.y - 1, ends))))
    )


def run_lightgbm(case: dict[str, Any], train: Part, test: Part, is_quantized: bool) -> None:
    import lightgbm

    shared = {"verbose": -1, "num_threads": protocol.threads(), **case["settings"]}
    shared["use_quantized_grad"] = is_quantized
    rounds = int(shared.pop("num_iterations", 100))
    # LightGBM needs a model for each quantile, but bins only once for them.
    alphas = shared.pop("alpha", "0.9").split(",")

    def dataset(part: Part, reference: Any = None) -> Any:
        extras = {"init_score": part.offsets, "group": part.queries, "reference": reference}
        return lightgbm.Dataset(part.x, part.y, **extras)

    def fit(seed: int) -> list[Any]:
        data, each = dataset(train), [{**shared, "seed": seed, "alpha": alpha} for alpha in alphas]
        return [lightgbm.train(own, data, rounds, keep_training_booster=True) for own in each]

    def held_out(model: Any) -> float:
        model.add_valid(dataset(test, model.train_set), "test")
        return float(model.eval_valid()[0][2])

    fits, cost = protocol.measure(lambda: [fit(seed) for seed in range(case["seeds"])])
    cost.report("fit", float(np.mean([held_out(model) for models in fits for model in models])))


def run_xgboost_like(name: str, case: dict[str, Any], train: Part, test: Part) -> None:
    library = importlib.import_module(name)
    params = {
        "objective": "rank:ndcg",
        "lambdarank_pair_method": "topk",
        "lambdarank_num_pair_per_sample": TRUNCATION,
        "tree_method": "hist",
        "grow_policy": "lossguide",
        "max_leaves": LEAVES,
        "max_depth": 0,
        "eta": LEARNING_RATE,
        "min_child_weight": 0.001,
        "lambda": 0.0,
        "max_bin": 255,
        "nthread": protocol.threads(),
    }

    def fit() -> Any:
        if name == "xgboost":
            data = library.QuantileDMatrix(train.x, train.y, group=train.queries, max_bin=255)
        else:
            data = library.DMatrix(train.x, train.y, group=train.queries)
        return library.train(params, data, int(case["settings"]["num_iterations"]))

    model, cost = protocol.measure(fit)
    predict = model.inplace_predict if name == "xgboost" else model.predict
    cost.report("fit", ndcg(predict(test.x), test))


def main() -> None:
    name, contender = protocol.arguments()
    case = json.loads((protocol.inputs() / "options" / f"{name}.json").read_text())
    train, test = Part.load(case, "train"), Part.load(case, "test")
    if contender.startswith("lightgbm"):
        run_lightgbm(case, train, test, contender.endswith("-quantized"))
    else:
        run_xgboost_like(contender, case, train, test)


if __name__ == "__main__":
    main()
