"""Each program runs on our module and on LightGBM, and both must give the same."""

import copy
import pickle
import warnings

import lightgbm
import matplotlib
import numpy as np
import optuna
import pandas as pd
import pytest
from both_lightgbms import (
    AMOUNTS,
    HELD_OUT,
    SEEN,
    SMALL,
    THREE,
    TWO,
    X,
    same_on_both,
)
from optuna_integration import LightGBMPruningCallback
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold

import trainyard.lightgbm as ours

matplotlib.use("agg")


def sets(lgb, y):
    training = lgb.Dataset(X[SEEN], y[SEEN])
    return training, training.create_valid(X[HELD_OUT], y[HELD_OUT])


@same_on_both
def test_training_with_early_stopping(lgb, _):
    training, validation = sets(lgb, TWO)
    params = SMALL | {"objective": "binary", "metric": ["binary_logloss", "auc"], "eta": 0.9}
    params["max_delta_step"] = 3
    history, seen = {}, []
    callbacks = [
        lgb.early_stopping(2, verbose=False),
        lgb.record_evaluation(history),
        lambda env: seen.append((env.iteration, env.end_iteration, env.evaluation_result_list)),
    ]
    booster = lgb.train(params, training, 50, [training, validation], callbacks=callbacks)
    assert booster.best_iteration < 40
    sizes = booster.best_iteration, booster.current_iteration(), booster.num_trees()
    return sizes, booster.best_score, history, seen, booster.predict(X)


@same_on_both
def test_stopping_and_rounds_in_the_parameters(lgb, _):
    training, validation = sets(lgb, AMOUNTS)
    params = SMALL | {"n_estimators": 30, "early_stopping_rounds": 2, "metric": "mae,l2"}
    params |= {"first_metric_only": True, "early_stopping_min_delta": 0.05}
    booster = lgb.train(params, training, 2, validation, "held out", keep_training_booster=True)
    return (
        booster.best_iteration,
        booster.current_iteration(),
        booster.best_score,
        booster.predict(X[:1]),
    )


@same_on_both
def test_the_log(lgb, _):
    lines = []

    class Logger:
        info = warning = staticmethod(lines.append)

    training, validation = sets(lgb, TWO)
    callbacks = [lgb.log_evaluation(2), lgb.early_stopping(9, first_metric_only=True)]
    params = SMALL | {"objective": "binary", "metric": "binary_error"}
    lgb.register_logger(Logger)
    try:
        lgb.train(params, training, 4, [validation], callbacks=callbacks)
        lgb.cv(params, lgb.Dataset(X, TWO), 2, nfold=2, callbacks=callbacks[:1])
    finally:
        Logger.info, Logger.warning = staticmethod(print), staticmethod(warnings.warn)
    return lines


@same_on_both
def test_every_kind_of_prediction(lgb, _):
    params = SMALL | {"objective": "multiclass", "num_class": 3}
    booster = lgb.train(params, lgb.Dataset(X, THREE), 6)
    kinds = {}, {"raw_score": True}, {"pred_leaf": True}, {"pred_contrib": True}
    spans = {}, {"num_iteration": 2}, {"start_iteration": 2, "num_iteration": 99}
    results = [booster.predict(X[:30], **kind, **span) for kind in kinds for span in spans]
    of_sparse = booster.predict(sparse.csr_matrix(X[:9]), pred_contrib=True)
    return results, [str(one.dtype) for one in results], [one.toarray() for one in of_sparse]


@same_on_both
def test_custom_objective_and_metrics(lgb, _):
    def softmax_loss(scores, data):
        p = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        weights = data.get_weight()[:, None]
        return (p - np.eye(3)[data.get_label().astype(int)]) * weights, p * (1 - p) * weights

    def spread(predictions, data):
        return [("spread", predictions.std(), True), ("rows", float(data.num_data()), False)]

    data = lgb.Dataset(X, THREE, weight=np.arange(len(X)) % 5 + 1)
    params = SMALL | {"objective": softmax_loss, "num_class": 3, "metric": "multi_error"}
    booster = lgb.train(params, data, 4, [data], feval=spread)
    return booster.best_score, booster.predict(X)


