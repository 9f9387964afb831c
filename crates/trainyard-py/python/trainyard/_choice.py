"""What automatic training chose."""

import json
from dataclasses import dataclass
from typing import Any

from ._core import trees


@dataclass(frozen=True)
class Ingredient:
    """One recipe of a blend: its share, how many models were trained with it, and its keywords."""

    share: float
    models: int
    params: dict[str, Any]


@dataclass(frozen=True)
class Estimate:
    """How the blend did on so many rows that it was not trained on, and how a constant did."""

    metric: str
    model: float
    constant: float
    rows: int


@dataclass(frozen=True)
class Choice:
    """The blend, which is empty if nothing clearly beat a constant.

    `encoded` names the columns whose categories were ordered by their labels. There is no
    `estimate` if the rows are one group.
    """

    ingredients: list[Ingredient]
    encoded: list[str]
    estimate: Estimate | None


def choice_of(trained: trees.Trained, feature_names: list[str]) -> Choice | None:
    """`None` after a plain run."""
    if trained.choice is None:
        return None
    ingredients, encoded, estimate = trained.choice
    return Choice(
        [
            Ingredient(share, models, {name: json.loads(text) for name, text in settings})
            for share, models, settings in ingredients
        ],
        [feature_names[feature] for feature in encoded],
        Estimate(*estimate) if estimate else None,
    )
