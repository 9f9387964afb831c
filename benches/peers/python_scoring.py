"""All Python contenders of `cargo xtask compare python-scoring`, ours among them."""

import importlib
from types import ModuleType
from typing import Any

import protocol
from scoring import load

# One sentence is scored this many times, since a single call is too short for the clock.
CALLS = 10_000


def run_corpus(jiwer: ModuleType, references: list[str], hypotheses: list[str], unit: str) -> None:
    """The rate alone, the counts, and the counts with every list of the output."""
    measure = jiwer.wer if unit == "words" else jiwer.cer
    process = jiwer.process_words if unit == "words" else jiwer.process_characters
    rate, cost = protocol.measure(lambda: measure(references, hypotheses))
    cost.report("rate", rate)
    output, cost = protocol.measure(lambda: process(references, hypotheses))
    cost.report("counts", f"{output.substitutions} {output.deletions} {output.insertions}")
    del output
    fields, cost = protocol.measure(lambda: vars(process(references, hypotheses)))
    cost.report("alignments", sum(map(len, fields["alignments"])))


def run_sentence(jiwer: ModuleType, references: list[str], hypotheses: list[str]) -> None:
    """The sentence of median length among those with an error."""
    wrong = [pair for pair in zip(references, hypotheses, strict=True) if pair[0] != pair[1]]
    reference, hypothesis = sorted(wrong, key=lambda pair: len(pair[0]))[len(wrong) // 2]
    rates, cost = protocol.measure(lambda: [jiwer.wer(reference, hypothesis) for _ in range(CALLS)])
    cost.report("sentence", rates[0])


def run_score(references: list[str], hypotheses: list[str], unit: str) -> None:
    """The same work as the row `strings` of src/bin/scoring.rs."""
    from trainyard import score

    kind: Any = unit.removesuffix("s")
    report, cost = protocol.measure(lambda: score(references, hypotheses, unit=kind))
    cost.report("strings", report.errors)


def main() -> None:
    case, contender = protocol.arguments()
    corpus, unit = case.split("-")
    references, hypotheses = load(corpus)
    jiwer = importlib.import_module("trainyard.jiwer" if contender == "trainyard" else contender)
    if unit == "sentence":
        run_sentence(jiwer, references, hypotheses)
        return
    if contender == "trainyard":
        run_score(references, hypotheses, unit)
    run_corpus(jiwer, references, hypotheses, unit)


if __name__ == "__main__":
    main()
