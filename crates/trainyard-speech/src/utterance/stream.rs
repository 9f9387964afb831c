//! Scores that arrive in chunks.

use ndarray::{ArrayView2, Axis};
use trainyard_ctc::{Float, ScoreKind, Scores, WordModel, WordStream};

use crate::{Decoder, Error, Result};

impl Decoder {
    /// Gives `stream` the next frames, by the rules of [`Self::utterance`].
    ///
    /// Padding counts as blanks wherever it is, so that later words keep their times and the
    /// cuts between chunks do not matter.
    pub fn feed<F: Float, M: WordModel>(
        &self,
        stream: &mut WordStream<M>,
        chunk: ArrayView2<F>,
    ) -> Result<()> {
        let utterance = self.utterance(chunk.view(), None).map_err(|error| match error {
            Error::Ctc(cause) => cause.after_frames(stream.frames()).into(),
            Error::UnlistedClass { frame, class } => {
                Error::UnlistedClass { frame: stream.frames() + frame, class }
            }
            _ => error,
        })?;
        let [impossible, certain] = match utterance.kind {
            ScoreKind::Probabilities => [0.0, 1.0].map(F::nearest),
            _ => [f64::NEG_INFINITY, 0.0].map(F::nearest),
        };
        let mut values = chunk.to_owned();
        if utterance.has_wildcard {
            values.column_mut(chunk.ncols() - 1).fill(impossible);
        }
        let width = chunk.ncols() - usize::from(utterance.has_wildcard);
        let (classes, _) = chunk.view().split_at(Axis(1), width);
        for (frame, row) in classes.axis_chunks_iter(Axis(0), 1).enumerate() {
            if Scores::logits(row).unpadded_frames().is_empty() {
                values.row_mut(frame).fill(impossible);
                values[[frame, self.vocabulary.blank()]] = certain;
            }
        }
        Ok(stream.push(Scores::new(&values, utterance.kind))?)
    }
}
