//! Our side of the `trees` comparison.

fn main() {}
