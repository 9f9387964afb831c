//! Tests of the whole crate.

mod look_up;
mod oracle;
