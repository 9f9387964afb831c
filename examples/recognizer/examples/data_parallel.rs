//! Trains the recognizer's network on several ranks. Each takes its share of every epoch, and all
//! add up their gradients, so their copies of the network stay the same.
//!
//! ```sh
//! cargo build --release -p recognizer --example data_parallel --features mpi
//! mpirun -n 2 target/release/examples/data_parallel
//! ```

use std::process::ExitCode;

use anyhow::{Context, Result};
use recognizer::lines;
use recognizer::network::Network;
use trainyard::cache::{SequenceBatches, SequenceParams};
use trainyard::mpi::World;

fn main() -> ExitCode {
    trainyard::mpi::run(train_and_test)
}

fn train_and_test(world: &World) -> Result<()> {
    let say = |line: String| (world.rank() == 0).then(|| println!("{line}"));
    let (train, test) = lines::load()?;
    let segments = train.segments();
    // Every rank gets the same number of batches, so none is left waiting in a sum.
    let params =
        SequenceParams { max_frames: 100, shard: world.cache_shard(), ..Default::default() };
    let mut network = Network::new(train.features.width());
    for epoch in 1..=8 {
        let mut total = 0.0;
        for batch in SequenceBatches::new(&segments, &params, epoch)? {
            let (loss, mut gradient) = network.gradient(&batch?)?;
            for part in &mut gradient {
                world.sum_floats(part.as_slice_memory_order_mut().context("it has no gaps")?)?;
            }
            network.descend(&gradient, 0.01 / epoch as f32);
            total += loss;
        }
        let loss = world.total(&total)? / segments.len() as f64;
        say(format!("epoch {epoch}, loss {loss:.3} a line"));
    }

    let ours = (world.rank()..test.digits.len()).step_by(world.size());
    let tally = world.total(&test.score(ours, |frames| network.read(frames))?)?;
    say(tally.to_string());
    Ok(())
}
