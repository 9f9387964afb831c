"""jiwer 4's names and answers: `import trainyard.jiwer as jiwer`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import measures, transformations, transforms
from .measures import *  # noqa: F403
from .transformations import *  # noqa: F403
from .transforms import *  # noqa: F403

if TYPE_CHECKING:
    from . import alignment, process
    from .alignment import collect_error_counts, visualize_alignment, visualize_error_counts
    from .process import (
        AlignmentChunk,
        CharacterOutput,
        WordOutput,
        process_characters,
        process_words,
    )

name = "jiwer"

__all__ = [
    "AlignmentChunk",
    "CharacterOutput",
    "WordOutput",
    "alignment",
    "collect_error_counts",
    "measures",
    "name",
    "process",
    "process_characters",
    "process_words",
    "transformations",
    "transforms",
    "visualize_alignment",
    "visualize_error_counts",
]
__all__ += measures.__all__
__all__ += transformations.__all__
__all__ += transforms.__all__

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # `dataclasses` takes longer to import than all the rest, so the results wait for first use.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for module in map(import_module, [f"{__name__}.process", f"{__name__}.alignment"]):
            globals().update({public: getattr(module, public) for public in module.__all__})
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
