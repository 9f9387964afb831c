import copy
import gc
import json
import pickle
import subprocess
import sys
import weakref
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import torch
from feeding_corpus import FRAMES, LENGTHS, Lazy, corpus, is_whole, numbers
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from trainyard import kaldi, seq
from trainyard.cache import FrameCache, SequenceBatches

frames = partial(FrameCache, batch_size=16, capacity=50)
sequences = partial(SequenceBatches, max_frames=60, pool_frames=100)
each_kind = pytest.mark.parametrize("make", [frames, sequences], ids=["frames", "sequences"])
each_source = pytest.mark.parametrize("source", [corpus, Lazy])
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def epoch(dataset, number, loader=None):
    dataset.set_epoch(number)
    return numbers(dataset if loader is None else loader)


@each_kind
@each_source
def test_epochs_are_whole_and_follow_from_seed_and_number(make, source):
    dataset = make(source())
    first, second = epoch(dataset, 0), epoch(dataset, 1)
    assert is_whole(first) and is_whole(second) and first != second
    assert epoch(make(source()), 1) == second != epoch(make(source(), seed=1), 1)


def test_every_kind_of_source_gives_the_same_batches(tmp_path):
    features, targets = zip(*corpus(), strict=True)
    keys = [f"utt{index}" for index in range(len(features))]
    ark, scp, labels = tmp_path / "feats.ark", tmp_path / "feats.scp", tmp_path / "ali.ark"
    by_key = dict(reversed(list(zip(keys, targets, strict=True))))
    with kaldi.Writer(ark, scp) as one, kaldi.Writer(labels) as other:
        for key, matrix, label_key in zip(keys, features, by_key, strict=True):
            one[key], other[label_key] = matrix, by_key[label_key]
    expected = numbers(frames(corpus()))
    for arguments in [
        (Lazy(),),
        (features, [one.tolist() for one in targets]),
        ([np.asfortranarray(one) for one in features], targets),
        ([one.astype(">f2") for one in features], targets),
        (list(map(torch.from_numpy, features)), list(map(torch.from_numpy, targets))),
        (dict(zip(keys, features, strict=True)), by_key),
        (pd.Series(features, range(len(keys))[::-1]), targets),
        (features, pd.Series(targets, range(len(keys))[::-1])),
        (ark, labels),
        (f"scp:{scp}", by_key),
    ]:
        assert numbers(frames(*arguments)) == expected
    cache = frames(scp, labels)
    assert numbers(cache) == expected
    for method in ("fork", "spawn"):
        loader = DataLoader(cache, None, num_workers=2, multiprocessing_context=method)
        assert is_whole(numbers(loader))
    with pytest.raises(ValueError, match="no targets for 'utt0'"):
        frames(scp, {})


