use trainyard_io::transcript::{self, Field, Format, Options};
use trainyard_io::{Error, Result};

use crate::{assert_fails, input, named, utf16};

/// Each reference as `id|reference|hypothesis`.
fn paired(reference: &str, hypothesis: &str, options: impl Into<Options>) -> Result<String> {
    let (reference, rest) =
        transcript::read_set(named("ref", reference), [named("hyp", hypothesis)], options)?;
    assert_eq!(reference.utterances().len(), rest[0].utterances().len());
    let pairs = reference.utterances().map(|one| {
        let other = rest[0].utterances().find(|other| other.id.eq_ignore_ascii_case(one.id));
        format!("{}|{}|{}", one.id, one.text, other.unwrap().text)
    });
    Ok(pairs.collect::<Vec<_>>().join(", "))
}

fn guessed(reference: &str, hypothesis: &str) -> Result<String> {
    paired(reference, hypothesis, None)
}

#[test]
fn ids_are_never_scored_as_words() {
    for (reference, hypothesis, expected) in [
        ("u1 a b\nu2\n", "\r\nu2 x\r\nu1\ta\r\n", "u1|a b|a, u2||x"),
        ("a1 x\na2 y", "a1 x\na2 z", "a1|x|x, a2|y|z"),
        ("utt_a x\nutt_b y", "utt_b z\nutt_a x", "utt_a|x|x, utt_b|y|z"),
        ("cat.wav x\ndog.wav y", "dog.wav z\ncat.wav x", "cat.wav|x|x, dog.wav|y|z"),
        ("ann-1 x\nbob-1 y", "ann-1 x\nbob-1 z", "ann-1|x|x, bob-1|y|z"),
        ("s7 x\ns9 y\ns30 z", "s7 x\ns9 y\ns30", "s7|x|x, s9|y|y, s30|z|"),
        ("0 x\n1 y\n2 z", "0 x\n1 y\n2", "0|x|x, 1|y|y, 2|z|"),
        ("4320211 x\n4330115 y", "4320211 x\n4330115", "4320211|x|x, 4330115|y|"),
        ("u1 3 5 7 9\nu2 1 2 4 8", "u1 3\nu2 1", "u1|3 5 7 9|3, u2|1 2 4 8|1"),
        ("a (take7)", "b (take7)", "take7|a|b"),
        ("u1\ta\tb\nu2\t\"c\"", "u1 a\nu2 text", "u1|a\tb|a, u2|\"c\"|text"),
        (
            "запись_1 да\nзапись_2 нет",
            "запись_2 да\nзапись_1 да",
            "запись_1|да|да, запись_2|нет|да",
        ),
        ("录音1 好\n录音2 走", "录音1 好\n录音2 去", "录音1|好|好, 录音2|走|去"),
        (
            "{\"audio_file\": \"a\", \"speaker_id\": 1, \"text\": \"x\"}",
            "{\"clip_id\": \"a\", \"text\": \"x\", \"predicted_text\": \"y\"}",
            "a|x|y",
        ),
        ("001 x\n002 y", "001 x\n002 z", "001|x|x, 002|y|z"),
        ("19-198-0001 x", "19-198-0001", "19-198-0001|x|"),
        ("ID\tText\nu1\tx", "u1 y", "u1|x|y"),
        ("u1 x (uh)\nu2 y (um)", "u1 x\nu2 y", "u1|x (uh)|x, u2|y (um)|y"),
        ("u1\u{3000}你好", "u1\u{a0}你", "u1|你好|你"),
        (
            ";; note\n{ a / b } (uh) (S-01)\n(s-02)",
            "c (s-02)\nb (s-01)",
            "S-01|{ a / b } (uh)|b, s-02||c",
        ),
        ("a b (u1)", "u1 a", "u1|a b|a"),
        ("{\"id\": \"bob\", \"text\": \"a\\u00e9\"}", "bob a", "bob|aé|a"),
        (
            "{\"id\": 7, \"text\": \"a\"}",
            "{\"id\": 7, \"text\": \"a\", \"pred_text\": \"b\"}",
            "7|a|b",
        ),
    ] {
        assert_eq!(guessed(reference, hypothesis).unwrap(), expected);
    }
}

