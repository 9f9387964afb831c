"""`trainyard.score`: the program's `score` command, for strings as well as files."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal, TypeAlias

from ._core.score import Source, read
from ._normalizing import Normalizer, Spellings, Unit, text_settings
from ._scoring_report import Report

__all__ = ["Report", "score"]

_Texts: TypeAlias = str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any]
_NAMES = ("references", "hypotheses", "second")


def score(
    references: _Texts,
    hypotheses: _Texts,
    second: _Texts | None = None,
    *,
    unit: Unit = "word",
    normalize: Normalizer | None = None,
    spellings: Spellings | None = None,
    merge_compounds: bool = False,
    ignore_spaces: bool = False,
    rules: Literal["kaldi", "sclite", "jiwer"] = "kaldi",
    costs: Sequence[int] | None = None,
    missing: Literal["error", "skip", "empty"] = "error",
    extra: Literal["error", "skip"] = "error",
    ignore_case: bool = False,
    optional_words: bool = False,
    format: Literal["kaldi", "trn", "jsonl", "lines"] | None = None,
    ref_field: str | None = None,
    hyp_field: str | None = None,
    id_field: str | None = None,
    align: bool = False,
    only_errors: bool = False,
    confusions: int | None = None,
    speakers: bool | Iterable[str] = False,
    interval: bool = False,
    html: str | os.PathLike[str] | None = None,
    seed: int = 0,
    resamples: int = 2000,
    confidence: float = 0.95,
    n_jobs: int | None = None,
) -> Report:
    """Counts word or character errors, as Kaldi, sclite or jiwer does.

    Args:
        references: What was said: one text, an iterable of texts, a dict of texts by id, or the
            `pathlib.Path` of a transcript file. A text is a string, or a list of words or
            integers. A `str` is never a file's name, and a Series goes by position.
        hypotheses: What a system wrote. It can be a file only if the references are.
        second: What a second system wrote, for a paired test against the first.
        unit: What to count; the space between two words is a character. "mixed" counts Han
            characters and other words.
        normalize: How both sides are rewritten. "plain" folds case and punctuation in any script,
            and "whisper" and "whisper-basic" give published figures.
        spellings: The path of a Whisper model's `normalizer.json` or of a file of pairs, or a
            dict from words to their replacements.
        merge_compounds: Whether adjacent words on one side match one that joins them on the other.
        ignore_spaces: Whether unit="char" leaves out the spaces.
        rules: Whose way of splitting errors into substitutions, deletions and insertions.
        costs: The costs of those three, in place of the rules' own.
        missing: What to do with a reference whose id no hypothesis has.
        extra: What to do with a hypothesis whose id no reference has.
        ignore_case: Whether to fold the case of text and ids.
        optional_words: Whether `(uh)` on either side matches `uh` or nothing.
        format: The files' format, if their content leaves doubt. With "trn", braces offer
            alternatives in strings too.
        ref_field: The JSON field with the reference's text.
        hyp_field: The JSON field with a hypothesis's text.
        id_field: The JSON field with the id.
        align: Whether text and JSON show each utterance's alignment.
        only_errors: Whether `align` shows only those with errors.
        confusions: How many of the commonest errors of each kind are shown.
        speakers: Whether text and JSON show each speaker's totals, by the JSON field `speaker` or
            the id up to its first `-` or `_`. Or each reference's speaker, in their order.
        interval: Whether text shows the confidence interval, as JSON and HTML always do.
        html: A file to write the report's page to.
        seed: The seed of the interval and the paired test.
        resamples: How many corpora they draw.
        confidence: The share of those that an interval covers.
        n_jobs: The most threads to use; by default, one for each core.

    Raises:
        TypeError: A text is missing, or is no text.
        ValueError: The sides do not pair up, or an option or a file is not valid.
        OSError: A file cannot be read or written.
    """
    if only_errors and not align:
        raise ValueError("only_errors=True needs align=True")
    if costs is not None:
        costs = [_whole("a cost", cost, bits=32) for cost in costs]
        if len(costs) != 3:
            raise ValueError("costs must be three whole numbers, such as (4, 3, 3)")
    sides = [references, hypotheses] if second is None else [references, hypotheses, second]
    reference, *systems = _sources(sides, format, [ref_field, hyp_field, id_field])
    if isinstance(speakers, Iterable):
        names = _speaker_names(speakers)
        speakers = True
    else:
        names = reference.speakers
    if speakers and names is None and not reference.has_ids:
        raise ValueError(f"{reference.name}: speakers=True needs ids; pass each one's speaker")
    settings = {
        "text": text_settings(
            unit=unit,
            normalize=normalize,
            spellings=spellings,
            merge_compounds=merge_compounds,
            ignore_spaces=ignore_spaces,
            ignore_case=ignore_case,
        ),
        "rules": rules,
        "costs": costs,
        "missing": missing,
        "extra": extra,
        "optional_words": optional_words,
        "align": align,
        "only_errors": only_errors,
        "confusions": None if confusions is None else _whole("confusions", confusions),
        "speakers": speakers,
        "speaker_names": names,
        "interval": interval,
        "seed": _whole("seed", seed),
        "resamples": _whole("resamples", resamples),
        "confidence": confidence,
        "n_jobs": n_jobs,
    }
    report = Report._of(reference, systems, settings)
    for position in range(len(systems)):
        for note in report._evaluation.notes(position):
            warnings.warn(note, stacklevel=2)
    if html is not None:
        report.save_html(html)
    return report


def _whole(name: str, value: int, bits: int = 64) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 0 <= value < 1 << bits:
        raise ValueError(f"{name} is {value}, which is negative or too large")
    return value


def _sources(sides: list[Any], format: str | None, fields: list[str | None]) -> list[Source]:
    is_file = [isinstance(side, os.PathLike) for side in sides]
    if all(is_file):
        return read(sides[0], sides[1:], [], format, fields)
    if any(is_file[1:]):
        raise TypeError("hypotheses can be a file only if the references and all systems are")
    if all(isinstance(side, str) and os.path.isfile(side) for side in sides):
        raise ValueError(
            f"{sides[0]!r} and {sides[1]!r} name files: pass pathlib.Path objects to read them, "
            "or lists to score the names"
        )
    if not is_file[0] and (format not in (None, "trn") or any(fields)):
        raise ValueError('the fields, and any format but "trn", are for files')
    named = list(zip(_NAMES, sides, strict=False))
    if not is_file[0]:
        return [_source(name, side, format) for name, side in named]
    systems = [_source(name, side, format) for name, side in named[1:]]
    keys = _ids(sides[1]) if isinstance(sides[1], Mapping) else []
    return read(sides[0], [], keys, format, fields) + systems


def _source(name: str, side: Any, format: str | None) -> Source:
    if isinstance(side, list):
        return Source(name, side, None, format == "trn")
    if isinstance(side, Mapping):
        return Source(name, list(side.values()), _ids(side), format == "trn")
    return Source(
        name, [side] if isinstance(side, str) else _listed(name, side), None, format == "trn"
    )


def _ids(texts: Mapping[Any, Any]) -> list[str]:
    return list(map(str, texts))


def _listed(name: str, values: Any) -> list[Any]:
    """The items in their order. A set has none, and a frame would give its columns' names."""
    kind = type(values)
    if issubclass(kind, str | bytes | bytearray | Set | Mapping) or hasattr(kind, "columns"):
        raise TypeError(f"{name} must be a list or a column, not {kind.__name__}")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(kind, method) and isinstance(listed := getattr(values, method)(), list):
            return listed
    if not isinstance(values, Iterable) and not hasattr(kind, "__getitem__"):
        raise TypeError(f"{name} must be a list or a column, not {kind.__name__}")
    return list(values)


def _speaker_names(speakers: Iterable[Any]) -> list[str] | None:
    names = _listed("speakers", speakers)
    for index, name in enumerate(names):
        if not isinstance(name, str) and not hasattr(name, "__index__"):
            raise TypeError(f"speakers[{index}] must be a string or an integer, not {name!r}")
    return list(map(str, names))