@same_on_both
def test_round_by_round(lgb, _):
    training, validation = sets(lgb, AMOUNTS)
    booster = lgb.Booster(SMALL, training).add_valid(validation, "later")
    finished = [booster.update() for _ in range(3)]
    before = booster.predict(X)
    booster.reset_parameter({"learning_rate": 0.5, "num_leaves": 3}).update()
    results = booster.eval_train() + booster.eval_valid()
    booster.rollback_one_iter()
    after = booster.predict(X)
    booster.update()
    return finished, before, after, results, booster.eval_valid(), booster.current_iteration()


@same_on_both
def test_a_schedule_and_further_training(lgb, folder):
    schedule = lgb.reset_parameter(learning_rate=lambda done: 0.5 / (1 + done))
    first = lgb.train(SMALL, lgb.Dataset(X, AMOUNTS), 3, callbacks=[schedule])
    first.save_model(folder / "m.txt")
    seen = []
    later = [
        lgb.train(SMALL, lgb.Dataset(X, AMOUNTS), 2, init_model=model, callbacks=[note])
        for model in (first, folder / "m.txt")
        for note in [lambda env: seen.append((env.begin_iteration, env.iteration))]
    ]
    return seen, [booster.predict(X) for booster in later], first.num_trees()


@same_on_both
def test_offsets_and_signed_labels(lgb, _):
    data = lgb.Dataset(X, TWO * 2 - 1, init_score=X[:, 0] / 3)
    return lgb.train(SMALL | {"objective": "binary"}, data, 3).predict(X)


@same_on_both
def test_cross_validation(lgb, _):
    def cv(y, objective, **options):
        params = SMALL | {"objective": objective, "learning_rate": 0.3}
        return lgb.cv(params, lgb.Dataset(X, y), 3, nfold=3, seed=4, **options)

    stopping = [lgb.early_stopping(1, verbose=False, min_delta=9)]
    stopped = cv(AMOUNTS, "l2", stratified=False, callbacks=stopping, return_cvbooster=True)
    boosters = pickle.loads(pickle.dumps(stopped.pop("cvbooster")))
    return (
        cv(TWO, "binary", metrics=["auc"], eval_train_metric=True),
        cv(AMOUNTS, "l2", folds=KFold(2)),
        cv(AMOUNTS, "l2", folds=[(np.arange(900), np.arange(900, 1500))]),
        stopped,
        boosters.best_iteration,
        boosters.predict(X[:5]),
    )


def categorical_frame():
    frame = pd.DataFrame({"a b": X[:, 1], "code": (X[:, 2] > 0) * 70_000})
    frame["word"] = pd.Categorical.from_codes(THREE, ["z", "y", "x", "unused"])
    frame["grade"] = pd.Categorical(X[:, 0].astype(int) * 10, ordered=True)
    return frame


@same_on_both
def test_frames_with_categories(lgb, _):
    frame = categorical_frame()
    data = lgb.Dataset(frame, AMOUNTS, categorical_feature=["word", "code"])
    booster = lgb.train(SMALL, data, 8, [data.create_valid(frame[:99], AMOUNTS[:99])])
    recoded = frame.assign(word=frame.word.cat.reorder_categories(["x", "y", "z", "unused"]))
    codes = frame.assign(word=frame.word.cat.codes, grade=frame.grade.cat.codes).to_numpy()
    loaded = lightgbm.Booster(model_str=booster.model_to_string())
    further = lgb.train(
        SMALL, lgb.Dataset(frame, AMOUNTS, categorical_feature=[1, 2]), 2, init_model=booster
    )
    return (
        [
            booster.predict(table)
            for table in (frame, recoded, codes, frame.set_axis(list("pqrs"), axis=1))
        ],
        loaded.predict(frame),
        further.predict(frame),
        booster.best_score,
        booster.feature_name(),
        booster.pandas_categorical,
    )


