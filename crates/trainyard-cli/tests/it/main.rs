//! The program from end to end: one module for each command.

mod bins;
mod export;
mod frame;
mod predict;
mod score;
mod support;
mod train;
