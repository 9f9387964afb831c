//! Aligning a file of texts to a file of scores.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use trainyard_ctc::{Error as CtcError, Float, Matching, TextAlignment, Vocabulary};
use trainyard_io::{IntoInput, Place, Position, transcript};

use crate::model_output::Job;
use crate::texts::{Text, Texts};
use crate::{Error, ModelOutput, Result, Results, Timed, UnspellableWord, Utterance};

/// How to [`align`](ModelOutput::align).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AlignOptions {
    /// The format and fields of the texts, which are read as references.
    pub texts: transcript::Options,
    /// How closely the texts must match their audio.
    pub matching: Matching,
    /// Leave out utterances that lack scores or text or cannot be aligned, rather than fail.
    pub skip_bad: bool,
}

/// The words of each utterance, with their frames.
pub type Alignments = Results<TextAlignment>;

impl ModelOutput {
    /// Finds each word of `texts`, which are matched to the scores by id, or else by position. A
    /// single recording takes all the lines of a plain text.
    ///
    /// `progress` is called after each utterance, on any thread, and may stop the job.
    pub fn align(
        self,
        texts: impl IntoInput,
        options: &AlignOptions,
        progress: impl Fn() -> ControlFlow<()> + Sync,
    ) -> Result<Alignments> {
        let texts = Texts::read(texts.into_input()?, &options.texts, &self.first_ids)?;
        let (path, vocabulary) = (self.path.clone(), self.decoder.vocabulary.clone());
        let job = Aligner { texts: &texts, vocabulary: &vocabulary, options };
        let Results { utterances: attempts, mut skipped, was_padded } =
            self.map(&job, progress).map_err(|error| match error.root() {
                // One run should show all that there is to correct.
                Error::Unspellable { .. } => unspellable(&vocabulary, texts.all(), texts.path()),
                _ => error,
            })?;

        for text in texts.unused(attempts.iter().map(|(id, _)| id.as_str()))? {
            skipped.push(job.excuse(texts.locate(Error::TextWithoutScores, text))?);
        }
        let mut utterances = Vec::new();
        for (id, attempt) in attempts {
            match attempt {
                Ok(words) => utterances.push((id, words)),
                Err(fault) => skipped.push(fault.in_entry(&path, &id)),
            }
        }
        if utterances.is_empty() {
            return Err(Error::NothingAligned { skipped });
        }
        Ok(Results { utterances, skipped, was_padded })
    }
}

impl Alignments {
    /// Each recording ready to be written, for frames that are `frame_seconds` apart.
    pub fn timed(&self, frame_seconds: f64) -> Result<Vec<Timed<'_>>> {
        self.utterances.iter().map(|(id, found)| Timed::new(id, found, frame_seconds)).collect()
    }
}

struct Aligner<'a> {
    texts: &'a Texts,
    vocabulary: &'a Vocabulary,
    options: &'a AlignOptions,
}

impl Aligner<'_> {
    fn align<F: Float>(
        &self,
        index: usize,
        id: &str,
        scores: &Utterance<F>,
    ) -> Result<TextAlignment> {
        let texts = self.texts;
        texts.check_id(id, || scores.transcribe(None))?;
        let Some(text) = texts.find(index, id) else {
            return Err(Error::ScoresWithoutText { path: texts.path().to_owned() });
        };
        if texts.has_alternatives(text) {
            return Err(texts.locate(Error::Alternatives, text));
        }
        scores.align_text(&text.words(), self.options.matching).map_err(|error| match error {
            Error::Ctc(CtcError::InvalidScore { .. }) => error,
            Error::Ctc(CtcError::Unspellable { .. }) => {
                unspellable(self.vocabulary, std::slice::from_ref(text), texts.path())
            }
            Error::Ctc(cause) => texts.locate(Error::Unalignable(cause), text),
            _ => error,
        })
    }

    /// A fault ends the job, unless it is one utterance's and may be skipped.
    fn excuse(&self, fault: Error) -> Result<Error> {
        if self.options.skip_bad && fault.is_skippable() { Ok(fault) } else { Err(fault) }
    }
}

impl Job for Aligner<'_> {
    /// The words, or why the utterance is skipped.
    type Output = Result<TextAlignment>;

    fn run<F: Float>(&self, index: usize, id: &str, scores: &Utterance<F>) -> Result<Self::Output> {
        match self.align(index, id, scores) {
            Ok(words) => Ok(Ok(words)),
            Err(fault) => self.excuse(fault).map(Err),
        }
    }
}

/// Names each word of `texts` that cannot be spelled, once.
fn unspellable(vocabulary: &Vocabulary, texts: &[Text], path: &Path) -> Error {
    let (mut seen, mut words) = (HashSet::new(), Vec::new());
    for line in texts.iter().flat_map(|text| &text.lines) {
        for word in line.words.split_whitespace().filter(|&word| seen.insert(word)) {
            if let Err(CtcError::Unspellable { word, character }) = vocabulary.check_spoken(word) {
                let place = Place { path: path.to_owned(), position: Position::Line(line.number) };
                words.push(UnspellableWord { place, word, character });
            }
        }
    }
    Error::Unspellable { words }
}
