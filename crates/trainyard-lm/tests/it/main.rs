//! Tests of the whole crate.

mod arpa;
mod estimate;
mod look_up;
mod mutations;
mod oracle;

use proptest::test_runner::{Config, RngSeed};
use trainyard_lm::{EstimateOptions, Estimator, Model};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn estimated(sentences: &[impl AsRef<str>], order: usize, prune: &[u32]) -> Model {
    let mut estimator = Estimator::new(EstimateOptions { order, prune: prune.to_vec() }).unwrap();
    sentences.iter().for_each(|sentence| estimator.add(sentence.as_ref()).unwrap());
    estimator.finish().unwrap().0
}

fn arpa_of(model: &Model) -> String {
    let mut text = Vec::new();
    model.write_arpa(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn image_of(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.write_image(&mut bytes).unwrap();
    assert_eq!(bytes.len() as u64, model.image_bytes());
    bytes
}

/// Sentences of 1 to 8 words, the first of the `words` much more often than the last.
fn skewed_text(sentences: usize, words: u64) -> Vec<String> {
    let mut state = 1_u64;
    let mut below = move |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % bound
    };
    let sentence = |_| {
        let length = below(8) + 1;
        let word = |_| format!("w{}", (0..3).fold(words, |bound, _| below(bound) + 1));
        Vec::from_iter((0..length).map(word)).join(" ")
    };
    (0..sentences).map(sentence).collect()
}