def test_context_weights_rows_and_origins():
    features = [one.astype(np.float64) for one, _ in corpus()]
    weights = [one[:, 0] / 2 for one in features]
    for batch in frames(features, features, weights, context=(2, 1), origins=True):
        assert [part.dtype for part in batch] == ["f8", "f8", "f4", "i8"]
        for row, target, weight, (segment, frame) in zip(*batch, strict=True):
            assert row.tolist() == seq.splice(features[segment], 2, 1)[frame].tolist()
            assert target.tolist() == features[segment][frame].tolist() and weight == target[0] / 2
    plain = list(frames(features, dtype="float32", drop_last=True))
    assert [(one.shape, one.dtype) for one in plain] == [((16, 2), "f4")] * (FRAMES // 16)


def test_sequences_in_each_layout():
    features = [one for one, _ in corpus() if len(one)]
    make = partial(sequences, features, [list(range(index)) for index in range(len(features))])
    for one, other, packed in zip(make(), make(batch_first=False), make(padded=False), strict=True):
        members = [features[index] for index in one.indices]
        assert np.array_equal(one.features, seq.pad(members)) and one.features.size <= 120
        assert np.array_equal(other.features.swapaxes(0, 1), one.features)
        assert np.array_equal(packed.features, np.concatenate(members))
        assert one.target_lengths.tolist() == one.indices.tolist()
        assert one.targets.tolist() == [label for index in one.indices for label in range(index)]
    assert next(iter(DataLoader(sequences(features), None))).targets is None


@each_kind
@each_source
def test_resuming_is_exact_at_every_step(make, source):
    dataset = make(source())
    whole = epoch(dataset, 3)
    for steps in range(len(whole) + 1):
        assert numbers(islice(dataset, steps)) == whole[:steps]
        resumed = make(source())
        resumed.load_state_dict(json.loads(json.dumps(dataset.state_dict())))
        resumed = pickle.loads(pickle.dumps(resumed))
        if steps < len(whole):
            with pytest.raises(ValueError, match="partway through epoch 3"):
                resumed.set_epoch(4)
        assert epoch(copy.deepcopy(resumed), resumed.epoch) == whole[steps:]
    assert epoch(resumed, 4) == epoch(make(source()), 4)


def test_a_state_follows_whichever_epoch_goes_on():
    cache = frames(corpus())
    batches = iter(cache)
    cache.set_epoch(1)
    assert cache.state_dict() == {"epoch": 1, "position": None}
    next(batches)
    resumed = frames(corpus())
    resumed.load_state_dict(cache.state_dict())
    assert numbers(resumed) == numbers(batches)


def test_resuming_is_refused_where_it_would_be_wrong():
    cache = frames(corpus())
    next(iter(cache))
    state = cache.state_dict()
    for other, given, message in [
        (frames(corpus(), seed=1), state, "seed"),
        (frames(corpus()[1:]), state, "another source"),
        (sequences(corpus()), state, "sequences"),
        (cache, state | {"position": "{}"}, "damaged"),
        (cache, state | {"epoch": 1}, "damaged"),
        (cache, state | {"stride": [0, 2]}, "without lengths"),
        (cache, state | {"position": 7}, "not a state"),
        (cache, {}, "not a state"),
    ]:
        with pytest.raises(ValueError, match=message):
            other.load_state_dict(given)
    loader = DataLoader(cache, None, num_workers=1, persistent_workers=True)
    assert is_whole(numbers(loader))
    with pytest.raises(ValueError, match="StatefulDataLoader"):
        cache.state_dict()
    cache.load_state_dict(state)
    with pytest.raises(ValueError, match="after these workers started"):
        list(loader)


@each_kind
@each_source
@pytest.mark.parametrize("workers", [0, 3])
def test_ranks_share_an_epoch_in_equal_steps(make, source, workers):
    ranks = [make(source(), rank=rank, world_size=3) for rank in range(3)]
    shares = [epoch(one, 2, DataLoader(one, None, num_workers=workers)) for one in ranks]
    assert is_whole(sum(shares, [])) and len(set(map(len, shares))) == 1


@pytest.mark.parametrize(
    ("make", "source", "method"),
    [(frames, corpus, "fork"), (sequences, Lazy, "fork"), (frames, Lazy, "spawn")],
)
def test_set_epoch_reaches_persistent_workers(make, source, method):
    dataset, twin = make(source()), make(source())
    options = {"persistent_workers": True, "multiprocessing_context": method}
    loader = DataLoader(dataset, None, num_workers=2, **options)
    epochs = [epoch(dataset, number, loader) for number in (0, 1, 0)]
    assert all(map(is_whole, epochs)) and epochs[0] == epochs[2] != epochs[1]
    assert epochs[1] == epoch(twin, 1, DataLoader(twin, None, num_workers=2))


@pytest.mark.parametrize(
    ("make", "source", "options"),
    [
        (frames, corpus, {}),
        (frames, corpus, {"num_workers": 2}),
        (sequences, corpus, {"num_workers": 2, "persistent_workers": True}),
        (frames, Lazy, {"num_workers": 3, "persistent_workers": True}),
        (frames, corpus, {"num_workers": 1, "multiprocessing_context": "spawn"}),
    ],
)
def test_a_stateful_loader_resumes(make, source, options):
    def start(number):
        dataset = make(source())
        dataset.set_epoch(number)
        return dataset, StatefulDataLoader(dataset, None, **options)

    is_slow = "multiprocessing_context" in options
    dataset, loader = start(2)
    steps = [(numbers([batch])[0], copy.deepcopy(loader.state_dict())) for batch in loader]
    whole, after = [batch for batch, _ in steps], loader.state_dict()
    for step in [4] if is_slow else [0, 4, len(steps) - 2, len(steps) - 1]:
        resumed, again = start(2)
        again.load_state_dict(steps[step][1])
        assert numbers(again) == whole[step + 1 :]
    if not is_slow:
        following = epoch(dataset, 3, loader)
        assert epoch(resumed, 3, again) == following != whole
        _, again = start(3)
        again.load_state_dict(after)
        assert numbers(again) == following


def stretched(frames, seed):
    return frames + seed % 3


def stretch(item, seed):
    """Frames full of a number from the seed, written over those that it is given."""
    item[0][:] = 0
    ids = np.full(stretched(len(item[0]), seed), seed % 1000)
    return np.stack([ids, ids], 1).astype(np.float32), ids


@each_kind
@each_source
def test_a_transform_gives_the_same_on_any_ranks_and_workers_and_after_resuming(make, source):
    items = source()
    make = partial(make, items, transform=stretch, transform_length=stretched, seed=4)
    dataset = make()
    whole = epoch(dataset, 1)
    assert sorted(sum(whole, [])) != sorted(sum(epoch(dataset, 2), []))
    ranks = [epoch(make(rank=rank, world_size=2), 1) for rank in range(2)]
    for other in (ranks[0] + ranks[1], epoch(dataset, 1, DataLoader(dataset, None, num_workers=2))):
        assert sorted(sum(other, [])) == sorted(sum(whole, []))
    assert numbers(islice(dataset, 3)) == whole[:3]
    resumed = make()
    resumed.load_state_dict(dataset.state_dict())
    assert numbers(resumed) == whole[3:]
    assert items[0][0][1, 0] == 1


def test_a_change_of_length_must_be_declared():
    with pytest.raises(ValueError, match="needs transform_length"):
        list(frames(corpus(), transform=stretch))
    with pytest.raises(ValueError, match="transform_length cannot be -1"):
        frames(corpus(), transform=stretch, transform_length=lambda frames, seed: -1)
    with pytest.raises(ValueError, match="needs a transform"):
        frames(corpus(), transform_length=stretched)


@each_kind
@pytest.mark.parametrize("error", [KeyError("gone"), ValueError("bad"), KeyboardInterrupt()])
def test_a_sources_exception_is_itself_and_loses_nothing(make, error):
    source, served = Lazy(6, error), []
    dataset = make(source)
    with pytest.raises(type(error)) as caught:
        for batch in dataset:
            served += numbers([batch])
    assert caught.value is error
    source.fail_at = None
    dataset.load_state_dict(dataset.state_dict())
    assert is_whole(served + numbers(dataset))


def test_stop_iteration_does_not_end_an_epoch_early():
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(frames(Lazy(6, StopIteration())))


def test_an_iterator_keeps_its_arrays_and_then_lets_go():
    items = corpus()
    alive = weakref.ref(items[0][0])
    batches = iter(frames(items))
    del items
    gc.collect()
    assert alive() is not None and len(next(batches)[1]) == 16
    del batches
    assert alive() is None


def test_ranks_are_those_of_torch_distributed(monkeypatch):
    for name, value in {"is_initialized": True, "get_rank": 1, "get_world_size": 3}.items():
        monkeypatch.setattr(torch.distributed, name, lambda value=value: value)
    assert numbers(frames(corpus())) == numbers(frames(corpus(), rank=1, world_size=3))
    assert is_whole(numbers(frames(corpus(), world_size=1)))


def test_a_rank_without_frames_gets_empty_batches():
    lone = [(np.ones((1, 2), np.float32), [7])]
    ((features, targets),) = frames(lone, rank=1, world_size=2)
    (batch,) = sequences(lone, rank=1, world_size=2)
    assert (features.shape, targets.shape, batch.features.shape) == ((0, 2), (0,), (0, 0, 2))
    assert list(frames([])) == list(sequences([])) == []


def test_torch_is_not_needed_and_may_come_late():
    script = """
import sys, numpy as np
from trainyard.cache import FrameCache
cache = FrameCache([np.zeros((300, 2))])
assert len(list(cache)) == 2 and "torch" not in sys.modules
from torch.utils.data import DataLoader
assert [len(batch) for batch in DataLoader(cache, None)] == [256, 44]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


ONE = np.zeros((3, 2), np.float32)


@pytest.mark.parametrize(
    ("arguments", "options", "kind", "message"),
    [
        ([ONE], {}, TypeError, "in a list"),
        ([iter([ONE])], {}, TypeError, "__len__"),
        ([[ONE, ONE[0]]], {}, ValueError, "segment 1: features must be 2-dimensional"),
        ([[ONE, ONE[:, :1]]], {}, ValueError, "features, but those before"),
        ([[ONE, ONE.astype(float)]], {}, TypeError, "float64"),
        ([[ONE], [[1, 2]]], {}, ValueError, "3 frames but 2 targets"),
        ([[ONE, ONE], [[1, 2, 3], [0.5] * 3]], {}, TypeError, "segment 1: targets must be int"),
        ([[ONE] * 3, pd.DataFrame(np.eye(3))], {}, TypeError, "whole table"),
        ([[ONE], []], {}, ValueError, "1 segments, but targets for 0"),
        ([[ONE]], {"batch_size": 0}, ValueError, "batch_size is 0"),
        ([[ONE]], {"capacity": -1}, ValueError, "capacity cannot be -1"),
        ([[ONE]], {"context": 10**6}, ValueError, "context.left"),
        ([[ONE]], {"batch_size": 2**31, "context": 65536}, ValueError, "do not fit in memory"),
        ([[ONE]], {"rank": 2, "world_size": 2}, ValueError, "rank 2"),
        ([[ONE]], {"rank": 1}, ValueError, "together"),
        ([Lazy()], {"lengths": [1]}, ValueError, "1 lengths"),
        ([Lazy()], {"lengths": LENGTHS[::-1]}, ValueError, "length was given as"),
        (["missing.scp"], {}, FileNotFoundError, "missing.scp"),
    ],
)
def test_bad_input(arguments, options, kind, message):
    with pytest.raises(kind, match=message):
        list(FrameCache(*arguments, **options))
