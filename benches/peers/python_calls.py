"""The speech calls of the Python package beside their peers, on inputs of unusual shapes."""

import gzip
import os
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

import protocol
from lm_decoding_data import WORD_START, references
from python_tables import row

FIVE_GRAM = protocol.inputs() / "five-gram.arpa"
SENTENCES = 200_000


def novels(start: int, stop: int) -> list[str]:
    with gzip.open(protocol.data() / "speech/novels.txt.gz", "rt") as lines:
        return [line.strip() for line in islice(lines, start, stop)]


def prepare() -> None:
    from trainyard import lm

    if not FIVE_GRAM.exists():
        FIVE_GRAM.parent.mkdir(parents=True, exist_ok=True)
        lm.estimate(novels(0, SENTENCES), 5).save(FIVE_GRAM)


def five_gram(is_ours: bool) -> None:
    import kenlm

    from trainyard import lm

    quiet = kenlm.Config()
    quiet.show_progress = False
    load = lm.load if is_ours else lambda path: kenlm.Model(str(path), quiet)
    model = row("load", lambda: load(FIVE_GRAM))
    unseen = novels(SENTENCES, SENTENCES + 20_000)
    row("score", lambda: [model.score(sentence) for sentence in unseen], sum)
    terms = model.word_scores if is_ours else lambda text: list(model.full_scores(text))
    row("word_scores", lambda: [terms(sentence) for sentence in unseen])


def decoder_of(is_ours: bool, tokens: list[str], model: str | None) -> Any:
    if is_ours:
        from trainyard.ctc import Decoder

        return Decoder(tokens, lm=model, n_jobs=protocol.threads())
    from ctc_beam_decoder import build_ctcdecoder

    return build_ctcdecoder(tokens, kenlm_model_path=model)


def decode(is_ours: bool, tokens: list[str], logits: list[Any], texts: list[str]) -> None:
    import jiwer

    def errors(found: list[str]) -> float:
        counts = jiwer.process_words(texts, found)
        return counts.substitutions + counts.deletions + counts.insertions

    plain = row("build", lambda: decoder_of(is_ours, tokens, None))
    beam = {"beam" if is_ours else "beam_width": 100}
    row("beam", lambda: [plain.decode(one, **beam) for one in logits], errors)
    decoder = row("build_with_model", lambda: decoder_of(is_ours, tokens, str(FIVE_GRAM)))
    row("with_model", lambda: [decoder.decode(one) for one in logits], errors)
    row("ten_frames", lambda: [decoder.decode(one[20:30]) for one in logits])
    n_best = partial(decoder.n_best, times=True) if is_ours else decoder.decode_beams
    row("n_best", lambda: [n_best(one) for one in logits])


def letters(is_ours: bool) -> None:
    import json

    folder = protocol.data() / "speech"
    ids, texts = json.loads((folder / "vocab.json").read_text()), references(folder)
    archive = np.load(folder / "logits.npz")
    logits = [archive[key] for key in texts]
    decode(is_ours, sorted(ids, key=ids.get), logits, list(texts.values()))


def pieces(is_ours: bool) -> None:
    """50,000 pieces: whole words and their endings. A word's peak has a rival, amid blanks."""
    sentences = novels(0, SENTENCES)
    words = list(dict.fromkeys(word for sentence in sentences for word in sentence.split()))
    endings = [word[2:] for word in words if len(word) > 2]
    listed = ["<pad>", *(WORD_START + word for word in words[:35_000]), *endings]
    tokens = list(dict.fromkeys(listed))[:50_000]
    ids = {token: label for label, token in enumerate(tokens)}
    rng, logits = np.random.default_rng(0), []
    texts = [text for text in sentences if 12 <= len(text.split()) <= 30][:10]
    for text in texts:
        labels = [ids[WORD_START + word] for word in text.split()]
        path = np.column_stack([labels, np.zeros((len(labels), 3), int)]).ravel()
        frames = rng.standard_normal((len(path), len(tokens)), np.float32)
        frames[np.arange(len(path)), rng.integers(0, len(tokens), len(path))] += 14
        frames[np.arange(len(path)), path] += 17
        logits.append(frames)
    decode(is_ours, tokens, logits, texts)


def scoring(is_ours: bool) -> None:
    import jiwer as peer

    from trainyard import jiwer as ours

    jiwer: Any = ours if is_ours else peer
    rng = np.random.default_rng(0)
    spoken = [f"{text.capitalize()}." for text in novels(0, 5000)]
    written = [" ".join(w for w in text.split() if rng.random() > 0.1) or "a" for text in spoken]
    steps = ["ToLowerCase", "ExpandCommonEnglishContractions", "RemovePunctuation"]
    steps += ["RemoveMultipleSpaces", "Strip", "ReduceToListOfListOfWords"]
    clean = jiwer.Compose([getattr(jiwer, name)() for name in steps])
    pairs = list(zip(spoken, written, strict=True))
    row("cer", lambda: jiwer.cer(spoken, written), float)
    row("each_sentence", lambda: [jiwer.wer(*pair) for pair in pairs], sum)
    row("transforms", lambda: jiwer.wer(spoken, written, clean, clean), float)
    standard = jiwer.wer_standardize
    row("standardize", lambda: jiwer.wer(spoken, written, standard, standard), float)
    row("each_output", lambda: [jiwer.process_words(*pair).hits for pair in pairs], sum)
    row("visualize", lambda: jiwer.visualize_alignment(jiwer.process_words(spoken, written)), len)
    counted = jiwer.visualize_error_counts
    row("error_counts", lambda: counted(jiwer.process_words(spoken, written)), len)


