//! The program from end to end: one module for each command.

mod align;
mod automatic;
mod bins;
mod columns;
mod decode;
mod decode_words;
mod evaluate;
mod explain;
mod export;
mod frame;
mod golden;
mod held_out;
mod lm;
mod losses;
mod manual;
#[cfg(feature = "mpi")]
mod mpi;
mod normalizing;
mod parameters;
mod predict;
mod real_browser;
mod real_browser_score;
mod real_lightgbm;
mod score;
mod score_breakdowns;
mod shuffle;
mod support;
mod train;
#[cfg(unix)]
mod writing;
