//! The program from end to end: one module for each command.

mod frame;
#[allow(dead_code)]
mod support;
