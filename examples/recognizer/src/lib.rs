//! What the recognizers share: lines of handwritten digits, a network, and the test of a model.
//!
//! Start at `lines.rs`, which turns images into sequences of frames. A model gives each frame a
//! score for each digit and for a blank, and CTC decoding turns those scores into text.

pub mod lines;
pub mod network;
pub mod report;
pub mod training;
