"""Labels and parameters in the forms that numpy and pandas hand out."""

import numpy as np
import pandas as pd
import pytest

from trainyard import Classifier, Regressor

X = np.random.default_rng(0).integers(0, 6, (200, 3)).astype(float)
Y = X[:, 0] + X[:, 2] % 2


def predictions(table=X, **params):
    return Regressor(rounds=3, **params).fit(table, Y).predict(table).tolist()


@pytest.mark.parametrize("table", [X, pd.DataFrame(X)])
def test_columns_as_a_mask_or_a_numpy_number(table):
    expected = predictions(table, ignore=[2])
    for columns in ([False, False, True], np.arange(3) == 2, np.int64(2)):
        assert predictions(table, ignore=columns) == expected
    with pytest.raises(ValueError, match="a truth value for each column"):
        predictions(table, ignore=[True])


def test_a_series_goes_by_its_labels():
    frame = pd.DataFrame(X, columns=list("abc"))
    signs = pd.Series({"c": 0, "b": 0, "a": -1})
    assert predictions(frame, monotone=signs) == predictions(frame, decreasing="a")
    found, expected = (
        Classifier(rounds=3, class_weights=weights).fit(X, (Y > 1) * 1).predict_proba(X)
        for weights in (pd.Series({1: 1, 0: 9}), [9, 1])
    )
    np.testing.assert_array_equal(found, expected)


def test_a_direction_is_a_sign():
    with pytest.raises(ValueError, match="monotone has 2 for 'Column_1'"):
        predictions(monotone=[0, 2, 0])


def test_a_missing_label_is_no_class_and_no_amount():
    with pytest.raises(ValueError, match="label of row 1 is missing"):
        Classifier().fit(X, ["a", np.nan, "b", "b"] * 50)
    with pytest.raises(ValueError, match="label of row 7 is NaN"):
        Regressor().fit(X, np.ma.array(Y, mask=np.arange(200) == 7))
