//! Saved error counts, which are merged and printed.

#![no_main]

use trainyard_ctc::score::{Metric, Scorer, Tally};
use trainyard_fuzz::{Outcome, load, payload};
use trainyard_io::snapshot::Kind;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [Vec<u8>; 1] {
    [payload(&Scorer::default().score(&["a b c", "d"], &["a x", "d e"]).unwrap().tally())]
}

fn run(bytes: &[u8]) -> Outcome {
    let tally: Tally = load(Kind::TALLY, bytes)?;
    let mut total = tally + tally;
    total.record(tally.counts());
    total.to_string();
    assert!(Metric::ALL.iter().all(|&metric| total.metric(metric).is_sign_positive()));
    Ok(())
}
