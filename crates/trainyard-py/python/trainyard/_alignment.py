"""A text with the times of its words."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

from ._core import ctc as _ctc


class Word(NamedTuple):
    """A word, from `start` up to but not including `end`.

    Times are in seconds if the decoder has `frame_seconds`, and otherwise in frames. The
    confidence is the mean probability over the frames of the word's tokens.
    """

    text: str
    start: float
    end: float
    confidence: float


class TextWord(NamedTuple):
    """A word of an aligned text. `line` counts from 1, and an unspoken word has no times.

    A word that is not `spelled` by the vocabulary is timed by what is heard between its neighbours.
    """

    text: str
    line: int
    spoken: bool
    spelled: bool
    start: float | None
    end: float | None
    confidence: float | None


class Alignment(Sequence[Word]):
    """The words of a text that were spoken, in order, as `Decoder.align` finds them.

    `words` has every word of the text, and `unspoken` those without a time. `gaps` has the start
    and end of each stretch of speech that the text lacks.
    """

    def __init__(self, core: _ctc.Alignment, frame_seconds: float | None) -> None:
        self._core, self._frame_seconds = core, frame_seconds
        step = frame_seconds or 1
        self._spoken: list[Word] = []
        self.words: list[TextWord] = []
        for text, line, spelled, time in core.words():
            if time is None:
                self.words.append(TextWord(text, line + 1, False, spelled, None, None, None))
            else:
                timing = time[0] * step, time[1] * step, time[2]
                self._spoken.append(Word(text, *timing))
                self.words.append(TextWord(text, line + 1, True, spelled, *timing))
        self.unspoken = [word for word in self.words if not word.spoken]
        self.gaps = [(start * step, end * step) for start, end in core.gaps()]

    def to_srt(self) -> str:
        """SubRip subtitles, with the text's own lines, case and punctuation."""
        return self._core.to_srt(self._step())

    def to_vtt(self) -> str:
        """WebVTT subtitles, with the text's own lines, case and punctuation."""
        return self._core.to_vtt(self._step())

    def to_textgrid(self) -> str:
        """Praat's TextGrid, with a tier of words and one of lines."""
        return self._core.to_textgrid(self._step())

    def to_json(self, id: str = "") -> str:
        """What `trainyard align --to json` prints for a recording called `id`."""
        return self._core.to_json(id, self._step())

    def save(
        self,
        path: str | os.PathLike[str],
        to: Literal["ctm", "json", "srt", "vtt", "textgrid"] | None = None,
        *,
        id: str | None = None,
    ) -> None:
        """Writes a file in the format `to`, or else in the one that its name ends in.

        `id` names the recording in CTM and JSON, and is by default the file's own name.
        """
        name = "_".join(Path(path).stem.split()) if id is None else id
        self._core.save(path, to, name, self._step())

    def _step(self) -> float:
        if self._frame_seconds is None:
            raise ValueError("files count in seconds, so give the decoder frame_seconds=")
        return self._frame_seconds

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        return self._spoken[index]

    def __len__(self) -> int:
        return len(self._spoken)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Alignment):
            return (self.words, self.gaps) == (other.words, other.gaps)
        return self._spoken == other

    def __repr__(self) -> str:
        counts = f"{len(self)} words spoken, {len(self.unspoken)} unspoken, {len(self.gaps)} gaps"
        return f"<Alignment: {counts}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._core.state(), self._frame_seconds)


def _restore(state: str, frame_seconds: float | None) -> Alignment:
    return Alignment(_ctc.Alignment(state), frame_seconds)
