"""Errors, warnings and the log."""

import builtins
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class LightGBMError(ValueError):
    """Bad data or parameters."""


@contextmanager
def as_lightgbm_error() -> Iterator[None]:
    """Gives our own refusals LightGBM's type. No user's code may run inside it."""
    try:
        yield
    except ValueError as error:
        raise LightGBMError(str(error)) from None


# For "info" and "warning", a logger and the name of its method.
_sinks: dict[str, tuple[Any, str]] = {}


def register_logger(
    logger: Any, info_method_name: str = "info", warning_method_name: str = "warning"
) -> None:
    """Sends messages and warnings to these methods of `logger`."""
    for name in (info_method_name, warning_method_name):
        if not callable(getattr(logger, name, None)):
            raise TypeError(f"the logger has no method {name}")
    _sinks.update(info=(logger, info_method_name), warning=(logger, warning_method_name))


def inform(message: str) -> None:
    """Logs a message."""
    getattr(*_sinks.get("info", (builtins, "print")))(message)


def warn(message: str) -> None:
    """Logs a warning."""
    getattr(*_sinks.get("warning", (warnings, "warn")))(message)
