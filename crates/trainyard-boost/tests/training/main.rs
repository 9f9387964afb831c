//! Tests of training.

mod automatic;
mod bad_input;
mod cases;
mod control;
mod folds;
#[cfg(target_os = "linux")]
mod memory;
mod objectives;
mod options;
mod parameters;
mod real_lightgbm;
mod same_bits;
mod stepper;
mod support;
