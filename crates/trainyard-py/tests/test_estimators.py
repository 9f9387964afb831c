import inspect
import io
import json
import pickle
import subprocess
import sys
import tracemalloc

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss, ndcg_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tables
import trainyard
import trainyard.lightgbm
from trainyard import Classifier, Ranker, Regressor


def checks_that_folds_fail(estimator):
    if estimator.get_params().get("rounds", 100):
        return {}
    reason = "the copies of a row fall into several folds, and a weighted row into one"
    return {f"check_sample_weight_equivalence_on_{of}_data": reason for of in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore:alpha has no effect")
@parametrize_with_checks(
    [Classifier(), Regressor(), Classifier(rounds=100), trainyard.lightgbm.LGBMRegressor()],
    expected_failed_checks=checks_that_folds_fail,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def program(*arguments):
    command = [sys.executable, "-m", "trainyard", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("estimator", "label", "flags"),
    [
        (Regressor(leaves=7, rounds=20), lambda y: y, "--leaves 7 --rounds 20"),
        (
            Classifier(row_fraction=0.7, seed=3, increasing=["rent (€)"], rounds=20),
            lambda y: np.where(y > 5, "yes", "no"),
            "--row-fraction 0.7 --seed 3 --increasing rent_(€) --rounds 20",
        ),
        (Classifier(rounds=5), lambda y: y > 5, "--rounds 5"),
        (Regressor(), lambda y: y, ""),
        (Classifier(effort="low", leaves=31), lambda y: y > 5, "--effort low --leaves 31"),
        (
            Classifier(categorical=["staff"], ignore=["is open"], rounds=5),
            lambda y: (y // 3).clip(0, 2).astype(int) * 5,
            "--categorical staff --ignore is_open --objective multiclass --rounds 5",
        ),
    ],
)
def test_the_model_file_is_the_programs(tmp_path, estimator, label, flags):
    frame, y = tables.shops()
    table, theirs, ours = (tmp_path / name for name in ("t.parquet", "theirs", "ours"))
    frame.assign(y=label(y)).to_parquet(table)
    program("train", table, "--label", "y", "--model", theirs, *flags.split())
    estimator.fit(frame, label(y)).save(ours)
    assert ours.read_bytes() == theirs.read_bytes()
    loaded = trainyard.load(theirs)
    assert type(loaded) is type(estimator)
    assert loaded.predict(frame).tolist() == estimator.predict(frame).tolist()


@pytest.mark.parametrize("names", [["1", "10", "2"], ["1", "1.0", "01"], ["False", "True"]])
def test_texts_that_spell_numbers_stay_texts(tmp_path, names):
    frame = pd.DataFrame({"x": np.arange(300) % len(names)})
    y = np.array(names, object)[frame["x"]]
    table, theirs, ours = (tmp_path / name for name in ("t.parquet", "theirs", "ours"))
    frame.assign(y=y).to_parquet(table)
    objective = "multiclass" if len(names) > 2 else "binary"
    flags = f"--label y --rounds 9 --objective {objective}"
    program("train", table, "--model", theirs, *flags.split())
    Classifier(rounds=9).fit(frame, y).save(ours)
    assert ours.read_bytes() == theirs.read_bytes()
    assert trainyard.load(ours).predict(frame).tolist() == y.tolist()
    assert json.loads(program("evaluate", ours, table, "--label", "y", "--json"))["rows"] == 300


def test_the_positive_class_is_the_one_that_is_spelled_so(tmp_path):
    table, model = tmp_path / "t.parquet", tmp_path / "m"
    pd.DataFrame({"x": [0, 1] * 50, "y": ["1", "1.0"] * 50}).to_parquet(table)
    flags = "--label y --rounds 1 --objective binary --positive 1.0 --json"
    report = json.loads(program("train", table, "--model", model, *flags.split()))
    assert report["classes"] == ["1", "1.0"]


def test_an_array_gives_the_programs_predictions(tmp_path):
    x, y = tables.numbers()
    np.savetxt(tmp_path / "t.csv", np.column_stack([x, y]), delimiter=",")
    program("train", tmp_path / "t.csv", "--label", 5, "--model", tmp_path / "m", "--rounds", 9)
    ours = Regressor(rounds=9).fit(x, y).predict(x)
    assert np.array_equal(Regressor.load(tmp_path / "m").predict(x), ours)


def test_automatic_training_says_what_it_chose():
    frame, y = tables.shops()
    model = Regressor(leaves=5).fit(frame, y)
    assert {ingredient.params["leaves"] for ingredient in model.choice_.ingredients} == {5}
    assert model.choice_.estimate.model < model.choice_.estimate.constant / 2
    assert pickle.loads(pickle.dumps(model)).choice_ == model.choice_
    assert Regressor(rounds=3).fit(frame, y).choice_ is None
    assert Regressor().fit(frame, y, continue_from=model).choice_ is None
    with pytest.raises(ValueError, match="effort"):
        Regressor(rounds=3, effort="high").fit(frame, y)


LAYOUTS = {
    "column-major": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda x: x.astype(">f8"),
    "unaligned": lambda x: np.frombuffer(b"x" + x.tobytes(), offset=1).reshape(x.shape),
    "float32": lambda x: x.astype(np.float32),
    "float16": lambda x: x.astype(np.float16),
    "int8": lambda x: x.astype(np.int8),
    "objects": lambda x: x.astype(object),
    "lists": np.ndarray.tolist,
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
    "frame": pd.DataFrame,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_bits(layout):
    x, y = tables.numbers()
    x = np.round(x * 2)
    expected = Regressor(rounds=5).fit(x, y).predict(x)
    model = Regressor(rounds=5).fit(layout(x), y)
    assert np.array_equal(model.predict(layout(x)), expected)
    assert np.array_equal(model.predict(layout(x[:1])), expected[:1])
    assert np.array_equal(model.predict(x[:3]), expected[:3])


def test_repeated_sparse_entries_add_up_and_stay_the_callers():
    x, y = tables.numbers()
    halves = sparse.csr_array(x / 2)
    twice = np.repeat(halves.data, 2), np.repeat(halves.indices, 2), halves.indptr * 2
    matrix = sparse.csr_array(twice, x.shape)
    model = Regressor(rounds=5).fit(x, y)
    assert np.array_equal(model.predict(matrix), model.predict(x))
    assert matrix.nnz == 2 * x.size


def test_masked_cells_are_missing():
    x, y = tables.numbers()
    model = Regressor(rounds=5).fit(np.where(x > 1, np.nan, x), y)
    expected = model.predict(np.where(x < 0, np.nan, x)[:9])
    assert np.array_equal(model.predict(np.ma.masked_less(x[:9], 0)), expected)


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_not_copied(order):
    x, y = tables.numbers(20_000, 50)
    x, model = x.copy(order), Regressor(rounds=1)
    tracemalloc.start()
    model.fit(x, y).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_pipelines_and_searches():
    x, y = tables.classes(3)
    pipeline = make_pipeline(StandardScaler(), Classifier(rounds=20))
    search = GridSearchCV(pipeline, {"classifier__leaves": np.array([2, 15])}, cv=3).fit(x, y)
    assert search.best_params_ == {"classifier__leaves": 15}
    assert cross_val_score(Regressor(), *tables.shops(), cv=3, n_jobs=2).min() > 0.8


def test_a_pickle_holds_everything():
    frame, y = tables.shops()
    model = Classifier(rounds=5).fit(frame, np.where(y > 5, "yes", "no"))
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(frame), model.predict_proba(frame))
    assert copy.feature_names_in_.tolist() == list(frame)


def test_early_stopping_keeps_the_best_round():
    x, y = tables.numbers()
    model = Regressor(rounds=999, learning_rate=0.5, early_stopping=5, training_metrics=True)
    model.fit(x[:400], y[:400], valid=[(x[400:], y[400:]), (x[:9], y[:9])])
    losses = model.history_["valid"]["loss"]
    assert model.rounds_ == model.best_round_ == np.argmin(losses) + 1 == len(losses) - 5
    assert min(losses) == pytest.approx(np.mean((model.predict(x[400:]) - y[400:]) ** 2))
    assert list(model.history_) == ["valid", "valid_1", "training"]


def test_continuing_equals_one_longer_run(tmp_path):
    frame, y = tables.shops()
    settings = {"objective": "quantile", "alpha": 0.3}
    Regressor(rounds=3, **settings).fit(frame, y).save(tmp_path / "m")
    continued = Regressor(rounds=4).fit(frame.iloc[:, ::-1], y, continue_from=tmp_path / "m")
    whole = Regressor(rounds=7, **settings).fit(frame, y)
    assert np.array_equal(continued.predict(frame), whole.predict(frame))


@pytest.mark.parametrize("objective", [None, "huber"])
def test_continuing_keeps_the_models_settings_unless_others_are_given(objective):
    x, y = tables.numbers()
    first = Regressor(objective="huber", alpha=2, rounds=2).fit(x, y)

    def continued(**settings):
        model = Regressor(objective=objective, rounds=2, **settings)
        return model.fit(x, y, continue_from=first).predict(x)

    whole = Regressor(objective="huber", huber_delta=2, rounds=4).fit(x, y).predict(x)
    assert np.array_equal(continued(), whole)
    assert np.array_equal(continued(alpha=0.9), continued(huber_delta=0.9))
    assert not np.array_equal(continued(alpha=0.9), whole)


def test_an_offset_scales_counts_and_is_never_forgotten(tmp_path):
    x, _ = tables.numbers(3000)
    exposure = np.random.default_rng(1).uniform(1, 50, len(x))
    counts = np.random.default_rng(2).poisson(exposure * np.exp(x[:, 0] / 2))
    model = Regressor(objective="poisson", leaves=4).fit(x, counts, offset=np.log(exposure))
    rates = model.predict(x, offset=0)
    assert np.median(rates / np.exp(x[:, 0] / 2)) == pytest.approx(1, abs=0.03)
    assert model.predict(x, offset=np.log(exposure)) == pytest.approx(rates * exposure)
    model.save(tmp_path / "m")
    for kept in (model, trainyard.load(tmp_path / "m")):
        with pytest.raises(ValueError, match="offset"):
            kept.predict(x[:1])


def test_several_quantiles_never_cross():
    x, y = tables.numbers()
    bands = Regressor(objective="quantile", alpha=[0.1, 0.5, 0.9]).fit(x, y).predict(x)
    assert (np.diff(bands) >= 0).all()
    assert (y[:, None] <= bands).mean(axis=0) == pytest.approx([0.1, 0.5, 0.9], abs=0.05)


def test_the_positive_class_leaves_the_columns_sorted():
    x, y = tables.classes()
    words = np.array(["bad", "good"])[y]
    plain, weighted = (
        Classifier(positive="bad", positive_weight=weight, rounds=9).fit(x, words)
        for weight in (1, 9)
    )
    assert weighted.classes_.tolist() == ["bad", "good"]
    assert roc_auc_score(words, weighted.decision_function(x)) > 0.9
    assert weighted.predict_proba(x)[:, 0].mean() > plain.predict_proba(x)[:, 0].mean() + 0.05


def test_class_weights_go_by_label():
    x, y = tables.classes()
    by_class = Classifier(class_weights={7: 4}, rounds=5).fit(x, y * 7).predict_proba(x)
    by_row = Classifier(rounds=5).fit(x, y * 7, np.where(y, 4, 1)).predict_proba(x)
    assert by_class == pytest.approx(by_row)


def test_a_ranker_orders_queries():
    x, y, group = tables.queries()
    names = np.array([f"q{query}" for query in group])
    model = Ranker(metrics="ndcg@5", rounds=30).fit(x, y, names, valid=(x, y, group))
    scores, gains = model.predict(x).reshape(40, -1), (2**y - 1).reshape(40, -1)
    assert model.history_["valid"]["ndcg@5"][-1] == pytest.approx(ndcg_score(gains, scores, k=5))
    assert ndcg_score(gains, scores, k=5) > 0.95
    with pytest.raises(ValueError, match="row 599"):
        Ranker().fit(x, y, [*group[:-1], 0])


def test_explanations_are_lightgbms_and_add_up():
    x, y = tables.classes(3)
    model = Classifier(rounds=8).fit(x, y)
    theirs = lightgbm.Booster(model_str=model.to_lightgbm())
    explanation = model.explain(x)
    contributions = theirs.predict(x, pred_contrib=True).reshape(len(x), 3, -1)
    assert explanation.values == pytest.approx(contributions[:, :, :-1].swapaxes(1, 2), abs=1e-9)
    total = explanation.values.sum(axis=1) + explanation.base_values
    assert total == pytest.approx(model.decision_function(x))
    assert model.shap_interactions(x[:9]).sum(axis=2) == pytest.approx(explanation.values[:9])
    assert np.array_equal(model.apply(x), theirs.predict(x, pred_leaf=True))


def test_a_column_of_ids_is_left_out_but_keeps_its_place():
    frame, y = tables.shops()
    frame.insert(1, "id", [f"shop {row}" for row in range(len(frame))])
    with pytest.warns(UserWarning, match='"id" is left out'):
        model = Regressor(rounds=20, increasing="rent (€)").fit(frame, y)
    assert (model.feature_importances_ > 0).tolist() == [name != "id" for name in frame]
    explanation = model.explain(frame)
    assert explanation.feature_names == list(frame)
    assert explanation.values.any(axis=0).tolist() == [name != "id" for name in frame]
    assert np.array_equal(model.predict(frame.to_numpy()), model.predict(frame))


def test_every_parameter_is_a_documented_keyword():
    assert {"rounds", "leaves", "n_jobs"} < inspect.signature(Regressor).parameters.keys()
    documented = Regressor.__init__.__doc__
    assert "leaves: Most leaves in a tree. Default automatic, and 31 in" in documented
    with pytest.raises(TypeError, match="num_leaves; here that is leaves"):
        Regressor(num_leaves=7)


X, Y = tables.numbers(60)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Regressor(leaves=1).fit(X, Y), "leaves must be at least 2"),
        (lambda: Regressor(rounds=2.5).fit(X, Y), "rounds must be a whole number"),
        (lambda: Regressor(objective="binary").fit(X, Y > 0), "not for a Regressor"),
        (lambda: Regressor(categorical=["no"]).fit(X, Y), "'no'"),
        (lambda: Regressor(early_stopping=3).fit(X, Y), "validation"),
        (lambda: Regressor(objective="poisson").fit(X, [1] * 59 + [-1]), "row 59"),
        (lambda: Regressor().fit(X, Y, [1] * 59 + [np.nan]), "row 59"),
        (lambda: Regressor().fit(X, Y[1:]), "60 labels"),
        (lambda: Classifier().fit(X, ["a", "b"] * 29 + ["a", None]), "row 59"),
        (lambda: Classifier().fit(X, Y > 0, valid=(X, [2] * 60)), "none of training's classes"),
        (lambda: Classifier(objective="binary").fit(X, [0, 1, 2] * 20), "3 classes"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        trainyard.load(tmp_path / "absent")
    Regressor(rounds=1).fit(X, Y).save(tmp_path / "m")
    with pytest.raises(ValueError, match="load it as a Regressor"):
        Classifier.load(tmp_path / "m")
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-9])
    with pytest.raises(ValueError, match="cut short|damaged"):
        trainyard.load(tmp_path / "m")


def test_folds_and_roles_by_name_are_the_programs(tmp_path):
    frame, y = tables.shops()
    frame = frame.assign(base=y / 3, chain=np.arange(len(y)) % 37, w=np.arange(len(y)) % 3 + 1.0)
    table, theirs, folds = (tmp_path / name for name in ("t.parquet", "m", "folds.csv"))
    frame.assign(y=y).to_parquet(table)
    flags = "--label y --offset base --group chain --weight w --folds 3 --early-stopping 2"
    program("train", table, "--model", theirs, "--held-out", folds, *flags.split())
    model = Regressor(folds=3, early_stopping=2).fit(frame, y, "w", offset="base", group="chain")
    model.save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == theirs.read_bytes()
    held_out = pd.read_csv(folds, float_precision="round_trip")
    assert np.array_equal(model.fold_ + 1, held_out["fold"])
    assert np.array_equal(model.out_of_fold_, held_out["prediction"])
    assert pd.Series(model.fold_).groupby(frame["chain"]).nunique().max() == 1
    predicted = pd.read_csv(io.StringIO(program("predict", theirs, table)))["prediction"]
    assert trainyard.load(theirs).predict(frame) == pytest.approx(predicted.to_numpy())


def test_a_holdout_stops_early_inside_a_pipeline():
    x, y = tables.classes()
    model = Classifier(rounds=999, holdout=0.25, early_stopping=5)
    make_pipeline(StandardScaler(), model).fit(x, y)
    held = model.fold_ == 0
    assert (held.sum(), y[held].sum()) == (150, 75)
    assert model.rounds_ == model.best_round_ < 200
    best = model.history_["held_out"]["loss"][model.best_round_ - 1]
    assert best == pytest.approx(log_loss(y[held], model.out_of_fold_[held]))
    assert np.isnan(model.out_of_fold_[~held]).all()


def test_an_evaluation_is_the_programs(tmp_path):
    frame, y = tables.shops()
    words = np.where(y > 5, "yes", "no")
    frame.assign(y=words).to_parquet(tmp_path / "t.parquet")
    model = Classifier(rounds=5).fit(frame, words)
    model.save(tmp_path / "m")
    report = model.evaluate(frame, words)
    printed = program("evaluate", tmp_path / "m", tmp_path / "t.parquet", "--label", "y", "--json")
    assert report.to_json() == printed
    assert report.metrics["auc"] == pytest.approx(
        roc_auc_score(words, model.decision_function(frame))
    )
    assert report.constant["auc"] == 0.5
    assert "<svg" in report.to_html() and "<svg" not in report._repr_html_()
