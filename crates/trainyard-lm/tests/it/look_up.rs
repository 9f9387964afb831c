use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trainyard_lm::{Model, State};

use crate::oracle::{Oracle, models, word};

/// Walks through every n-gram of the oracle, each followed by `tail`.
fn assert_agrees(model: &Model, oracle: &Oracle, tail: &[&'static str]) {
    for ngram in oracle.ngrams.keys() {
        let words = [ngram, tail].concat();
        let mut state = State::EMPTY;
        for end in 1..=words.len() {
            let log10;
            (log10, state) = model.score(state, model.id(words[end - 1]).unwrap());
            assert_eq!(log10, oracle.score(&words[..end]), "{:?}", &words[..end]);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn scores_follow_the_definition_whatever_the_header_counts(
        oracle in models(),
        tail in vec(word(), 0..4),
        factor in proptest::sample::select(&[0, 1, 1, 1 << 40][..]),
    ) {
        let (model, _) = Model::read_arpa(oracle.arpa(|count| count * factor).as_bytes()).unwrap();
        assert_agrees(&model, &oracle, &tail);
    }
}
