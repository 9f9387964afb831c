"""What an estimator's `evaluate` returns."""

import os
from dataclasses import dataclass, field

from ._core import trees
from ._pages import framed


@dataclass(frozen=True)
class Evaluation:
    """A model's `metrics` beside those of the best `constant`. A notebook shows its page."""

    metrics: dict[str, float]
    constant: dict[str, float]
    _text: str = field(repr=False)
    _json: str = field(repr=False)
    _html: str = field(repr=False)

    def __str__(self) -> str:
        return self._text.removesuffix("\n")

    def to_json(self) -> str:
        """What `trainyard evaluate --json` prints."""
        return self._json

    def to_html(self) -> str:
        """One page of curves or residuals, and of SHAP values."""
        return self._html

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Writes that page to a file."""
        trees.Model.write_text(path, self._html)

    def _repr_html_(self) -> str:
        return framed(self._html, "Model report")