@same_on_both
def test_looking_into_a_model(lgb, _):
    booster = lgb.train(SMALL, lgb.Dataset(X, AMOUNTS, feature_name=list("abcde")), 5)
    table = booster.trees_to_dataframe()
    links = table[["node_index", "parent_index", "left_child", "split_feature"]].fillna("")
    axes = lgb.plot_importance(booster, max_num_features=2)
    dump = booster.dump_model(num_iteration=2)
    return (
        [booster.feature_importance(), booster.feature_importance("gain", 2)],
        [
            list(table),
            links.to_numpy().tolist(),
            table["value"].to_numpy(),
            table["count"].tolist(),
        ],
        [text.get_text() for text in (*axes.get_yticklabels(), *axes.texts)],
        [list(dump), dump["feature_importances"], list(dump["tree_info"][1]["tree_structure"])],
        booster.get_split_value_histogram("a", bins=2)[0].sum(),
        [booster.get_leaf_output(1, 2), booster.upper_bound(), booster.lower_bound()],
        copy.deepcopy(booster).predict(X[:3]),
    )


@same_on_both
def test_a_forest_of_lightgbms(lgb, _):
    params = SMALL | {"boosting": "rf", "feature_fraction": 0.5, "objective": "binary"}
    text = lightgbm.train(params, lightgbm.Dataset(X, TWO), 7).model_to_string()
    booster = lgb.Booster(model_str=text)
    kinds = {}, {"raw_score": True}, {"pred_contrib": True}
    results = [booster.predict(X[:9], *span, **kind) for kind in kinds for span in [(), (2, 3)]]
    again = lightgbm.Booster(model_str=booster.model_to_string())
    return results, again.predict(X[:9], num_iteration=2), booster.dump_model()["average_output"]


@same_on_both
def test_files(lgb, folder):
    np.savetxt(folder / "t.tsv", np.column_stack([TWO, X]), "%g", "\t")
    np.savetxt(folder / "new.tsv", X[:9], "%g", "\t")
    data = lgb.Dataset(folder / "t.tsv")
    booster = lgb.train(SMALL | {"objective": "binary"}, data, 3)
    predictions = [booster.predict(folder / name) for name in ("new.tsv", "t.tsv")]
    return (
        predictions,
        data.get_label(),
        data.num_feature(),
        data.subset([5, 3]).construct().get_label(),
    )


@same_on_both
def test_the_classifier(lgb, _):
    words = np.array(["low", "mid", "high"])[THREE]
    model = lgb.LGBMClassifier(
        n_estimators=4, num_leaves=6, min_child_samples=1, class_weight={"mid": 2}, verbose=-1
    )

    def share(y, predictions, weights):
        return "share", predictions[np.arange(len(y)), y.astype(int)].mean(), True

    pairs = [(X, words), (X[:99], words[:99])]
    model.fit(X, words, eval_set=pairs, eval_metric=["error", share])
    copied = pickle.loads(pickle.dumps(model))
    facts = (
        model.classes_,
        model.n_classes_,
        model.objective_,
        model.n_estimators_,
        model.best_iteration_,
    )
    return (
        facts,
        model.evals_result_,
        copied.predict_proba(X),
        model.feature_importances_,
        model.predict(X[:20]),
    )


@same_on_both
def test_the_regressor_in_a_search(lgb, _):
    model = lgb.LGBMRegressor(n_estimators=5, subsample=0.1, min_data_in_leaf=99, verbose=-1)
    search = GridSearchCV(model, {"num_leaves": [2, 6], "max_bin": [99]}, cv=2).fit(X, AMOUNTS)
    return (
        search.best_params_,
        search.predict(X),
        sorted(clone(model).get_params().items()),
        repr(model),
    )


@same_on_both
def test_the_regressor_with_a_loss_of_its_own(lgb, _):
    model = lgb.LGBMRegressor(objective=lambda y, p: (p - y, np.ones_like(p)), n_estimators=3)
    model.set_params(**SMALL).fit(X, AMOUNTS, eval_X=X[:99], eval_y=AMOUNTS[:99], eval_metric="l1")
    return model.predict(X), model.evals_result_, len(lgb.plot_metric(model, "l2").lines)


@same_on_both
def test_the_ranker(lgb, _):
    model = lgb.LGBMRanker(n_estimators=2, num_leaves=4, verbose=-1)
    held_out = {"eval_X": X[:90], "eval_y": THREE[:90], "eval_group": [[45, 45]]}
    model.fit(X, THREE, group=[30] * 50, eval_at=[3, 10], **held_out)
    params = SMALL | {"objective": "lambdarank", "eval_at": 9, "num_leaves": 4}
    folds = lgb.cv(params, lgb.Dataset(X, THREE, group=[30] * 50), 1, nfold=2)
    return model.predict(X), model.evals_result_, folds


