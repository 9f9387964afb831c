"""The peers of `cargo xtask compare scoring`. The quality of every row is its count of errors."""

from collections.abc import Callable

import protocol

REAL_FILES = {
    "librispeech": ("librispeech/test-clean.ref.txt", "librispeech/test-clean.rnnt.hyp.txt"),
    "earnings": ("earnings21/ref.txt", "earnings21/rev-espnet.hyp.txt"),
}


def load(corpus: str) -> list[list[str]]:
    """The references and the hypotheses, whose files list the same ids in the same order."""
    if corpus in REAL_FILES:
        paths = [protocol.data() / "transcripts" / name for name in REAL_FILES[corpus]]
    else:
        paths = [protocol.inputs() / "scoring" / corpus / name for name in ("ref.txt", "hyp.txt")]
    files = [path.read_text(encoding="utf-8").splitlines() for path in paths]
    return [[line.partition(" ")[2] for line in lines] for lines in files]


def run_jiwer(references: list[str], hypotheses: list[str], unit: str) -> None:
    import jiwer

    process = jiwer.process_words if unit == "words" else jiwer.process_characters
    output, cost = protocol.measure(lambda: process(references, hypotheses))
    cost.report("strings", output.substitutions + output.deletions + output.insertions)


def run_werx(references: list[str], hypotheses: list[str], _unit: str) -> None:
    """werx's fastest call, which gives the rate alone."""
    import werx

    rate, cost = protocol.measure(lambda: werx.wer(references, hypotheses))
    cost.report("strings", round(rate * sum(len(text.split()) for text in references)))


def run_rapidfuzz(references: list[str], hypotheses: list[str], unit: str) -> None:
    """Words become one character each beforehand, which is RapidFuzz's fastest input."""
    from rapidfuzz.distance import Levenshtein

    letters: dict[str, str] = {}

    def tokens(text: str) -> str:
        if unit == "chars":
            return text
        return "".join(letters.setdefault(word, chr(len(letters))) for word in text.split())

    pairs = [(tokens(r), tokens(h)) for r, h in zip(references, hypotheses, strict=True)]
    editops = Levenshtein.editops
    alignments, cost = protocol.measure(lambda: [editops(r, h) for r, h in pairs])
    empty = [("", "")] * len(pairs)
    cost = cost.with_calls(lambda: [editops(r, h) for r, h in empty])
    cost.report("tokens", sum(map(len, alignments)))


PEERS: dict[str, Callable[[list[str], list[str], str], None]] = {
    "jiwer": run_jiwer,
    "werx": run_werx,
    "rapidfuzz": run_rapidfuzz,
}


def main() -> None:
    case, peer = protocol.arguments()
    corpus, unit = case.split("-")
    references, hypotheses = load(corpus)
    PEERS[peer](references, hypotheses, unit)


if __name__ == "__main__":
    main()
