"""An output's alignments and commonest errors, as text. Users may have edited the output."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from .process import AlignmentChunk, CharacterOutput, WordOutput

__all__ = ["collect_error_counts", "visualize_alignment", "visualize_error_counts"]

_MARKS = {"equal": " ", "substitute": "S", "insert": "I", "delete": "D"}
_LABELS = ("REF: ", "HYP: ", "     ")


def visualize_alignment(
    output: WordOutput | CharacterOutput,
    show_measures: bool = True,
    skip_correct: bool = True,
    line_width: int | None = None,
) -> str:
    """Each reference above its hypothesis, with errors marked, and then the totals.

    `skip_correct` leaves out sentences without errors. Lines wrap at `line_width`, if it is given.
    """
    parts = []
    for number, (reference, hypothesis, chunks) in enumerate(_sentences(output), 1):
        if skip_correct and all(chunk.type == "equal" for chunk in chunks):
            continue
        parts.append(f"=== SENTENCE {number} ===\n")
        parts += _blocks(_columns(reference, hypothesis, chunks), _gap(output), line_width)
    if show_measures:
        parts.append(_summary(output))
    return "\n".join(parts)


def collect_error_counts(
    output: WordOutput | CharacterOutput,
) -> tuple[dict[tuple[str, str], int], dict[str, int], dict[str, int]]:
    """How often each substitution, insertion and deletion occurs. A whole chunk is one error."""
    substitutions: dict[tuple[str, str], int] = defaultdict(int)
    insertions: dict[str, int] = defaultdict(int)
    deletions: dict[str, int] = defaultdict(int)
    join = _gap(output).join
    for reference, hypothesis, chunks in _sentences(output):
        for chunk in chunks:
            said, written = map(join, _tokens(reference, hypothesis, chunk))
            if chunk.type == "substitute":
                substitutions[said, written] += 1
            elif chunk.type == "insert":
                insertions[written] += 1
            elif chunk.type == "delete":
                deletions[said] += 1
    return substitutions, insertions, deletions


def visualize_error_counts(
    output: WordOutput | CharacterOutput,
    show_substitutions: bool = True,
    show_insertions: bool = True,
    show_deletions: bool = True,
    top_k: int | None = None,
) -> str:
    """A table for each kind of error, commonest first, of at most `top_k` rows."""
    substitutions, insertions, deletions = collect_error_counts(output)
    kinds: list[tuple[bool, str, dict[Any, int]]] = [
        (show_substitutions, "SUBSTITUTIONS", substitutions),
        (show_insertions, "INSERTIONS", insertions),
        (show_deletions, "DELETIONS", deletions),
    ]
    tables = [f"=== {title} ===\n{_table(counts, top_k)}" for show, title, counts in kinds if show]
    return "\n".join(tables).removesuffix("\n")


def _gap(output: WordOutput | CharacterOutput) -> str:
    return "" if isinstance(output, CharacterOutput) else " "


def _sentences(
    output: WordOutput | CharacterOutput,
) -> Iterator[tuple[list[str], list[str], list[AlignmentChunk]]]:
    return zip(output.references, output.hypotheses, output.alignments, strict=False)


def _tokens(
    reference: list[str], hypothesis: list[str], chunk: AlignmentChunk
) -> tuple[list[str], list[str]]:
    said = reference[chunk.ref_start_idx : chunk.ref_end_idx]
    return said, hypothesis[chunk.hyp_start_idx : chunk.hyp_end_idx]


def _columns(
    reference: list[str], hypothesis: list[str], chunks: list[AlignmentChunk]
) -> Iterator[tuple[str, str, str]]:
    """Each step's reference token, hypothesis token and mark, all equally wide."""
    for chunk in chunks:
        said, written = _tokens(reference, hypothesis, chunk)
        if chunk.type == "insert":
            said = ["*" * max(len(token), 1) for token in written]
        elif chunk.type == "delete":
            written = ["*" * max(len(token), 1) for token in said]
        for above, below in zip(said, written, strict=False):
            width = max(len(above), len(below), 1)
            yield above.rjust(width), below.rjust(width), _MARKS[chunk.type].rjust(width)


def _blocks(columns: Iterator[tuple[str, str, str]], gap: str, width: int | None) -> list[str]:
    """Groups of three lines, none wider than `width` unless a single token is."""
    blocks: list[list[tuple[str, str, str]]] = [[]]
    used = len(_LABELS[0])
    for column in columns:
        if width is not None and used + len(column[0]) > width:
            blocks.append([])
            used = len(_LABELS[0])
        blocks[-1].append(column)
        used += len(column[0]) + len(gap)

    def line(block: list[tuple[str, str, str]], row: int) -> str:
        cells = "".join([column[row] + gap for column in block])
        return (_LABELS[row] + cells).removesuffix(gap) + "\n"

    return [line(block, 0) + line(block, 1) + line(block, 2) for block in blocks]


def _summary(output: WordOutput | CharacterOutput) -> str:
    counts = ("substitutions", "deletions", "insertions", "hits")
    rates = ["cer"] if isinstance(output, CharacterOutput) else ["mer", "wil", "wip", "wer"]
    lines = [
        "=== SUMMARY ===",
        f"number of sentences: {len(output.alignments)}",
        " ".join(f"{name}={getattr(output, name)}" for name in counts),
        "",
        *(f"{name}={getattr(output, name):.2%}" for name in rates),
    ]
    return "\n".join(lines) + "\n"


def _table(counts: dict[Any, int], top_k: int | None) -> str:
    if not counts:
        return "none"
    if top_k is not None and top_k < 1:
        raise ValueError(f"top_k is {top_k}, but must be at least 1")
    commonest = Counter(counts).most_common(top_k)
    rows = [(key if isinstance(key, tuple) else (key,), count) for key, count in commonest]
    width = max(len(text) for texts, _ in rows for text in texts)
    return "".join(
        " --> ".join(text.ljust(width) for text in texts) + f" = {count}x\n"
        for texts, count in rows
    )
