//! Every word and gap, as JSON.

use serde::Serialize;
use trainyard_ctc::TextWord;

use super::Timed;

#[derive(Serialize)]
struct Document<'a> {
    recordings: Vec<Recording<'a>>,
}

#[derive(Serialize)]
struct Recording<'a> {
    id: &'a str,
    words: Vec<Word<'a>>,
    gaps: Vec<Gap>,
}

#[derive(Serialize)]
struct Word<'a> {
    text: &'a str,
    line: usize,
    spoken: bool,
    spelled: bool,
    start: Option<f64>,
    end: Option<f64>,
    confidence: Option<f64>,
}

#[derive(Serialize)]
struct Gap {
    start: f64,
    end: f64,
}

pub(super) fn document(recordings: &[Timed]) -> String {
    let document = Document { recordings: recordings.iter().map(recording).collect() };
    serde_json::to_string_pretty(&document).expect("it has only strings and numbers") + "\n"
}

fn recording<'a>(timed: &Timed<'a>) -> Recording<'a> {
    let word = |word: &'a TextWord| {
        let time = word.time.as_ref();
        Word {
            text: &word.text,
            line: word.line.saturating_add(1),
            spoken: time.is_some(),
            spelled: word.is_spelled,
            start: time.map(|time| timed.seconds(time.frames.start)),
            end: time.map(|time| timed.seconds(time.frames.end)),
            confidence: time.map(|time| time.confidence),
        }
    };
    let gaps = timed.alignment.gaps.iter().map(|frames| timed.span(frames));
    Recording {
        id: timed.id,
        words: timed.alignment.words.iter().map(word).collect(),
        gaps: gaps.map(|span| Gap { start: span.start, end: span.end }).collect(),
    }
}
