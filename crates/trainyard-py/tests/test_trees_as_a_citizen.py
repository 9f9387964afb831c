"""Each runs in a process of its own, since it forks, signals or hides packages."""

import subprocess
import sys
import textwrap

import pytest

SETUP = """
import os, signal, sys, threading, time
import numpy as np
import trainyard
x = np.random.default_rng(0).normal(size=(40_000, 10))
y = x.sum(axis=1)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")


def run(program):
    source = SETUP + textwrap.dedent(program)
    done = subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "trainyard.Regressor(rounds=10**7, row_fraction=0.9).fit(x, y)",
        "lgb.train({'feature_fraction': 0.9}, lgb.Dataset(x, y), 10**7)",
        "model.shap_values(np.broadcast_to(x[0], (10**7, 10)))",
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_hours(call):
    # The timer's thread can only send the signal if the call has released the GIL.
    assert run(f"""
        import trainyard.lightgbm as lgb
        model = trainyard.Regressor(rounds=300, leaves=255, min_rows=1).fit(x[:2000], y[:2000])
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print("stopped", len(model.predict(x)))
    """) == ["stopped", "40000"]


@on_linux
def test_a_forked_child_trains_the_same_model():
    assert run("""
        fit = lambda: trainyard.Regressor(rounds=3, n_jobs=2).fit(x, y).predict(x)
        expected = fit()
        if os.fork() == 0:
            os._exit(7 if np.array_equal(fit(), expected) else 1)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """) == ["7"]


@on_linux
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_n_jobs_is_the_number_of_threads(n_jobs):
    assert run(f"""
        import trainyard.lightgbm as lgb
        models = trainyard.Regressor(rounds=3, n_jobs={n_jobs}), lgb.LGBMRegressor(n_jobs={n_jobs})
        before = len(os.listdir("/proc/self/task"))
        for model in models:
            model.fit(x, y).predict(x)
        print(len(os.listdir("/proc/self/task")) - before)
    """) == [str(n_jobs)]


def test_importing_loads_nothing_but_numpy():
    assert run("""
        import trainyard.lightgbm, trainyard.jiwer
        print(*{"sklearn", "pandas", "scipy", "torch", "pyarrow"} & sys.modules.keys(), "alone")
    """) == ["alone"]


def test_numpy_and_pandas_suffice():
    assert run("""
        sys.modules.update(dict.fromkeys(["sklearn", "scipy", "pyarrow"]))
        import pandas as pd
        frame = pd.DataFrame({"word": np.where(y > 0, "up", "down"), "x": x[:, 0]})
        model = trainyard.Classifier().set_params(rounds=3).fit(frame, y > 0)
        amounts = trainyard.lightgbm.LGBMRegressor(n_estimators=60).fit(x, x[:, 0])
        print(model.score(frame, y > 0), round(amounts.score(x, x[:, 0]), 2))
    """) == ["1.0", "1.0"]
