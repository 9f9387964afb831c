"""One rate from references and hypotheses.

Each side is a string or a list of strings. Its transform must give a list of lists of tokens.
"""

from .._core.jiwer import measure
from .transformations import cer_default, wer_default
from .transforms import _Texts, _Transform

__all__ = ["cer", "mer", "wer", "wil", "wip"]


def wer(
    reference: _Texts | None = None,
    hypothesis: _Texts | None = None,
    reference_transform: _Transform = wer_default,
    hypothesis_transform: _Transform = wer_default,
) -> float:
    """The word error rate. Without any reference word, it is the number of insertions."""
    return measure("wer", reference, hypothesis, reference_transform, hypothesis_transform)


def mer(
    reference: _Texts | None = None,
    hypothesis: _Texts | None = None,
    reference_transform: _Transform = wer_default,
    hypothesis_transform: _Transform = wer_default,
) -> float:
    """The match error rate: errors over errors and hits."""
    return measure("mer", reference, hypothesis, reference_transform, hypothesis_transform)


def wil(
    reference: _Texts | None = None,
    hypothesis: _Texts | None = None,
    reference_transform: _Transform = wer_default,
    hypothesis_transform: _Transform = wer_default,
) -> float:
    """Word information lost: one less `wip`."""
    return measure("wil", reference, hypothesis, reference_transform, hypothesis_transform)


def wip(
    reference: _Texts | None = None,
    hypothesis: _Texts | None = None,
    reference_transform: _Transform = wer_default,
    hypothesis_transform: _Transform = wer_default,
) -> float:
    """Word information preserved: the product of the shares of hits in the two sides."""
    return measure("wip", reference, hypothesis, reference_transform, hypothesis_transform)


def cer(
    reference: _Texts | None = None,
    hypothesis: _Texts | None = None,
    reference_transform: _Transform = cer_default,
    hypothesis_transform: _Transform = cer_default,
) -> float:
    """The character error rate. Without any reference text, it is the number of insertions."""
    return measure("wer", reference, hypothesis, reference_transform, hypothesis_transform)