#[test]
fn sentences_keep_their_first_words() {
    for (reference, hypothesis, expected) in [
        ("the cat sat\nthe end", "the cat\nthe", "1|the cat sat|the cat, 2|the end|the"),
        ("hello world", "hello duck", "1|hello world|hello duck"),
        ("yes\nno", "yes\nno", "1|yes|yes, 2|no|no"),
        ("\na b\n", "x\na b\n", "1||x, 2|a b|a b"),
        ("Call mom\nPlay jazz", "Tall tom\nSay", "1|Call mom|Tall tom, 2|Play jazz|Say"),
        ("b a", "a c", "1|b a|a c"),
        (
            "cats purr\ncats nap",
            "cats purr\ncats nap\n\n",
            "1|cats purr|cats purr, 2|cats nap|cats nap",
        ),
        (
            "1984 was\nit is\nit was",
            "1984 is\nit\nit",
            "1|1984 was|1984 is, 2|it is|it, 3|it was|it",
        ),
        ("今天是2024年\n你好", "今天是2024年\n你", "1|今天是2024年|今天是2024年, 2|你好|你"),
        ("it is (laughs)\nit was (laughs)", "it\nit", "1|it is (laughs)|it, 2|it was (laughs)|it"),
        ("\n{\"text\": \"we nap\"}", "we nap", "1|we nap|we nap"),
    ] {
        assert_eq!(guessed(reference, hypothesis).unwrap(), expected);
    }
}

#[test]
fn real_doubt_is_an_error() {
    for (reference, hypothesis) in [
        ("alice go home\nbob stay", "alice go\nbob stay"),
        ("alice go home\nbob stay", "bob stay\nalice go"),
        ("alice go home\nbob stay", "ALICE go\nBOB stay"),
        ("alice hi bob\nbob hi alice", "alice hi bob\nbob hi"),
        ("q3 sales rose\nq4 was good", "q3 sales rose\nq4 is good"),
        ("we go\nit is", "we go\nit was"),
        ("spk-a x\nspk-b y", "spk-a x\nspk-b z"),
        ("yes (ann)\nyes (bob)", "yes (ann)\nno (bob)"),
        ("alice go home\nbob stay", "alice go\ncarol stay"),
        ("1 apple\n2 pears", "1 apple\n2 bears"),
        ("mp3 players\nh2o is wet", "mp3 player\nh2o is wet"),
        ("u1 a b\nu2 c", "a b\nc"),
        ("u1 a b\nwrapped words\nu2 c", "u1 a b\nu2 c"),
        ("born in (1984)", "born in (1984)"),
        ("the end (u1)", "the end"),
    ] {
        let result = guessed(reference, hypothesis);
        assert!(matches!(result, Err(Error::AmbiguousFormat { .. })), "{reference:?}: {result:?}");
    }
    let forced = |format| paired("bob stay", "bob go", Some(format)).unwrap();
    assert_eq!(forced(Format::Kaldi), "bob|stay|go");
    assert_eq!(forced(Format::Lines), "1|bob stay|bob go");
}

#[test]
fn other_cells_of_a_table_are_never_scored_as_words() {
    for (table, message) in [
        ("transcript\nthe end", "line 1: this looks like the header"),
        ("u1\tann\tthe end\nu2\tbob\tyes", "three or more columns"),
        ("u1\tyes\nu2\t\"well, no\"", "line 2: a spreadsheet"),
        ("a.wav,yes\nb.wav,no", "looks like CSV"),
        ("[{\"text\": \"yes\"}]", "JSON array"),
        ("u1,good day\nu2,good night", "looks like CSV"),
        ("1,yes\n2,no", "looks like CSV"),
        ("utt1,今天天气很好\nutt2,我们一起去公园", "looks like CSV"),
        ("{'id': 'u1', 'text': 'yes'}", "not a whole JSON object"),
        (
            ";; note\nrec1 1 ann 0.0 2.5 <o,f0> the cat\nrec2 1 bob 0.0 1.5 the dog",
            "line 2: this file has times",
        ),
        ("rec1 A ann 0 2 the cat\nrec2 A bob 0 1", "has times"),
        ("rec1 1 0.10 0.25 the\nrec2 1 0.10 0.25 cat 0.9", "has times"),
        ("1\n00:00:01,000 --> 00:00:02,000\nthe cat", "has times"),
        ("WEBVTT\n\nintro\n00:01.000 --> 00:02.000\nthe cat", "has times"),
    ] {
        // Doubt would be met with advice to name a format, and each would score the other cells.
        assert!(matches!(guessed(table, table), Err(Error::Malformed { .. })), "{table:?}");
        assert_fails(guessed(table, table), message);
    }
}

