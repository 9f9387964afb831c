import copy
import json
import os
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
import torch
from feeding_corpus import Lazy, corpus, is_whole, numbers
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from trainyard.cache import FrameCache, SequenceBatches

# Enough for four runs of frames on each of two ranks.
REPEATS = 37
frames = partial(FrameCache, batch_size=16, capacity=50)
sequences = partial(SequenceBatches, max_frames=60, pool_frames=500)
each_kind = pytest.mark.parametrize("make", [frames, sequences], ids=["frames", "sequences"])
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@each_kind
def test_a_ranks_batches_do_not_depend_on_its_workers(make):
    def share(rank, workers):
        dataset = make(corpus(REPEATS), rank=rank, world_size=2)
        return sorted(numbers(DataLoader(dataset, None, num_workers=workers)))

    first, second = share(0, 0), share(1, 3)
    assert is_whole(first + second, REPEATS) and len(first) == len(second)
    assert share(0, 5) == first and share(1, 0) == second


@each_kind
def test_a_rank_resumes_within_and_between_runs(make):
    dataset, resumed = (make(corpus(REPEATS), rank=1, world_size=2) for _ in range(2))
    steps = [(numbers([batch])[0], dataset.state_dict()) for batch in dataset]
    whole = [batch for batch, _ in steps]
    for step, (_, state) in enumerate(steps, 1):
        resumed.load_state_dict(state)
        assert numbers(islice(resumed, 2)) == whole[step : step + 2]


@each_kind
@pytest.mark.parametrize("source", [corpus, Lazy])
def test_one_ranks_state_goes_on_with_any_ranks_workers_and_size(make, source):
    size, state, served = "batch_size" if make is frames else "max_frames", None, []
    stages = [(3, 0, 60, 4), (2, 2, 55, 5), (2, 3, 70, 4), (1, 0, 64, 3), (1, 2, 56, None)]
    for ranks, workers, budget, steps in stages:
        shares = []
        for rank in range(ranks):
            dataset = make(source(repeats=9), rank=rank, world_size=ranks, **{size: budget})
            if state is not None:
                dataset.load_state_dict(state)
            dataset.set_epoch(5)
            loader = StatefulDataLoader(dataset, None, num_workers=workers)
            shares.append(numbers(islice(loader, steps)))
        assert len(set(map(len, shares))) == 1
        served, state = served + sum(shares, []), copy.deepcopy(loader.state_dict())
    assert is_whole(served, 9)
    assert is_whole(numbers(DataLoader(dataset, None, num_workers=2)), 9)


def test_a_loader_of_other_ranks_says_where_its_state_belongs():
    loader = StatefulDataLoader(frames(corpus(), rank=1, world_size=2), None, num_workers=2)
    next(iter(loader))
    other = StatefulDataLoader(frames(corpus()), None, num_workers=2)
    other.load_state_dict(loader.state_dict())
    with pytest.raises(ValueError, match="the dataset's load_state_dict"):
        list(other)


@pytest.mark.parametrize("workers", [2, 5])
def test_a_ranks_loader_resumes(workers):
    def start():
        dataset = frames(corpus(REPEATS), rank=1, world_size=2)
        return StatefulDataLoader(dataset, None, num_workers=workers)

    loader, resumed = start(), start()
    batches = iter(loader)
    assert len(list(islice(batches, 150))) == 150
    resumed.load_state_dict(copy.deepcopy(loader.state_dict()))
    assert numbers(resumed) == numbers(batches) != []


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback device has another name")
def test_real_ranks_share_a_dataset_that_was_made_before_them(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    commands = [[sys.executable, __file__, tmp_path, str(rank)] for rank in range(2)]
    ranks = [subprocess.Popen(command, env=environment) for command in commands]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    shares = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for first, second in zip(*shares, strict=True):
        assert is_whole(first + second, REPEATS) and len(first) == len(second)


def be_a_rank(folder, rank):
    datasets = [make(Lazy(repeats=REPEATS)) for make in (frames, sequences)]
    store = (folder / "store").as_uri()
    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)
    shares = []
    for dataset, method in zip(datasets, ("fork", "spawn"), strict=True):
        options = {"num_workers": 1, "multiprocessing_context": method} if rank else {}
        shares.append(numbers(DataLoader(dataset, None, **options)))
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
    (folder / f"{rank}.json").write_text(json.dumps(shares))


if __name__ == "__main__":
    be_a_rank(Path(sys.argv[1]), int(sys.argv[2]))
