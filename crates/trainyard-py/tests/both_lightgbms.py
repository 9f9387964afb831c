"""Rows on which we and LightGBM grow the same trees, and a way to run a program on both."""

import warnings

import lightgbm
import numpy as np

import tables
import trainyard.lightgbm as ours

QUIET = {"verbose": -1, "num_threads": 1}
# With few different values and no limit on a leaf's rows, both grow the same trees.
X, AMOUNTS = tables.numbers(1500)
X = np.round(X * 3)
TWO, THREE = (np.digitize(AMOUNTS, edges) for edges in ([0], [-1, 1]))
SEEN, HELD_OUT = slice(1000), slice(1000, None)
SMALL = QUIET | {"num_leaves": 6, "min_data_in_leaf": 1}


def assert_alike(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        assert_alike(list(found.values()), list(expected.values()))
    elif isinstance(expected, list | tuple):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    elif np.asarray(expected).dtype.kind == "f":
        assert np.shape(found) == np.shape(expected)
        np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-3)
    else:
        np.testing.assert_array_equal(found, expected)


def same_on_both(program):
    def test(tmp_path):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
            expected = program(lightgbm, tmp_path)
        assert_alike(program(ours, tmp_path), expected)

    return test
