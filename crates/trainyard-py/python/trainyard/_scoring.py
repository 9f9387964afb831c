"""`trainyard.score`: the program's `score` command, for strings as well as files."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from ._normalizing import Normalizer, Spellings, Unit, text_settings
from ._scoring_breakdowns import breakdowns
from ._scoring_report import Report
from ._scoring_sources import labels, sources

__all__ = ["Report", "score"]

_Texts: TypeAlias = str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any]


def score(
    references: _Texts,
    hypotheses: _Texts | None = None,
    *others: _Texts,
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
    format: Literal["kaldi", "trn", "jsonl", "lines", "csv", "parquet"] | None = None,
    ref_field: str | None = None,
    hyp_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    names: Iterable[str] | None = None,
    groups: os.PathLike[str] | Mapping[Any, Any] | Iterable[Any] | None = None,
    group_by: str | None = None,
    keywords: os.PathLike[str] | Mapping[Any, Iterable[str]] | Iterable[Any] | None = None,
    align: bool = False,
    only_errors: bool = False,
    confusions: int | None = None,
    speakers: bool | Iterable[str] = False,
    interval: bool = False,
    html: str | os.PathLike[str] | None = None,
    csv: str | os.PathLike[str] | None = None,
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
        hypotheses: What a system wrote. It can be a file only if the references are. Without it,
            the references are a file of CSV, JSON Lines or Parquet with fields for both sides.
        *others: What further systems wrote, each for a paired test against the first.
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
        ref_field: The field or column with the reference's text.
        hyp_field: The field or column with a hypothesis's text, or one for each system.
        id_field: The field or column with the id.
        names: A name for each system; by default, what tells their files or fields apart.
        groups: Each reference's group: a list in their order, a dict by id, or the `Path` of a map
            such as Kaldi's `utt2spk`. Intervals and tests then resample whole groups.
        group_by: The field with the group, in the references' file or in that of `groups`.
        keywords: Words or phrases whose errors are counted apart: one list, a list for each
            reference, a dict of lists by id, or the `Path` of a file of them.
        align: Whether text and JSON show each utterance's alignment.
        only_errors: Whether `align` shows only those with errors.
        confusions: How many of the commonest errors of each kind are shown.
        speakers: Whether text and JSON show each speaker's totals, by the field `speaker` or
            the id up to its first `-` or `_`. Or each reference's speaker, in their order.
        interval: Whether text shows the confidence interval, as JSON and HTML always do.
        html: A file to write the report's page to.
        csv: A file to write each utterance's counts and texts to.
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
    fields = {
        "reference": ref_field,
        "hypotheses": [hyp_field] if isinstance(hyp_field, str) else list(hyp_field or ()),
        "id": id_field,
        "group": group_by if groups is None else None,
    }
    sides = [references] if hypotheses is None and not others else [references, hypotheses, *others]
    reference, *systems = sources(sides, format, fields)
    if isinstance(speakers, Iterable):
        speaker_names: list[str] | None = labels("speakers", speakers)
        speakers = True
    else:
        speaker_names = reference.speakers
    if speakers and speaker_names is None and not reference.has_ids:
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
        "breakdowns": breakdowns(
            reference, systems, names=names, groups=groups, group_by=group_by, keywords=keywords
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
        "speaker_names": speaker_names,
        "interval": interval,
        "seed": _whole("seed", seed),
        "resamples": _whole("resamples", resamples),
        "confidence": confidence,
        "n_jobs": n_jobs,
    }
    report = Report._of(reference, systems, settings)
    for note in report._evaluation.notes():
        warnings.warn(note, stacklevel=2)
    if html is not None:
        report.save_html(html)
    if csv is not None:
        report.save_csv(csv)
    return report


def _whole(name: str, value: int, bits: int = 64) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 0 <= value < 1 << bits:
        raise ValueError(f"{name} is {value}, which is negative or too large")
    return value
