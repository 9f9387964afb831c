//! What can go wrong between ranks.

/// Why an exchange failed. Every rank gets the same error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// One rank's failure, which all have heard of.
    #[error(transparent)]
    Rank(#[from] trainyard_hist::Error),
    #[error("the value does not pass through JSON: {0}")]
    Encoding(String),
    #[error("rank {rank} gave {found} values to add, but rank 0 gave {expected}")]
    Length { rank: usize, expected: u64, found: u64 },
    #[error("rank {rank} gave NaN or infinity to add")]
    NotFinite { rank: usize },
}
