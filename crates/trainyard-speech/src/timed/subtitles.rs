//! Cues as SubRip and WebVTT.

use super::cues::Cue;

/// It has no width, and a line is not broken at it.
const WORD_JOINER: char = '\u{2060}';

pub(super) fn srt(cues: &[Cue]) -> String {
    let block = |(cue, number): (&Cue, usize)| {
        format!("{number}\n{}\n{}\n\n", times(cue, ','), defuse(&cue.rows.join("\n")))
    };
    cues.iter().zip(1..).map(block).collect()
}

pub(super) fn vtt(cues: &[Cue]) -> String {
    let block = |cue: &Cue| {
        let text = cue.rows.join("\n").replace('&', "&amp;").replace('<', "&lt;");
        format!("{}\n{}\n\n", times(cue, '.'), text.replace('>', "&gt;"))
    };
    "WEBVTT\n\n".to_owned() + &String::from_iter(cues.iter().map(block))
}

fn times(cue: &Cue, decimal_mark: char) -> String {
    let [start, end] = [cue.seconds.start, cue.seconds.end].map(|seconds| {
        let milliseconds = (seconds * 1000.0).round() as u64;
        let (seconds, fraction) = (milliseconds / 1000, milliseconds % 1000);
        let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        format!("{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{fraction:03}")
    });
    format!("{start} --> {end}")
}

/// SubRip has no escapes, yet players obey `<i>`, `{\an8}`, `\N`, `&amp;` and `-->`. An invisible
/// character after the first sign keeps each of those as text.
fn defuse(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let (last_angle, last_brace) = (text.rfind('>'), text.rfind('}'));
    for (place, character) in text.char_indices() {
        safe.push(character);
        let rest = &text[place + character.len_utf8()..];
        let is_markup = match character {
            '<' => last_angle > Some(place),
            '{' => last_brace > Some(place),
            '\\' => rest.starts_with(|next: char| next.is_ascii_alphabetic()),
            '&' => {
                let after_name = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '#');
                after_name.starts_with(';')
            }
            '-' => rest.starts_with("->"),
            _ => false,
        };
        if is_markup {
            safe.push(WORD_JOINER);
        }
    }
    safe
}
