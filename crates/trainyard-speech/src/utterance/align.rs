//! Aligning a text to one utterance.

use trainyard_ctc::{Float, Matching, TextAlignment};

use super::Utterance;
use crate::Result;

impl<F: Float> Utterance<'_, F> {
    /// Which words of `text` were spoken and when, and where there is speech that it lacks.
    ///
    /// If the scores have MMS's wildcard, `*` is any sound.
    pub fn align_text(&self, text: &str, matching: Matching) -> Result<TextAlignment> {
        let vocabulary = &self.decoder.vocabulary;
        let mut found = match matching {
            Matching::Tolerant => {
                self.with_true_classes(|scores| vocabulary.align_text(scores, text, matching))?
            }
            Matching::Exact => vocabulary
                .align_text(self.scores(self.values.view()), text, matching)
                .map_err(|error| self.counted_from_start(error))?,
        };
        found.delay(self.frames.start);
        Ok(found)
    }
}
