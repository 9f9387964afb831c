//! One utterance's scores, without their padding.

mod align;

mod stream;

use std::ops::Range;

use ndarray::{ArrayView2, Axis};
use trainyard_ctc::{BeamSearch, Float, Hypothesis, Interrupt, ScoreKind, Scores, WordSpan};
use trainyard_ctc::{Search, best_path};

use crate::{Decoder, Error, Result, Transcription, wildcard};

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
    interrupt: Interrupt<'a>,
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
        let utterance = Utterance {
            decoder: self,
            values,
            frames,
            kind,
            has_wildcard,
            was_padded,
            interrupt: Interrupt::NEVER,
        };
        utterance.check_unlisted()?;
        Ok(utterance)
    }
}

impl<'a, F: Float> Utterance<'a, F> {
    /// Makes decoding and alignment end with an error once `interrupt` says so.
    #[must_use]
    pub fn until(self, interrupt: Interrupt<'a>) -> Self {
        Self { interrupt, ..self }
    }

    /// Whether frames were left out that the length did not rule out.
    pub fn was_padded(&self) -> bool {
        self.was_padded
    }

    /// What was said: by any search. `None` takes each frame's best class.
    pub fn transcribe(&self, search: impl Search) -> Result<String> {
        self.with_true_classes(|scores| self.decoder.vocabulary.transcribe(scores, search))
    }

    /// The best hypotheses of a beam search, best first, each with its text.
    ///
    /// Two labellings may spell one text, as when only one of them ends in a separator.
    pub fn hypotheses(&self, beam: &BeamSearch) -> Result<Vec<(String, Hypothesis)>> {
        let vocabulary = &self.decoder.vocabulary;
        self.with_true_classes(|scores| {
            let found = beam.decode(scores, vocabulary.blank())?;
            found.into_iter().map(|one| Ok((vocabulary.text(&one.labels)?, one))).collect()
        })
    }

    /// The words of [`Self::transcribe`], with their frames.
    pub fn words(&self, search: impl Search) -> Result<Vec<WordSpan>> {
        let best = self.transcriptions(search)?.into_iter().next();
        Ok(best.map(|best| best.words).unwrap_or_default())
    }

    /// The best hypotheses of any search, best first, with the frames of their words.
    pub fn transcriptions(&self, search: impl Search) -> Result<Vec<Transcription>> {
        let (vocabulary, first) = (&self.decoder.vocabulary, self.frames.start);
        let mut found = self.with_true_classes(|scores| search.hypotheses(scores, vocabulary))?;
        for token in found.iter_mut().flat_map(|one| &mut one.tokens) {
            token.frames = first + token.frames.start..first + token.frames.end;
        }
        found.into_iter().map(|one| Transcription::new(one, vocabulary)).collect()
    }

    /// When each word of `text` was said. If the scores have MMS's wildcard, `*` is any sound.
    pub fn align(&self, text: &str) -> Result<Vec<WordSpan>> {
        let found = self.decoder.vocabulary.align(self.scores(self.values.view()), text);
        Ok(self.timed_from_start(found.map_err(|error| self.counted_from_start(error))?))
    }

    fn scores<'s>(&'s self, values: ArrayView2<'s, F>) -> Scores<'s, F> {
        Scores::new(values, self.kind).until(self.interrupt)
    }

    fn timed_from_start(&self, mut words: Vec<WordSpan>) -> Vec<WordSpan> {
        let first = self.frames.start;
        for word in &mut words {
            word.frames = first + word.frames.start..first + word.frames.end;
        }
        words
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
    pub(crate) fn with_true_classes<T>(
        &self,
        search: impl FnOnce(Scores<'_, F>) -> Result<T, trainyard_ctc::Error>,
    ) -> Result<T> {
        let found = if self.has_wildcard {
            let mut values = self.values.to_owned();
            values.column_mut(self.values.ncols() - 1).fill(F::nearest(f64::NEG_INFINITY));
            search(self.scores(values.view()))
        } else {
            search(self.scores(self.values.view()))
        };
        found.map_err(|error| self.counted_from_start(error))
    }

    fn counted_from_start(&self, error: trainyard_ctc::Error) -> Error {
        error.after_frames(self.frames.start).into()
    }
}
