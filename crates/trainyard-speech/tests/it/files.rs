//! Scores, vocabularies, lengths and texts from files.

use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};

use ndarray::{Axis, array, stack};
use trainyard_io::kaldi::{Encoding, Writer};
use trainyard_io::{Position, npy};
use trainyard_speech::{AlignOptions, Alignments, Error, ModelOutput, ModelOutputOptions, Result};

use crate::{Folder, assert_fails, peaks};

const TOKENS: &str = r#"["<pad>", "|", "n", "o"]"#;

fn archive(folder: &Folder, classes: usize, paths: &[(&str, &[usize])]) -> PathBuf {
    let (ark, scp) = (folder.path("scores.ark"), folder.path("scores.scp"));
    let mut writer = Writer::with_script(&ark, scp, Encoding::Binary).unwrap();
    for (id, path) in paths {
        writer.write_matrix(id, peaks(classes, path).view()).unwrap();
    }
    writer.commit().unwrap();
    ark
}

fn decode(scores: &Path, vocabulary: &Path, options: &ModelOutputOptions) -> Result<Vec<String>> {
    let decoded = ModelOutput::open(scores, vocabulary, options)?.decode(None, || Continue(()))?;
    Ok(decoded.utterances.into_iter().map(|(_, text)| text).collect())
}

fn align(folder: &Folder, text: &str, skip_bad: bool) -> Result<Alignments> {
    let vocabulary = folder.write("vocab.json", TOKENS);
    let scores = ModelOutput::open(folder.path("scores.ark"), vocabulary, &Default::default())?;
    let options =
        AlignOptions { skip_bad, matching: trainyard_ctc::Matching::Exact, ..Default::default() };
    scores.align(folder.write("text", text), &options, || Continue(()))
}

