//! Timings of trainyard-hist.

fn main() {}
