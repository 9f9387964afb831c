//! What can be wrong with the input to decoding, loss and forced alignment.

use crate::ScoreKind;
use crate::beam::MAX_WIDTH;

/// Bad input to decoding, loss or forced alignment. Positions count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// A score is NaN, or is not a value of the declared kind.
    #[error("frame {frame}, class {class}: {value} is not a {kind}")]
    InvalidScore { frame: usize, class: usize, value: f64, kind: ScoreKind },
    /// The scores have frames but no columns.
    #[error("the scores have no classes")]
    NoClasses,
    /// A chunk of a stream is not as wide as those before it.
    #[error("this chunk has {now} classes, but earlier ones had {before}")]
    ClassesChanged { before: usize, now: usize },
    /// The blank is not a column of the scores.
    #[error("the blank is class {blank}, but there are only {classes} classes")]
    BlankOutOfRange { blank: usize, classes: usize },
    /// The offsets of a packed batch do not divide up its frames.
    #[error("offsets must rise from 0 to the frame count, {frames}, but offset {index} does not")]
    InvalidOffset { index: usize, frames: usize },
    /// A batch does not have one length or target for each sequence.
    #[error("the batch has {sequences} sequences but {found} {what}")]
    CountMismatch { sequences: usize, found: usize, what: &'static str },
    /// The array for a gradient has too few frames, or other classes.
    #[error("its scores have the shape {scores:?}, but its gradient has {gradient:?}")]
    GradientShape { scores: (usize, usize), gradient: (usize, usize) },
    /// A length exceeds the frames of a padded batch.
    #[error("its length is {length}, but the batch is padded to only {frames} frames")]
    LengthOutOfRange { length: usize, frames: usize },
    /// A label is not a column of the scores, or not in the vocabulary.
    #[error("label {position} is class {label}, but there are only {classes} classes")]
    LabelOutOfRange { position: usize, label: usize, classes: usize },
    /// A target holds the blank.
    #[error("label {position} of the target is the blank, class {blank}")]
    BlankInTarget { position: usize, blank: usize },
    /// A target needs a frame for each label, and one more between equal neighbours.
    #[error("the target needs {needed} frames, but there are only {frames}")]
    TargetTooLong { needed: usize, frames: usize },
    /// The target fits, but every alignment of it passes through a probability of zero.
    #[error("the scores give the target a probability of zero")]
    ImpossibleTarget,
    /// Scores that were to be logits or log-probabilities look like plain probabilities.
    #[error("the scores all lie between 0 and 1, so they look like plain probabilities")]
    LooksLikeProbabilities,
    /// A beam is empty or too wide.
    #[error("the beam width must be from 1 to {MAX_WIDTH}, not {width}")]
    InvalidBeamWidth { width: usize },
    /// An n-best list is empty or longer than the beam.
    #[error("n_best must be from 1 to the beam width, {width}, not {n_best}")]
    InvalidNBest { n_best: usize, width: usize },
    /// A language model's score is NaN, above its own `max_score`, or above 600.
    #[error("the language model gave a score of {score}, where at most {limit} is allowed")]
    InvalidModelScore { score: f64, limit: f64 },
    /// A weight or a threshold is NaN or out of its range.
    #[error("{name} must be from {least} to {most}, not {value}")]
    InvalidSetting { name: &'static str, value: f64, least: f64, most: f64 },
    /// A language model is for another script.
    #[error("the vocabulary can spell few of the language model's words, and not {word:?}")]
    ModelMismatch { word: String },
    /// A language model is one of pieces or letters, with their marks of a word's boundary.
    #[error("the language model is one of tokens; estimate one from text in whole words")]
    ModelOfTokens,
    /// A language model has words of several characters, and the vocabulary marks no words.
    #[error(
        "the vocabulary does not mark words, so the language model must be one of characters; \
         estimate one from text with a space after each"
    )]
    ModelOfUnmarkedWords,
    /// A search is used with a vocabulary other than its own.
    #[error("the search was made for another vocabulary")]
    OtherVocabulary,
    /// A model's words, or the hotwords, are too many.
    #[error("the words have more than {limit} bytes in all")]
    TooManyWords { limit: usize },
    /// One of the hotwords is at fault.
    #[error("the hotword {phrase:?}: {cause}")]
    Hotword { index: usize, phrase: String, cause: Box<Error> },
    /// A hotword is empty, or only punctuation.
    #[error("it has no words")]
    NoWords,
    /// The scores, or the language model, rule out everything in the beam.
    #[error("after {frames} frames no hypothesis has a probability above zero")]
    NoHypothesis { frames: usize },
    /// No token of a vocabulary is plainly the blank, or several might be.
    #[error("the blank must be named, since {}", doubt(candidates))]
    UnclearBlank { candidates: Vec<(usize, String)> },
    /// Several tokens of a vocabulary might be the word separator.
    #[error("the word separator must be named, since {}", doubt(candidates))]
    UnclearSeparator { candidates: Vec<(usize, String)> },
    /// A vocabulary's pieces mark words in neither SentencePiece's way nor WordPiece's.
    #[error("pieces such as {token:?} cannot be joined into words; only the marks ▁ and ## can")]
    UnknownPieces { token: String },
    /// The word separator is the blank, or no token at all.
    #[error("the word separator, {separator}, must be below {classes} and not the blank")]
    InvalidSeparator { separator: usize, classes: usize },
    /// A vocabulary does not have one token for each column, the blank's included.
    #[error("the vocabulary has {tokens} tokens, but the scores have {classes} classes")]
    VocabularyMismatch { tokens: usize, classes: usize },
    /// A vocabulary lacks the tokens for a word.
    #[error("the vocabulary cannot spell {word:?} from {character:?} on")]
    Unspellable { word: String, character: char },
    /// The caller's [`Interrupt`](crate::Interrupt) asked for it.
    #[error("interrupted")]
    Interrupted,
    /// One sequence of a batch is at fault.
    #[error("sequence {index}: {cause}")]
    Sequence { index: usize, cause: Box<Error> },
}

impl Error {
    /// The error of a chunk that follows so many `frames`.
    pub fn after_frames(mut self, frames: usize) -> Self {
        if let Self::InvalidScore { frame, .. } = &mut self {
            *frame += frames;
        }
        self
    }

    pub(crate) fn in_sequence(self, index: usize) -> Self {
        Self::Sequence { index, cause: Box::new(self) }
    }
}

fn doubt(candidates: &[(usize, String)]) -> String {
    if candidates.is_empty() {
        return "no token has a name such as <blank>, <blk> or <pad>".to_owned();
    }
    let names = candidates.iter().take(5).map(|(id, token)| format!("{id} ({token:?})"));
    format!("it could be {}", Vec::from_iter(names).join(" or "))
}
