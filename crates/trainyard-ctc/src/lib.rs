//! CTC decoding, loss and forced alignment, and word error rates.

pub mod score;
