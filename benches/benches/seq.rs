//! Timings of trainyard-seq.

fn main() {}
