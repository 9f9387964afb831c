from typing import Any, TypeAlias, final

from numpy.typing import NDArray

__all__ = ["Decoder", "Loss"]

_Input: TypeAlias = tuple[Any, str, Any, int | None]
_Words: TypeAlias = list[list[tuple[str, int, int, float]]]

@final
class Decoder:
    def __new__(
        cls,
        labels: object,
        added: list[str] | None,
        language: str | None,
        blank: int | None,
        words: int | str | None,
        kind: str | None,
    ) -> Decoder: ...
    def listing(self) -> tuple[list[str], list[str], int | None]: ...
    def decode(self, input: _Input, beam: int | None) -> list[str]: ...
    def words(self, input: _Input, beam: int | None) -> _Words: ...
    def n_best(
        self, input: _Input, n: int, beam: int
    ) -> list[list[tuple[str, float, list[int]]]]: ...
    def align(self, input: _Input, texts: list[str]) -> _Words: ...

@final
class Loss:
    def __new__(
        cls,
        log_probs: object,
        targets: object,
        input_lengths: object,
        target_lengths: object,
        blank: int,
        reduction: str,
        zero_infinity: bool,
        forward_only: bool,
        n_jobs: int,
    ) -> Loss: ...
    def values(self) -> list[float]: ...
    def gradient(self, log_probs: object, upstream: list[float], n_jobs: int) -> NDArray[Any]: ...
