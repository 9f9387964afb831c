"""Less usual things that LightGBM programs do."""

import inspect
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from both_lightgbms import AMOUNTS, HELD_OUT, SEEN, SMALL, THREE, TWO, X, same_on_both
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_validate

import trainyard.lightgbm as ours

FEW = {"n_estimators": 4, "num_leaves": 6, "min_child_samples": 1, "verbose": -1, "n_jobs": 1}
WEIGHTS = np.where(AMOUNTS > 0, 9.0, 1.0)


@same_on_both
def test_new_labels_and_weights_between_rounds(lgb, _):
    data = lgb.Dataset(X, AMOUNTS, weight=1 / WEIGHTS, free_raw_data=False)
    booster = lgb.Booster(SMALL, data)
    booster.update()
    data.set_label(-AMOUNTS)
    booster.update()
    data.set_weight(WEIGHTS)
    booster.update()
    return booster.predict(X)


@same_on_both
def test_weights_and_offsets_beside_a_file(lgb, folder):
    np.savetxt(folder / "rows.csv", np.c_[AMOUNTS, np.nan_to_num(X)], delimiter=",")
    np.savetxt(folder / "rows.csv.weight", WEIGHTS)
    np.savetxt(folder / "rows.csv.init", TWO)
    data = lgb.Dataset(folder / "rows.csv")
    return lgb.train(SMALL, data, 3).predict(np.nan_to_num(X)), data.get_weight()


@pytest.mark.parametrize("name", ["ignore_column", "weight_column", "group_column"])
def test_a_role_for_a_files_column_is_refused(name, tmp_path):
    np.savetxt(tmp_path / "rows.csv", np.c_[AMOUNTS, X], delimiter=",")
    with pytest.raises(ours.basic.LightGBMError, match=name):
        ours.train(SMALL | {name: 0}, ours.Dataset(tmp_path / "rows.csv"), 1)


@same_on_both
def test_a_local_loss_that_writes_to_its_labels(lgb, _):
    def loss(scores, data):
        errors = data.get_label()
        errors -= scores
        return -errors, np.ones(len(errors))

    labels = AMOUNTS.astype(np.float64) + 1
    data = lgb.Dataset(X, labels, init_score=np.ones(len(X)))
    booster = lgb.train(SMALL | {"objective": loss}, data, 1)
    return labels, pickle.loads(pickle.dumps(booster)).predict(X)


def test_the_focal_loss_has_negative_hessians():
    def loss(scores):
        right = 1 / (1 + np.exp(np.where(TWO[SEEN], -scores, scores)))
        return -((1 - right) ** 2) * np.log(right)

    least = []

    def derivatives(scores, _):
        below, here, above = (loss(scores + step) for step in (-1e-3, 0, 1e-3))
        hessians = (above - 2 * here + below) / 1e-6
        least.append(hessians.min())
        return (above - below) / 2e-3, hessians

    def auc(lgb):
        data = lgb.Dataset(X[SEEN], TWO[SEEN], init_score=np.where(np.arange(1000) < 9, 4, 0))
        booster = lgb.train(SMALL | {"objective": derivatives}, data, 30)
        return roc_auc_score(TWO[HELD_OUT], booster.predict(X[HELD_OUT]))

    found = auc(ours)
    assert min(least) < 0
    assert found == pytest.approx(auc(lightgbm), abs=0.01)


@same_on_both
def test_a_frames_names_and_one_of_its_rows(lgb, _):
    frame = pd.DataFrame(X).add_prefix("a ")
    data = lgb.Dataset(frame, AMOUNTS)
    booster = lgb.train(SMALL, data, 3)
    unchecked = booster.predict(frame, predict_disable_shape_check=True)
    return data.feature_name, booster.predict(frame.dropna().iloc[0]), unchecked


@same_on_both
def test_keywords_that_give_way(lgb, _):
    model = lgb.LGBMClassifier(**FEW, eta=0.9, max_leaves=2, num_class=5, lambda_l2=50)
    return model.fit(X, THREE).predict_proba(X)


def test_predicting_keeps_to_num_threads():
    model = ours.LGBMRegressor(n_estimators=1, nthread=1).fit(X, AMOUNTS)
    model.predict(X)
    assert model.booster_.params["num_threads"] == 1


@same_on_both
def test_the_estimators_arguments(lgb, _):
    estimators = lgb.LGBMClassifier, lgb.LGBMRegressor, lgb.LGBMRanker
    methods = [one.fit for one in estimators] + [one.predict for one in estimators]
    return [" ".join(inspect.signature(method).parameters) for method in methods]


@same_on_both
def test_routed_arguments(lgb, _):
    with sklearn.config_context(enable_metadata_routing=True):
        model = lgb.LGBMRegressor(**FEW).set_fit_request(feature_name=True)
        names = [f"x{column}" for column in range(X.shape[1])]
        options = {"cv": 2, "params": {"feature_name": names}, "return_estimator": True}
        return cross_validate(model, X, AMOUNTS, **options)["estimator"][0].feature_name_


def test_an_estimator_takes_streams_that_can_be_read_only_once():
    table = pa.table({"x": np.arange(200.0) // 10})
    y = np.arange(200) // 100
    valid = [(table.to_reader(), y)]
    model = ours.LGBMClassifier(n_estimators=5).fit(table.to_reader(), y, eval_set=valid)
    assert model.predict(table.to_reader()).tolist() == y.tolist()
    assert len(model.evals_result_["valid_0"]["binary_logloss"]) == 5
