import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from trainyard import seq

FRAMES = np.random.default_rng(0).standard_normal((50, 3)).astype(np.float32)


def shifted(frames, by):
    return frames[np.clip(np.arange(len(frames)) + by, 0, len(frames) - 1)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_moving_values_keeps_them(dtype):
    frames = np.asfortranarray(FRAMES * 100).astype(dtype)
    expected = np.hstack([shifted(frames, by) for by in (-2, -1, 0, 1)])
    assert_array_equal(seq.splice(frames, 2, 1), expected, strict=True)
    assert_array_equal(seq.subsample(frames, 3, 1), frames[1::3], strict=True)
    padded = seq.pad([frames[:1], frames], value=-1, batch_first=False)
    assert_array_equal(padded[:, 1], frames, strict=True)
    assert (padded[1:, 0] == -1).all()


def test_labels_are_padded_and_cut_too():
    assert seq.pad([[1, 2], [], [3]], value=-100).tolist() == [[1, 2], [-100, -100], [3, -100]]
    cut = seq.chunks(np.arange(8), 4, 1, full_last=True)
    assert [one[0] for one in cut] == [0, 3, 4] and list(map(len, cut)) == [4, 4, 4]


def test_deltas_and_normalisation():
    slope = sum(by * shifted(FRAMES, by) for by in range(-2, 3)) / 10
    assert_allclose(seq.deltas(FRAMES, 1), np.hstack([FRAMES, slope]), atol=1e-6)
    centred = FRAMES - FRAMES.mean(0)
    assert_allclose(seq.cmvn(FRAMES), centred, atol=1e-6)
    assert_allclose(seq.cmvn(FRAMES, variance=True), centred / FRAMES.std(0), atol=1e-5)
    means = [FRAMES[max(0, at - 10) : max(at + 1, 4)].mean(0) for at in range(50)]
    assert_allclose(seq.sliding_cmvn(FRAMES, 10, min_window=4), FRAMES - means, atol=1e-6)
    centre = seq.sliding_cmvn(FRAMES, 10, center=True)[20]
    assert_allclose(centre, FRAMES[20] - FRAMES[15:25].mean(0), atol=1e-6)


def test_statistics_merge_and_travel():
    stats = seq.CmvnStats([FRAMES[:9], FRAMES[9:20]]) + seq.CmvnStats(FRAMES[20:])
    for one in (pickle.loads(pickle.dumps(stats)), seq.CmvnStats.from_kaldi(stats.to_kaldi())):
        assert one.frames == 50
        assert_allclose([one.means, one.variances], [FRAMES.mean(0), FRAMES.var(0)], atol=1e-6)
        assert_allclose(seq.cmvn(FRAMES[:2], one), seq.cmvn(FRAMES)[:2], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: seq.splice(FRAMES[0]), "2-dimensional"),
        (lambda: seq.splice(FRAMES, -1), "left cannot be -1"),
        (lambda: seq.splice(FRAMES, 2**62), "too large|memory"),
        (lambda: seq.splice(FRAMES, 2**45), "too large|memory"),
        (lambda: seq.deltas(FRAMES, 17), "order"),
        (lambda: seq.subsample(FRAMES, 0), "step"),
        (lambda: seq.cmvn(FRAMES * np.nan), "frame 0"),
        (lambda: seq.cmvn(FRAMES, seq.CmvnStats()), "frames"),
        (lambda: seq.pad([FRAMES, FRAMES.T]), "sequence 1"),
        (lambda: seq.pad([[1]], value=0.5), "integers"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_masks_follow_from_the_seed_and_leave_the_input_alone():
    frames, masks = np.ones((50, 40), np.float32), seq.SpecAugment(time_masks=0)
    masked, labels = masks((frames, [1, 2]), 3)
    assert frames.all() and labels == [1, 2] and masked.dtype == np.float32
    assert (masked == masked[0]).all() and 0 < masked[0].sum() < 40
    assert np.array_equal(masks(frames.astype(float), 3), masked)
    assert not np.array_equal(masks(frames, 4), masked)
    with pytest.raises(ValueError, match="at most 100"):
        seq.SpecAugment(time_percent=101)
