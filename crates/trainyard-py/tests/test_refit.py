"""`Booster.refit` must give LightGBM's leaves."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from both_lightgbms import AMOUNTS, HELD_OUT, SEEN, SMALL, THREE, TWO, X, same_on_both

import trainyard.lightgbm as ours

WEIGHTS = np.random.default_rng(0).uniform(1, 9, 500)


@pytest.mark.parametrize(
    ("params", "y", "options"),
    [
        ({"lambda_l1": 20, "lambda_l2": 90}, AMOUNTS, {"weight": WEIGHTS, "decay_rate": 0.3}),
        ({"max_delta_step": 0.5}, AMOUNTS, {"init_score": WEIGHTS / 5}),
        ({"objective": "binary", "scale_pos_weight": 3}, TWO * 2 - 1, {}),
        ({"objective": "multiclass", "num_class": 3}, THREE, {"decay_rate": 0}),
        ({"objective": "poisson"}, THREE, {}),
        ({"objective": "quantile", "alpha": 0.2}, AMOUNTS, {}),
        ({"objective": "lambdarank"}, THREE, {"group": [20] * 25}),
    ],
)
def test_the_same_model_gets_the_same_leaves(params, y, options):
    data = lightgbm.Dataset(X[SEEN], y[SEEN], group=[20] * 50 if "group" in options else None)
    theirs = lightgbm.train(SMALL | params, data, 5)
    booster = ours.Booster(model_str=theirs.model_to_string())
    found, expected = (one.refit(X[HELD_OUT], y[HELD_OUT], **options) for one in (booster, theirs))
    np.testing.assert_allclose(found.predict(X), expected.predict(X), atol=1e-4)
    np.testing.assert_allclose(booster.predict(X), theirs.predict(X))


def test_rows_whose_leaves_are_found_in_several_parts():
    data = lightgbm.Dataset(X, THREE)
    theirs = lightgbm.train(SMALL | {"objective": "multiclass", "num_class": 3}, data, 25)
    booster = ours.Booster(model_str=theirs.model_to_string())
    # Over four million rows times trees.
    x, y = np.tile(X[HELD_OUT], (120, 1)), np.tile(THREE[HELD_OUT], 120)
    found, expected = (one.refit(x, y, 0.5).predict(X) for one in (booster, theirs))
    np.testing.assert_allclose(found, expected, atol=1e-4)


@same_on_both
def test_a_frame_with_categories(lgb, _):
    frame = pd.DataFrame(X).assign(kind=pd.Categorical(np.array(list("cab"))[THREE]))
    booster = lgb.train(SMALL | {"lambda_l2": 9}, lgb.Dataset(frame[SEEN], AMOUNTS[SEEN]), 3)
    return booster.refit(frame[HELD_OUT], -AMOUNTS[HELD_OUT], 0.5).predict(frame)


@pytest.mark.parametrize(
    ("params", "decay", "cause"),
    [
        ({}, 2, "from 0 to 1"),
        ({"boosting": "rf", "feature_fraction": 0.5}, 0.9, "random forest"),
        ({"objective": lambda scores, _: (scores - AMOUNTS, scores * 0 + 1)}, 0.9, "objective"),
    ],
)
def test_refusals(params, decay, cause):
    booster = ours.train(SMALL | params, ours.Dataset(X, AMOUNTS), 2)
    with pytest.raises(ours.basic.LightGBMError, match=cause):
        booster.refit(X, AMOUNTS, decay)
