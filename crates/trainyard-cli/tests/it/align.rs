use trainyard_io::npy;

use crate::decode::{data, folder, peaks};
use crate::support::{Folder, Run};

const BOTH: &str =
    "u1 1 0.020 0.060 ab 1.000\nu1 1 0.120 0.020 b 1.000\nu2 1 0.000 0.020 a 1.000\n";

fn two_utterances() -> Folder {
    folder(&[("u2", "A_"), ("u1", "_AAB|_B_")])
}

fn align(folder: &Folder, rest: &str, text: &str) -> Run {
    folder.write("text", text).run(&format!("align --vocab vocab.json {rest}"))
}

#[test]
fn every_transcript_format_gives_the_same_sorted_ctm() {
    let folder = two_utterances();
    for text in [
        "u1 ab b\nu2 a\n",
        "\u{feff}u2\ta\r\n\r\nu1  ab b",
        "ab b (U1)\na (U2)\n",
        "{\"id\": \"u1\", \"text\": \"ab b\"}\n{\"id\": \"u2\", \"text\": \"a\"}\n",
    ] {
        assert_eq!(align(&folder, "scores.ark text", text).ok(), BOTH, "{text:?}");
    }
    assert_eq!(folder.pipe("align scores.ark - --vocab vocab.json", "u1 ab b\nu2 a").ok(), BOTH);
    assert_eq!(align(&folder, "scores.ark text --format lines", "a\nab b\n\n").ok(), BOTH);
    align(&folder, "scores.ark text --format lines", "a\nb\na\n").fails(&["3 lines", "for 2"]);
}

#[test]
fn flags_name_the_fields_of_json_records() {
    let folder = two_utterances();
    let text = r#"{"clip": "u1", "text": "b", "normalized_text": "ab b"}
{"clip": "u2", "text": "b", "normalized_text": "a"}"#;
    align(&folder, "scores.ark text", text).fails(&["--ref-field"]);
    let named = "scores.ark text --ref-field normalized_text --id-field clip";
    assert_eq!(align(&folder, named, text).ok(), BOTH);
}

#[test]
fn the_frame_step_is_given_or_stated() {
    let folder = folder(&[("u1", "_AAB")]);
    assert!(align(&folder, "scores.ark text", "u1 AB").stderr.contains("0.02 s"));
    let run = align(&folder, "scores.ark text --frame-seconds 0.04", "u1 Ab!");
    assert_eq!(run.stderr, "");
    assert_eq!(run.ok(), "u1 1 0.040 0.120 Ab! 1.000\n");
    for step in ["0", "nan", "20"] {
        let rest = format!("scores.ark text --frame-seconds {step}");
        align(&folder, &rest, "u1 AB").fails(&["--frame-seconds"]);
    }
}

#[test]
fn one_recording_takes_a_plain_text_and_keeps_its_first_word() {
    let folder = folder(&[]);
    for name in ["talk.npy", "ab.npy"] {
        npy::write(folder.path(name), peaks("AB|B").view()).unwrap();
    }
    let expected = "talk 1 0.000 0.040 ab 1.000\ntalk 1 0.060 0.020 b 1.000\n";
    for text in ["ab b\n", "ab\n\nb\n", "talk ab b\n"] {
        assert_eq!(align(&folder, "talk.npy text", text).ok(), expected, "{text:?}");
    }
    align(&folder, "ab.npy text", "ab b\n").fails(&["line 1", "--format"]);
    for (rest, text) in [("ab.npy text --format lines", "ab b"), ("ab.npy text", "ab ab b")] {
        assert_eq!(align(&folder, rest, text).ok(), expected.replace("talk", "ab"));
    }
    align(&folder, "talk.npy text", "\n").fails(&["no text"]);
}

#[test]
fn a_plain_text_may_have_numbers_and_begin_with_its_recordings_name() {
    let folder = folder(&[("talk", "ABAB|BABA")]);
    for text in ["Talk 12 (b)\nabab\nbaba\n", "talk\ntalk\nabab baba\n", "1984\nabab 7\nbaba\n"] {
        let json = align(&folder, "scores.ark text --to json", text).json();
        let words = json["recordings"][0]["words"].as_array().unwrap();
        let words = Vec::from_iter(words.iter().map(|word| word["text"].as_str().unwrap()));
        assert_eq!(words, Vec::from_iter(text.split_whitespace()));
    }
    align(&folder, "scores.ark text", "u1 abab\nu2 baba\n").fails(&["no text for it"]);
}

