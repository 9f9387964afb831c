"""Signals and forks. Each runs in a process of its own, which fails by its time limit."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGINT")

START = """
import os, signal, threading
import numpy as np
from trainyard import cache, ctc, kaldi, seq
decoder = ctc.Decoder(["<pad>", *"abcdefghijklmno"], n_jobs=2)
def scores(frames):
    return np.random.default_rng(0).standard_normal((frames, 16), np.float32)
"""


def run(script, folder=None):
    command = [sys.executable, "-c", START + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=folder)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("long = scores(10**6)", "decoder.decode(long, beam=20_000)"),
        ("long = scores(4 * 10**6)", "decoder.align(long, 'ab' * 200_000)"),
        (
            "import torch, trainyard.torch; long = torch.from_numpy(scores(4 * 10**6))",
            "trainyard.torch.ctc_loss(long, torch.ones(10**6), (len(long),), (10**6,))",
        ),
        ("endless = cache.FrameCache([scores(10**6)] * 10**6)", "max(map(len, endless))"),
    ],
    ids=["beam", "align", "loss", "cache"],
)
def test_ctrl_c_stops_one_endless_call(setup, call):
    run(f"""
{setup}
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call}
except KeyboardInterrupt:
    print("done")
""")


def test_a_forked_child_works_and_leaves_its_parents_files_alone(tmp_path):
    script = """
def work():
    sizes = [2**15 - 1, 2**15, 2**17]
    texts = [decoder.decode(scores(size)) for size in sizes]
    sums = [float(seq.deltas(seq.cmvn(scores(size))).sum()) for size in sizes]
    return texts, sums, decoder.decode_batch([scores(50)] * 40, beam=50)

expected, writer = work(), kaldi.Writer("a.ark")
writer["k"] = [1]
if (child := os.fork()) == 0:
    signal.alarm(60)
    del writer
    os._exit(work() != expected)
assert os.waitpid(child, 0)[1] == 0
writer.close()
assert dict(kaldi.read("a.ark")) == {"k": [1]}
print("done")
"""
    run(script, tmp_path)
