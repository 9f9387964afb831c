"""`trainyard.score` with many systems, groups, keywords and tables."""

import json
import pickle

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_score import FILES, by_id, program

import trainyard

COLUMNS = {
    "id": [7, 8, 9],
    "accent": ["north", "south", "north"],
    "text": ["to new york", "None", "a new day"],
    "small": ["to new yolk", "", "a day"],
    "large": ["to new york", "None", "a day"],
}
SIDES = [COLUMNS[name] for name in ("text", "small", "large")]


def test_files_give_the_programs_output_and_a_pickle_outlives_them(tmp_path):
    groups, keywords = tmp_path / "utt2spk", tmp_path / "keywords"
    groups.write_text("".join(f"{key} {key[-1]}\n" for key in by_id(FILES[0])))
    keywords.write_text("ann-001 the four\nbob-003 carriage\nbob-002 the\n")
    files = [*FILES, FILES[0]]
    report = trainyard.score(*files, groups=groups, keywords=keywords, csv=tmp_path / "c.csv")
    flags = [*files, "--groups", groups, "--keywords", keywords]
    assert f"{report}\n" == program(*flags)
    assert report.to_json() == program(*flags, "--json")
    assert report.to_html() == program(*flags, "--html", "-")
    assert (tmp_path / "c.csv").read_text("utf-8") == program(*flags, "--csv", "-")
    with pytest.raises(ValueError, match="would replace"):
        report.save_csv(groups)

    for system, fields in zip(report.systems, json.loads(report.to_json())["systems"], strict=True):
        assert system.name == fields["name"]
        assert (vars(system.keywords), vars(system.others)) == (
            fields["keywords"],
            fields["others"],
        )
        errors = {name: totals["errors"] for name, totals in fields["groups"].items()}
        assert {name: totals.errors for name, totals in system.groups.items()} == errors
    assert report.systems[2].comparison.difference == -report.error_rate
    saved = pickle.dumps(report)
    groups.unlink()
    keywords.unlink()
    assert pickle.loads(saved).to_json() == report.to_json()


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_columns_of_one_file_give_what_lists_give(kind, tmp_path):
    path, frame = tmp_path / f"t.{kind}", pd.DataFrame(COLUMNS)
    if kind == "parquet":
        audio = [{"bytes": b"\xff\x00", "array": [0.5]}] * 3
        pq.write_table(pa.table({**COLUMNS, "audio": audio}), path)
    else:
        lines = frame.to_json(orient="records", lines=True)
        path.write_text(frame.to_csv() if kind == "csv" else lines)
    report = trainyard.score(path, hyp_field=["small", "large"], group_by="accent")
    lists = trainyard.score(*SIDES, names=["small", "large"], groups=frame["accent"])
    assert report.to_json() == lists.to_json()
    assert [one.id for one in report.utterances] == ["7", "8", "9"]
    assert (report.groups["north"].errors, report.comparison.blocks) == (2, 2)


def test_parquet_is_never_guessed_at(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"ref": ["a", "b"], "hyp": ["a", None]}), path)
    with pytest.raises(ValueError, match='row 2: the field "hyp" is not a string'):
        trainyard.score(path)
    pq.write_table(pa.table({"text": ["a"], "whisper": ["b"]}), path)
    with pytest.raises(ValueError, match='"text" or "whisper" could be the hypothesis'):
        trainyard.score(path, path)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        (["new york"], (1, 2)),
        ({"new", "day"}, (1, 3)),
        (pd.Series(["None"]), (1, 1)),
        ([["new york"], [], {"new"}], (2, 3)),
        ({9: ["new"], 10: ["york"]}, (1, 1)),
    ],
)
def test_keywords_in_any_shape(keywords, expected):
    sides = [dict(zip(COLUMNS["id"], side, strict=True)) for side in SIDES[:2]]
    report = trainyard.score(*sides, keywords=keywords, groups={9: 1, 8: 1, 7: 2})
    assert (report.keywords.errors, report.keywords.reference_length) == expected
    assert report.keywords.errors + report.others.errors == report.errors
    assert report.groups["1"].utterance_count == 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"groups": ["a"]}, ValueError, "2 references but 1 groups"),
        ({"groups": ["a", None]}, TypeError, r"groups\[1\] must be a string"),
        ({"groups": {"u": "a"}}, ValueError, '"v" has no group in groups'),
        ({"groups": "utt2spk"}, TypeError, "pathlib.Path"),
        ({"group_by": "accent"}, ValueError, "for files"),
        ({"keywords": "words.txt"}, TypeError, "pathlib.Path"),
        ({"keywords": [["a"]]}, ValueError, "2 references but 1 lists"),
        ({"keywords": {"u": "a b"}}, TypeError, "must be a list"),
        ({"keywords": {"w": ["a"]}}, ValueError, "no reference has"),
        ({"names": ["a", "b"]}, ValueError, "2 names"),
    ],
)
def test_bad_breakdowns_are_named(options, error, message):
    texts = {"u": "a", "v": "b"}
    with pytest.raises(error, match=message):
        trainyard.score(texts, texts, **options)


def test_ids_need_ids_and_strings_need_hypotheses():
    with pytest.raises(TypeError, match="ids in groups but none in references"):
        trainyard.score(["a"], ["a"], groups={"1": "x"})
    with pytest.raises(TypeError, match="hypotheses are needed"):
        trainyard.score("results.csv")
