from . import ctc, feeding, jiwer, score, trees

__all__ = ["__version__", "ctc", "feeding", "jiwer", "run_program", "score", "trees"]
__version__: str

def run_program(arguments: list[str]) -> int: ...