#[test]
fn added_tokens_are_taken_as_far_as_there_are_columns() {
    let folder = Folder::new();
    let vocabulary = folder.write("vocab.json", r#"{"a":0, "b":1, "|":2, "[UNK]":3, "[PAD]":4}"#);
    let run = |classes, path| {
        decode(&archive(&folder, classes, &[("u", path)]), &vocabulary, &Default::default())
    };
    assert_fails(run(7, &[0]), "5 tokens, but the scores have 7");
    folder.write("added_tokens.json", r#"{"</s>": 6, "<s>": 5, "[PAD]": 4, "c": 7}"#);
    assert_eq!(run(5, &[0, 4, 0, 2, 1]).unwrap(), ["aa b"]);
    assert_eq!(run(7, &[5, 0, 4, 0, 2, 1, 6]).unwrap(), ["aa b"]);
    assert_eq!(run(8, &[0, 7]).unwrap(), ["ac"]);

    folder.write("added_tokens.json", r#"{"<s>": 4, "</s>": 5}"#);
    assert_fails(run(7, &[0]), "added_tokens.json: \"<s>\" has id 4");
    assert_eq!(run(5, &[0]).unwrap(), ["a"]);
}

#[test]
fn a_fairseq_dictionary_has_its_blank_first() {
    let folder = Folder::new();
    let scores = archive(&folder, 7, &[("u", &[5, 0, 5, 4, 6])]);
    let dictionary = folder.write("dict.ltr.txt", "| 900\nE 500\nT 400\n");
    assert_eq!(decode(&scores, &dictionary, &Default::default()).unwrap(), ["EE T"]);
}

#[test]
fn lengths_come_from_text_binary_archives_and_arrays() {
    let folder = Folder::new();
    let (scores, vocabulary) = (folder.path("b.npy"), folder.write("vocab.json", TOKENS));
    let batch = stack![Axis(0), peaks(4, &[2, 3, 2]), peaks(4, &[3, 2, 3]), peaks(4, &[2, 2, 3])];
    npy::write(&scores, batch.view()).unwrap();
    let run = |name: &str| {
        let options = ModelOutputOptions { lengths: Some(folder.path(name)), ..Default::default() };
        decode(&scores, &vocabulary, &options)
    };
    folder.write("text", "b-2 0\nb-1 1\nb-0 2\n");
    folder.write("binary", b"b-1 \0B\x04\x01\0\0\0b-2 \0B\x04\0\0\0\0b-0 \0B\x04\x02\0\0\0");
    folder.write("script", "b-0 binary:26\nb-1 binary:4\nb-2 binary:15\n");
    let mut vectors = Writer::create(folder.path("vectors"), Encoding::Binary).unwrap();
    for (id, length) in [("b-0", 2), ("b-1", 1), ("b-2", 0)] {
        vectors.write_ints(id, &[length]).unwrap();
    }
    vectors.commit().unwrap();
    npy::write(folder.path("row.npy"), array![2_i64, 1, 0].view()).unwrap();
    npy::write(folder.path("column.npy"), array![[2_i32], [1], [0]].view()).unwrap();
    for name in ["text", "binary", "script", "vectors", "row.npy", "column.npy"] {
        assert_eq!(run(name).unwrap(), ["no", "o", ""], "{name}");
    }

    for (lengths, cause) in [
        (array![2, 1], "has no length for it"),
        (array![2, 1, 0, 3], "4 lengths, but there are scores for 3"),
        (array![2, -1, 0], "-1 is negative"),
    ] {
        npy::write(folder.path("bad.npy"), lengths.view()).unwrap();
        assert_fails(run("bad.npy"), cause);
    }
    for (lines, cause) in [("b-0 1 2\n", "one integer"), ("b-0 1\nb-0 1\n", "same id")] {
        folder.write("bad", lines);
        assert_fails(run("bad"), cause);
    }
}

#[test]
fn the_permissive_option_leaves_out_what_cannot_be_read_and_says_so() {
    let folder = Folder::new();
    let ark = std::fs::read(archive(&folder, 4, &[("a", &[2]), ("b", &[3])])).unwrap();
    let script = std::fs::read_to_string(folder.path("scores.scp")).unwrap();
    folder.write("gaps.scp", format!("gone nowhere.ark:2\n{script}far scores.ark:9999\n"));
    folder.write("cut.ark", &ark[..ark.len() - 1]);
    let vocabulary = folder.write("vocab.json", TOKENS);
    let run = |options, name| {
        let scores = folder.specify(options, name);
        ModelOutput::open(scores, &vocabulary, &Default::default())?.decode(None, || Continue(()))
    };
    assert_fails(run("scp", "gaps.scp"), "nowhere.ark");
    let found = run("scp,p", "gaps.scp").unwrap();
    assert_eq!(found.utterances, [("a".into(), "n".into()), ("b".into(), "o".into())]);
    assert_eq!(found.skipped.len(), 2);

    assert_fails(run("ark", "cut.ark"), "cut short");
    let found = run("p,ark", "cut.ark").unwrap();
    assert_eq!((found.utterances.len(), found.skipped.len()), (1, 1));
}

#[test]
fn every_unspellable_word_is_named_with_its_own_line() {
    let folder = Folder::new();
    let named = |text| match align(&folder, text, false) {
        Err(Error::Unspellable { words }) => {
            Vec::from_iter(words.into_iter().map(|word| (word.word, word.place.position)))
        }
        other => panic!("{other:?}"),
    };
    let at = |word: &str, line| (word.to_owned(), Position::Line(line));
    archive(&folder, 4, &[("talk", &[2, 3])]);
    assert_eq!(named("no\nno\nno ☃\n"), [at("☃", 3)]);
    assert_eq!(named("no\n\nox no yes\n☃ ox\n"), [at("ox", 3), at("yes", 3), at("☃", 4)]);
    archive(&folder, 4, &[("u1", &[2]), ("u2", &[3])]);
    assert_eq!(named("u1 x\nu2 o y\n"), [at("x", 1), at("y", 2)]);
}

#[test]
fn utterances_at_fault_are_skipped_only_on_request() {
    let folder = Folder::new();
    archive(&folder, 4, &[("u1", &[0, 2, 3]), ("u2", &[2]), ("u3", &[2])]);
    let text = "u1 No\nu2 no\nu4 o\n";
    assert!(align(&folder, text, false).unwrap_err().is_skippable());
    let found = align(&folder, text, true).unwrap();
    let causes = Vec::from_iter(found.skipped.iter().map(Error::root));
    assert!(matches!(
        causes[..],
        [Error::TextWithoutScores, Error::Unalignable(_), Error::ScoresWithoutText { .. }]
    ));
    let [word] = &found.timed(0.5).unwrap()[0].to_ctm()[..] else { panic!("{found:?}") };
    assert_eq!((&*word.recording, &*word.word, word.start, word.duration), ("u1", "No", 0.5, 1.0));
}

#[test]
fn progress_can_stop_a_job() {
    let folder = Folder::new();
    let (scores, vocabulary) = (archive(&folder, 4, &[("u", &[2])]), folder.write("v", TOKENS));
    let scores = ModelOutput::open(scores, vocabulary, &Default::default()).unwrap();
    assert!(matches!(scores.decode(None, || Break(())), Err(Error::Stopped)));
}
