"""A Kaldi data folder as a dataset."""

import operator
import os
from collections.abc import Iterable
from typing import Any, Literal

from ._core import feeding as _feeding

_Path = str | os.PathLike[str]


class Corpus:
    """The utterances of a Kaldi data folder, for `trainyard.cache` or a `DataLoader`.

    An item is a tuple of normalised float32 features and int64 targets, or without targets the
    features alone. Each is read when it is asked for. `feats.scp` must be there; `utt2spk`,
    `utt2num_frames` and `cmvn.scp` are used if they are. Files that disagree are an error that
    names the utterance, unless `skip_missing` leaves out the utterances that some file lacks.

    `targets` is one of:

    - "characters": the file `text`, spelt in its own characters, with the blank as class 0.
      Another folder has other characters, so open that with "text" and this one's `vocabulary`.
    - "text": that file, spelt with `vocabulary`. This, `blank` and `words` are as the labels and
      the arguments of `trainyard.ctc.Decoder`.
    - "alignments": a class for each frame, from the file `alignments`, or else from the folder's
      `ali.scp`, `ali.ark`, `ali.ark.gz`, `ali.gz` or `labels.ark`.
    - None.

    `cmvn` says whose mean, and with `variance` whose variance, is taken out: "speaker",
    "utterance", the path of global statistics, or None. Speakers' statistics that the folder lacks
    take one pass over the features, on `n_jobs` threads.
    """

    def __init__(
        self,
        folder: _Path,
        targets: Literal["characters", "text", "alignments"] | None,
        *,
        vocabulary: Any = None,
        blank: int | None = None,
        words: str | int | None = None,
        alignments: _Path | None = None,
        cmvn: _Path | None = "speaker",
        variance: bool = True,
        skip_missing: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._arguments = {
            "folder": folder,
            "targets": targets,
            "vocabulary": vocabulary,
            "blank": blank,
            "words": words,
            "alignments": alignments,
            "cmvn": cmvn,
            "variance": bool(variance),
            "skip_missing": bool(skip_missing),
            "n_jobs": n_jobs,
        }
        self._hold(_feeding.Folder(self._arguments))

    def _hold(self, core: _feeding.Folder) -> None:
        self._core = core
        #: The utterances' ids, in the order of `feats.scp`.
        self.ids = core.ids()
        #: Each one's frames.
        self.lengths = core.lengths()
        #: The values in a frame.
        self.width = core.width()
        #: The tokens in order of id, if the targets spell texts.
        self.vocabulary = core.tokens()
        #: The ids that `skip_missing` left out.
        self.skipped = core.skipped()

    @property
    def speakers(self) -> list[str]:
        """Each utterance's speaker, or its own id if the folder has no `utt2spk`."""
        return self._core.speakers()

    def split(self, ids: Iterable[str]) -> tuple["Corpus", "Corpus"]:
        """The utterances with these ids, and the others. Both keep vocabulary and statistics."""
        chosen = {ids} if isinstance(ids, str) else set(ids)
        if unknown := chosen.difference(self.ids):
            raise ValueError(f"there is no utterance {min(unknown, key=str)!r}")
        return self._part(chosen), self._part(set(self.ids) - chosen)

    def _part(self, ids: set[str]) -> "Corpus":
        part = object.__new__(type(self))
        part._arguments = self._arguments
        part._hold(self._core.select([one in ids for one in self.ids]))
        return part

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Any:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there are {len(self)} utterances, and none at {index}")
        features = self._core.features(index % len(self))
        if self._arguments["targets"] is None:
            return features
        return features, self._core.targets(index % len(self))

    def __getstate__(self) -> tuple[dict[str, Any], list[str]]:
        return self._arguments, self.ids

    def __setstate__(self, state: tuple[dict[str, Any], list[str]]) -> None:
        self._arguments, ids = state
        self._hold(_feeding.Folder(self._arguments))
        self._hold(self.split(ids)[0]._core)
