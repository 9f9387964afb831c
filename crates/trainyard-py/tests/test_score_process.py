"""How scoring behaves within a process: threads, forks, signals and imports."""

import subprocess
import sys
import textwrap

import pytest

import trainyard

PRELUDE = """
import _thread, os, random, sys, threading
import trainyard, trainyard.jiwer as jiwer
references, hypotheses = ["the cat sat on the mat"] * 40_000, ["the cat sat on a mat"] * 40_000
"""


def run(program):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True, timeout=60).stdout


def test_any_number_of_threads_gives_the_same_report():
    references = [f"a b {number % 7} c d e f g h i" for number in range(40_000)]
    hypotheses = [f"a {number % 5} c d e f g h i" for number in range(40_000)]
    reports = [trainyard.score(references, hypotheses, n_jobs=count) for count in (1, 3)]
    assert reports[0].to_json() == reports[1].to_json()


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_n_jobs_is_obeyed_and_small_calls_start_no_thread():
    program = """
        threads = lambda: print(len(os.listdir("/proc/self/task")))
        trainyard.score(references[:999], hypotheses[:999]), jiwer.wer("a", "b")
        threads()
        trainyard.score(references, hypotheses, n_jobs=3).to_html()
        threads()
    """
    assert run(program).split() == ["1", "4"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_scores():
    program = """
        def work():
            report = trainyard.score(references, hypotheses, references)
            return report.to_json(), jiwer.wer(references, hypotheses)
        expected = work()
        if os.fork() == 0:
            import signal
            signal.alarm(30)
            os._exit(0 if work() == expected else 1)
        print(os.wait()[1])
    """
    assert run(program) == "0\n"


@pytest.mark.parametrize(
    "call",
    [
        "trainyard.score(*long, unit='char', rules='sclite')",
        "jiwer.cer(*long)",
        "jiwer.process_characters(*long)",
        "trainyard.score(*varied, resamples=10**7, n_jobs=1).interval",
        "trainyard.score(*varied, varied[0], resamples=10**7, n_jobs=1).comparison",
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_minutes(call):
    # The timer's thread can run only if the call has released the GIL.
    program = f"""
        long = [random.Random(seed).randbytes(4_000_000).hex() for seed in (1, 2)]
        varied = [["a " * (n % size + 1) for n in range(9000)] for size in (97, 89)]
        threading.Timer(0.5, _thread.interrupt_main).start()
        try:
            {call}
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run(program) == "stopped\n"


def test_scoring_imports_nothing_slow():
    program = """
        trainyard.score("a", "b"), jiwer.wer("a", "b")
        print({"numpy", "dataclasses", "inspect"} & set(sys.modules))
    """
    assert run(program) == "set()\n"
