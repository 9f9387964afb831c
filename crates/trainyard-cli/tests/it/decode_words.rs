//! `decode` with a language model, hotwords, n-best lists and times.

use crate::support::Folder;

const DECODE: &str = "decode samples/unsure.ark --vocab samples/vocab.json";
const ARPA: &str = "\\data\\\nngram 1=6\n\n\\1-grams:\n-3 <unk>\n-99 <s>\n-1 </s>\n-1 no\n-1 tea\n\
    -3 toe\n\n\\end\\\n";

fn folder() -> Folder {
    let folder = Folder::with_samples();
    folder.write("lm.arpa", ARPA);
    folder
}

#[test]
fn a_model_and_hotwords_change_the_words() {
    let folder = folder();
    folder.write("hot.txt", "no tee\nNate\t8\n").write("none.txt", "\n");
    for (flags, expected) in [
        ("", "utt1 NO TEE\nutt2 NOTE\n"),
        ("--hotwords none.txt", "utt1 NO TEE\nutt2 NOTE\n"),
        ("--hotwords hot.txt", "utt1 NO TEE\nutt2 NATE\n"),
        ("--lm lm.arpa", "utt1 NO TEA\nutt2 NOTE\n"),
        ("--lm lm.arpa --alpha 0 --beta -1", "utt1 NO TEE\nutt2 NOTE\n"),
        ("--lm lm.arpa --token-floor -0.1", "utt1 NO TEE\nutt2 NOTE\n"),
        ("--lm lm.arpa --hotwords hot.txt", "utt1 NO TEE\nutt2 NATE\n"),
        ("--lm lm.arpa --hotwords hot.txt --hotword-weight 0.1", "utt1 NO TEA\nutt2 NATE\n"),
    ] {
        assert_eq!(folder.run(&format!("{DECODE} {flags}")).ok(), expected, "{flags}");
    }
}

#[test]
fn every_search_gives_lists_and_times() {
    let folder = folder();
    let listed = folder.run(&format!("{DECODE} --n-best 2")).ok();
    assert_eq!(listed, "utt1-1 NO TEE\nutt1-2 NO TEA\nutt2-1 NOTE\nutt2-2 NATE\n");
    for flags in ["", "--beam 5", "--lm lm.arpa"] {
        let run = |to| folder.run(&format!("{DECODE} {flags} --frame-seconds 0.1 --to {to}"));
        assert!(run("ctm").ok().starts_with("utt1 1 0.000 0.200 NO 0.998\nutt1 1 0.300 0.400 TE"));
        let json = run("json").json();
        let best = &json["recordings"][0]["hypotheses"][0];
        assert_eq!([&best["words"][1]["start"], &best["words"][1]["end"]], [0.3, 0.7]);
        let [score, log, model] =
            ["score", "log_probability", "model_score"].map(|key| best[key].as_f64().unwrap());
        assert!((score - log - model).abs() < 1e-9 && (-1.5..0.0).contains(&log));
        assert_eq!(model != 0.0, flags.contains("lm"));
    }
}

#[test]
fn tuning_prints_flags_that_make_fewer_errors() {
    let folder = folder();
    let run = folder.run(&format!("{DECODE} --lm lm.arpa --alpha 0 --tune samples/unsure.txt"));
    assert!(run.stderr.contains("in 3 words: 0 with these weights, and 1 before"), "{run:?}");
    let tuned = folder.run(&format!("{DECODE} --lm lm.arpa {}", run.ok()));
    assert_eq!(tuned.ok(), "utt1 NO TEA\nutt2 NOTE\n");
}

#[test]
fn faults_are_named() {
    let folder = folder();
    folder
        .write("hot.txt", "tea\n\nteas\n")
        .write("greek.arpa", ARPA.replace("\n-1 ", "\n-1 λ").replace("λ<", "<"));
    folder.write("few.txt", "utt1 no\n").write("more.txt", "utt1 no\nutt2 no\nutt3 no\n");
    for (flags, parts) in [
        ("--hotwords hot.txt", &["hot.txt", "line 3", "cannot spell \"teas\""][..]),
        ("--lm greek.arpa", &["greek.arpa", "can spell few"]),
        ("--lm lm.arpa --alpha -1", &["alpha must be from 0"]),
        ("--alpha 1", &["--lm"]),
        ("--margin 5", &["--lm"]),
        ("--tune few.txt", &["--lm"]),
        ("--format kaldi", &["--tune"]),
        ("--n-best 0", &["n_best must be from 1"]),
        ("--lm - --hotwords -", &["only one file"]),
        ("--lm lm.arpa --tune few.txt", &["utt2", "few.txt has no reference"]),
        ("--lm lm.arpa --tune more.txt", &["more.txt", "line 3", "no scores"]),
    ] {
        folder.run(&format!("{DECODE} {flags}")).fails(parts);
    }
}
