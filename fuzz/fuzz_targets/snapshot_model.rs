//! Saved models.

#![no_main]

use trainyard_fuzz::{Outcome, golden_payload, load, model, payload, use_model};
use trainyard_io::snapshot::Kind;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [Vec<u8>; 2] {
    [payload(&model()), golden_payload("model-v1.snapshot")]
}

fn run(bytes: &[u8]) -> Outcome {
    use_model(&load(Kind::MODEL, bytes)?)
}
