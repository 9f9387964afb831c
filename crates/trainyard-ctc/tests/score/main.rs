//! Tests of `trainyard_ctc::score`.

mod align;
mod oracle;
mod tally;

use proptest::test_runner::{Config, RngSeed};
use trainyard_ctc::score::Counts;

/// Substitutions, deletions and insertions.
fn split(counts: Counts) -> [u64; 3] {
    [counts.substitutions, counts.deletions, counts.insertions]
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