def archives(is_ours: bool, count: int, frames: int) -> None:
    import kaldi_native_io as peer

    from trainyard import kaldi

    rng = np.random.default_rng(0)
    items = {f"u{at:06}": rng.standard_normal((frames, 40), np.float32) for at in range(count)}
    order = rng.permutation(list(items)).tolist()
    with tempfile.TemporaryDirectory() as folder:
        ark, scp = f"{folder}/feats.ark", f"{folder}/feats.scp"

        def write(is_compressed: bool) -> None:
            if is_ours:
                encoding: Any = "CM" if is_compressed else "binary"
                with kaldi.Writer(ark, scp, encoding=encoding) as writer:
                    for key, matrix in items.items():
                        writer.write(key, matrix)
                return
            kind = peer.CompressedMatrixWriter if is_compressed else peer.FloatMatrixWriter
            method = [peer.CompressionMethod.kSpeechFeature] if is_compressed else []
            with kind(f"ark,scp:{ark},{scp}") as writer:
                for key, matrix in items.items():
                    writer.write(key, matrix, *method)
            # Ours are on the disk before they replace the old files.
            for path in (ark, scp):
                with open(path, "rb") as file:
                    os.fsync(file.fileno())

        def read() -> int:
            entries = kaldi.read(ark) if is_ours else peer.SequentialFloatMatrixReader(f"ark:{ark}")
            return sum(len(matrix) for _, matrix in entries)

        def look_up() -> int:
            table = (
                kaldi.Table(scp) if is_ours else peer.RandomAccessFloatMatrixReader(f"scp:{scp}")
            )
            return sum(len(table[key]) for key in order)

        for form, is_compressed in (("", False), ("_compressed", True)):
            row(f"write{form}", partial(write, is_compressed))
            row(f"read{form}", read, float)
            row(f"look_up{form}", look_up, float)


def transforms(is_ours: bool, count: int, frames: int) -> None:
    from trainyard import seq

    rng = np.random.default_rng(0)
    lengths = rng.integers(frames // 2, frames, count)
    items = [rng.standard_normal((length, 80), np.float32) for length in lengths]

    def cmvn(x: Any) -> Any:
        centred = x - x.mean(axis=0)
        centred *= (np.einsum("ij,ij->j", centred, centred) / len(x)) ** -0.5
        return centred

    def splice(x: Any) -> Any:
        places = np.arange(len(x))[:, None] + np.arange(-4, 5)
        return x.take(places, axis=0, mode="clip").reshape(len(x), -1)

    def deltas(x: Any) -> Any:
        wide, first = x.take(np.arange(-4, len(x) + 4), axis=0, mode="clip"), np.arange(-2, 3) / 10
        filters = [np.eye(9)[4], np.pad(first, 2), np.convolve(first, first)]
        windows = np.lib.stride_tricks.sliding_window_view(wide, 9, axis=0)
        return (np.array(filters, np.float32) @ windows.transpose(0, 2, 1)).reshape(len(x), -1)

    def pad(batch: list[Any]) -> Any:
        out = np.empty((len(batch), max(map(len, batch)), 80), np.float32)
        for target, x in zip(out, batch, strict=True):
            target[: len(x)], target[len(x) :] = x, 0
        return out

    batches = [items[at : at + 32] for at in range(0, count, 32)]
    works: dict[str, tuple[Any, Any, list[Any]]] = {
        "cmvn": (partial(seq.cmvn, variance=True), cmvn, items),
        "splice": (seq.splice, splice, items),
        "deltas": (seq.deltas, deltas, items),
        "pad": (seq.pad, pad, batches),
    }
    for name, (ours, theirs, inputs) in works.items():
        each(name, ours if is_ours else theirs, inputs)


def each(name: str, call: Callable[[Any], Any], inputs: list[Any]) -> None:
    _, cost = protocol.measure(lambda: sum(len(call(one)) for one in inputs))
    cost.report(name, np.square(call(inputs[0]), dtype=float).sum())


CASES: dict[str, Callable[[bool], None]] = {
    "five-gram": five_gram,
    "letters": letters,
    "50000-pieces": pieces,
    "jiwer": scoring,
    "short-entries": partial(archives, count=20_000, frames=10),
    "long-entries": partial(archives, count=500, frames=1000),
    "short-sequences": partial(transforms, count=2048, frames=30),
    "long-sequences": partial(transforms, count=256, frames=1500),
}

if __name__ == "__main__":
    case, contender = protocol.arguments()
    if contender == "prepare":
        prepare()
    else:
        CASES[case](contender == "trainyard")
