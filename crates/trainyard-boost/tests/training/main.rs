//! Tests of training.

mod bad_input;
mod cases;
mod control;
#[cfg(target_os = "linux")]
mod memory;
mod objectives;
mod parameters;
mod same_bits;
mod support;
