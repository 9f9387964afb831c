//! Timings of trainyard-boost.

fn main() {}
