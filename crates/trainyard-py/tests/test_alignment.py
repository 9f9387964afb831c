import html
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import parselmouth
import pytest
import srt
import webvtt
from parselmouth.praat import call

from trainyard.ctc import Decoder

SAMPLES = Path(__file__).parents[3] / "samples"
VOCAB, TEXT = SAMPLES / "talk-vocab.json", (SAMPLES / "talk.txt").read_text("utf-8")
LOGITS = np.load(SAMPLES / "talk.npz")["talk"]
MARKED = ['"Good" <b>morning</b> --> and & welcome', "We {\\} sold 10 lamps,", "ALL of them réd ♪"]


def align(text=TEXT):
    return Decoder(VOCAB, frame_seconds=0.04).align(LOGITS, text)


@pytest.mark.parametrize("ending", ["ctm", "json", "srt", "vtt", "TextGrid"])
def test_files_are_the_programs(tmp_path, ending):
    files = [SAMPLES / "talk.npz", SAMPLES / "talk.txt", "--vocab", VOCAB]
    flags = ["--frame-seconds", "0.04", "--to", ending.lower()]
    command = [sys.executable, "-m", "trainyard", "align", *files, *flags]
    expected = subprocess.run(command, capture_output=True, check=True).stdout
    align().save(tmp_path / f"talk.{ending}")
    assert (tmp_path / f"talk.{ending}").read_bytes() == expected


def test_words_are_those_of_the_json_and_survive_a_pickle():
    found = align()
    [recording] = json.loads(found.to_json())["recordings"]
    assert [pytest.approx(word._asdict()) for word in found.words] == recording["words"]
    assert [word.text for word in found] == [word.text for word in found.words if word.spoken]
    copy = pickle.loads(pickle.dumps(found))
    assert copy == found != align("Good morning")
    assert copy.to_srt() == found.to_srt()


def test_readers_of_subtitles_get_the_lines_back():
    found = align("\n".join(MARKED))
    cues = list(srt.parse(found.to_srt()))
    assert [cue.content.replace("\u2060", "") for cue in cues] == MARKED
    assert cues[0].start.total_seconds() == pytest.approx(found[0].start)
    captions = webvtt.from_string(found.to_vtt())
    assert [html.unescape(caption.text) for caption in captions] == MARKED
    assert captions[0].start == "00:00:02.160"


@pytest.mark.parametrize("lines", [MARKED, []])
def test_praat_reads_the_textgrid(tmp_path, lines):
    found = align("\n".join(lines))
    found.save(tmp_path / "talk.TextGrid")
    grid = parselmouth.read(str(tmp_path / "talk.TextGrid"))

    def labelled(tier):
        places = range(1, call(grid, "Get number of intervals", tier) + 1)
        queries = [
            "Get label of interval",
            "Get start time of interval",
            "Get end time of interval",
        ]
        intervals = [tuple(call(grid, query, tier, place) for query in queries) for place in places]
        return [interval for interval in intervals if interval[0]]

    assert labelled(1) == [pytest.approx(word[:3]) for word in found]
    assert [label for label, _, _ in labelled(2)] == lines


def test_a_file_needs_seconds_and_a_known_format(tmp_path):
    with pytest.raises(ValueError, match="frame_seconds"):
        Decoder(VOCAB).align(LOGITS, TEXT).to_srt()
    with pytest.raises(ValueError, match="srt, vtt"):
        align().save(tmp_path / "talk.txt")
    assert not list(tmp_path.iterdir())


def test_padding_and_a_wildcard_column_keep_the_times():
    logs = LOGITS - np.log(np.exp(LOGITS).sum(axis=1, keepdims=True))
    padded = np.pad(np.pad(logs, [(0, 0), (0, 1)]), [(7, 3), (0, 0)], constant_values=-100)
    plain, starred = Decoder(VOCAB).align(LOGITS, TEXT), Decoder(VOCAB).align(padded, "*\n" + TEXT)
    assert (starred[0][:3], starred.gaps) == (("*", 7 + 5, 7 + 36), [])
    assert [word.start - 7 for word in starred[1:]] == [word.start for word in plain]
