"""KenLM loads a trigram of the novels, and IRSTLM estimates one. `prepare` writes the inputs."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import protocol

FOLDER = protocol.inputs() / "lm"
ARPA = FOLDER / "irstlm.arpa"
# The end of the text is held out, so that most of it is from a book that no model has seen.
HELD_OUT_LINES = 10_000


def run_irstlm(out: Path) -> None:
    """Estimates a Kneser-Ney trigram, without the trigrams that occur once."""
    options = [f"-tr={FOLDER / 'marked.txt'}", "-n=3", "-lm=ikn", "-bo=yes", "-ps=yes", f"-o={out}"]
    subprocess.run(["irstlm", "tlm", *options], check=True, capture_output=True)


def prepare() -> None:
    """Splits the novels, and makes the model that is loaded."""
    if ARPA.exists():
        return
    if not shutil.which("irstlm"):
        sys.exit("this area needs the program `irstlm`, from the Debian package of that name")
    FOLDER.mkdir(parents=True, exist_ok=True)
    with gzip.open(protocol.data() / "speech/novels.txt.gz", "rt") as novels:
        lines = novels.read().splitlines()
    train, held_out = lines[:-HELD_OUT_LINES], lines[-HELD_OUT_LINES:]
    (FOLDER / "train.txt").write_text("".join(f"{line}\n" for line in train))
    (FOLDER / "marked.txt").write_text("".join(f"<s> {line} </s>\n" for line in train))
    (FOLDER / "held-out.txt").write_text("".join(f"{line}\n" for line in held_out))
    run_irstlm(FOLDER / "partial.arpa")
    (FOLDER / "partial.arpa").rename(ARPA)


def held_out_scores(model: Any) -> list[tuple[float, bool]]:
    """For each word and each end of a sentence, its log10 and whether it is unknown."""
    lines = (FOLDER / "held-out.txt").read_text().splitlines()
    return [(log10, unknown) for line in lines for log10, _, unknown in model.full_scores(line)]


def main() -> None:
    """Runs one peer."""
    import kenlm

    quiet = kenlm.Config()
    quiet.show_progress = False
    if protocol.arguments()[1] == "kenlm":
        model, cost = protocol.measure(lambda: kenlm.Model(str(ARPA), quiet))
        cost.report("load", sum(log10 for log10, _ in held_out_scores(model)))
        return
    out = FOLDER / "timed.arpa"
    cost = protocol.measure_once(lambda: run_irstlm(out))
    scores = held_out_scores(kenlm.Model(str(out), quiet))
    known = [log10 for log10, unknown in scores if not unknown]
    cost.report("estimate", 10 ** (-sum(known) / len(known)))
    out.unlink()


if __name__ == "__main__":
    if sys.argv[1:] == ["prepare"]:
        prepare()
    else:
        main()
