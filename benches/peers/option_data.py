"""Writes the workloads of the area `options`: `option_data.py CASE`.

`CASE.json` has the settings, by LightGBM's names, and names a table and its labels. Those are npy
files, `TABLE_PART_x`, `TABLE_PART_LABELS` and for ranking `TABLE_PART_queries`, where `PART` is
`train` or `test`.
"""

import json
import sys
from typing import Any

import numpy as np

import protocol
from tree_data import coin_flips, signal

ROWS = {"plain": (100_000, 100_000), "ranking": (1_000_000, 200_000)}
COLUMNS = {"plain": 28, "ranking": 136}
# Our default where scores are logarithms: no tree moves one by more than 4.
LIMIT = "max_delta_step=40"
BAGS = "bagging_fraction=0.5 bagging_freq"
# The labels, the settings and the number of seeds.
CASES = {
    "tweedie": ("claims", f"objective=tweedie {LIMIT}", 1),
    "gamma": ("amounts", f"objective=gamma metric=gamma_deviance {LIMIT}", 1),
    "huber": ("outliers", "objective=huber", 1),
    "fair": ("outliers", "objective=fair", 1),
    "mape": ("amounts", "objective=mape", 1),
    "cross-entropy": ("shares", f"objective=cross_entropy metric=kldiv {LIMIT}", 1),
    "one-against-all": ("classes", f"objective=ova num_class=3 {LIMIT}", 1),
    "quantiles": ("numbers", "objective=quantile alpha=0.05,0.5,0.95", 1),
    "xendcg": ("grades", "objective=rank_xendcg eval_at=10", 3),
    "offsets": ("exposed", f"objective=poisson metric=l2 {LIMIT}", 1),
    "class-weights": ("rare", f"objective=binary is_unbalance=true {LIMIT}", 1),
    "extra-trees": ("numbers", "extra_trees=true", 3),
    "path-smoothing": ("numbers", "path_smooth=100", 1),
    "node-fraction": ("numbers", "feature_fraction_bynode=0.5", 3),
    "interactions": ("numbers", "interaction_constraints=[0,1,2,3,4],[5,6,7,8,9,10,11,12]", 1),
    "bagging": ("numbers", f"{BAGS}=5", 3),
    "goss": ("numbers", "data_sample_strategy=goss", 3),
    "dart": ("numbers", "boosting=dart", 3),
    "forest": ("numbers", f"boosting=rf feature_fraction=0.5 {BAGS}=1", 3),
    "ranking": ("grades", "objective=lambdarank eval_at=10 num_iterations=30", 1),
}


def columns(rng: np.random.Generator, x: Any) -> dict[str, Any]:
    """Every kind of label, with the offsets and the queries."""
    rows, score = len(x), signal(x).astype(np.float64)
    score -= score.mean()
    noisy, mean, years = score + rng.normal(size=rows), np.exp(score / 3), rng.uniform(0.1, 2, rows)
    ends = np.cumsum(rng.integers(40, 201, size=rows // 40))
    return {
        "numbers": noisy,
        "outliers": score + rng.standard_t(2, size=rows),
        "amounts": 10 * rng.gamma(2, mean / 2),
        "claims": rng.gamma(2 * rng.poisson(mean / 2), 1),
        "shares": rng.binomial(10, 1 / (1 + np.exp(-score))) / 10,
        "classes": np.digitize(noisy, [-1, 1]),
        "rare": coin_flips(rng, score) & (rng.random(rows) < 0.1),
        "exposed": rng.poisson(mean * years),
        "offsets": np.log(years),
        "grades": np.digitize(noisy, np.quantile(noisy, [0.5, 0.82, 0.96, 0.99])),
        "queries": np.diff(np.r_[0, ends[ends < rows], rows]),
    }


def main() -> None:
    case, folder = sys.argv[1], protocol.inputs() / "options"
    table = "ranking" if case == "ranking" else "plain"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / f"{table}_test_x.npy").exists():
        rng = np.random.default_rng(1)
        for part, rows in zip(("train", "test"), ROWS[table], strict=True):
            x = rng.standard_normal((rows, COLUMNS[table]), dtype=np.float32)
            for name, values in columns(rng, x).items():
                np.save(folder / f"{table}_{part}_{name}.npy", values.astype(np.float64))
            np.save(folder / f"{table}_{part}_x.npy", x)
    labels, text, seeds = CASES[case]
    settings = dict(setting.split("=") for setting in text.split())
    described = {"table": table, "labels": labels, "settings": settings, "seeds": seeds}
    (folder / f"{case}.json").write_text(json.dumps(described))


if __name__ == "__main__":
    main()