#[test]
fn spoken_codes_and_ids_in_odd_places_are_doubt() {
    for text in [
        "A1 is closed\nA40 is open",
        "U2 played in Dublin",
        "007 is back",
        "2021-03-12 paid\n2021-04-01 due",
        "ABC0123\nXYZ0456",
        "BAW12 up\nDLH4 up\nAFR33 up\nKLM9 up\nUAL1 up\nRYR7 up\nEZY5 up\nSAS2 up",
        "the cat\tann\nthe dog\tbob",
        "the cat [utt1]\nthe dog [utt2]",
        "the cat (take 1)\nthe dog (take 2)",
        "clip 0.wav the cat\nclip 1.wav the dog",
    ] {
        let result = guessed(text, text);
        assert!(matches!(result, Err(Error::AmbiguousFormat { .. })), "{text:?}: {result:?}");
    }
}

#[test]
fn json_records_in_another_order_are_not_matched_by_position() {
    let file = |takes: [&str; 2]| {
        takes.map(|take| format!(r#"{{"take": "{take}", "room": 1, "text": "a"}}"#)).join("\n")
    };
    let reference = file(["t1", "t2"]);
    assert_fails(guessed(&reference, &file(["t2", "t1"])), "hyp, line 1: by the field \"take\"");
    for takes in [["t1", "t2"], ["t2", "t3"]] {
        assert_eq!(guessed(&reference, &file(takes)).unwrap(), "1|a|a, 2|a|a");
    }
}

/// Records with the ids 1, 2 and so on, and these fields.
fn records(fields: &[&str]) -> String {
    (1..).zip(fields).map(|(id, fields)| format!("{{\"id\": {id}, {fields}}}\n")).collect()
}

fn with_fields([reference, hypothesis, id]: [Option<&str>; 3]) -> Options {
    let [reference_field, hypothesis_field, id_field] =
        [reference, hypothesis, id].map(|name| name.map(str::to_owned));
    let hypothesis_fields = hypothesis_field.into_iter().collect();
    Options { reference_field, hypothesis_fields, id_field, ..Options::default() }
}

#[track_caller]
fn assert_unclear(result: Result<String>, expected: Field) {
    assert!(
        matches!(result, Err(Error::UnclearField { field, .. }) if field == expected),
        "{result:?}"
    );
}

#[test]
fn a_second_field_that_could_be_the_hypothesis_must_be_settled() {
    let reference = records(&[r#""text": "a b""#]);
    for (fields, name) in [
        (r#""text": "a b", "generated_text": "x y""#, "generated_text"),
        (r#""text": "a b", "transcription": "x y""#, "transcription"),
        (r#""text": "a b", "whisper": "x y""#, "whisper"),
        (r#""text": "a b", "result": {"text": "x y"}"#, "result.text"),
        (r#""hyp": "a b", "prediction": "x y""#, "prediction"),
        (r#""said": "x y""#, "said"),
    ] {
        let hypothesis = records(&[fields]);
        assert_unclear(guessed(&reference, &hypothesis), Field::Hypothesis);
        let options = with_fields([None, Some(name), None]);
        assert_eq!(paired(&reference, &hypothesis, options).unwrap(), "1|a b|x y");
    }
    let listed = records(&[r#""text": "a b", "generatedText": ["x y"]"#]);
    assert_unclear(guessed(&reference, &listed), Field::Hypothesis);
}

#[test]
fn the_text_is_one_field_throughout_a_file() {
    let reference = records(&[r#""text": "a""#, r#""text": "b""#]);
    let lacking = records(&[r#""text": "a", "pred_text": "x""#, r#""text": "b""#]);
    assert_fails(guessed(&reference, &lacking), "hyp, line 2: the field \"pred_text\" is absent");
    let late = records(&[r#""text": "a", "mine": "a""#, r#""text": "b", "mine": "x""#]);
    assert_fails(guessed(&reference, &late), "hyp, line 2: \"text\" or \"mine\"");
}

#[test]
fn fields_that_cannot_be_the_text_are_passed_over() {
    let reference = records(&[
        r#""text": "a", "accent": "Welsh English", "pred_text": "x""#,
        r#""text": "b", "accent": "Scots", "pred_text": "y""#,
    ]);
    let hypothesis = records(&[
        r#""text": "x", "model": "tiny model", "language": "en", "source": "a/1.wav", "ref": "a""#,
        r#""text": "y", "model": "tiny model", "language": "cy", "source": "a/2.wav", "ref": "b""#,
    ]);
    for hypothesis in [&hypothesis, &reference] {
        assert_eq!(guessed(&reference, hypothesis).unwrap(), "1|a|x, 2|b|y");
    }
}

#[test]
fn references_and_ids_can_be_named_too() {
    let both = records(&[r#""text": "A.", "normalized_text": "a", "take": "t1", "my_text": "x""#]);
    assert_unclear(guessed(&both, "1 x"), Field::Reference);
    let options = with_fields([Some("normalized_text"), Some("my_text"), Some("take")]);
    assert_eq!(paired(&both, &both, options).unwrap(), "t1|a|x");

    let plain = records(&[r#""text": "a""#]);
    assert_unclear(paired(&plain, &plain, with_fields([None, None, Some("take")])), Field::Id);
    let options = with_fields([None, Some("text"), None]);
    assert_fails(paired(&plain, "1 a", options), "hyp: it has no field \"text\"");
}

#[test]
fn segments_of_one_recording_are_told_apart_by_their_offsets() {
    let record = |offset: &str, text: &str| {
        format!("{{\"audio_filepath\": \"a.wav\", {offset} \"text\": \"{text}\"}}\n")
    };
    let reference = record("", "a") + &record("\"offset\": 2.0,", "b");
    let (first, second) = (record("\"offset\": 0.0,", "x"), record("\"offset\": 2,", "y"));
    let found = guessed(&reference, &(second.clone() + &first)).unwrap();
    assert_eq!(found, "a.wav@0|a|x, a.wav@2|b|y");

    let (_, partial) = transcript::read_set(input(&reference), [input(&second)], None).unwrap();
    assert_eq!(partial[0].utterances().next().unwrap().id, "a.wav@2");
    assert_eq!(guessed(&first, "a.wav z").unwrap(), "a.wav|x|z");
    assert_fails(guessed(&reference, &first.repeat(2)), "hyp, line 2: the id \"a.wav@0\"");
}

#[test]
fn json_records_under_a_comment_are_not_scored_as_words() {
    let file = "# first run\n{\"text\": \"a\"}";
    assert_fails(guessed(file, file), "ref, line 1: not a whole JSON object");
}

#[test]
fn known_keys_settle_the_doubt() {
    let read = transcript::read_for_keys(input("alice go\nbob stay"), None, ["bob"]).unwrap();
    assert_eq!(read.format(), Format::Kaldi);
}

#[test]
fn repeated_ids_and_absent_lines_are_errors() {
    assert_fails(
        guessed("u1 a\n\nu1 b", "u1 a"),
        "ref, line 3: the id \"u1\" was already used on line 1",
    );
    assert_fails(guessed("a (u1)", "a (u1)\nb (U1)"), "hyp, line 2: the id \"U1\"");
    assert_fails(guessed("a (u1)\nb", "a (u1)"), "ref, line 2: a trn line must end with its id");
    assert_fails(
        guessed("it is\nit was", "it is"),
        "hyp: its number of utterances is 1, but ref has 2",
    );
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let texts = ["u1 é\nu2 b\n", "\u{feff}u1 é\r\n\u{feff}u2 b", "u1 é\ru2 b\r"];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16("u1 é\r\nu2 b")]) {
        let read = transcript::read(input(bytes), None).unwrap();
        let utterances: Vec<_> = read.utterances().map(|u| (u.id, u.text, u.line)).collect();
        assert_eq!(utterances, [("u1", "é", 1), ("u2", "b", 2)]);
    }
    assert_fails(transcript::read(input(b"u1 a\nu2 caf\xe9\n"), None), "line 2: this is not UTF-8");
}
