//! Reads lines of handwritten digits with a network. `examples/trees.rs` does so with boosted trees.

use anyhow::Result;
use recognizer::lines::{self, Lines};
use recognizer::network::Network;
use recognizer::report;
use trainyard::cache::{SequenceBatches, SequenceParams};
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

/// The cache serves batches of whole lines, in a new order for each epoch.
fn train_network(lines: &Lines) -> Result<Network> {
    let segments = lines.segments();
    let params = SequenceParams { max_frames: 200, ..Default::default() };
    let mut network = Network::new(lines.features.width());
    for epoch in 1..=8 {
        let mut total = 0.0;
        for batch in SequenceBatches::new(&segments, &params, epoch)? {
            let (loss, gradient) = network.gradient(&batch?)?;
            network.descend(&gradient, 0.01 / epoch as f32);
            total += loss;
        }
        println!("network: epoch {epoch}, loss {:.3} a line", total / segments.len() as f64);
    }
    Ok(network)
}

#[test]
fn the_network_misreads_fewer_than_15_digits_in_100() -> Result<()> {
    let tally = train_and_test()?;
    assert!(tally.error_rate().is_some_and(|rate| rate < 0.15), "{tally}");
    Ok(())
}
