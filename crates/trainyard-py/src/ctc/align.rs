//! Aligning texts, and what is found.

use std::ops::Range;
use std::path::PathBuf;

use pyo3::prelude::*;
use trainyard_ctc::{Float, Matching, TextAlignment};
use trainyard_speech::{self as speech, Timed, TimedFormat, Utterance};

use super::jobs::Job;
use crate::error::Result;

/// The text, the line, whether it is spelled, and if it was spoken its frames and confidence.
type Word = (String, usize, bool, Option<(usize, usize, f64)>);

/// A text for each utterance.
pub struct Align {
    texts: Vec<String>,
    matching: Matching,
}

impl Align {
    pub fn new(texts: Vec<String>, exact: bool) -> Self {
        Self { texts, matching: if exact { Matching::Exact } else { Matching::Tolerant } }
    }
}

impl Job for Align {
    type Output = Alignment;

    fn states(&self, frames: usize) -> usize {
        frames
    }

    fn run<F: Float>(&self, index: usize, utterance: &Utterance<F>) -> speech::Result<Alignment> {
        utterance.align_text(&self.texts[index], self.matching).map(Alignment)
    }
}

#[derive(Debug)]
#[pyclass(frozen, module = "trainyard._core.ctc")]
pub struct Alignment(TextAlignment);

#[pymethods]
impl Alignment {
    /// From what `state` gave.
    #[new]
    fn new(state: &str) -> Result<Self> {
        Ok(Self(serde_json::from_str(state)?))
    }

    fn state(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0)?)
    }

    fn words(&self) -> Vec<Word> {
        let words = self.0.words.iter().map(|word| {
            let time = word.time.as_ref();
            let time = time.map(|time| (time.frames.start, time.frames.end, time.confidence));
            (word.text.clone(), word.line, word.is_spelled, time)
        });
        words.collect()
    }

    fn gaps(&self) -> Vec<(usize, usize)> {
        self.0.gaps.iter().map(|&Range { start, end }| (start, end)).collect()
    }

    fn to_json(&self, id: &str, frame_seconds: f64) -> Result<String> {
        Ok(Timed::new(id, &self.0, frame_seconds)?.to_json())
    }

    fn to_srt(&self, frame_seconds: f64) -> Result<String> {
        Ok(Timed::new("", &self.0, frame_seconds)?.to_srt())
    }

    fn to_vtt(&self, frame_seconds: f64) -> Result<String> {
        Ok(Timed::new("", &self.0, frame_seconds)?.to_vtt())
    }

    fn to_textgrid(&self, frame_seconds: f64) -> Result<String> {
        Ok(Timed::new("", &self.0, frame_seconds)?.to_textgrid())
    }

    fn save(&self, path: PathBuf, to: Option<&str>, id: &str, frame_seconds: f64) -> Result<()> {
        let format = to.map_or_else(|| TimedFormat::of_path(&path), str::parse)?;
        Ok(Timed::new(id, &self.0, frame_seconds)?.save(path, format)?)
    }
}
