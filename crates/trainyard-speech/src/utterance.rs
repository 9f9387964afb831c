//! One utterance's scores, without their padding.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};
use trainyard_ctc::{BeamSearch, Float, ScoreKind, Scores, WordSpan, best_path};

use crate::{Decoder, Error, Result, wildcard};

/// Scores that are ready to be decoded or aligned. Frames count from the first that was stored.
#[derive(Clone, Debug)]
pub struct Utterance<'a, F> {
    decoder: &'a Decoder,
    /// Only the rows in `frames`.
    values: ArrayView2<'a, F>,
    frames: Range<usize>,
    kind: ScoreKind,
    has_wildcard: bool,
    was_padded: bool,
}

impl Decoder {
    /// Checks one utterance's scores, and cuts them to `length` frames if that is known.
    ///
    /// Frames at either end in which every class has the same score are left out as padding.
    pub fn utterance<'a, F: Float>(
        &'a self,
        mut values: ArrayView2<'a, F>,
        length: Option<usize>,
    ) -> Result<Utterance<'a, F>> {
        let length = length.unwrap_or(values.nrows());
        if length > values.nrows() {
            return Err(Error::LengthOutOfRange { length, frames: values.nrows() });
        }
        values.slice_axis_inplace(Axis(0), (..length).into());
        let may_be_logarithms = matches!(self.kind, None | Some(ScoreKind::LogProbabilities));
        let classes = may_be_logarithms.then(|| wildcard::strip(values)).flatten();
        let frames = Scores::logits(classes.unwrap_or(values)).unpadded_frames();
        values.slice_axis_inplace(Axis(0), frames.clone().into());
        let kind = match self.kind {
            Some(kind) => kind,
            None if classes.is_some() => ScoreKind::LogProbabilities,
            None => Scores::logits_or_log_probabilities(values).map(|_| ScoreKind::Logits)?,
        };
        self.vocabulary.check(Scores::new(values, kind))?;
        let (has_wildcard, was_padded) = (classes.is_some(), frames.len() < length);
        let utterance = Utterance { decoder: self, values, frames, kind, has_wildcard, was_padded };
        utterance.check_unlisted()?;
        Ok(utterance)
    }
}

impl<F: Float> Utterance<'_, F> {
    /// Whether frames were left out that the length did not rule out.
    pub fn was_padded(&self) -> bool {
        self.was_padded
    }

    /// What was said: by each frame's best class, or by a beam search.
    pub fn transcribe(&self, beam: Option<&BeamSearch>) -> Result<String> {
        self.with_true_classes(|scores| self.decoder.vocabulary.transcribe(scores, beam))
    }

    /// When each word of `text` was said. If the scores have MMS's wildcard, `*` is any sound.
    pub fn align(&self, text: &str) -> Result<Vec<WordSpan>> {
        let found = self.decoder.vocabulary.align(Scores::new(self.values, self.kind), text);
        let mut words = found.map_err(|error| self.counted_from_start(error))?;
        let first = self.frames.start;
        for word in &mut words {
            word.frames = first + word.frames.start..first + word.frames.end;
        }
        Ok(words)
    }

    /// A column without a token may be passed over only if the model does not use it.
    fn check_unlisted(&self) -> Result<()> {
        let unlisted = &self.decoder.unlisted;
        if unlisted.is_empty() {
            return Ok(());
        }
        let path = self.with_true_classes(|scores| best_path(scores))?;
        match self.frames.clone().zip(path).find(|(_, class)| unlisted.contains(class)) {
            Some((frame, class)) => Err(Error::UnlistedClass { frame, class }),
            None => Ok(()),
        }
    }

    /// Runs `search` on scores in which the wildcard is impossible.
    fn with_true_classes<T>(
        &self,
        search: impl FnOnce(Scores<'_, F>) -> Result<T, trainyard_ctc::Error>,
    ) -> Result<T> {
        let found = if self.has_wildcard {
            let mut values = self.values.to_owned();
            values.column_mut(self.values.ncols() - 1).fill(F::nearest(f64::NEG_INFINITY));
            search(Scores::new(&values, self.kind))
        } else {
            search(Scores::new(self.values, self.kind))
        };
        found.map_err(|error| self.counted_from_start(error))
    }

    fn counted_from_start(&self, mut error: trainyard_ctc::Error) -> Error {
        if let trainyard_ctc::Error::InvalidScore { frame, .. } = &mut error {
            *frame += self.frames.start;
        }
        error.into()
    }
}
