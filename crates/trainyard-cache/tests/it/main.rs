//! The crate as its users see it.

mod bad_input;
mod cases;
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
