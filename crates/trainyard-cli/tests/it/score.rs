use serde_json::{Value, json};

use crate::support::{Folder, Run};

const SAMPLES: &str = "score samples/ref.txt samples/hyp.txt";
const SUMMARY: &str = "%WER 14.71 [ 5 / 34, 1 ins, 1 del, 3 sub ]
%SER 83.33 [ 5 / 6 ]
Scored 6 sentences, 0 not present in hyp.
Counted with kaldi rules, words, no normaliser.
";

fn score(reference: &str, hypothesis: &str, flags: &str) -> Run {
    let folder = Folder::new();
    folder.write("ref", reference).write("hyp", hypothesis).run(&format!("score ref hyp {flags}"))
}

/// Substitutions, deletions, insertions and the reference's length.
fn split(totals: &Value) -> [u64; 4] {
    ["substitutions", "deletions", "insertions", "reference_length"]
        .map(|field| totals[field].as_u64().unwrap())
}

#[track_caller]
fn counts(reference: &str, hypothesis: &str, flags: &str) -> [u64; 4] {
    split(&score(reference, hypothesis, &format!("{flags} --json")).json())
}

/// The lines after Kaldi's three, the method and a blank one.
fn details(run: Run) -> Vec<String> {
    run.ok().lines().skip(5).map(str::to_owned).collect()
}

#[test]
fn output_always_begins_with_kaldis_three_lines_and_the_method() {
    let folder = Folder::with_samples();
    let run = folder.run(SAMPLES);
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (SUMMARY, ""));
    let flags = "samples/hyp2.txt --align --speakers --confusions 3 --html page";
    assert!(folder.run(&format!("{SAMPLES} {flags}")).ok().starts_with(SUMMARY));
    let piped = folder.pipe("score samples/ref.txt -", folder.read("samples/hyp.txt"));
    assert_eq!(piped.ok(), SUMMARY);
    folder.run("score - -").fails(&["standard input"]);
    folder.run("score samples/ref.txt absent").fails(&["absent"]);
}

#[test]
fn json_has_counts_rates_and_whatever_was_asked_for() {
    let flags = "--json --speakers --confusions 1 --align --only-errors";
    let result = Folder::with_samples().run(&format!("{SAMPLES} {flags}")).json();
    assert_eq!((split(&result), &result["utterances"]), ([3, 1, 1, 34], &json!(6)));
    assert_eq!(result["error_rate"], 5.0 / 34.0);
    let [low, high] = ["low", "high"].map(|end| result["interval"][end].as_f64().unwrap());
    assert!(low < 5.0 / 34.0 && 5.0 / 34.0 < high);
    assert_eq!(split(&result["speakers"]["bob"]), [1, 1, 1, 17]);
    let deleted = json!([{"reference": "the", "hypothesis": null, "count": 1}]);
    assert_eq!(result["confusions"]["deletions"], deleted);
    assert_eq!(result["alignments"].as_array().unwrap().len(), 5);
    let step = json!({"op": "substitution", "reference": "four", "hypothesis": "for"});
    assert_eq!(result["alignments"][0]["steps"][6], step);
}

#[test]
fn no_reference_words_give_no_rate() {
    let result = score("u1\n", "u1 x\n", "--json --html page").json();
    assert_eq!((split(&result), &result["error_rate"]), ([0, 0, 1, 0], &Value::Null));
    assert!(score("", "", "--html page --align").ok().starts_with("%WER n/a [ 0 / 0,"));
}

