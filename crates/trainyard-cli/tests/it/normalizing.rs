//! The flags of `score` that rewrite text.

use crate::support::Folder;

fn folder() -> Folder {
    let folder = Folder::new();
    folder
        .write("ref", "u1 MISTER GREY PAID TWENTY ONE DOLLARS FOR A NOTE BOOK\n")
        .write("hyp", "u1 Mr. Gray paid $21, for a notebook.\n")
        .write("normalizer.json", r#"{"grey": "gray"}"#);
    folder
}

#[test]
fn raw_output_is_scored_as_papers_score_it() {
    let folder = folder();
    for (flags, first_line) in [
        ("--normalize plain", "%WER 70.00 [ 7 / 10,"),
        ("--normalize whisper", "%WER 37.50 [ 3 / 8,"),
        ("--normalize whisper --spellings normalizer.json", "%WER 25.00 [ 2 / 8,"),
        ("--normalize whisper --spellings normalizer.json --merge-compounds", "%WER 0.00 [ 0 / 8,"),
        ("--normalize whisper --unit char --ignore-spaces", "%WER 3.45 [ 1 / 29,"),
    ] {
        let printed = folder.run(&format!("score ref hyp {flags}")).ok();
        assert!(printed.starts_with(first_line), "{flags}: {printed}");
    }
}

#[test]
fn whisper_without_spellings_gets_a_note() {
    let notes = |flags| folder().run(&format!("score ref hyp --normalize whisper {flags}")).stderr;
    assert!(notes("").contains("--spellings"));
    assert_eq!(notes("--spellings normalizer.json"), "");
}

#[test]
fn bad_spellings_and_flags_stop_it() {
    let folder = folder();
    folder.write("pairs", "grey gray\ncolour\n");
    folder.run("score ref hyp --spellings pairs").fails(&["pairs, line 2"]);
    folder.run("score ref hyp --ignore-spaces").fails(&["`char`"]);
    folder
        .run("score ref hyp --spellings normalizer.json --html normalizer.json")
        .fails(&["replace"]);
}
