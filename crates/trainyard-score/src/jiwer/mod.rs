//! jiwer 4's exact answers, where a [`Scorer`] would give better ones.
//!
//! Text is not normalised, a lone tab or no-break space joins two words, and a corpus without
//! reference words still has rates. Ties are broken as jiwer breaks them at any length.
//!
//! ```
//! use trainyard_score::Stop;
//! use trainyard_score::jiwer::{Corpus, Rates, Sentences, Step};
//!
//! let steps = [Step::RemoveMultipleSpaces, Step::Strip];
//! let words = |text| Sentences::words([text], &steps, Stop::NEVER);
//! let corpus = Corpus::new(words("thank  you ")?, words("thank\tyou")?)?;
//! assert_eq!(Rates::of(corpus.counts(Stop::NEVER)?).wer, 1.0);
//! # Ok::<(), trainyard_score::Error>(())
//! ```

mod halving;
mod pairs;
mod sentences;
mod steps;

use rayon::prelude::*;

use self::pairs::{Ties, with_scratch};
pub use self::sentences::Sentences;
pub use self::steps::{Replacement, Step};
use crate::corpus::JOB_BYTES;
use crate::{Counts, Error, Op, Scorer, Stop};

/// References and hypotheses that go by position.
#[derive(Clone, Debug)]
pub struct Corpus<'a> {
    sides: [Sentences<'a>; 2],
}

impl<'a> Corpus<'a> {
    /// Pairs them, or fails if they differ in number.
    pub fn new(references: Sentences<'a>, hypotheses: Sentences<'a>) -> Result<Self, Error> {
        Error::check_counts(references.len(), hypotheses.len())?;
        Ok(Self { sides: [references, hypotheses] })
    }

    /// jiwer's hits and errors.
    pub fn counts(&self, stop: Stop) -> Result<Counts, Error> {
        self.sum(Ties::Exact, stop)
    }

    /// Counts with jiwer's number of errors, which is all that the WER and CER need. They come
    /// sooner than [`counts`](Self::counts), but may split a long pair's errors differently.
    pub fn totals(&self, stop: Stop) -> Result<Counts, Error> {
        self.sum(Ties::Any, stop)
    }

    /// Each pair's alignment.
    pub fn chunks(&self, stop: Stop) -> Result<Vec<Vec<Chunk>>, Error> {
        with_scratch(self.bytes(), |scratch| {
            let align = |index| Ok(chunks(scratch.align(self.pair(index), Ties::Exact, stop)?));
            (0..self.sides[0].len()).map(align).collect()
        })
    }

    /// The bytes of each sentence on either side. A ready token counts as one.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.sides.iter().flat_map(|side| (0..side.len()).map(|index| side.length(index)))
    }

    fn sum(&self, ties: Ties, stop: Stop) -> Result<Counts, Error> {
        let (pairs, bytes) = (self.sides[0].len(), self.bytes());
        let sum_from = |start: usize, count: usize| {
            with_scratch(bytes, |scratch| {
                let indices = start..pairs.min(start + count);
                indices.map(|index| scratch.count(self.pair(index), ties, stop)).sum()
            })
        };
        if bytes < Scorer::PARALLEL_BYTES || rayon::current_num_threads() == 1 {
            return sum_from(0, pairs);
        }
        let count = pairs.div_ceil(bytes / JOB_BYTES);
        (0..pairs).into_par_iter().step_by(count).map(|start| sum_from(start, count)).sum()
    }

    fn pair(&self, index: usize) -> [sentences::Sentence<'_>; 2] {
        self.sides.each_ref().map(|side| side.get(index))
    }

    fn bytes(&self) -> usize {
        self.lengths().sum()
    }
}

/// A run of steps of one kind, as positions among the tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// The kind of step.
    pub op: Op,
    /// The reference tokens that it takes.
    pub reference: std::ops::Range<usize>,
    /// The hypothesis tokens that it takes.
    pub hypothesis: std::ops::Range<usize>,
}

fn chunks(ops: &[Op]) -> Vec<Chunk> {
    let (mut row, mut column) = (0, 0);
    let chunk = |run: &[Op]| {
        let (op, top, left) = (run[0], row, column);
        row += if op.takes_reference() { run.len() } else { 0 };
        column += if op.takes_hypothesis() { run.len() } else { 0 };
        Chunk { op, reference: top..row, hypothesis: left..column }
    };
    ops.chunk_by(|one, next| one == next).map(chunk).collect()
}

/// jiwer's four measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    /// The WER or CER. Without reference tokens, it is the number of insertions.
    pub wer: f64,
    /// The match error rate.
    pub mer: f64,
    /// Word information lost.
    pub wil: f64,
    /// Word information preserved.
    pub wip: f64,
}

impl Rates {
    /// The measures of some counts.
    pub fn of(counts: Counts) -> Self {
        let share = |length: u64| counts.hits as f64 / length as f64;
        let wip = match (counts.reference_length(), counts.hypothesis_length()) {
            (0, 0) => 1.0,
            (0, _) | (_, 0) => 0.0,
            (reference, hypothesis) => share(reference) * share(hypothesis),
        };
        Self {
            wer: counts.error_rate().unwrap_or(counts.insertions as f64),
            mer: counts.match_error_rate().unwrap_or(0.0),
            wil: 1.0 - wip,
            wip,
        }
    }
}
