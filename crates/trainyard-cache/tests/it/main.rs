//! The crate as its users see it.

mod augment;
mod bad_input;
mod cases;
mod changes;
mod common;
mod explicit;
mod frames;
mod full_shuffle;
mod memory;
mod mixing;
mod prefetch;
mod resume;
mod sequences;
mod vectors;
