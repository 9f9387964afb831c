//! Totals over many utterances, which merge exactly.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::counts::fraction;
use crate::error::choose;
use crate::{Counts, Error};

/// Shares are summed in fixed point, so that the order of the sum cannot change a bit.
const FRACTION_BITS: u32 = 63;

/// The error counts of any number of utterances.
///
/// It holds only integers, so tallies merged with `+` in any order are equal to the last bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "V1", try_from = "V1")]
pub struct Tally(Totals);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Totals {
    counts: Counts,
    utterances: u64,
    wrong_utterances: u64,
    /// Sums of each utterance's substitutions, deletions and insertions over its longer length.
    shares: [u128; 3],
}

impl Tally {
    /// The name under which PaddlePaddle lists its evaluator of the same metrics.
    pub const TYPE_NAME: &str = "ctc_edit_distance";

    /// Adds one utterance.
    pub fn record(&mut self, counts: Counts) {
        *self += Self::from(counts);
    }

    /// Forgets all utterances.
    pub fn reset(&mut self) {
        *self = Self::default();
    }

    /// Hits and errors over all utterances.
    pub fn counts(&self) -> Counts {
        self.0.counts
    }

    /// The number of utterances.
    pub fn utterances(&self) -> u64 {
        self.0.utterances
    }

    /// The number of utterances with at least one error.
    pub fn wrong_utterances(&self) -> u64 {
        self.0.wrong_utterances
    }

    /// The corpus error rate: all errors over all reference tokens, if there are any.
    pub fn error_rate(&self) -> Option<f64> {
        self.counts().error_rate()
    }

    /// The share of utterances with at least one error, if there are any utterances.
    pub fn sentence_error_rate(&self) -> Option<f64> {
        fraction(self.wrong_utterances(), self.utterances())
    }

    /// A mean over utterances, or 0 if there are none. To look one up by name, parse the name.
    pub fn metric(&self, metric: Metric) -> f64 {
        let [substitutions, deletions, insertions] = self.0.shares;
        let sum = match metric {
            Metric::Error => substitutions.saturating_add(deletions).saturating_add(insertions),
            Metric::SubstitutionError => substitutions,
            Metric::DeletionError => deletions,
            Metric::InsertionError => insertions,
            Metric::SequenceError => u128::from(self.wrong_utterances()) << FRACTION_BITS,
        };
        sum as f64 / (u128::from(self.utterances().max(1)) << FRACTION_BITS) as f64
    }
}

impl From<Counts> for Tally {
    /// The tally of one utterance.
    #[inline]
    fn from(counts: Counts) -> Self {
        let longer = u128::from(counts.reference_length().max(counts.hypothesis_length()));
        let share = |count| match count {
            0 => 0,
            _ => (u128::from(count) << FRACTION_BITS) / longer,
        };
        Self(Totals {
            counts,
            utterances: 1,
            wrong_utterances: u64::from(counts.errors() > 0),
            shares: [counts.substitutions, counts.deletions, counts.insertions].map(share),
        })
    }
}

/// The saved layout. Never change these two types: users' files hold their fields by position.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Totals")]
struct V1 {
    counts: CountsV1,
    utterances: u64,
    wrong_utterances: u64,
    shares: [u128; 3],
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Counts")]
struct CountsV1 {
    hits: u64,
    substitutions: u64,
    deletions: u64,
    insertions: u64,
}

impl From<Tally> for V1 {
    fn from(Tally(Totals { counts, utterances, wrong_utterances, shares }): Tally) -> Self {
        let Counts { hits, substitutions, deletions, insertions } = counts;
        let counts = CountsV1 { hits, substitutions, deletions, insertions };
        Self { counts, utterances, wrong_utterances, shares }
    }
}

impl TryFrom<V1> for Tally {
    type Error = Error;

    fn try_from(V1 { counts, utterances, wrong_utterances, shares }: V1) -> Result<Self, Error> {
        let CountsV1 { hits, substitutions, deletions, insertions } = counts;
        let counts = Counts { hits, substitutions, deletions, insertions };
        let errors = [counts.substitutions, counts.deletions, counts.insertions];
        let share_fits = |(share, count): (u128, u64)| {
            share <= u128::from(count.min(wrong_utterances)) << FRACTION_BITS
        };
        let fault = if wrong_utterances > utterances.min(counts.errors()) {
            "it has more wrong utterances than utterances or errors"
        } else if wrong_utterances == 0 && counts.errors() > 0 || utterances == 0 && counts.hits > 0
        {
            "it has tokens that belong to no utterance"
        } else if !shares.into_iter().zip(errors).all(share_fits) {
            "its mean errors are more than its counts allow"
        } else {
            return Ok(Self(Totals { counts, utterances, wrong_utterances, shares }));
        };
        Err(Error::InvalidTally(fault))
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, Self(other): Self) -> Self {
        Self(Totals {
            counts: self.0.counts + other.counts,
            utterances: self.0.utterances.saturating_add(other.utterances),
            wrong_utterances: self.0.wrong_utterances.saturating_add(other.wrong_utterances),
            shares: [0, 1, 2].map(|kind| self.0.shares[kind].saturating_add(other.shares[kind])),
        })
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Tally {
    /// One line: the corpus error rate, the counts and the five metrics.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.error_rate() {
            Some(rate) => write!(f, "error rate {:.2}%", 100.0 * rate)?,
            None => f.write_str("no error rate")?,
        }
        let Counts { substitutions, deletions, insertions, .. } = self.counts();
        let (tokens, utterances) = (self.counts().reference_length(), self.utterances());
        write!(f, " ({substitutions} sub, {deletions} del, {insertions} ins")?;
        write!(f, " in {tokens} tokens, {utterances} utterances)")?;
        Metric::ALL.iter().try_for_each(|&metric| write!(f, " {metric}={:.4}", self.metric(metric)))
    }
}

/// The means over utterances that PaddlePaddle's CTC evaluator reports.
///
/// The first four divide each utterance's count by the longer of its reference and hypothesis.
/// A name parses with or without a dotted prefix, as in `valid.deletion_error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metric {
    /// `error`: all three kinds of error.
    Error,
    /// `substitution_error`.
    SubstitutionError,
    /// `deletion_error`.
    DeletionError,
    /// `insertion_error`.
    InsertionError,
    /// `sequence_error`: the share of utterances with any error.
    SequenceError,
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 5] = [
        Self::Error,
        Self::SubstitutionError,
        Self::DeletionError,
        Self::InsertionError,
        Self::SequenceError,
    ];

    /// The name that prints and parses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::SubstitutionError => "substitution_error",
            Self::DeletionError => "deletion_error",
            Self::InsertionError => "insertion_error",
            Self::SequenceError => "sequence_error",
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.rsplit_once('.').map_or(name, |(_, last)| last);
        choose("metric", name, &Self::ALL.map(|metric| (metric.name(), metric)))
    }
}
