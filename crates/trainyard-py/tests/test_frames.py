import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tables
from trainyard import Regressor
from trainyard.lightgbm import LGBMRegressor

FRAME, Y = tables.shops()
EXPECTED = Regressor(rounds=10).fit(FRAME, Y).predict(FRAME)


def in_batches(frame):
    return pa.Table.from_batches(pa.table(frame).to_batches(max_chunksize=97))


FORMS = {
    "polars": pl.from_pandas,
    "pyarrow": in_batches,
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "nullable": lambda frame: frame.convert_dtypes().astype({"town": "string[python]"}),
    "objects": lambda frame: frame.astype(object),
    "zoned": lambda frame: frame.assign(
        opened=frame.opened.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "seconds": lambda frame: frame.astype({"opened": "datetime64[s]"}),
    "dates": lambda frame: frame.assign(opened=frame.opened.dt.date),
    "dates as text": lambda frame: frame.assign(opened=frame.opened.astype(str)),
    "times as text": lambda frame: frame.assign(opened=frame.opened.dt.strftime("%FT%TZ")),
    "dates as written": lambda frame: frame.assign(opened=frame.opened.dt.strftime("%d/%m/%Y")),
    "periods": lambda frame: frame.assign(opened=frame.opened.dt.to_period("D")),
    "sparse": lambda frame: frame.astype({"rent (€)": "Sparse[float]"}),
    "other index": lambda frame: frame.set_axis(frame.index[::-1] * 2),
    "other codes": lambda frame: frame.assign(
        size=frame["size"].cat.reorder_categories(["xl", "l", "s", "m"])
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_a_frame_gives_the_same_bits(form):
    model = Regressor(rounds=10).fit(form(FRAME), Y)
    assert np.array_equal(model.predict(FRAME), EXPECTED)
    assert np.array_equal(model.predict(form(FRAME)), EXPECTED)
    for row in range(12):
        assert model.predict(form(FRAME[row : row + 1])) == EXPECTED[row]


def test_columns_go_by_name():
    model = Regressor(rounds=10).fit(FRAME, Y)
    assert np.array_equal(model.predict(FRAME.iloc[:, ::-1].assign(extra=1)), EXPECTED)
    with pytest.raises(ValueError, match='no column "town"'):
        model.predict(FRAME.drop(columns="town"))
    assert model.predict(FRAME[:0]).shape == (0,)


@pytest.mark.parametrize("rows", [3, 5000])
def test_columns_of_plain_numbers_go_by_name(rows):
    x, y = tables.numbers(5000)
    frame = pd.DataFrame(x, columns=list("abcde"))
    model = Regressor(rounds=5).fit(frame, y)
    assert np.array_equal(model.predict(frame.iloc[:rows, ::-1]), model.predict(x)[:rows])


@pytest.mark.parametrize(
    "names",
    [
        [0, 1.5, ("a", 2), None, "", 'q"{,}\n'],
        ["a", "a", "a.1", "A", " a", "a_"],
        ["a b", "a_b", "a  b", "é", "e\u0301", "# a b"],
        ["y", "Unnamed: 0", "1", "0", "label", "Column_0"],
    ],
)
def test_columns_may_have_any_name(names):
    frame = FRAME.set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)
    assert np.array_equal(Regressor(rounds=10).fit(frame, Y).predict(frame), EXPECTED)


def test_an_unseen_category_is_missing_and_counted():
    model = Regressor(rounds=10).fit(FRAME, Y)
    with pytest.warns(UserWarning, match='"town" has a category .* 800 row'):
        unseen = model.predict(FRAME.assign(town="Lima"))
    assert np.array_equal(unseen, model.predict(FRAME.assign(town=None)))


@pytest.mark.parametrize(
    "cells",
    [
        [decimal.Decimal("0.5"), decimal.Decimal("1.5")],
        [datetime.time(8), datetime.time(17, 30)],
        [datetime.timedelta(1), datetime.timedelta(2)],
        [True, None],
        [b"a", b"b"],
        [2**70, 1],
        pd.cut([1, 9], 2),
        pd.Categorical([10**6, -4]),
        pd.Categorical(["a", 1]),
        pd.Categorical(pd.to_datetime(["2020-01-01", "2021-01-01"])),
    ],
    ids=str,
)
def test_two_values_of_any_type_are_told_apart(cells):
    frame = pd.DataFrame({"x": cells}).iloc[[0, 1] * 150]
    predictions = Regressor().fit(frame, [0, 1] * 150).predict(frame[:2])
    assert predictions == pytest.approx([0, 1], abs=0.01)


def test_a_column_of_mixed_types_is_named():
    with pytest.raises(TypeError, match="'x' holds both a number, 1.5, and a text, 'n/a'"):
        Regressor().fit(pd.DataFrame({"x": [1.5, "n/a"]}), [0, 1])
    with pytest.raises(ValueError, match="lists"):
        Regressor().fit(pl.DataFrame({"x": [[1], [2]]}), [0, 1])


def test_a_column_that_changed_its_type_is_refused():
    with pytest.raises(ValueError, match="opened"):
        Regressor(rounds=10).fit(FRAME, Y).predict(FRAME.assign(opened=1.0))


@pytest.mark.parametrize("estimator", [Regressor(rounds=100), LGBMRegressor()])
def test_a_later_date_held_as_text_goes_with_the_latest(estimator):
    days = pd.date_range("2023-01-01", periods=210).astype(str)
    frame = pd.DataFrame({"day": [*days[:200].repeat(10), None, ""]})
    model = estimator.fit(frame, [*np.arange(200).repeat(10), 0, 0])
    assert model.predict(pd.DataFrame({"day": days[200:]})) == pytest.approx(199, abs=1.5)


@pytest.mark.parametrize(
    ("texts", "declared"),
    [
        (["2009-10", "2010-11"], None),
        (["1.2.10", "1.3.11"], None),
        (["1.2.1000", "1.3.2000"], None),
        (["2024Q1", "2024Q2"], None),
        (["2024-03-01", "never"], None),
        (["2024-03-01", "2024-03-02"], ["x"]),
    ],
)
def test_other_texts_stay_categories(texts, declared):
    model = Regressor(rounds=1, categorical=declared)
    model.fit(pd.DataFrame({"x": texts * 50}), [0, 1] * 50)
    with pytest.warns(UserWarning, match="does not know"):
        model.predict(pd.DataFrame({"x": ["2025-01-01"]}))


@pytest.mark.parametrize("kind", [str, "datetime64[s]"])
def test_the_drop_in_takes_declared_dates_as_categories(kind):
    frame = pd.DataFrame({"day": ["2023-01-01", "2023-01-02"] * 100}).astype(kind)
    model = LGBMRegressor().fit(frame, [0, 1] * 100, categorical_feature=["day"])
    assert model.predict(frame[:2]) == pytest.approx([0, 1], abs=0.01)


def test_an_explanation_holds_numbers_and_reads_no_untested_column():
    frame = pd.DataFrame({"word": ["a", "b"] * 100, "x": np.arange(200), "empty": np.nan})
    model = Regressor(rounds=5).fit(frame, frame["x"] + 500 * (frame["word"] == "b"))
    explanation = model.explain(frame.assign(empty="late")[:2])
    assert explanation.data[:, :2].tolist() == [[0, 0], [1, 1]]
    assert explanation.display_data.tolist() == [["a", 0, "late"], ["b", 1, "late"]]


def test_dates_in_doubt_are_refused():
    frame = pd.DataFrame({"day": ["03/04/2024", "04/05/2024"] * 50})
    with pytest.raises(ValueError, match="to_datetime"):
        Regressor(rounds=1).fit(frame, [0, 1] * 50)


@pytest.mark.parametrize("column", ["town", "size", "opened", "staff", "rent (€)"])
def test_shap_plots_every_kind_of_column(column):
    import matplotlib.pyplot as plt
    import shap

    explanation = Regressor(rounds=10).fit(FRAME, Y).explain(FRAME[:100])
    axes = plt.figure().gca()
    shap.plots.scatter(explanation[:, column], color=explanation, ax=axes, show=False)
    ticks = {tick.get_text() for tick in axes.get_xticklabels()}
    assert axes.get_xlabel() == column
    assert ("Oslo" in ticks) == (column == "town")
    plt.close("all")
