//! Word times in NIST's CTM format: `recording channel start duration word [confidence]`.

use std::io::Write;

use crate::Output;
use crate::error::{Place, Result};

/// A word and its time.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// The recording's id.
    pub recording: String,
    /// The channel, usually `1` or `A`.
    pub channel: String,
    /// Seconds from the start of the recording.
    pub start: f64,
    /// Seconds.
    pub duration: f64,
    /// The word.
    pub word: String,
    /// From 0 to 1.
    pub confidence: Option<f64>,
}

impl Word {
    fn fault(&self) -> Option<&'static str> {
        let is_field = |text: &&String| !text.is_empty() && !text.contains(char::is_whitespace);
        if ![&self.recording, &self.channel, &self.word].iter().all(is_field) {
            Some("a recording, channel or word must be one word, without spaces")
        } else if self.recording.starts_with(";;") {
            Some("a recording that starts with ;; would be read as a comment")
        } else if ![self.start, self.duration].iter().all(|time| time.is_finite() && *time >= 0.0) {
            Some("times must be finite and not negative")
        } else if self.confidence.is_some_and(|confidence| !(0.0..=1.0).contains(&confidence)) {
            Some("a confidence must lie between 0 and 1")
        } else {
            None
        }
    }
}

/// Writes the words sorted by recording, channel and start, as the format asks, with times in
/// milliseconds' precision. If one cannot be written, none is.
pub fn write(output: &mut Output, words: &[Word]) -> Result<()> {
    if let Some((word, cause)) = words.iter().find_map(|word| Some((word, word.fault()?))) {
        return Err(Place::entry(output.path(), &word.recording).malformed(cause));
    }
    let mut sorted: Vec<_> = words.iter().collect();
    sorted.sort_by(|a, b| {
        (&a.recording, &a.channel)
            .cmp(&(&b.recording, &b.channel))
            .then(a.start.total_cmp(&b.start))
    });
    let written = sorted.into_iter().try_for_each(|word| {
        let Word { recording, channel, start, duration, word, confidence } = word;
        write!(output, "{recording} {channel} {start:.3} {duration:.3} {word}")?;
        match confidence {
            Some(confidence) => writeln!(output, " {confidence:.3}"),
            None => writeln!(output),
        }
    });
    written.map_err(|cause| output.error(cause))
}
