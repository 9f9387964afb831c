"""The peer for aligning a long recording. It needs the exact text."""

import json

import numpy as np
import torch
from torchaudio.functional import forced_align, merge_tokens

import protocol


def main() -> None:
    case, _ = protocol.arguments()
    path = protocol.inputs() / f"aligning-{case}.json"
    texts = json.loads(path.read_text())
    torch.set_num_threads(protocol.threads())
    logs = torch.from_numpy(np.load(path.with_suffix(".npy"))).log_softmax(1)[None]
    labels = [texts["tokens"].index(letter) for letter in texts["exact"].replace(" ", "|")]
    target = torch.tensor([labels])
    (found, scores), cost = protocol.measure(lambda: forced_align(logs, target))

    spans, start, frames = merge_tokens(found[0], scores[0]), 0, 0
    for word in texts["exact"].split():
        frames += spans[start + len(word) - 1].end - spans[start].start
        start += len(word) + 1
    cost.report("exact_text", frames)


if __name__ == "__main__":
    main()
