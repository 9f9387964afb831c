//! What can be wrong with the input to scoring.

use std::fmt;

use crate::{Bootstrap, Costs};

/// Bad input to scoring. Positions count from 0, and lines as the caller numbered them.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// A name is not one of the choices.
    #[error("there is no {what} called {name:?}; choose from {choices}")]
    UnknownName { what: &'static str, name: String, choices: String },
    /// A cost is zero or too high.
    #[error("the {operation} cost is {cost}, but must be from 1 to {}", Costs::MAX)]
    InvalidCost { operation: &'static str, cost: u32 },
    /// Two options contradict each other.
    #[error("{0}")]
    Conflict(&'static str),
    /// One pair of spellings is at fault.
    #[error("the spelling {word:?} {fault}")]
    Spelling { index: usize, word: String, fault: String },
    /// The cost of an alignment might not fit its integers.
    #[error("{tokens} tokens are too many for one pair: these costs allow {limit}")]
    TooLong { tokens: usize, limit: usize },
    /// References and hypotheses that go by position differ in number.
    #[error("there are {references} references but {hypotheses} hypotheses")]
    CountMismatch { references: usize, hypotheses: usize },
    /// The offsets of packed references do not divide up their labels.
    #[error("offsets must rise from 0 to the label count, {labels}, but offset {index} does not")]
    InvalidOffset { index: usize, labels: usize },
    /// The blank is not one of the classes.
    #[error("the blank is class {blank}, but there are only {classes} classes")]
    BlankOutOfRange { blank: usize, classes: usize },
    /// A sequence of labels holds the blank.
    #[error("{side} {sequence} holds the blank at position {position}")]
    BlankLabel { side: Side, sequence: usize, position: usize },
    /// A label is not one of the classes.
    #[error(
        "{side} {sequence} holds label {label} at position {position}, \
         but there are only {classes} classes"
    )]
    LabelOutOfRange { side: Side, sequence: usize, position: usize, label: usize, classes: usize },
    /// A text misuses trn's alternatives, or passes a limit on them.
    #[error("{fault}")]
    Alternatives { side: Side, fault: &'static str },
    /// One pair of a corpus that goes by position is at fault.
    #[error("utterance {index}: {cause}")]
    Utterance { index: usize, cause: Box<Error> },
    /// One transcript of a corpus that goes by id is at fault.
    #[error("{side} {id:?} (line {line}): {cause}")]
    Transcript { side: Side, id: String, line: u64, cause: Box<Error> },
    /// The id was used before.
    #[error("its id is already on line {first_line}")]
    DuplicateId { first_line: u64 },
    /// No hypothesis has this reference's id. It is the first of `count`.
    #[error("no hypothesis has its id ({count} missing in all)")]
    MissingHypothesis { count: usize },
    /// No reference has this hypothesis's id. It is the first of `count`.
    #[error("no reference has its id ({count} extra in all)")]
    ExtraHypothesis { count: usize },
    /// Two systems were not scored on the same references with the same options.
    #[error("a paired test needs two systems scored alike, but their {0} differ")]
    NotPaired(&'static str),
    /// Speakers, groups or lists of keywords are not one for each reference.
    #[error("there are {references} references but {found} {what}")]
    NotOneEach { references: usize, found: usize, what: &'static str },
    /// No group has this reference's id. It is the first of `count`.
    #[error("it has no group ({count} without one in all)")]
    NoGroup { count: usize },
    /// Lists of keywords are for other utterances than the references.
    #[error("no reference has any of the keywords' ids, of which the first is {first_id:?}")]
    UnusedKeywords { first_id: String },
    /// Two systems have one name.
    #[error("two systems are called {0:?}")]
    DuplicateName(String),
    /// A confidence level is not between 0 and 1.
    #[error("the confidence is {0}, but must be above 0 and below 1")]
    InvalidConfidence(f64),
    /// There would be no resamples, or too many.
    #[error("the number of resamples is {0}, but must be from 1 to {max}", max = Bootstrap::MAX_RESAMPLES)]
    InvalidResamples(usize),
    /// The caller's [`Stop`](crate::Stop) asked for it.
    #[error("stopped on request")]
    Stopped,
    /// Saved totals contradict each other.
    #[error("the saved tally is not valid: {0}")]
    InvalidTally(&'static str),
}

impl Error {
    pub(crate) fn check_counts(references: usize, hypotheses: usize) -> Result<(), Self> {
        if references == hypotheses {
            Ok(())
        } else {
            Err(Self::CountMismatch { references, hypotheses })
        }
    }
}

/// Which of the two inputs is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// What was really said.
    Reference,
    /// What the system wrote.
    Hypothesis,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reference => "reference",
            Self::Hypothesis => "hypothesis",
        })
    }
}

/// Finds a choice by its name, in any letter case.
pub(crate) fn choose<T: Copy>(
    what: &'static str,
    name: &str,
    choices: &[(&str, T)],
) -> Result<T, Error> {
    let found = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| Error::UnknownName {
        what,
        name: name.to_owned(),
        choices: choices.iter().map(|&(choice, _)| choice).collect::<Vec<_>>().join(", "),
    })
}
