"""`trainyard.score`, against the program and on each kind of input."""

import json
import pickle
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import trainyard

SAMPLES = Path(__file__).parents[3] / "samples"
FILES = [SAMPLES / name for name in ("ref.txt", "hyp.txt", "hyp2.txt")]
REFERENCES = ["the cat sat", "on the mat", ""]
HYPOTHESES = ["the cat sat down", "on a mat", ""]


def program(*arguments):
    command = [sys.executable, "-X", "utf8", "-m", "trainyard", "score", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout


def by_id(path):
    return dict(line.partition(" ")[::2] for line in path.read_text("utf-8").splitlines())


@pytest.mark.parametrize("files", [FILES[:2], FILES])
@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"unit": "char", "align": True, "only_errors": True}, "--unit char --align --only-errors"),
        ({"rules": "sclite", "speakers": True}, "--rules sclite --speakers"),
        ({"costs": (3, 1, 1), "confusions": 2}, "--costs 3,1,1 --confusions 2"),
        ({"ignore_case": True, "optional_words": True}, "--ignore-case --optional-words"),
        (
            {"interval": True, "seed": 3, "resamples": 99, "confidence": 0.5},
            "--interval --seed 3 --resamples 99 --confidence 0.5",
        ),
    ],
)
def test_files_give_the_programs_output(files, options, flags, tmp_path):
    report = trainyard.score(*files, **options, html=tmp_path / "ours.html")
    assert f"{report}\n" == program(*files, *flags.split(), "--html", tmp_path / "its.html")
    assert report.to_json() == program(*files, *flags.split(), "--json")
    pages = [(tmp_path / name).read_bytes().decode() for name in ("ours.html", "its.html")]
    assert pages == [report.to_html()] * 2


def test_lists_give_what_the_program_gives_for_bare_lines(tmp_path):
    for name, texts in [("r", REFERENCES[:2]), ("h", HYPOTHESES[:2])]:
        (tmp_path / name).write_text("\n".join(texts))
    flags = ["--format", "lines", "--names", "hypotheses", "--align", "--json"]
    expected = program(tmp_path / "r", tmp_path / "h", *flags)
    assert trainyard.score(REFERENCES[:2], HYPOTHESES[:2], align=True).to_json() == expected
    mixed = trainyard.score(tmp_path / "r", HYPOTHESES[:2], align=True, format="lines")
    assert mixed.to_json() == expected


def test_attributes_are_the_fields_of_the_json():
    def check(scored, fields):
        numbers = {name: value for name, value in fields.items() if isinstance(value, int | float)}
        if "utterances" in numbers:
            assert numbers.pop("utterances") == scored.utterance_count
        assert len(numbers) >= 7
        assert {name: getattr(scored, name) for name in numbers} == numbers

    both = trainyard.score(*FILES, align=True, speakers=True, confusions=99)
    document = json.loads(both.to_json())
    for report, fields in [(both, document), (both.second, document["second"])]:
        check(report, fields)
        assert report.interval == tuple(fields["interval"].values())
        assert list(report.speakers) == list(fields["speakers"])
        for name, totals in report.speakers.items():
            check(totals, fields["speakers"][name])
        for utterance, aligned in zip(report.utterances, fields["alignments"], strict=True):
            check(utterance, aligned)
            assert utterance.id == aligned["id"]
            assert [step._asdict() for step in utterance.steps] == aligned["steps"]
        listed = fields["confusions"]["substitutions"]
        expected = [(one["count"], one["reference"], one["hypothesis"]) for one in listed]
        assert report.commonest("substitution") == expected
    test = document["comparison"]
    assert both.comparison._asdict() == {**test, "interval": tuple(test["interval"].values())}
    assert both.second.second is None


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        np.array,
        lambda texts: np.array(texts, dtype=object),
        pd.Series,
        lambda texts: pd.Series(texts, dtype="category"),
        pl.Series,
        pa.array,
        lambda texts: pa.chunked_array([texts]),
        lambda texts: dict(enumerate(texts)),
        lambda texts: [text.split() for text in texts],
        lambda texts: [np.array([sum(word.encode()) for word in text.split()]) for text in texts],
    ],
)
def test_any_column_of_texts(convert):
    report = trainyard.score(convert(REFERENCES), convert(HYPOTHESES))
    assert (report.hits, report.substitutions, report.deletions, report.insertions) == (5, 1, 0, 1)
    assert [one.error_rate for one in report.utterances] == [1 / 3, 1 / 3, None]


def test_utterances_without_ids_are_numbered_from_one():
    utterances = trainyard.score(["a"] * 1001, ["b"] * 1001).utterances
    assert [(one.index, one.id) for one in utterances] == [(n, str(n + 1)) for n in range(1001)]


def test_one_string_is_one_utterance():
    report = trainyard.score("café au lait", "cafe\u0301\xa0au")
    assert isinstance(report, trainyard.Report)
    assert (report.error_rate, report.interval, report.speakers) == (1 / 3, None, {})
    assert report.utterances[-1].steps[-1] == ("deletion", "lait", None)
    assert report.utterances[:5][0].to_dict()["hypothesis"] == "café au"