#[test]
fn flags_change_the_counts() {
    for (reference, hypothesis, flags, expected) in [
        ("u1 b a", "u1 a c", "", [0, 1, 1, 2]),
        ("u1 b a", "u1 a c", "--rules jiwer", [2, 0, 0, 2]),
        ("u1 b a", "u1 a c", "--costs 1,2,2", [2, 0, 0, 2]),
        ("u1 b a a c c b c", "U1 C C B C C C", "--rules sclite", [0, 3, 2, 7]),
        ("u1 café x", "u1 cafe\u{301} y", "--unit char", [1, 0, 0, 6]),
        ("u1 Été", "u1 été", "", [1, 0, 0, 1]),
        ("u1 Été", "U1 été", "--ignore-case", [0, 0, 0, 1]),
        ("(uh) yes (u1)", "yes (u1)", "", [0, 1, 0, 2]),
        ("(uh) yes (u1)", "yes (u1)", "--optional-words", [0, 0, 0, 2]),
        ("u1 a b", "u1 a (uh) b", "--optional-words", [0, 0, 0, 3]),
    ] {
        assert_eq!(counts(reference, hypothesis, flags), expected, "{reference} {flags}");
    }
    score("u1 a", "u1 a", "--rules nist").fails(&["kaldi, sclite, jiwer"]);
    score("u1 a", "u1 a", "--costs 1,2").fails(&["three whole numbers"]);
    score("u1 a", "u1 a", "--costs 1,0,1").fails(&["deletion cost is 0"]);
    score("u1 a", "u1 a", "--interval --confidence 95").fails(&["below 1"]);
}

