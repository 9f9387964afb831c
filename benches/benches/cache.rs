//! Timings of trainyard-cache.

fn main() {}
