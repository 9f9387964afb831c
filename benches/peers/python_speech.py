"""The Python package on the cases of decoding.py and cache.py. Class 0 is the blank."""

import numpy as np

import cache
import decoding
import protocol
from decoding_data import path_of
from trainyard.cache import FrameCache
from trainyard.ctc import Decoder

# Each class is one character, so a text shows its labels.
FIRST_CHARACTER = 0x10000


def decode(corpus: decoding.Corpus) -> None:
    classes = corpus.logits.shape[1]
    alphabet = [chr(FIRST_CHARACTER + label) for label in range(classes)]
    logits = corpus.split(corpus.logits)
    decoder = Decoder(alphabet, blank=0, words="none", n_jobs=protocol.threads())
    texts, cost = protocol.measure(lambda: decoder.decode_batch(logits))
    cost.report("greedy", sum(map(len, texts)))

    count = int((corpus.offsets[1:] * classes <= decoding.BEAM_SCORES).sum())
    probabilities = [np.exp(logs) for logs in corpus.log_probabilities()[:count]]
    decoder = Decoder(
        alphabet, blank=0, words="none", kind="probabilities", n_jobs=protocol.threads()
    )
    texts, cost = protocol.measure(lambda: decoder.decode_batch(probabilities, beam=decoding.BEAM))
    labels = [[ord(character) - FIRST_CHARACTER for character in text] for text in texts]
    cost.report("beam", sum(map(decoding.log_probability, logits, labels)) / count)


def epoch(case: str) -> None:
    corpus = cache.make_corpus(*cache.CASES[case])
    frames = FrameCache(
        corpus.segments(), batch_size=cache.BATCH, capacity=cache.CAPACITY, context=corpus.context
    )

    def work() -> None:
        for _features, _targets in frames:
            pass

    _, cost = protocol.measure(work)
    cost.report("epoch", sum(cache.checksum(*batch) for batch in frames))


def main() -> None:
    case, contender = protocol.arguments()
    if case in cache.CASES:
        epoch(case)
        return
    from trainyard.torch import ctc_loss

    arrays = np.load(path_of(case))
    targets = np.split(arrays["labels"], arrays["label_offsets"][1:-1])
    corpus = decoding.Corpus(arrays["logits"], arrays["offsets"], targets)
    if contender == "trainyard":
        decode(corpus)
    decoding.loss(corpus, ctc_loss if contender == "trainyard" else None, is_also_alone=True)


if __name__ == "__main__":
    main()
