//! Tests of training.

mod bad_input;
mod cases;
mod control;
mod objectives;
mod same_bits;
mod support;
