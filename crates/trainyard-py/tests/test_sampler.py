import copy
import json
import os
import pickle
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from trainyard.cache import SequenceBatches
from trainyard.torch import BucketSampler

LENGTHS = np.random.default_rng(0).integers(1, 50, 200)
ALL = list(range(len(LENGTHS)))
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def sampler(epoch=0, **options):
    made = BucketSampler(LENGTHS, **{"max_frames": 200, "pool_frames": 1000} | options)
    made.set_epoch(epoch)
    return made


def loader(batches, workers, kind=StatefulDataLoader, **options):
    return kind(ALL, batch_sampler=batches, num_workers=workers, collate_fn=list, **options)


def test_the_batches_are_those_of_the_cache_and_len_counts_them():
    options = {"max_frames": 200, "pool_frames": 1000, "seed": 3, "rank": 1, "world_size": 3}
    cache = SequenceBatches([np.zeros((frames, 1)) for frames in LENGTHS], **options)
    ours, epochs = sampler(**options), []
    for epoch in range(3):
        cache.set_epoch(epoch)
        ours.set_epoch(epoch)
        epochs.append([batch.indices.tolist() for batch in cache])
        assert len(ours) == len(epochs[-1]) and list(ours) == list(ours) == epochs[-1]
        assert len(ours) == len(epochs[-1])
    assert epochs[0] != epochs[1]


def test_resuming_is_exact_at_every_step():
    first = sampler(3)
    whole = list(first)
    for steps in range(len(whole) + 1):
        first.set_epoch(3)
        assert list(islice(first, steps)) == whole[:steps]
        resumed = sampler()
        resumed.load_state_dict(json.loads(json.dumps(first.state_dict())))
        resumed = pickle.loads(pickle.dumps(resumed))
        resumed.set_epoch(resumed.epoch)
        assert len(resumed) == len(whole)
        assert list(loader(resumed, 0, DataLoader)) == whole[steps:]
    resumed.set_epoch(4)
    assert list(resumed) == list(sampler(4))


@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (2, False), (2, True)])
def test_a_stateful_loader_resumes_as_it_was_or_on_other_ranks(workers, persistent):
    def start(epoch, state=None, **options):
        batches = sampler(epoch, **{"rank": 0, "world_size": 2} | options)
        made = loader(batches, workers, persistent_workers=persistent)
        made.load_state_dict(copy.deepcopy(state or {}))
        return made

    first = start(2)
    steps = [(batch, copy.deepcopy(first.state_dict())) for batch in first]
    whole = [batch for batch, _ in steps]
    for step in (0, 4, len(steps) - 1):
        assert list(start(2, steps[step][1])) == whole[step + 1 :]
    assert list(start(3, first.state_dict())) == list(start(3))

    served = whole[:5] + list(islice(sampler(2, rank=1, world_size=2), 5))
    rests = [list(start(2, steps[4][1], rank=n, world_size=3, max_frames=90)) for n in range(3)]
    assert sorted(sum(served + sum(rests, []), [])) == ALL and len(set(map(len, rests))) == 1
    alone = sampler(rank=0, world_size=2)
    alone.load_state_dict(steps[4][1])
    assert list(loader(alone, 1, DataLoader)) == whole[5:]


def test_a_plain_loader_that_reads_ahead_needs_the_steps():
    whole, state = list(sampler()), sampler().state_dict()
    for done in (0, 3):
        batches = sampler()
        batches.load_state_dict(state)
        assert list(islice(loader(batches, 2, DataLoader), 3)) == whole[done : done + 3]
        with pytest.raises(ValueError, match="StatefulDataLoader"):
            batches.state_dict()
        with pytest.raises(ValueError, match="steps is 99"):
            batches.state_dict(99)
        state = batches.state_dict(steps=3)


@pytest.mark.parametrize(
    ("lengths", "options", "kind", "message"),
    [
        ([5, 300], {"max_frames": 200}, ValueError, "segment 1 has 300 frames"),
        ([5, -1], {}, ValueError, "lengths cannot be -1"),
        ([1.5], {}, TypeError, "integers"),
        ([1], {"max_frames": 0}, ValueError, "max_frames is 0"),
        ([1], {"rank": 2, "world_size": 2}, ValueError, "rank 2"),
    ],
)
def test_bad_input(lengths, options, kind, message):
    with pytest.raises(kind, match=message):
        BucketSampler(lengths, **options)


def test_a_state_of_other_data_or_another_seed_is_refused():
    first = sampler()
    next(iter(first))
    for other, message in [(sampler(seed=1), "seed"), (BucketSampler([1]), "another source")]:
        with pytest.raises(ValueError, match=message):
            other.load_state_dict(first.state_dict())
    assert list(BucketSampler([])) == []


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback device has another name")
def test_a_job_of_two_processes_is_killed_and_resumed_on_one(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    commands = [[sys.executable, __file__, tmp_path, str(rank)] for rank in range(2)]
    ranks = [subprocess.Popen(command, env=environment) for command in commands]
    try:
        # The other may notice the loss of its peer before its own end.
        codes = [rank.wait(300) for rank in ranks]
        assert -signal.SIGKILL in codes and 0 not in codes
    finally:
        for rank in ranks:
            rank.kill()
    checkpoint = torch.load(tmp_path / "checkpoint")
    seen, resumed = checkpoint["seen"], loader(sampler(max_frames=120), 2)
    assert 0 < seen.sum() < len(ALL)
    resumed.load_state_dict(checkpoint["loader"])
    for batch in resumed:
        seen[batch] += 1
    assert seen.tolist() == [1] * len(ALL)


def be_a_rank(folder, rank):
    """Rank 1 alone saves, after four steps. Both are killed two steps later."""
    batches, seen = loader(sampler(7), 2), torch.zeros(len(ALL))
    store = (folder / "store").as_uri()
    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)
    for step, batch in enumerate(batches, 1):
        used = torch.zeros(len(ALL))
        used[batch] = 1
        torch.distributed.all_reduce(used)
        seen += used
        if (step, rank) == (4, 1):
            torch.save({"seen": seen, "loader": batches.state_dict()}, folder / "checkpoint")
        if step == 6:
            os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    be_a_rank(Path(sys.argv[1]), int(sys.argv[2]))
