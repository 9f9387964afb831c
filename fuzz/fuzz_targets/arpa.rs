//! Language models in the ARPA format.

#![no_main]

use trainyard_fuzz::{Outcome, language_models, use_language_model};
use trainyard_lm::Model;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> Vec<Vec<u8>> {
    let arpa = |model: Model| {
        let mut text = Vec::new();
        model.write_arpa(&mut text).unwrap();
        text
    };
    language_models().map(arpa).collect()
}

fn run(bytes: &[u8]) -> Outcome {
    let (model, _) = Model::read_arpa(bytes)?;
    let (scores, arpa) = use_language_model(&model);
    let (written, _) = Model::read_arpa(&arpa[..]).unwrap();
    assert_eq!(use_language_model(&written), (scores, arpa));
    Ok(())
}