#[test]
fn formats_are_told_apart_and_only_trn_has_alternatives() {
    for (reference, hypothesis, expected) in [
        ("{ a / b } c (u1)", "b c (U1)", [0, 0, 0, 2]),
        ("{ a / b } c (u1)", "u1 b c", [0, 0, 0, 2]),
        ("u1 { a / b } c", "u1 b c", [0, 4, 0, 6]),
        (r#"{"id": "x", "text": "a b"}"#, r#"{"id": "x", "text": "a"}"#, [0, 1, 0, 2]),
        ("the cat sat\n\nit did\n", "a cat sat\noh\nit did\n\n", [1, 0, 1, 5]),
    ] {
        assert_eq!(counts(reference, hypothesis, ""), expected, "{reference}");
    }
    score("a (u1)\n{ a (u2)", "a (u2)\na (u1)", "").fails(&["ref, line 2", "never closed"]);
    score("{bn sA}l qAl (s-1)", "Abn sA}l qAl (s-1)", "").fails(&["ref, line 1", "hold no `/`"]);
    assert_eq!(counts("s-1 {bn sA}l qAl", "s-1 Abn sA}l qAl", ""), [1, 0, 0, 3]);
}

#[test]
fn doubt_about_the_format_names_the_flag_that_settles_it() {
    let (reference, hypothesis) = ("alice go home\nbob stay", "alice go\nbob stay");
    score(reference, hypothesis, "").fails(&["ref, line 1", "\"alice\"", "--format"]);
    assert_eq!(counts(reference, hypothesis, "--format kaldi"), [0, 1, 0, 3]);
    assert_eq!(counts(reference, hypothesis, "--format lines"), [0, 1, 0, 5]);
    score("it is\nit was", "it is", "--missing skip").fails(&["hyp", "by position"]);
    score("it is", "it is", "--speakers").fails(&["needs utterance ids"]);
}

#[test]
fn a_file_with_times_gets_no_advice_that_would_score_them() {
    let stm = "rec1 1 ann 0.0 2.5 the cat\n";
    let run = score(stm, stm, "");
    assert!(!run.stderr.contains("--format"), "{run:?}");
    run.fails(&["ref, line 1", "STM"]);
}

#[test]
fn doubt_about_a_field_names_the_flag_that_settles_it() {
    let reference = r#"{"id":"u1","text":"the cat sat"}"#;
    let hypothesis = r#"{"id":"u1","text":"the cat sat","generated_text":"a dog ran"}"#;
    score(reference, hypothesis, "").fails(&["hyp, line 1", "generated_text", "--hyp-field"]);
    for reference in [reference, hypothesis] {
        assert_eq!(counts(reference, hypothesis, "--hyp-field generated_text"), [3, 0, 0, 3]);
    }
    score(hypothesis, reference, "").fails(&["ref, line 1", "--ref-field"]);
    assert_eq!(counts(hypothesis, reference, "--ref-field generated_text"), [3, 0, 0, 3]);
    score(reference, reference, "--id-field take").fails(&["\"take\"", "--id-field"]);
}

#[test]
fn records_name_their_own_speakers() {
    let record =
        |id: &str, speaker: &str| format!("{{{id} \"speaker\": {speaker}, \"text\": \"a b\"}}\n");
    for (ids, hypothesis) in
        [(["\"id\": \"x-1\",", "\"id\": \"x-2\","], "x-2 a\nx-1 a b"), (["", ""], "a b\na")]
    {
        let reference = record(ids[0], "\"ann\"") + &record(ids[1], "7");
        let speakers = &score(&reference, hypothesis, "--speakers --json").json()["speakers"];
        assert_eq!([split(&speakers["ann"]), split(&speakers["7"])], [[0, 0, 0, 2], [0, 1, 0, 2]]);
    }
}

#[test]
fn missing_extra_and_repeated_ids_are_errors_unless_let_through() {
    let (two, one) = ("u1 a b\nu2 c", "u1 a b");
    score(two, one, "").fails(&["ref, line 2: \"u2\" has no hypothesis in hyp", "--missing"]);
    score(two, "u1.wav a b", "").fails(&["any other of the ids; its first is \"u1.wav\""]);
    assert_eq!(counts(two, one, "--missing empty"), [0, 1, 0, 3]);
    assert_eq!(score(two, one, "--missing skip --json").json()["missing"], json!(["u2"]));
    let partial = "%WER 0.00 [ 0 / 2, 0 ins, 0 del, 0 sub ] [PARTIAL]\n";
    assert!(score(two, one, "--missing skip").ok().starts_with(partial));
    assert_eq!(counts(two, "", "--missing empty"), [0, 3, 0, 3]);

    score(one, two, "").fails(&["hyp, line 2: \"u2\" has no reference in ref", "--extra"]);
    let run = score(one, two, "--extra skip --json");
    assert!(run.stderr.contains("\"u2\""), "{run:?}");
    assert_eq!(run.json()["extra"], json!(["u2"]));

    score(two, "u1 a\nu2 b\nu1 c", "").fails(&["hyp, line 3", "line 1"]);
    score("u1 a\nU1 b", one, "--ignore-case").fails(&["ref, line 2", "line 1"]);
}

#[test]
fn a_second_system_gets_a_paired_test() {
    let file = |wrong: usize| -> String {
        (0..100).map(|n| format!("u{n} a {}\n", if n < wrong { "x" } else { "b" })).collect()
    };
    let folder = Folder::new();
    folder.write("ref", file(0)).write("old", file(30)).write("new", file(10));
    let result = folder.run("score ref old new --json").json();
    assert_eq!([split(&result), split(&result["second"])], [[30, 0, 0, 200], [10, 0, 0, 200]]);
    assert_eq!(result["comparison"]["difference"], -0.1);
    assert!(result["comparison"]["p_value"].as_f64().unwrap() < 0.001);
    assert_eq!(folder.run("score ref old new --json --threads 1").json(), result);
    let few = |seed| folder.run(&format!("score ref old --interval --resamples 9 --seed {seed}"));
    assert_ne!(few(1).ok(), few(2).ok());

    for systems in ["old new", "new old"] {
        assert!(folder.run(&format!("score ref {systems}")).ok().contains("\nnew is better"));
    }
    for (flags, p) in [
        ("new", "p < 0.001)"),
        ("new --resamples 30000", "p < 0.001)"),
        ("new --resamples 9", "p < 0.1)"),
        ("old", "p = 1.0000)"),
    ] {
        assert!(folder.run(&format!("score ref old {flags}")).ok().contains(p), "{flags}");
    }
    assert!(folder.run("score ref old old").ok().contains("not significant"));
    assert!(score("u1 a", "u1 b", "ref").ok().contains("two or more utterances"));
}

#[test]
fn alignments_line_up_for_chinese_and_accents() {
    let run = score("u1 你好 cafe\u{301} q\u{307} end", "u1 hi café x end 世界", "--align");
    let expected = [
        "u1 [ 3 / 4, 1 ins, 0 del, 2 sub ]",
        "REF: 你好 café q\u{307} end ****",
        "HYP: hi   café x end 世界",
        "     S         S     I",
    ];
    assert_eq!(details(run), expected);
    let run = score("u1 好 q\u{307}\u{1b}", "u1 aq\u{1b}", "--align --unit char");
    let expected = ["REF: 好 ␣ q ◌\u{307} \\u{1b}", "HYP: a  * q * \\u{1b}", "     S  D   D"];
    assert_eq!(details(run)[1..], expected);
}

#[test]
fn long_alignments_wrap_and_lose_nothing() {
    let text = format!("u1{}", " 你好".repeat(50));
    let lines = details(score(&text, &text, "--align"));
    let references = lines.iter().filter(|line| line.starts_with("REF:"));
    let words: Vec<_> = references.map(|line| line.matches("你好").count()).collect();
    assert_eq!(words, [19, 19, 12]);
}

#[test]
fn speakers_and_confusions_are_tables() {
    let run = Folder::with_samples().run(&format!("{SAMPLES} --speakers --confusions 1"));
    let expected = [
        "speaker     WER  utterances  words  sub  del  ins",
        "ann      11.76%           3     17    2    0    0",
        "bob      17.65%           3     17    1    1    1",
        "",
        "count  substitutions",
        "    1  café -> cafe",
    ];
    assert_eq!(details(run)[..6], expected);
}

#[test]
fn likely_mistakes_get_a_note() {
    assert!(score("u1 GOOD DAY", "u1 good day", "").stderr.contains("--ignore-case"));
    assert!(score("u1 今天天气很好", "u1 今天天气真好", "").stderr.contains("--unit char"));
}

#[test]
fn the_page_is_whole_and_self_contained() {
    let folder = Folder::with_samples();
    let page = folder.run(&format!("{SAMPLES} samples/hyp2.txt --html -")).ok();
    for part in ["14.71%", "5.88%", "95% interval", "Paired test", "<rect", "<circle"] {
        assert!(page.contains(part), "{part}");
    }
    assert!(page.starts_with("<!DOCTYPE html>") && page.trim_end().ends_with("</html>"));
    assert!(["src=", "href=", "url(", "@import"].iter().all(|link| !page.contains(link)));
}

#[test]
fn transcript_text_stays_text_in_the_page() {
    let folder = Folder::new();
    let reference = "<mark>-1 <unk> </script> a\n<mark>-2 &copy; b\n\"<mark>-3 <!-- c";
    folder.write("ref", reference).write("hyp", "<mark>-1 <noise> a\n<mark>-2 b <unk>\n<mark> x");
    let page =
        folder.run("score ref hyp --format kaldi --missing empty --extra skip --html -").ok();
    assert!(["<mark", "<unk", "<noise", "&copy", "<!--"].iter().all(|raw| !page.contains(raw)));
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(page.contains("&#60;noise&#62;") && page.contains("Partial"));
}

#[test]
fn the_page_replaces_nothing_by_mistake_and_survives_a_closed_pipe() {
    let folder = Folder::new();
    folder.write("ref", "u1 a\nu2 b").write("hyp", "u1 a").write("page", "old");
    folder.run("score ref hyp --html page").fails(&["u2"]);
    folder.run("score ref ref --html ./ref").fails(&["would replace"]);
    assert_eq!([folder.read("page"), folder.read("ref")], [&b"old"[..], b"u1 a\nu2 b"]);
    for flags in ["--align", "--json"] {
        let run = folder.run_into_closed_pipe(&format!("score ref ref --html page {flags}"));
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
    }
    assert!(folder.read("page").starts_with(b"<!DOCTYPE"));
}
