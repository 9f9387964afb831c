"""The peers of `cargo xtask compare normalizing`."""

import zlib

import protocol
import scoring


def load(corpus: str) -> list[list[str]]:
    """The references and the hypotheses. A `call` is the first of the earnings calls."""
    if corpus == "numbers":
        paths = [protocol.inputs() / "normalizing" / name for name in ("ref.txt", "hyp.txt")]
        files = [path.read_text(encoding="utf-8").splitlines() for path in paths]
        return [[line.partition(" ")[2] for line in lines] for lines in files]
    if corpus == "call":
        return [texts[:1] for texts in scoring.load("earnings")]
    return scoring.load(corpus)


def run_whisper(sides: list[list[str]]) -> None:
    import jiwer
    from whisper_normalizer.english import EnglishTextNormalizer

    normalize = EnglishTextNormalizer()
    output, cost = protocol.measure(
        lambda: jiwer.process_words(*(list(map(normalize, texts)) for texts in sides))
    )
    cost.report("score", output.substitutions + output.deletions + output.insertions)
    texts, cost = protocol.measure(lambda: [normalize(text) for side in sides for text in side])
    whole = "\n".join(" ".join(text.split()) for text in texts)
    cost.report("normalize", zlib.crc32(whole.encode()))


def run_kaldialign(sides: list[list[str]]) -> None:
    """The words are split beforehand, while our time includes that."""
    from kaldialign import edit_distance

    pairs = [(said.split(), heard.split()) for said, heard in zip(*sides, strict=True)]
    results, cost = protocol.measure(
        lambda: [edit_distance(said, heard, merge_compounds=True) for said, heard in pairs]
    )
    counts = (sum(result[kind] for result in results) for kind in ("sub", "del", "ins"))
    cost.report("score", " ".join(map(str, counts)))


def main() -> None:
    case, peer = protocol.arguments()
    run = {"whisper-normalizer": run_whisper, "kaldialign": run_kaldialign}[peer]
    run(load(case.partition("-")[0]))


if __name__ == "__main__":
    main()
