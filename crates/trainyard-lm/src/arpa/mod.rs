//! The ARPA text format.

mod entries;
mod lines;
mod read;

use std::fmt;

use crate::builder::UNLISTED_UNKNOWN;

/// How ARPA files write the logarithm of zero.
pub(crate) const LOG_ZERO: f32 = -99.0;

/// Something odd about an ARPA file whose meaning was plain all the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Note {
    /// A section has more or fewer entries than the header says.
    WrongCount { order: usize, announced: usize, found: usize },
    /// Some n-grams begin with words that have no entry of their own.
    PrunedContexts { count: usize },
    /// There is no `<unk>`.
    NoUnknown,
    /// There is no `</s>`.
    NoEnd,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WrongCount { order, announced, found } => {
                write!(f, "the header announces {announced} {order}-grams, but there are {found}")
            }
            Self::PrunedContexts { count } => {
                write!(
                    f,
                    "contexts without an entry of their own are scored by backing off: {count}"
                )
            }
            Self::NoUnknown => {
                write!(f, "there is no <unk>, so an unknown word scores {UNLISTED_UNKNOWN}")
            }
            Self::NoEnd => write!(f, "there is no </s>, so the end of a sentence costs nothing"),
        }
    }
}
