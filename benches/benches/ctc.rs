//! Timings of trainyard-ctc.

fn main() {}
