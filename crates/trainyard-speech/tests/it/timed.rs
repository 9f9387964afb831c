//! Subtitles, TextGrids and JSON.

use trainyard_ctc::{Matching, TextAlignment};
use trainyard_speech::{Columns, Decoder, Timed, TimedFormat};

use crate::{Folder, assert_fails, peaks};

const TOKENS: &str = "_ abcdefghijklmnopqrstuvwxyz好";

/// Each character of `speech` has a frame and then a blank one; `_` is the blank.
fn align(speech: &str, text: &str) -> TextAlignment {
    let class = |letter| TOKENS.chars().position(|token| token == letter).unwrap();
    let path = Vec::from_iter(speech.chars().flat_map(|letter| [class(letter), 0]));
    let tokens = Vec::from_iter(TOKENS.chars().map(|one| one.to_string().replace('_', "<pad>")));
    let values = peaks(tokens.len(), &path);
    let decoder = Decoder::fit(tokens, Columns::of(values.view()), Default::default()).unwrap();
    decoder.utterance(values.view(), None).unwrap().align_text(text, Matching::Tolerant).unwrap()
}

/// The rows of each subtitle of a text that is read out as it stands.
fn rows(text: &str, frame_seconds: f64) -> Vec<Vec<String>> {
    let speech = text.to_lowercase().replace(|letter| !TOKENS.contains(letter), "");
    let srt = Timed::new("", &align(&speech, text), frame_seconds).unwrap().to_srt();
    srt.split_terminator("\n\n")
        .map(|cue| cue.lines().skip(2).map(String::from).collect())
        .collect()
}

#[test]
fn a_short_subtitle_stays_up_until_other_speech() {
    let speech = "hello there __you again ______some other words entirely ___goodbye____________";
    let found = align(speech, "Hello there!\nYou again?\nNever said at all.\nGoodbye.");
    let expected = "1\n00:00:00,000 --> 00:00:00,560\nHello there!\n\n\
                    2\n00:00:00,560 --> 00:00:01,200\nYou again?\n\n\
                    3\n00:00:02,360 --> 00:00:03,120\nGoodbye.\n\n";
    assert_eq!(Timed::new("", &found, 0.02).unwrap().to_srt(), expected);
}

#[test]
fn times_go_past_an_hour() {
    let mut found = align("a", "A");
    found.delay(3725);
    let vtt = Timed::new("", &found, 1.0).unwrap().to_vtt();
    assert_eq!(vtt, "WEBVTT\n\n01:02:05.000 --> 01:02:06.000\nA\n\n");
}

#[test]
fn long_lines_are_split_at_punctuation_and_lose_nothing() {
    let text = "It was the best of times, it was the worst of times. It was the age of wisdom, \
                it was the age of foolishness.";
    let expected = [
        ["It was the best of times,", "it was the worst of times."],
        ["It was the age of wisdom,", "it was the age of foolishness."],
    ];
    assert_eq!(rows(text, 0.02), expected);
    // Read slowly, each clause takes most of the seven seconds.
    assert_eq!(rows(text, 0.1).concat(), expected.concat());
    assert_eq!(rows(text, 0.1).len(), 4);

    let wide = rows(&"好".repeat(100), 0.02).concat();
    assert!(wide.iter().all(|row| row.chars().count() <= 21), "{wide:?}");
    assert_eq!(wide.concat(), "好".repeat(100));
    assert_eq!(rows(&"ab".repeat(50), 0.02), [["ab".repeat(50)]]);
}

#[test]
fn a_line_keeps_a_few_unspoken_words_but_not_a_sentence_or_a_long_pause() {
    let speech = format!("hello there {}old friend how are you", "_".repeat(60));
    let found =
        align(&speech, "JOHN: Hello there old friend. Nobody ever spoke this. How are you?");
    let vtt = Timed::new("", &found, 0.02).unwrap().to_vtt();
    let shown = Vec::from_iter(vtt.lines().skip(3).step_by(3));
    assert_eq!(shown, ["JOHN: Hello there", "old friend.", "How are you?"]);
}

#[test]
fn text_stays_text() {
    let found = align("a b c", "<i>a</i> --> {\\} b &; \"c\0\"");
    let timed = Timed::new("", &found, 0.02).unwrap();
    let srt = "<~i>a<~/i> -~-> {~\\} b &~; \"c\u{fffd}\"".replace('~', "\u{2060}");
    assert_eq!(timed.to_srt().lines().nth(2), Some(&*srt));
    let vtt = "&lt;i&gt;a&lt;/i&gt; --&gt; {\\} b &amp;; \"c\u{fffd}\"";
    assert_eq!(timed.to_vtt().lines().nth(3), Some(vtt));
    assert!(timed.to_textgrid().contains("text = \"\"\"c\u{fffd}\"\"\"\n"));
}

#[test]
fn a_folder_gets_a_file_for_each_id_that_can_name_one() {
    let (folder, found) = (Folder::new(), align("a", "a"));
    let save = |ids: &[&str], inputs: &[&std::path::Path]| {
        let timed = Vec::from_iter(ids.iter().map(|id| Timed::new(id, &found, 0.02).unwrap()));
        Timed::save_each(&timed, TimedFormat::Json, &folder.path("out"), inputs)
    };
    assert_fails(save(&["u1", "../u2"], &[]), "\"../u2\" cannot name a file");
    assert!(!folder.path("out").exists());
    save(&["u1", "u2"], &[]).unwrap();
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 2);
    assert_fails(save(&["u1"], &[&folder.path("out/u1.json")]), "u1.json");
    assert_fails(Timed::new("", &found, f64::NAN), "NaN");
}
