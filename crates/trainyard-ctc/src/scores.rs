//! A model's output for one sequence, with the kind of number that it holds.

use std::fmt;
use std::ops::Range;
use std::panic::RefUnwindSafe;

use ndarray::{ArrayView2, Axis};

use crate::{Error, Float};

/// How far above certainty rounding may leave a probability or its logarithm.
const SLACK: f64 = 0.01;

/// What the numbers in [`Scores`] mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScoreKind {
    /// A network's raw outputs, to which a softmax is applied. Any value below infinity.
    Logits,
    /// Natural logarithms of probabilities, used as they are. At most 0.
    LogProbabilities,
    /// Probabilities, used as they are. From 0 to 1.
    Probabilities,
}

impl ScoreKind {
    /// The least and the greatest valid score.
    pub(crate) fn limits(self) -> (f64, f64) {
        match self {
            Self::Logits => (f64::NEG_INFINITY, f64::MAX),
            Self::LogProbabilities => (f64::NEG_INFINITY, SLACK),
            Self::Probabilities => (0.0, 1.0 + SLACK),
        }
    }
}

/// The name of one score of this kind, such as `logit`.
impl fmt::Display for ScoreKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Logits => "logit",
            Self::LogProbabilities => "log-probability",
            Self::Probabilities => "probability",
        })
    }
}

/// Says whether long work should end early. It is asked about once a frame, on any thread.
#[derive(Clone, Copy)]
pub struct Interrupt<'a>(pub &'a (dyn Fn() -> bool + Sync + RefUnwindSafe));

impl Interrupt<'_> {
    /// Lets all work run to its end.
    pub const NEVER: Self = Self(&|| false);
}

impl fmt::Debug for Interrupt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("Interrupt")
    }
}

/// One sequence's scores: a row for each frame and a column for each class, the blank included.
///
/// Any memory order works, and contiguous rows are fastest. Values are checked as they are read:
/// NaN, or a number that cannot be of the declared kind, is an [`Error::InvalidScore`].
#[derive(Clone, Copy, Debug)]
pub struct Scores<'a, F> {
    pub(crate) values: ArrayView2<'a, F>,
    pub(crate) kind: ScoreKind,
    interrupt: Option<Interrupt<'a>>,
}

impl<'a, F: Float> Scores<'a, F> {
    /// Scores whose kind is known only at run time.
    pub fn new(values: impl Into<ArrayView2<'a, F>>, kind: ScoreKind) -> Self {
        Self { values: values.into(), kind, interrupt: None }
    }

    /// Makes a search, loss or alignment of these scores end with [`Error::Interrupted`] once
    /// `interrupt` says so.
    #[must_use]
    pub fn until(self, interrupt: Interrupt<'a>) -> Self {
        Self { interrupt: Some(interrupt), ..self }
    }

    #[inline(always)]
    pub(crate) fn check_interrupt(&self) -> Result<(), Error> {
        match self.interrupt {
            Some(Interrupt(is_due)) if is_due() => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// A network's outputs before the softmax.
    pub fn logits(values: impl Into<ArrayView2<'a, F>>) -> Self {
        Self::new(values, ScoreKind::Logits)
    }

    /// The output of a log-softmax.
    pub fn log_probabilities(values: impl Into<ArrayView2<'a, F>>) -> Self {
        Self::new(values, ScoreKind::LogProbabilities)
    }

    /// The output of a softmax.
    pub fn probabilities(values: impl Into<ArrayView2<'a, F>>) -> Self {
        Self::new(values, ScoreKind::Probabilities)
    }

    /// Scores that should be logits or log-probabilities, from a source that does not say which.
    ///
    /// Both are read rightly as logits, but plain probabilities would not be. So values that all
    /// lie between 0 and 1, give or take rounding, are an [`Error::LooksLikeProbabilities`]. Rows
    /// need not sum to 1 for that, since pruning and compression spoil the sums.
    pub fn logits_or_log_probabilities(
        values: impl Into<ArrayView2<'a, F>>,
    ) -> Result<Self, Error> {
        let scores = Self::logits(values);
        let values = || scores.values.iter().map(|&value| value.into());
        if values().all(|value| (-SLACK..=1.0 + SLACK).contains(&value))
            && values().any(|value| value > 0.0)
        {
            return Err(Error::LooksLikeProbabilities);
        }
        Ok(scores)
    }

    /// Leaves out the closing frames in which every class has the same score.
    ///
    /// This is for padded scores whose true length is lost. A model's own output on padded
    /// audio does not look like that, so pass lengths to [`Batch`](crate::Batch) if you have them.
    pub fn without_padding(self) -> Self {
        self.slice(0..self.unpadded_frames().end)
    }

    /// The frames from the first to the last that prefers one class to another.
    pub fn unpadded_frames(&self) -> Range<usize> {
        let is_padding = |frame: usize| {
            let row = self.values.row(frame);
            // With one class, a real frame is all one value too. Infinity is an error to report.
            row.len() > 1
                && row[0].into() < f64::INFINITY
                && row.iter().all(|&value| value == row[0])
        };
        let end = (0..self.frames()).rfind(|&frame| !is_padding(frame)).map_or(0, |last| last + 1);
        (0..end).find(|&frame| !is_padding(frame)).unwrap_or(end)..end
    }

    /// The number of rows.
    pub fn frames(&self) -> usize {
        self.values.nrows()
    }

    /// The number of columns.
    pub fn classes(&self) -> usize {
        self.values.ncols()
    }

    pub(crate) fn slice(mut self, frames: Range<usize>) -> Self {
        self.values.slice_axis_inplace(Axis(0), frames.into());
        self
    }

    /// One frame's scores, copied into `spare` only if they are not contiguous.
    #[inline(always)]
    pub(crate) fn row<'s>(&'s self, frame: usize, spare: &'s mut Vec<F>) -> &'s [F] {
        let row = self.values.row(frame);
        match row.to_slice() {
            Some(row) => row,
            None => {
                spare.clear();
                spare.extend((0..row.len()).map(|class| row[class]));
                spare
            }
        }
    }

    /// File formats such as Kaldi's keep no width for a sequence without frames.
    pub(crate) fn is_shapeless(&self) -> bool {
        self.values.dim() == (0, 0)
    }

    pub(crate) fn check_blank(&self, blank: usize) -> Result<(), Error> {
        let classes = self.classes();
        if blank < classes || self.is_shapeless() {
            Ok(())
        } else {
            Err(Error::BlankOutOfRange { blank, classes })
        }
    }

    /// Names the first bad score of a frame that has one.
    #[cold]
    pub(crate) fn fault_in(&self, frame: usize) -> Error {
        let (least, greatest) = self.kind.limits();
        let row = self.values.row(frame);
        let mut values = row.iter().map(|&value| value.into()).enumerate();
        match values.find(|(_, value)| !(least..=greatest).contains(value)) {
            Some((class, value)) => Error::InvalidScore { frame, class, value, kind: self.kind },
            None => Error::NoClasses,
        }
    }
}
