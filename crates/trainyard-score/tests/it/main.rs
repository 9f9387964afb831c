//! Tests of `trainyard_score`.

mod align;
mod alternatives;
mod breakdowns;
mod cases;
mod compounds;
mod corpus;
mod data;
mod evaluation;
#[cfg(feature = "views")]
mod hints;
mod jiwer;
mod normalizing;
mod oracle;
mod statistics;
mod stop;
mod tally;
mod text;
#[cfg(feature = "views")]
mod views;

use proptest::test_runner::{Config, RngSeed};
use trainyard_score::{Counts, Options, Scorer, Transcript};

/// Substitutions, deletions and insertions.
fn split(counts: Counts) -> [u64; 3] {
    [counts.substitutions, counts.deletions, counts.insertions]
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn counts(options: Options, reference: &str, hypothesis: &str) -> Counts {
    Scorer::new(options).align(reference, hypothesis).unwrap().counts()
}

/// Transcripts from ids and texts, on lines numbered from 1.
fn transcripts<'a>(lines: &[(&'a str, &'a str)]) -> Vec<Transcript<'a>> {
    lines.iter().zip(1..).map(|(&(id, text), line)| Transcript { id, text, line }).collect()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
