use std::fmt;

use crate::builder::UNLISTED_UNKNOWN;

/// Something odd about an ARPA file or a text, which gave a sound model all the same.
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
    /// The counts of these orders gave no usable discounts.
    FixedDiscounts { orders: Vec<usize> },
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
            Self::FixedDiscounts { orders } => {
                let orders = Vec::from_iter(orders.iter().map(usize::to_string)).join(", ");
                write!(
                    f,
                    "the text is too small or too regular to estimate discounts from, \
                     so fixed ones are used at order {orders}"
                )
            }
            Self::NoEnd => write!(f, "there is no </s>, so the end of a sentence costs nothing"),
        }
    }
}
