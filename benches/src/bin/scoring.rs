//! Our side of the `scoring` comparison.

fn main() {}