#[test]
fn a_turkish_capital_is_aligned_and_a_bad_word_has_its_line() {
    let folder = folder(&[("talk", "|B")]);
    folder.write("vocab.json", r#"["<pad>", "i", "ı", "z"]"#);
    assert_eq!(align(&folder, "scores.ark text", "İz\n").ok(), "talk 1 0.000 0.040 İz 1.000\n");
    let run = align(&folder, "scores.ark text --exact", "iz\niz\niz ☃\nox\n");
    run.fails(&["line 3: the vocabulary cannot spell \"☃\"", "line 4", "\"ox\""]);
}

#[test]
fn an_utterance_at_fault_stops_the_run_or_is_skipped_by_name() {
    let folder = two_utterances();
    let first_only = &BOTH[..BOTH.find("u2").unwrap()];
    for (text, parts, kept) in [
        ("u1 ab b\nu2 aa\n", ["\"u2\"", "line 2: the target needs 3 frames"], first_only),
        ("u1 ab b\nu2 a7\n", ["line 2", "cannot spell \"a7\""], first_only),
        ("ab b (u1)\n{ a / b } (u2)\n", ["line 2", "alternatives"], first_only),
        ("u1 ab b\n", ["\"u2\"", "no text"], first_only),
        ("u1 ab b\nu2 a\nu3 b\n", ["line 3", "no scores"], BOTH),
    ] {
        let stopped = align(&folder, "scores.ark text --exact", text);
        assert_eq!(stopped.stdout, "");
        stopped.fails(&[parts[0], parts[1], "--skip-bad"]);
        let skipped = align(&folder, "scores.ark text --exact --skip-bad", text);
        assert!(parts.iter().all(|part| skipped.stderr.contains(part)), "{skipped:?}");
        assert_eq!(skipped.ok(), kept);
    }
    align(&folder, "scores.ark text --exact --skip-bad", "u1 x\nu2 y\n").fails(&["no utterance"]);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn real_logits_place_every_word_in_order() {
    let data = data();
    let arguments = format!("align {data}/logits.npz {data}/ref.txt --vocab {data}/vocab.json");
    let ctm = Folder::new().run(&arguments).ok();
    let rows = Vec::from_iter(ctm.lines().map(|line| Vec::from_iter(line.split(' '))));
    let mut text = String::new();
    for words in rows.chunk_by(|a, b| a[0] == b[0]) {
        let time = |word: &[&str], field: usize| word[field].parse::<f64>().unwrap();
        assert!(words.is_sorted_by(|a, b| time(a, 2) + time(a, 3) < time(b, 2)), "{words:?}");
        text += &words.iter().fold(words[0][0].to_owned(), |line, word| line + " " + word[4]);
        text += "\n";
    }
    assert_eq!(text, std::fs::read_to_string(data + "/ref.txt").unwrap());
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn real_exact_texts_get_the_times_of_the_strict_search() {
    for data in [data(), data() + "/../speech"] {
        let arguments = format!("align {data}/logits.npz {data}/ref.txt --vocab {data}/vocab.json");
        let folder = Folder::new();
        assert_eq!(folder.run(&arguments).ok(), folder.run(&(arguments + " --exact")).ok());
    }
}

const TALK: &str =
    "align samples/talk.npz samples/talk.txt --vocab samples/talk-vocab.json --frame-seconds 0.04";

#[test]
fn unspoken_words_are_left_out_marked_and_counted() {
    let folder = Folder::with_samples();
    let run = folder.run(TALK);
    assert!(run.stderr.contains("8 of 20 words ([Music], This,"), "{run:?}");
    assert!(run.stderr.contains("without text: 1.24 s, from 0.20 to 1.44 s of talk"), "{run:?}");
    let ctm = run.ok();
    let words = Vec::from_iter(ctm.lines().filter_map(|line| line.split(' ').nth(4)));
    assert_eq!(words.join(" "), "Good morning, and welcome. We sold 10 lamps all of them red.");

    let json = folder.run(&format!("{TALK} --to json")).json();
    let talk = &json["recordings"][0];
    assert_eq!(talk["gaps"], serde_json::json!([{"start": 0.2, "end": 1.44}]));
    let cut = serde_json::json!({
        "text": "This", "line": 3, "spoken": false, "spelled": true,
        "start": null, "end": null, "confidence": null,
    });
    assert_eq!(talk["words"][5], cut);
    let ten = &talk["words"][14];
    assert!(ten["spoken"] == true && ten["spelled"] == false && ten["start"] == 5.4, "{ten}");
    folder.run(&format!("{TALK} --exact")).fails(&["line 1", "[Music]", "line 4", "\"10\""]);
}

#[test]
fn subtitles_of_several_recordings_need_a_folder() {
    let (folder, text) = (two_utterances(), "u1 Ab, b.\nu2 a\n");
    let refused = align(&folder, "scores.ark text --to srt", text);
    assert_eq!(refused.stdout, "");
    refused.fails(&["one recording, but there are 2", "--out"]);
    assert_eq!(align(&folder, "scores.ark text --to srt --out subs", text).ok(), "");
    assert_eq!(folder.names("subs"), ["u1.srt", "u2.srt"]);
    assert_eq!(folder.read("subs/u1.srt"), b"1\n00:00:00,020 --> 00:00:00,160\nAb, b.\n\n");
    align(&folder, "scores.ark text --to ass", text).fails(&["ctm, json, srt, vtt or textgrid"]);
}

#[test]
fn a_recordings_file_never_replaces_the_vocabulary() {
    let folder = folder(&[("vocab", "AB")]);
    let before = folder.read("vocab.json");
    align(&folder, "scores.ark text --to json --out .", "ab\n").fails(&["vocab.json"]);
    assert_eq!(folder.read("vocab.json"), before);
}
