"""Two laws for every call that takes arrays, on seeded draws."""

import tempfile
import warnings
from functools import cache

import numpy as np
import pytest

import trainyard
import trainyard.lightgbm as lgb
from trainyard import kaldi, seq
from trainyard.cache import FrameCache, SequenceBatches
from trainyard.ctc import Decoder
from trainyard.torch import BucketSampler

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.normal(size=(60, 4))
LABELS = (TABLE[:, 0] > 0).astype(np.int64)
WEIGHTS = RANDOM.uniform(1, 2, 60)
FRAMES = TABLE.astype(np.float32)
PADDED, LENGTHS = FRAMES.reshape(3, 20, 4), np.array([20, 7, 13])
DECODER = Decoder(["<blank>", "|", "a", "b"])
PARAMS = {"objective": "binary", "min_data_in_leaf": 2, "verbose": -1}


@cache
def classifier():
    return trainyard.Classifier(rounds=3).fit(TABLE, LABELS)


@cache
def booster():
    return lgb.train(PARAMS, lgb.Dataset(TABLE, LABELS), 3)


def through_archive(frames):
    with tempfile.TemporaryDirectory() as folder:
        with kaldi.Writer(f"{folder}/a.ark") as writer:
            writer["one"] = frames
        return dict(kaldi.read(f"{folder}/a.ark"))["one"]


def fit(estimator, x, y, **more):
    return estimator.fit(x, y, **more).predict(TABLE)


CALLS = {
    "classify": (
        lambda x, y, w: fit(trainyard.Classifier(rounds=3), x, y, sample_weight=w),
        [TABLE, LABELS, WEIGHTS],
    ),
    "regress": (
        lambda x, y, offset: trainyard.Regressor(rounds=3).fit(x, y, offset=offset).to_lightgbm(),
        [FRAMES, WEIGHTS, WEIGHTS / 2],
    ),
    "automatic": (lambda x, y: fit(trainyard.Regressor(effort="low"), x, y), [TABLE, TABLE[:, 1]]),
    "rank": (
        lambda x, y, group: fit(trainyard.Ranker(rounds=3), x, y, group=group),
        [TABLE, LABELS, np.arange(60) // 10],
    ),
    "predict": (lambda x: classifier().predict_proba(x), [TABLE]),
    "shap": (lambda x: classifier().shap_values(x), [FRAMES]),
    "interactions": (lambda x: classifier().shap_interactions(x), [TABLE]),
    "leaves": (lambda x: classifier().apply(x), [TABLE]),
    "evaluate": (lambda x, y: classifier().evaluate(x, y).metrics["auc"], [TABLE, LABELS]),
    "lightgbm train": (
        lambda x, y, w: lgb.train(PARAMS, lgb.Dataset(x, y, weight=w), 3).predict(TABLE),
        [TABLE, LABELS, WEIGHTS],
    ),
    "lightgbm predict": (lambda x: booster().predict(x), [FRAMES]),
    "lightgbm refit": (lambda x, y: booster().refit(x, y).predict(TABLE), [TABLE, LABELS]),
    "decode": (DECODER.decode, [FRAMES]),
    "beam": (lambda x: DECODER.decode(x, beam=5), [TABLE]),
    "hotwords": (lambda x: DECODER.decode(x, hotwords=["ab"]), [FRAMES]),
    "decode a batch": (lambda x, n: DECODER.decode_batch(x, lengths=n), [PADDED, LENGTHS]),
    "align": (lambda x: repr(DECODER.align(x, "ab ba")), [FRAMES]),
    "splice": (seq.splice, [FRAMES]),
    "deltas": (seq.deltas, [FRAMES]),
    "subsample": (lambda x: seq.subsample(x, 3), [TABLE]),
    "cmvn": (lambda x, y: seq.cmvn(x, seq.CmvnStats([y]), variance=True), [FRAMES, FRAMES[:9]]),
    "sliding cmvn": (seq.sliding_cmvn, [FRAMES]),
    "statistics": (
        lambda x: seq.CmvnStats.from_kaldi(x).means,
        [np.array([[1.0, 2.0, 4.0], [5.0, 6.0, 0.0]])],
    ),
    "masks": (lambda x: seq.SpecAugment()(x, 1), [FRAMES]),
    "chunks": (lambda x: seq.chunks(x, 7), [FRAMES]),
    "pad": (lambda x, y: seq.pad([x, y], batch_first=False), [FRAMES, FRAMES[:9]]),
    "frames": (lambda x, y: list(FrameCache([x], [y], batch_size=16, context=1)), [FRAMES, LABELS]),
    "sequences": (lambda x, y: list(SequenceBatches([x, x], [y, y])), [FRAMES, LABELS[:5]]),
    "sampler": (lambda n: list(BucketSampler(n, max_frames=30)), [LENGTHS]),
    "archive": (through_archive, [FRAMES]),
}


def with_gaps(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def backwards(array):
    return np.flip(np.flip(array).copy())


def other_byte_order(array):
    return array.astype(array.dtype.newbyteorder())


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, [("value", array.dtype), ("flag", "u1")])
    records["value"] = array
    return records["value"]


FORMS = [np.copy, np.asfortranarray, with_gaps, backwards, unaligned, field_of_records]


def stored_otherwise(array, random):
    array = other_byte_order(array) if random.random() < 0.3 else array
    array = FORMS[random.integers(len(FORMS))](array)
    if random.random() < 0.5:
        array = array.view()
        array.flags.writeable = False
    return array


@pytest.mark.parametrize("name", CALLS)
def test_the_way_an_array_lies_in_memory_changes_nothing(name):
    (call, arrays), random = CALLS[name], np.random.default_rng(1)
    expected = call(*arrays)
    for _ in range(25):
        given = [stored_otherwise(array, random) for array in arrays]
        np.testing.assert_equal(call(*given), expected)
        np.testing.assert_equal(given, arrays)


TYPES = ["?", "i1", "u8", "i8", "f2", "f4", "f8", "g", "c8", "U3", "S3", "O", "M8[s]", "m8[s]"]
EXTREMES = [np.nan, np.inf, -np.inf, -1, 1e38, -1e300, 2**31, 2**63]


def spoiled(array, random):
    if random.random() < 0.5:
        sizes = [0, 1, 2, *array.shape]
        array = np.resize(array, random.choice(sizes, random.integers(4)))
    if random.random() < 0.4 and array.size:
        array = array.astype(float)
        array.flat[random.integers(array.size, size=2)] = random.choice(EXTREMES)
    if random.random() < 0.5:
        array = array.astype(random.choice(TYPES))
    if random.random() < 0.1 and array.size:
        array = np.broadcast_to(array.flat[:1].reshape([1] * array.ndim), array.shape)
    return array


@pytest.mark.parametrize("name", CALLS)
def test_any_array_gives_a_result_or_a_plain_error(name):
    (call, arrays), random = CALLS[name], np.random.default_rng(2)
    refusals = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(150):
            given, place = list(arrays), random.integers(len(arrays))
            given[place] = spoiled(given[place], random)
            try:
                call(*given)
            except (ValueError, TypeError) as error:
                refusals.append(str(error))
    assert 0 < len(refusals) < 150
    assert all(refusals)
