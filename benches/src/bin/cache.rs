//! Our side of the `cache` comparison.

fn main() {}
