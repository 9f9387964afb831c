"""Generates transcripts of unusual shapes for `cargo xtask compare scoring`."""

import itertools
import random
import sys

import protocol

# Utterances, words in each, and the chance that a word is wrong.
SHAPES = {
    "commands": (1_000_000, 2, 0.1),
    "paragraphs": (2_000, 150, 0.15),
    "noisy": (2_000, 150, 0.5),
    "book": (1, 200_000, 0.02),
    "unrelated": (1, 50_000, 1.0),
}
VOCABULARY = 20_000


def main() -> None:
    shape = sys.argv[1]
    folder = protocol.inputs() / "scoring" / shape
    if (folder / "hyp.txt").exists():
        return
    utterances, length, error_rate = SHAPES[shape]
    generator = random.Random(1)
    spellings = [
        "".join(generator.choices("etaoinshrdlucmfwypvbgk", k=2 + len(str(rank)) + rank % 4))
        for rank in range(VOCABULARY)
    ]
    zipf = list(itertools.accumulate(1 / (rank + 1) for rank in range(VOCABULARY)))

    def words(count: int) -> list[str]:
        return generator.choices(spellings, cum_weights=zipf, k=count)

    def heard(word: str) -> list[str]:
        if generator.random() >= error_rate:
            return [word]
        return words(generator.choice([0, 1, 1, 1, 2]))

    references = [words(length) for _ in range(utterances)]
    hypotheses = [[new for word in text for new in heard(word)] for text in references]
    folder.mkdir(parents=True, exist_ok=True)
    for name, texts in (("ref.txt", references), ("hyp.txt", hypotheses)):
        lines = (" ".join([f"utt{index:07}", *text]) + "\n" for index, text in enumerate(texts))
        (folder / "partial").write_text("".join(lines), encoding="utf-8")
        (folder / "partial").replace(folder / name)


if __name__ == "__main__":
    main()
