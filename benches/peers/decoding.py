"""The peers for CTC decoding, loss and forced alignment. Class 0 is the blank."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import protocol
from decoding_data import path_of

BEAM = 100
BEAM_SCORES = 5_000_000
BATCH = 32


@dataclass(frozen=True)
class Corpus:
    logits: NDArray[np.float32]
    offsets: NDArray[np.int64]
    targets: list[NDArray[np.int64]]

    def split(self, packed: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        return np.split(packed, self.offsets[1:-1])

    def log_probabilities(self) -> list[NDArray[np.float32]]:
        shifted = self.logits - self.logits.max(axis=1, keepdims=True)
        shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        return self.split(shifted)


def log_probability(logits: NDArray[np.float32], labels: list[int]) -> float:
    """The sum over all alignments, in double precision."""
    states = np.zeros(2 * len(labels) + 1, np.int64)
    states[1::2] = labels
    wide = logits.astype(np.float64)
    logs = wide[:, states] - np.log(np.exp(wide).sum(axis=1, keepdims=True))
    may_skip = np.flatnonzero(states[2:] != states[:-2])
    alpha = np.where(np.arange(len(states)) == 0, 0.0, -np.inf)
    for frame in logs:
        before = alpha.copy()
        alpha[1:] = np.logaddexp(alpha[1:], before[:-1])
        alpha[may_skip + 2] = np.logaddexp(alpha[may_skip + 2], before[may_skip])
        alpha += frame
    return float(np.logaddexp.reduce(alpha[-2:]))


def greedy(corpus: Corpus) -> None:
    """Only the argmax is timed, in one call, though trainyard's time includes collapsing."""
    path = np.empty(len(corpus.logits), np.intp)
    _, cost = protocol.measure(lambda: np.argmax(corpus.logits, axis=1, out=path))
    is_new = np.diff(path, prepend=0) != 0
    is_new[corpus.offsets[:-1]] = True
    cost.report("greedy", int((is_new & (path != 0)).sum()))


def beam(corpus: Corpus) -> None:
    from fast_ctc_decode import beam_search

    classes = corpus.logits.shape[1]
    alphabet = [chr(0x10000 + label) for label in range(classes)]
    count = int((corpus.offsets[1:] * classes <= BEAM_SCORES).sum())
    probabilities = [np.exp(logs) for logs in corpus.log_probabilities()[:count]]
    # Its default of no threshold is many times slower. It refuses one of 1 / classes or more.
    threshold = min(0.001, 0.99 / classes)
    found, cost = protocol.measure(
        lambda: [beam_search(one, alphabet, BEAM, threshold)[0] for one in probabilities]
    )
    least = [np.array([[1, 0]], np.float32)] * count
    two = alphabet[:2]
    cost = cost.with_calls(lambda: [beam_search(one, two, BEAM, threshold)[0] for one in least])
    labels = [[ord(c) - 0x10000 for c in text] for text in found]
    total = sum(map(log_probability, corpus.split(corpus.logits), labels))
    cost.report("beam", total / len(found))


def loss(corpus: Corpus, stand_in: Any = None, is_also_alone: bool = False) -> None:
    import torch

    ctc_loss = stand_in or torch.nn.functional.ctc_loss
    torch.set_num_threads(protocol.threads())
    pairs = zip(corpus.split(corpus.logits), corpus.targets, strict=True)
    by_length = sorted(pairs, key=lambda pair: len(pair[0]))
    # Short sequences go in one batch, since each call has a fixed cost.
    size = BATCH if len(by_length[-1][0]) > BATCH else len(by_length)
    batches: list[Any] = []
    for start in range(0, len(by_length), size):
        logits, targets = zip(*by_length[start : start + size], strict=True)
        padded = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(one) for one in logits])
        lengths = [torch.tensor([len(one) for one in side]) for side in (logits, targets)]
        batches.append((padded.requires_grad_(), torch.tensor(np.concatenate(targets)), *lengths))

    def work(normalise: Any = lambda logits: logits.log_softmax(2)) -> float:
        total = 0.0
        for padded, *rest in batches:
            value = ctc_loss(normalise(padded), *rest, reduction="sum")
            torch.autograd.grad(value, padded)
            total += value.item()
        return total

    total, cost = protocol.measure(work)
    cost.report("loss", total)
    if not is_also_alone:
        return
    for batch in batches:
        batch[0].data = batch[0].detach().log_softmax(2)
    total, cost = protocol.measure(lambda: work(lambda logs: logs))
    cost.report("loss_alone", total)


def align(corpus: Corpus) -> None:
    import torch
    from torchaudio.functional import forced_align

    torch.set_num_threads(protocol.threads())
    pairs = [
        (torch.from_numpy(logs)[None], torch.from_numpy(target)[None])
        for logs, target in zip(corpus.log_probabilities(), corpus.targets, strict=True)
    ]
    found, cost = protocol.measure(lambda: [forced_align(*pair) for pair in pairs])
    least = [(torch.zeros(1, 1, 2), torch.ones(1, 1, dtype=torch.int64))] * len(pairs)
    cost = cost.with_calls(lambda: [forced_align(*pair) for pair in least])
    cost.report("align", sum(scores.double().sum().item() for _, scores in found))


def main() -> None:
    case, contender = protocol.arguments()
    arrays = np.load(path_of(case))
    targets = np.split(arrays["labels"], arrays["label_offsets"][1:-1])
    peers: dict[str, Any] = {
        "numpy": greedy,
        "fast-ctc-decode": beam,
        "torch": loss,
        "torchaudio": align,
    }
    peers[contender](Corpus(arrays["logits"], arrays["offsets"], targets))


if __name__ == "__main__":
    main()
