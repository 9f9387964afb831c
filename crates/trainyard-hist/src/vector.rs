//! What the vector kernels share.

/// Lanes of `i64` in the widest vector of any level.
pub(crate) const MAX_LANES: usize = 8;