def test_dicts_pair_by_id_with_each_other_and_with_a_file():
    hypotheses = dict(reversed(by_id(FILES[1]).items()))
    expected = trainyard.score(*FILES[:2], names=["hypotheses"], align=True).to_json()
    for references in (FILES[0], by_id(FILES[0])):
        assert trainyard.score(references, hypotheses, align=True).to_json() == expected
    report = trainyard.score(
        {"a": "x", "b": "y"}, {"a": "x", "c": ""}, missing="empty", extra="skip"
    )
    assert (report.deletions, report.missing, report.extra) == (1, ["b"], ["c"])


def test_named_speakers_and_alternatives_in_strings():
    report = trainyard.score(
        ["{ a / b }", "c"], ["b", "d"], format="trn", speakers=pd.Series([7, 8])
    )
    assert {name: one.errors for name, one in report.speakers.items()} == {"7": 0, "8": 1}


@pytest.mark.parametrize(
    ("sides", "options", "error", "message"),
    [
        ((["a", None], ["a", "b"]), {}, TypeError, r"references\[1\] is None"),
        ((["a", "b"], pd.Series(["a", None])), {}, TypeError, r"hypotheses\[1\] is (nan|None)"),
        ((["a"], ["a"], [pd.NA]), {}, TypeError, r"second\[0\] is <NA>"),
        (({"u": 1}, {"u": "a"}), {}, TypeError, r'references\["u"\] must be a string, not int'),
        (([["a", None]], ["a"]), {}, TypeError, r"references\[0\]\[1\] is None"),
        (([["a b"]], ["a"]), {}, ValueError, "must be one word"),
        ((["a"], ["\ud800"]), {}, ValueError, r"hypotheses\[0\] is not valid text"),
        ((["a"], ["a", "b"]), {}, ValueError, "1 in references, but 2 in hypotheses"),
        (({"a"}, ["a"]), {}, TypeError, "not set"),
        ((b"a", b"a"), {}, TypeError, "not bytes"),
        ((None, "a"), {}, TypeError, "references must be"),
        ((pd.DataFrame({"a": ["b"]}), ["a"]), {}, TypeError, "not DataFrame"),
        (({"u": "a"}, ["a"]), {}, TypeError, "ids in references but none in hypotheses"),
        (({"u": "a"}, {"v": "a"}), {}, ValueError, '"u" has no hypothesis'),
        (({1: "a", "1": "b"}, {1: "a"}), {}, ValueError, "same id"),
        ((["a"], FILES[1]), {}, TypeError, "can be a file only"),
        (tuple(map(str, FILES[:2])), {}, ValueError, "pathlib.Path"),
        ((SAMPLES / "absent", FILES[1]), {}, FileNotFoundError, "absent"),
        (("a", "a"), {"unit": "letter"}, ValueError, "word, char"),
        (("a", "a"), {"costs": (1, 1)}, ValueError, "three"),
        (("a", "a"), {"costs": (0, 1, 1)}, ValueError, "substitution cost is 0"),
        (("a", "a"), {"seed": -1}, ValueError, "seed"),
        (("a", "a"), {"confidence": 95}, ValueError, "confidence"),
        (("a", "a"), {"speakers": True}, ValueError, "needs ids"),
        (("a", "a"), {"speakers": ["x", "y"]}, ValueError, "2 speakers"),
        (("a", "a"), {"only_errors": True}, ValueError, "align"),
        (("a", "a"), {"format": "kaldi"}, ValueError, "for files"),
        (("a", "a"), {"n_jobs": 10**6}, ValueError, "threads"),
    ],
)
def test_bad_input_is_named(sides, options, error, message):
    with pytest.raises(error, match=message):
        trainyard.score(*sides, **options)


def test_an_iterables_exception_comes_through():
    with pytest.raises(ZeroDivisionError):
        trainyard.score((str(1 / number) for number in [1, 0]), ["a", "b"])


def test_likely_mistakes_in_the_options_warn():
    with pytest.warns(UserWarning, match="ignore_case"):
        trainyard.score("THE CAT", "the cat")
    with pytest.warns(UserWarning, match='unit="char"'):
        trainyard.score("今天天气非常好", "今天天气非常差")


def test_a_pickle_outlives_its_files_and_a_page_never_replaces_them(tmp_path):
    files = [tmp_path / name for name in ("r.trn", "h.trn", "g.trn")]
    for file, text in zip(files, ["{ a / b } c", "b c", "x c"], strict=True):
        file.write_text(f"{text} (s-1)\nd (t-1)\n")
    report = trainyard.score(*files, align=True, speakers=True)
    with pytest.raises((ValueError, OSError), match="h.trn"):
        report.save_html(files[1])
    assert files[1].read_text().startswith("b c")
    saved = pickle.dumps([report, report.second, report.utterances[0]])
    for file in files:
        file.unlink()
    loaded, second, utterance = pickle.loads(saved)
    assert (loaded.to_json(), loaded.to_html()) == (report.to_json(), report.to_html())
    assert (loaded.errors, second.errors, utterance.steps) == (0, 1, report.utterances[0].steps)


def test_a_notebook_gets_the_page_in_a_sandbox():
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    report = trainyard.score('"></iframe><script>a</script>', "b")
    parser.feed(report._repr_html_())
    [(tag, attributes)] = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert attributes["srcdoc"] == report.to_html()
    assert "<script>a" not in report.to_html()
    assert trainyard.score("a " * 600_000, "a " * 600_000)._repr_html_().startswith("<pre>%WER 0")
