"""Parameters as the text that Rust parses."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


def as_settings(params: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each name with its value's text. `None` is a parameter that is not given."""
    return [(name, _text(value)) for name, value in params.items() if value is not None]


def as_seed(state: Any) -> Any:
    """A seed from one of numpy's generators, or else the value as it is."""
    most = np.iinfo(np.int32).max
    if isinstance(state, np.random.RandomState):
        return state.randint(most)
    return state.integers(most) if isinstance(state, np.random.Generator) else state


def _text(value: Any, is_inner: bool = False) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    items = sorted(value) if isinstance(value, set | frozenset) else value
    joined = ",".join(_text(item, is_inner=True) for item in items)
    return f"[{joined}]" if is_inner else joined
