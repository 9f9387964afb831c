use ndarray::{Array2, Axis, array, stack};
use trainyard_io::kaldi::{Encoding, Writer};
use trainyard_io::npy;

use crate::support::{Folder, Run};

/// Logits that peak at each token of `path`, in which `_` is the blank.
pub fn peaks(path: &str) -> Array2<f32> {
    Array2::from_shape_fn((path.len(), 4), |(frame, class)| {
        if path.as_bytes()[frame] == b"_|AB"[class] { 12.0 } else { -1.0 }
    })
}

/// A folder with `vocab.json`, and `scores.ark` holding the peaks of each id's path.
pub fn folder(paths: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    folder.write("vocab.json", r#"{"A": 2, "<pad>": 0, "|": 1, "B": 3}"#);
    let mut writer = Writer::create(folder.path("scores.ark"), Encoding::Binary).unwrap();
    for (id, path) in paths {
        writer.write_matrix(id, peaks(path).view()).unwrap();
    }
    writer.commit().unwrap();
    folder
}

/// The folder of real data, as the program's arguments take it.
pub fn data() -> String {
    std::env::var("TRAINYARD_DATA").expect("TRAINYARD_DATA names the data folder") + "/ctc"
}

#[test]
fn prints_kaldi_text_in_the_order_of_the_scores() {
    let folder = folder(&[("u2", "AA_AB|_|B|"), ("u1", "__"), ("u3", "")]);
    let expected = "u2 AAB B\nu1\nu3\n";
    for rest in ["scores.ark", "ark:scores.ark", "scores.ark --beam 8", "scores.ark --threads 3"] {
        assert_eq!(folder.run(&format!("decode --vocab vocab.json {rest}")).ok(), expected);
    }
    assert_eq!(
        folder.pipe("decode - --vocab vocab.json", folder.read("scores.ark")).ok(),
        expected
    );
    let closed = folder.run_into_closed_pipe("decode scores.ark --vocab vocab.json");
    assert_eq!((closed.code, closed.stderr.as_str()), (Some(0), ""));
    folder.run("decode - --vocab -").fails(&["standard input"]);
}

#[test]
fn doubles_keep_their_precision() {
    let folder = folder(&[]);
    npy::write(folder.path("close.npy"), array![[0.0, 0.0, 5.0, 5.0 + 1e-12]].view()).unwrap();
    assert_eq!(folder.run("decode close.npy --vocab vocab.json").ok(), "close B\n");
}

#[test]
fn probabilities_must_be_declared() {
    let folder = folder(&[("u", "A")]);
    let unsure = array![[0.6, 0.0, 0.4, 0.0], [0.6, 0.0, 0.4, 0.0]];
    npy::write(folder.path("p.npy"), unsure.view()).unwrap();
    npy::write(folder.path("log.npy"), unsure.ln().view()).unwrap();
    let run = |rest| folder.run(&format!("decode --vocab vocab.json {rest}"));
    run("p.npy --beam 4").fails(&["p.npy", "--probabilities"]);
    assert_eq!(run("p.npy --probabilities").ok(), "p\n");
    assert_eq!(run("p.npy --probabilities --beam 4").ok(), "p A\n");
    assert_eq!(run("log.npy --beam 4").ok(), "log A\n");
    assert_eq!(run("p.npy --logits").ok(), "p\n");
    run("log.npy --probabilities").fails(&["frame 0", "is not a probability"]);
}

#[test]
fn a_blank_that_is_not_plain_must_be_named() {
    let folder = folder(&[("u", "_B|A")]);
    folder.write("letters", "w\nx\ny\nz\n").write("short", "<blk>\na\n");
    let run = |rest| folder.run(&format!("decode scores.ark --vocab {rest}"));
    run("letters").fails(&["letters", "--blank"]);
    assert_eq!(run("letters --blank 0").ok(), "u zxy\n");
    assert_eq!(run("letters --blank 3").ok(), "u wxy\n");
    assert_eq!(run("letters --blank 0 --words 1").ok(), "u z y\n");
    assert_eq!(run("letters --blank 0 --words tokens").ok(), "u z x y\n");
    run("letters --blank 4").fails(&["class 4", "4 classes"]);
    run("short").fails(&["short", "2 tokens", "4 classes"]);
    run("vocab.json --beam 0").fails(&["--beam", "from 1"]);
}

#[test]
fn vocabularies_as_toolkits_and_editors_leave_them() {
    let folder = folder(&[("e", ""), ("u", "A|_B")]);
    let run = |tokens, rest| {
        folder.write("tokens", tokens).run(&format!("decode scores.ark --vocab tokens{rest}"))
    };
    for tokens in [
        "<blank>\n\na\nb\n",
        "0,<blank>\n1,|\n2,a\n3,b\n",
        "<blank>:0\n|:1\na:2\nb:3\n",
        "<blk> 0\n| 1\na 2\nb 3\n#0 4\n#1 5\n",
    ] {
        assert_eq!(run(tokens, "").ok(), "e\nu a b\n", "{tokens:?}");
    }
    run("<blk>\n|\na\nb\nc\n#0\n", "").fails(&["6 tokens", "4 classes"]);
    run("_\n<pad>\na\nb\n", "").fails(&["0 (\"_\") or 1 (\"<pad>\")", "--blank"]);
    run("x\n \ny\n", "").fails(&["3 tokens", "--blank 3"]);
    assert_eq!(run("x\n \ny\n", " --blank 3").ok(), "e\nu y x\n");
}

#[test]
fn the_advice_on_a_short_vocabulary_keeps_its_own_blank() {
    let folder = folder(&[("u", "_A_|")]);
    let run = |rest| folder.run(&format!("decode scores.ark --vocab short{rest}"));
    folder.write("short", "a\nb\n[PAD]\n");
    assert!(run("").stderr.ends_with("pass --blank 2\n"));
    assert_eq!(run(" --blank 2").ok(), "u aab\n");
}

#[test]
fn a_flag_picks_one_of_several_languages() {
    let folder = folder(&[("u", "A|B")]);
    folder
        .write("all.json", r#"{"eng": ["<pad>", "|", "a", "b"], "tur": ["<pad>", "|", "ç", "ı"]}"#);
    folder.run("decode scores.ark --vocab all.json").fails(&["eng, tur", "--language"]);
    assert_eq!(folder.run("decode scores.ark --vocab all.json --language tur").ok(), "u ç ı\n");
}

#[test]
fn a_permissive_script_notes_what_it_leaves_out() {
    let folder = folder(&[("u", "A")]);
    let run = folder.pipe("decode scp,p:- --vocab vocab.json", "v gone.ark:2\nu scores.ark:2\n");
    assert!(run.stderr.contains("skipped -, line 1: gone.ark"), "{run:?}");
    assert_eq!(run.ok(), "u A\n");
}

#[test]
fn a_command_in_place_of_a_file_gets_the_advice_to_pipe_it_in() {
    let folder = folder(&[("u", "A")]);
    for start in [
        "decode --vocab vocab.json",
        "decode scores.ark --vocab vocab.json --lengths",
        "align scores.ark --vocab vocab.json",
        "shuffle scores.ark --out out --targets",
    ] {
        for command in ["ark:gunzip -c ali.gz|", "gunzip -c data/ali.gz | "] {
            let run = folder.command(start).arg(command).output().unwrap();
            Run::from(run).fails(&["shell command", "pipe its output in"]);
        }
    }
}

#[test]
fn a_batch_may_have_its_frames_first() {
    let folder = folder(&[]);
    let run = |rest| folder.run(&format!("decode --vocab vocab.json {rest}"));
    npy::write(folder.path("one.npy"), peaks("A|B").insert_axis(Axis(1)).view()).unwrap();
    assert_eq!(run("one.npy").ok(), "one A B\n");
    assert_eq!(run("one.npy --batch-axis 0").ok(), "one-0 A\none-1\none-2 B\n");
    npy::write(folder.path("b.npy"), stack![Axis(1), peaks("A|B"), peaks("BBA")].view()).unwrap();
    run("b.npy").fails(&["3 sequences of 2 frames", "--batch-axis 1"]);
    assert_eq!(run("b.npy --batch-axis 1").ok(), "b-0 A B\nb-1 BA\n");
}

#[test]
fn sentencepiece_pieces_become_words() {
    let folder = folder(&[("u", "|AB_B|")]);
    folder.write("tokens.txt", "<blk> 0\n▁the 1\n▁ca 2\nt 3\n");
    assert_eq!(folder.run("decode scores.ark --vocab tokens.txt").ok(), "u the catt the\n");
}

#[test]
fn padding_is_not_decoded() {
    let folder = folder(&[]);
    let mut batch = stack![Axis(0), peaks("|B|B"), peaks("AB|B")];
    batch.slice_mut(ndarray::s![0, 2.., ..]).fill(-100.0);
    npy::write(folder.path("b.npy"), batch.view()).unwrap();
    folder.write("last", "a\nb\n<blank>\nc\n");
    let run = |rest| folder.run(&format!("decode b.npy --vocab last {rest}"));
    assert!(run("").stderr.contains("padding"));
    assert_eq!(run("").ok(), "b-0 bc\nb-1 cbc\n");
    folder.write("lengths", "b-1 2\nb-0 1\n");
    assert_eq!(run("--lengths lengths").ok(), "b-0 b\nb-1 c\n");
    folder.write("lengths", "b-0 5\n");
    run("--lengths lengths").fails(&["b-0", "5 frames", "only 4"]);
    folder.write("lengths", "b-0 2\n");
    run("--lengths lengths").fails(&["b-1", "no length"]);
}

#[test]
fn bad_scores_are_named_and_nothing_is_printed() {
    let folder = folder(&[("u", "A"), ("u", "B")]);
    folder.run("decode scores.ark --vocab vocab.json").fails(&["entry \"u\"", "same id"]);
    let piped = |text| folder.pipe("decode - --vocab vocab.json", text);
    let run = piped("a [\n 0 0 9 0 ]\nb [\n 0 0 9 0\n 0 nan 9 0 ]\nc [\n 1 2 ]\n");
    assert_eq!(run.stdout, "");
    run.fails(&["entry \"b\"", "frame 1, class 1", "NaN"]);
    let run = piped("a [\n 0 0 9 0 ]\nb\u{a0}c [\n 0 0 9 0 ]\n");
    assert_eq!(run.stdout, "");
    run.fails(&["one word"]);
    piped("").fails(&["no scores"]);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn real_logits_give_the_tokenizers_text() {
    let data = data();
    let text = Folder::new().run(&format!("decode {data}/logits.npz --vocab {data}/vocab.json"));
    assert_eq!(text.ok(), std::fs::read_to_string(data + "/greedy.txt").unwrap());
}
