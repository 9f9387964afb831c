//! The crate as its users see it.

mod batch;
mod buffer;
mod cmvn;
mod kaldi;
mod masks;
mod same_bits;
mod scan;
mod support;
mod transform;
