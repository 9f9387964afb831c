"""Seeded tables for the tests of trees."""

import numpy as np
import pandas as pd


def numbers(rows=600, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, x[:, 0] * 2 + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 0] + rng.normal(size=rows) / 4


def classes(count=2, rows=600, seed=0):
    x, y = numbers(rows, seed=seed)
    return x, np.digitize(y, np.quantile(y, np.linspace(0, 1, count + 1)[1:-1]))


def queries(count=40, size=15):
    x, y = classes(4, count * size)
    return x, y, np.repeat(np.arange(count), size)


def shops(rows=800, seed=0):
    """Text, categories, dates and nulls, all of which bear on the amounts."""
    rng = np.random.default_rng(seed)
    town = rng.choice(["Oslo", "Zürich", "São Paulo", "None"], rows)
    days = rng.integers(0, 700, rows)
    frame = pd.DataFrame(
        {
            "town": np.where(rng.random(rows) < 0.1, None, town),
            "size": pd.Categorical(rng.choice(["s", "m", "l"], rows), ["s", "m", "l", "xl"]),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "staff": pd.array(np.where(days % 7 == 0, None, rng.integers(9, size=rows)), "Int64"),
            "rent (€)": rng.normal(size=rows),
            "is open": rng.random(rows) < 0.5,
        }
    )
    amounts = (town == "Oslo") * 3 + (frame["size"] == "m") * 2 + days / 200 + frame["rent (€)"]
    return frame, (amounts + frame["staff"].fillna(0) / 3 + frame["is open"]).to_numpy(float)
