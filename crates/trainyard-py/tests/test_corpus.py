import pickle

import numpy as np
import pytest
from torch.utils.data import DataLoader

from trainyard import kaldi, seq
from trainyard.cache import FrameCache, SequenceBatches

FEATURES = {"a1": [[1], [1]], "b1": [[10], [30], [20]], "a2": [[5], [5]]}
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture
def folder(tmp_path):
    with kaldi.Writer(tmp_path / "feats.ark", tmp_path / "feats.scp") as writer:
        for key, frames in FEATURES.items():
            writer[key] = np.array(frames, np.float32)
    (tmp_path / "text").write_text("a1 x\na2 y\nb1 x y\n")
    (tmp_path / "utt2spk").write_text("a1 ann\na2 ann\nb1 bob\n")
    (tmp_path / "ali.ark").write_text("a1 0 1\nb1 2 3 4\na2 5 6\n")
    return tmp_path


def values(corpus):
    return [value for features in corpus for value in features[:, 0].tolist()]


def test_a_folder_feeds_sequences_and_frames(folder):
    corpus = kaldi.Corpus(folder, "characters", variance=False)
    assert corpus.vocabulary == ["<blank>", "<space>", "x", "y"] and corpus.width == 1
    assert (corpus.ids, corpus.speakers) == (["a1", "b1", "a2"], ["ann", "bob", "ann"])
    (batch,) = SequenceBatches(corpus, shuffle=False)
    assert batch.features[..., 0].tolist() == [[-10, 10, 0], [-2, -2, 0], [2, 2, 0]]
    assert (batch.targets.tolist(), batch.target_lengths.tolist()) == ([2, 1, 3, 2, 3], [3, 1, 1])
    ((_, classes),) = FrameCache(kaldi.Corpus(folder, "alignments"), shuffle=False)
    assert classes.tolist() == list(range(7))
    spelt = kaldi.Corpus(folder, "text", vocabulary=["y", "x", "|", "-"], blank=3)
    assert spelt[-2][1].tolist() == [1, 2, 0]


def test_statistics(folder):
    (folder / "global").write_text("[\n 2 2\n 10 0 ]\n")
    assert values(kaldi.Corpus(folder, None, cmvn=None)) == [1, 1, 10, 30, 20, 5, 5]
    assert values(kaldi.Corpus(folder, None))[:2] == [-1, -1]
    assert values(kaldi.Corpus(folder, None, cmvn="utterance"))[:2] == [0, 0]
    assert values(kaldi.Corpus(folder, None, cmvn=folder / "global"))[-1] == 2


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_part_is_the_same_in_workers(folder, method):
    held_out, rest = kaldi.Corpus(folder, "characters").split(["a1"])
    assert (held_out.ids, pickle.loads(pickle.dumps(rest)).ids) == (["a1"], ["b1", "a2"])
    masks = seq.SpecAugment(time_percent=50)
    batches = SequenceBatches(rest, max_frames=3, transform=masks)
    expected = [batch.features.tolist() for batch in batches]
    loader = DataLoader(batches, None, num_workers=2, multiprocessing_context=method)
    assert [batch.features.tolist() for batch in loader] == expected


def test_bad_input(folder):
    for targets, options, message in [
        ("words", {}, "targets must be"),
        ("text", {}, "need a vocabulary"),
        ("characters", {"blank": 0}, "only for the targets 'text'"),
        (None, {"alignments": "x"}, "only for the targets 'alignments'"),
        ("text", {"vocabulary": ["x", "y"]}, "blank="),
        ("text", {"vocabulary": ["<blank>", "|", "x"]}, "b1"),
    ]:
        with pytest.raises(ValueError, match=message):
            kaldi.Corpus(folder, targets, **options)
    with pytest.raises(FileNotFoundError, match=r"feats\.scp"):
        kaldi.Corpus(folder / "elsewhere", None)
    with pytest.raises(ValueError, match="no utterance 'c1'"):
        kaldi.Corpus(folder, None).split(["c1"])
    (folder / "text").write_text("a1 x\nb1 y\n")
    with pytest.raises(ValueError, match=r"a2.*text lacks this utterance; skip_missing"):
        kaldi.Corpus(folder, "characters")
    assert kaldi.Corpus(folder, "characters", skip_missing=True).skipped == ["a2"]
