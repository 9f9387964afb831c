//! What can be wrong with the input to decoding, loss and forced alignment.

use crate::ScoreKind;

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
    /// One sequence of a batch is at fault.
    #[error("sequence {index}: {cause}")]
    Sequence { index: usize, cause: Box<Error> },
}

impl Error {
    pub(crate) fn in_sequence(self, index: usize) -> Self {
        Self::Sequence { index, cause: Box::new(self) }
    }
}
