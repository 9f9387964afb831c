//! Our side of the `seq` comparison.

fn main() {}
