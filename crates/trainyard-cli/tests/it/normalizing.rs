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
fn whisper_without_spellings_gets_one_note_for_all_systems() {
    let notes =
        |flags| folder().run(&format!("score ref hyp ref --normalize whisper {flags}")).stderr;
    assert_eq!(notes("").matches("--spellings").count(), 1);
    assert_eq!(notes("--spellings normalizer.json"), "");
}

#[test]
fn the_page_has_the_notes_too() {
    let folder = folder();
    folder.write("ref", "u1 PAID IN DOLLARS").write("hyp", "u1 paid in dollars");
    folder.write("list", "Dollars");
    let run = folder.run("score ref hyp --keywords list --html page");
    let page = String::from_utf8(folder.read("page")).unwrap();
    for note in ["many errors are only of case", "no reference has any of the keywords"] {
        assert!(run.stderr.contains(note) && page.contains(note), "{note}: {}", run.stderr);
    }
}

#[test]
fn groups_keywords_and_every_output_follow_the_normaliser() {
    let folder = folder();
    let table = "id,room,gold,old,new
u1,a,MISTER GREY HAS A NOTE BOOK,Mr. Gray has a notebook.,Mr. Grape has a note book.
u2,b,UM,\"Um, yes.\",Uh.
";
    folder.write("t.csv", table).write("list", "Mr. Grey\nBook!");
    let command = "score t.csv --ref-field gold --hyp-field old --hyp-field new --group-by room \
        --keywords list --normalize whisper --spellings normalizer.json --merge-compounds";
    let rows = folder.run(&format!("{command} --csv -")).ok();
    let counts = rows.lines().skip(1).map(|row| row.split(",\"").next().unwrap());
    let expected = [
        "old,u1,a,0,0,6,6,0,0,0,0,3,mister gray has a note book,mister gray has a notebook",
        "old,u2,b,,1,0,0,0,0,1,0,0,,yes",
        "new,u1,a,0.16666666666666666,1,6,5,1,0,0,1,3,mister gray has a note book,\
         mister grape has a note book",
        "new,u2,b,,0,0,0,0,0,0,0,0,,",
    ];
    assert_eq!(Vec::from_iter(counts), expected);
    for flags in ["", "--csv -", "--html -"] {
        let output = folder.run(&format!("{command} {flags}")).ok();
        assert!(output.contains("whisper normaliser, 1 spelling, compounds merged"), "{flags}");
    }
    let result = folder.run(&format!("{command} --json")).json();
    assert_eq!(result["method"]["normalize"], "whisper");
    assert_eq!(result["groups"]["b"]["insertions"], 1);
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
