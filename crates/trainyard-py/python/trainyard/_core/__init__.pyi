from . import ctc, feeding, jiwer, lm, score, trees

__all__ = ["__version__", "ctc", "feeding", "jiwer", "lm", "run_program", "score", "trees"]
__version__: str

def run_program(arguments: list[str]) -> int: ...
