//! An evaluation as text, JSON or HTML.

mod alignment;
mod hints;
mod html;
mod json;
mod superficial;
mod text;
mod view;
mod wording;

use std::io::{self, Write};

pub use self::hints::{Hint, Interface};
pub use self::superficial::Causes;
pub use self::view::{Alignments, View};
use crate::Evaluation;

impl Evaluation<'_> {
    /// Writes text for a terminal. It begins with the three lines of Kaldi's `compute-wer`.
    ///
    /// ```
    /// use trainyard_score::{Bootstrap, Evaluation, Scorer, View};
    ///
    /// let report = Scorer::default().score(&["thank you"], &["thank ewe"])?;
    /// let evaluation = Evaluation::new("test set", "ours", report, Bootstrap::default())?;
    /// let mut text = Vec::new();
    /// evaluation.write_text(&mut text, &View { confusions: Some(5), ..View::default() })?;
    /// assert!(String::from_utf8(text)?.contains("you -> ewe"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_text(&self, mut out: impl Write, view: &View) -> io::Result<()> {
        text::write(&mut out, self, view)
    }

    /// Writes one JSON object, which always has the intervals.
    pub fn write_json(&self, mut out: impl Write, view: &View) -> io::Result<()> {
        json::write(&mut out, self, view)
    }

    /// Writes one page that loads nothing else. It always has intervals, speakers and alignments.
    pub fn write_html(&self, mut out: impl Write, view: &View) -> io::Result<()> {
        html::write(&mut out, self, view)
    }
}
