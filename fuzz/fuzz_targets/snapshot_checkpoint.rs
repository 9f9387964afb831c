//! Saved checkpoints, from which training resumes.

#![no_main]

use std::convert::Infallible;

use trainyard_boost::{Dataset, Params, Training};
use trainyard_fuzz::{Outcome, golden_payload, load, payload, training_set};
use trainyard_io::snapshot::Kind;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> Vec<Vec<u8>> {
    let (table, labels, params) = training_set();
    let (params, data) = (stopping_early(params), Dataset::new(&table, &labels));
    let mut seeds = vec![golden_payload("checkpoint-v1.snapshot")];
    let training = Training::new(&params).validation(data).checkpoint_every(1, |checkpoint| {
        seeds.push(payload(checkpoint));
        Ok::<(), Infallible>(())
    });
    training.fit(data).unwrap();
    seeds
}

fn stopping_early(params: Params) -> Params {
    Params { rounds: 3, early_stopping: Some(2), ..params }
}

fn run(bytes: &[u8]) -> Outcome {
    let checkpoint = load(Kind::CHECKPOINT, bytes)?;
    let (table, labels, params) = training_set();
    let (params, data) = (stopping_early(params), Dataset::new(&table, &labels));
    Training::new(&params).validation(data).resume(checkpoint).fit(data)?.model.predict(&table)?;
    Ok(())
}
