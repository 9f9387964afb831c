//! The crate as its users see it.

mod batch;
mod buffer;
mod cmvn;
mod scan;
mod support;
mod transform;
