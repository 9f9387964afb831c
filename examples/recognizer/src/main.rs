//! Reads lines of handwritten digits with a network. `examples/recognizer.rs` adds boosted trees.

use anyhow::Result;
use recognizer::training::train_network;
use recognizer::{lines, report};
use trainyard::ctc::score::Tally;

fn main() -> Result<()> {
    train_and_test()?;
    Ok(())
}

fn train_and_test() -> Result<Tally> {
    let (train, test) = lines::load()?;
    let (frames, width) = train.features.frames().dim();
    println!("{} training lines: {frames} frames of {width} values", train.digits.len());
    let network = train_network(&train)?;
    report::test(&test, |frames| network.read(frames))
}

#[test]
fn the_network_misreads_fewer_than_15_digits_in_100() -> Result<()> {
    let tally = train_and_test()?;
    assert!(tally.error_rate().is_some_and(|rate| rate < 0.15), "{tally}");
    Ok(())
}
