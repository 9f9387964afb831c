"""The scripts that people write in place of a command: `commands.py JOB ARGUMENT...`.

Each job imports only what it needs, since that time counts.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

import protocol

FOLDER = protocol.inputs() / "commands"
FRAME_SECONDS = 0.02


def prepare(data: str) -> None:
    """The real logits, once and 30 times over, with their texts; and frames with targets."""
    import kaldi_native_io

    import python_calls
    from lm_decoding_data import references

    subprocess.run(["cargo", "build", "-q", "--release", "-p", "trainyard-cli"], check=True)
    python_calls.prepare()
    if (FOLDER / "targets.ark").exists():
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    texts, logits = references(Path(data, "speech")), dict(np.load(f"{data}/speech/logits.npz"))
    for name, copies in (("once", 1), ("many", 30)):
        keys = {f"{key}-{copy}": key for copy in range(copies) for key in texts}
        np.savez(FOLDER / name, allow_pickle=False, **{k: logits[key] for k, key in keys.items()})
        lines = [f"{k} {texts[key]}\n" for k, key in keys.items()]
        (FOLDER / f"{name}.txt").write_text("".join(lines))
    rng = np.random.default_rng(0)
    lengths = {f"u{at:04}": length for at, length in enumerate(rng.integers(100, 1500, 2500))}
    with kaldi_native_io.FloatMatrixWriter(f"ark:{FOLDER}/features.ark") as writer:
        for key, length in lengths.items():
            writer.write(key, rng.standard_normal((length, 40), np.float32))
    with kaldi_native_io.Int32VectorWriter(f"ark:{FOLDER}/targets.ark") as writer:
        for key, length in lengths.items():
            writer.write(key, rng.integers(0, 3000, length).tolist())


def tokens_of(vocabulary: str) -> list[str]:
    ids = json.loads(Path(vocabulary).read_text())
    return sorted(ids, key=ids.get)


def greedy(scores: str, vocabulary: str) -> None:
    tokens = np.array(tokens_of(vocabulary))
    for key, logits in np.load(scores).items():
        path = logits.argmax(axis=1)
        labels = path[(np.diff(path, prepend=0) != 0) & (path != 0)]
        print(key, *"".join(tokens[labels].tolist()).replace("|", " ").split())


def beam(scores: str, vocabulary: str, model: str) -> None:
    from ctc_beam_decoder import build_ctcdecoder

    decoder = build_ctcdecoder(tokens_of(vocabulary), kenlm_model_path=model)
    for key, logits in np.load(scores).items():
        print(key, decoder.decode(logits))


def align(scores: str, vocabulary: str, texts: str) -> None:
    import torch
    from torchaudio.functional import forced_align

    ids, archive = json.loads(Path(vocabulary).read_text()), np.load(scores)
    for key, *words in map(str.split, Path(texts).read_text().splitlines()):
        logs = torch.from_numpy(archive[key]).float().log_softmax(1)
        target = torch.tensor([[ids[letter] for letter in "|".join(words)]])
        path, score = (one[0].numpy() for one in forced_align(logs[None], target))
        frames = np.flatnonzero((path != 0) & (path != ids["|"]))
        word_of_frame = np.cumsum(path == ids["|"])[frames]
        runs = np.split(frames, np.flatnonzero(np.diff(word_of_frame)) + 1)
        for word, run in zip(words, runs, strict=True):
            start, length = run[0] * FRAME_SECONDS, (run[-1] + 1 - run[0]) * FRAME_SECONDS
            print(f"{key} 1 {start:.3f} {length:.3f} {word} {np.exp(score[run]).mean():.3f}")


def shuffle(out: str) -> None:
    """Holds the whole corpus in memory twice."""
    import kaldi_native_io as kaldi

    labels = dict(kaldi.SequentialInt32VectorReader(f"ark:{FOLDER}/targets.ark"))
    entries = kaldi.SequentialFloatMatrixReader(f"ark:{FOLDER}/features.ark")
    matrices = {key: matrix.copy() for key, matrix in entries}
    targets = np.concatenate([np.array(labels[key], np.int32) for key in matrices])
    features = np.concatenate([matrices.pop(key) for key in list(matrices)])
    order = np.random.default_rng(0).permutation(len(targets))
    Path(out).mkdir(exist_ok=True)
    for name, values in (("features", features), ("targets", targets)):
        with open(f"{out}/{name}.npy", "wb") as file:
            np.save(file, values.take(order, axis=0))
            # Ours are on the disk before they replace the old files.
            os.fsync(file.fileno())


def checksum(out: str) -> None:
    """The same for every order in which each frame keeps its target."""
    features, targets = (np.load(f"{out}/{name}.npy") for name in ("features", "targets"))
    print(np.abs(features[:, 0].astype(float)) @ targets)


def bins(loader: str, name: str) -> None:
    import tables

    lightgbm = tables.import_lightgbm()
    folder, settings = tables.workload(name)
    path = folder / "train.csv"
    data, label = (
        (path, None) if loader == "lightgbm" else tables.read_arrow(loader, path, settings)
    )
    params = {"header": True, "num_threads": protocol.threads(), "verbose": -1}
    rows = lightgbm.Dataset(data, label, categorical_feature=settings["categorical"], params=params)
    print([rows.construct().feature_num_bin(column) for column in range(settings["columns"])])


def evaluate(name: str) -> None:
    import lightgbm
    from sklearn import metrics

    import tables

    folder, settings = tables.workload(name)
    x, labels = tables.read_arrow("pyarrow", folder / "test.csv", settings)
    y, model = labels.to_numpy(), folder / "table-model.txt"
    chances = lightgbm.Booster(model_file=model).predict(x)
    for metric in (metrics.log_loss, metrics.roc_auc_score, metrics.average_precision_score):
        print(metric.__name__, metric(y, chances))
    print("error", np.mean((chances > 0.5) != y))


if __name__ == "__main__":
    jobs: list[Any] = [prepare, greedy, beam, align, shuffle, checksum, bins, evaluate]
    {job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])
