//! Our side of the `decoding` comparison.

fn main() {}
