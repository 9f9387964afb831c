//! The payload of a language model's snapshot.

#![no_main]

use trainyard_fuzz::{Outcome, language_models, use_language_model};
use trainyard_lm::Model;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> Vec<Vec<u8>> {
    let image = |model: Model| {
        let mut bytes = Vec::new();
        model.write_image(&mut bytes).unwrap();
        bytes
    };
    language_models().map(image).collect()
}

fn run(bytes: &[u8]) -> Outcome {
    use_language_model(&Model::read_image(bytes, bytes.len() as u64)?);
    Ok(())
}
