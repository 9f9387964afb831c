//! Trains the network.

use anyhow::Result;
use trainyard::cache::{SequenceBatches, SequenceParams};

use crate::lines::Lines;
use crate::network::Network;

/// The cache serves batches of whole lines, in a new order for each epoch.
pub fn train_network(lines: &Lines) -> Result<Network> {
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
