"""ctc-beam-decoder with a trigram, with and without each utterance's hotwords."""

import json

import jiwer
import numpy as np
from ctc_beam_decoder import build_ctcdecoder

import protocol
from lm_decoding_data import MODEL, path_of


def main() -> None:
    case, _ = protocol.arguments()
    task = json.loads(path_of(case, "json").read_text())
    archive = np.load(path_of(case, "npz"))
    logits = [archive[key] for key in task["ids"]]
    decoder = build_ctcdecoder(task["tokens"], kenlm_model_path=str(MODEL))

    def report(row: str, hotwords: list[list[str] | None]) -> None:
        pairs = list(zip(logits, hotwords, strict=True))
        texts, cost = protocol.measure(
            lambda: [decoder.decode(scores, hotwords=words) for scores, words in pairs]
        )
        counts = jiwer.process_words(task["texts"], texts)
        cost = cost.with_calls(lambda: [decoder.decode(scores[:1]) for scores in logits])
        cost.report(row, counts.substitutions + counts.deletions + counts.insertions)

    report("trigram", [None] * len(logits))
    report("hotwords", task["hotwords"])


if __name__ == "__main__":
    main()
