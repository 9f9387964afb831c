//! Timings of trainyard-io.

fn main() {}