@same_on_both
def test_pruning_with_optuna(lgb, _):
    def objective(trial):
        training, validation = sets(lgb, AMOUNTS)
        params = SMALL | {"learning_rate": [0.3, 0.001][trial.number]}
        pruning = LightGBMPruningCallback(trial, "l2")
        booster = lgb.train(params, training, 3, [validation], callbacks=[pruning])
        return booster.best_score["valid_0"]["l2"]

    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(n_startup_trials=1))
    study.optimize(objective, n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    return study.best_value


@pytest.mark.parametrize(
    "params",
    [
        {"boosting": "dart", "drop_rate": 0.3},
        {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7},
        {"data_sample_strategy": "goss"},
        {"extra_trees": True, "path_smooth": 5, "feature_fraction_bynode": 0.8},
        {"interaction_constraints": [[0, 1], [2]], "monotone_constraints": (1, 0, 0, 0, 0)},
        {"objective": "huber", "alpha": 2.0},
    ],
    ids=str,
)
def test_other_ways_to_grow_reach_lightgbms_loss(params):
    def loss(lgb, seed):
        training, validation = sets(lgb, AMOUNTS)
        given = SMALL | params | {"seed": seed, "metric": "l2"}
        booster = lgb.train(given, training, 40, [validation])
        measured = booster.best_score["valid_0"]["l2"]
        assert measured == pytest.approx(np.mean((booster.predict(X) - AMOUNTS)[HELD_OUT] ** 2))
        early = ours.Booster(model_str=booster.model_to_string()).predict(X, 2, 5)
        assert booster.predict(X, 2, 5) == pytest.approx(early)
        return measured

    means = [np.mean([loss(lgb, seed) for seed in range(4)]) for lgb in (ours, lightgbm)]
    assert means[0] < 1.15 * means[1]


def test_a_parameter_that_we_lack_is_named():
    data = ours.Dataset(X, AMOUNTS)
    with pytest.raises(ours.basic.LightGBMError, match="linear_tree"):
        ours.train({"linear_tree": True}, data)
    with pytest.raises(ValueError, match="zero_as_missing"):
        ours.train({}, ours.Dataset(X, AMOUNTS, params={"zero_as_missing": True}))
    idle = {"force_col_wise": True, "device": "gpu", "linear_tree": False, "num_grad_quant_bins": 8}
    with pytest.warns(UserWarning, match="Unknown parameter: silent"):
        tuned = ours.train(idle | {"silent": True}, data, 3)
    assert tuned.model_to_string() == ours.train({}, data, 3).model_to_string()


def test_contributions_of_a_wide_sparse_table_stay_sparse():
    wide = sparse.hstack([X, sparse.csr_matrix((len(X), 10_000))], "csr")
    booster = ours.train(SMALL, ours.Dataset(wide, AMOUNTS), 3)
    found = booster.predict(wide, pred_contrib=True)
    expected = ours.train(SMALL, ours.Dataset(X, AMOUNTS), 3).predict(X, pred_contrib=True)
    assert found.shape == (len(X), 10_006) and found.nnz <= expected.size
    assert np.array_equal(found[:, [0, 1, 2, 3, 4, -1]].toarray(), expected)


def test_a_frame_in_another_order_goes_by_name():
    frame = categorical_frame().assign(id=[f"row {row}" for row in range(len(X))])
    booster = ours.train(SMALL, ours.Dataset(frame, AMOUNTS), 5)
    assert booster.num_feature() == 5
    assert np.array_equal(booster.predict(frame.iloc[:, ::-1]), booster.predict(frame))


@pytest.mark.parametrize("where", ["objective", "feval", "callbacks"])
def test_an_exception_comes_through_as_itself(where):
    failure = ValueError("mine")

    def fail(*_):
        raise failure

    data = ours.Dataset(X, AMOUNTS)
    params, options = ({where: fail}, {}) if where == "objective" else ({}, {where: [fail]})
    with pytest.raises(ValueError, match="mine") as caught:
        ours.train(params, data, valid_sets=[data], **options)
    assert caught.value is failure
