//! The steps of an alignment, and how many there are of each kind.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// One step of an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Op {
    /// The hypothesis has the reference token.
    Match,
    /// The hypothesis has another token in its place.
    Substitution,
    /// The hypothesis lacks the reference token.
    Deletion,
    /// The hypothesis has a token that the reference lacks.
    Insertion,
    /// The hypothesis lacks an optional reference token, which counts as a hit.
    Omission,
    /// The reference lacks an optional hypothesis token. As in sclite, that counts as a hit, and so
    /// adds to the reference length.
    Addition,
    /// The reference word is a part, or the whole, of a compound that the hypothesis spaces
    /// otherwise, which counts as a hit. The compound's first step has all of the hypothesis's text.
    Compound,
}

impl Op {
    /// Its name in lower case, as JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::Substitution => "substitution",
            Self::Deletion => "deletion",
            Self::Insertion => "insertion",
            Self::Omission => "omission",
            Self::Addition => "addition",
            Self::Compound => "compound",
        }
    }

    /// Whether the step counts against the hypothesis.
    #[inline]
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Match | Self::Omission | Self::Addition | Self::Compound)
    }

    #[inline]
    pub(crate) fn takes_reference(self) -> bool {
        !matches!(self, Self::Insertion | Self::Addition)
    }

    #[inline]
    pub(crate) fn takes_hypothesis(self) -> bool {
        !matches!(self, Self::Deletion | Self::Omission)
    }
}

/// Hits and errors, of one alignment or of many.
///
/// A rate is a fraction, and is `None` where it would divide by zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counts {
    /// Reference tokens that the hypothesis has, and optional tokens that only one side has.
    pub hits: u64,
    /// Reference tokens that the hypothesis replaced.
    pub substitutions: u64,
    /// Reference tokens that the hypothesis lacks.
    pub deletions: u64,
    /// Hypothesis tokens that the reference lacks.
    pub insertions: u64,
}

impl Counts {
    pub(crate) fn of(ops: &[Op]) -> Self {
        // Four counters of 16 bits share one word, so that a step takes a single addition.
        let (hit, substitution, deletion, insertion) = (0, 16, 32, 48);
        let shift_of = |op| match op {
            Op::Match | Op::Omission | Op::Addition | Op::Compound => hit,
            Op::Substitution => substitution,
            Op::Deletion => deletion,
            Op::Insertion => insertion,
        };
        let mut counts = Self::default();
        // A block is too short to overflow a counter.
        for block in ops.chunks(usize::from(u16::MAX)) {
            let packed: u64 = block.iter().map(|&op| 1 << shift_of(op)).sum();
            let counter = |shift: u32| u64::from((packed >> shift) as u16);
            counts += Self {
                hits: counter(hit),
                substitutions: counter(substitution),
                deletions: counter(deletion),
                insertions: counter(insertion),
            };
        }
        counts
    }

    /// Substitutions, deletions and insertions together. With unit costs, the edit distance.
    pub fn errors(self) -> u64 {
        self.substitutions.saturating_add(self.deletions).saturating_add(self.insertions)
    }

    /// The number of reference tokens.
    pub fn reference_length(self) -> u64 {
        self.hits.saturating_add(self.substitutions).saturating_add(self.deletions)
    }

    /// The number of hypothesis tokens, with omitted optional ones counted as present, and
    /// compounds as the reference spaces them.
    pub fn hypothesis_length(self) -> u64 {
        self.hits.saturating_add(self.substitutions).saturating_add(self.insertions)
    }

    /// Errors for each reference token: the WER or CER. It can exceed 1.
    pub fn error_rate(self) -> Option<f64> {
        fraction(self.errors(), self.reference_length())
    }

    /// The MER: the share of the alignment's steps that are errors.
    pub fn match_error_rate(self) -> Option<f64> {
        fraction(self.errors(), self.errors().saturating_add(self.hits))
    }

    /// The WIL: one less the product of the shares of hits in reference and hypothesis.
    pub fn word_information_lost(self) -> Option<f64> {
        let recall = fraction(self.hits, self.reference_length())?;
        let precision = fraction(self.hits, self.hypothesis_length()).unwrap_or(0.0);
        Some(1.0 - recall * precision)
    }
}

pub(crate) fn fraction(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            hits: self.hits.saturating_add(other.hits),
            substitutions: self.substitutions.saturating_add(other.substitutions),
            deletions: self.deletions.saturating_add(other.deletions),
            insertions: self.insertions.saturating_add(other.insertions),
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}
