//! The ARPA text format.

mod entries;
mod lines;
mod read;
mod write;

/// How ARPA files write the logarithm of zero.
pub(crate) const LOG_ZERO: f32 = -99.0;
/// No real back-off comes near this, and sums of smaller ones cannot overflow.
pub(crate) const LARGEST_BACKOFF: f32 = 1e6;
