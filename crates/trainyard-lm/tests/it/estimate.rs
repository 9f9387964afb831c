use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use trainyard_lm::{Bounds, Error, EstimateOptions, Estimator, Model, Note, State};

use crate::{arpa_of, estimated, image_of, seeded, skewed_text};

/// Interpolated modified Kneser-Ney, straight from its definition.
struct KneserNey<'a> {
    adjusted: BTreeMap<Vec<&'a str>, f64>,
}

impl<'a> KneserNey<'a> {
    fn new(sentences: &'a [String], order: usize) -> Self {
        let (mut adjusted, mut seen) = (BTreeMap::new(), BTreeSet::new());
        for sentence in sentences {
            let words = [vec!["<s>"], sentence.split(' ').collect(), vec!["</s>"]].concat();
            for ngram in (2..=order).flat_map(|length| words.windows(length)) {
                if ngram.len() == order || ngram[0] == "<s>" {
                    *adjusted.entry(ngram.to_vec()).or_default() += 1.0;
                }
                if seen.insert(ngram.to_vec()) {
                    *adjusted.entry(ngram[1..].to_vec()).or_default() += 1.0;
                }
            }
        }
        Self { adjusted }
    }

    fn probability(&self, ngram: &[&str]) -> f64 {
        let of_length =
            |length| self.adjusted.iter().filter(move |(words, _)| words.len() == length);
        let Some((_, context)) = ngram.split_last() else {
            return 1.0 / (of_length(1).count() + ["<unk>"].len()) as f64;
        };
        let having =
            |k: f64| of_length(ngram.len()).filter(|&(_, &count)| count == k).count() as f64;
        let y = having(1.0) / (having(1.0) + 2.0 * having(2.0));
        let discounts = [1.0, 2.0, 3.0].map(|k| k - (k + 1.0) * y * having(k + 1.0) / having(k));
        let (mut total, mut own, mut set_aside) = (0.0, 0.0, 0.0);
        for (words, &count) in
            of_length(ngram.len()).filter(|(words, _)| words.starts_with(context))
        {
            let discount = discounts[count.min(3.0) as usize - 1];
            total += count;
            set_aside += discount;
            own += if words == ngram { count - discount } else { 0.0 };
        }
        let shorter = self.probability(&ngram[1..]);
        if total == 0.0 { shorter } else { (own + set_aside * shorter) / total }
    }
}

#[test]
fn probabilities_are_those_of_the_definition() {
    let text = skewed_text(403, 150);
    let (train, held_out) = text.split_at(400);
    let (model, oracle) = (estimated(train, 3, &[]), KneserNey::new(train, 3));
    for sentence in held_out.iter().chain(&train[..3]).map(String::as_str).chain(["w1 new w2"]) {
        let words = [vec!["<s>"], sentence.split(' ').collect(), vec!["</s>"]].concat();
        for (end, log10) in (1_usize..).zip(model.score_words(sentence, Bounds::SENTENCE)) {
            let ngram = &words[end.saturating_sub(2)..=end];
            assert!(
                (oracle.probability(ngram).log10() - f64::from(log10)).abs() < 1e-5,
                "{ngram:?}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_state_shares_out_exactly_one(
        mut text in vec("[a-d]( [a-f]){0,6}( <unk>)?", 1..40),
        mut prune in vec(0..3_u32, 1..=5),
        walk in "([a-g] ){0,5}",
    ) {
        prune.sort_unstable();
        // One word must outlast the pruning.
        text.push("a a a".into());
        let model = estimated(&text, prune.len(), &prune);
        let mut states = vec![State::EMPTY, model.start()];
        for word in text[0].split(' ').chain(walk.split_whitespace()) {
            states.push(model.score(states[states.len() - 1], model.id_or_unknown(word)).1);
        }
        for state in states {
            let share = |id| 10_f64.powf(model.score(state, id).0.into());
            let sum: f64 = (0..model.words().len() as u32).map(share).sum();
            prop_assert!((sum - 1.0).abs() < 1e-5, "{sum}");
        }
    }
}

#[test]
fn pruning_goes_by_how_often_an_ngram_occurs() {
    let text = ["a b", "a b", "a b", "a c", "a c", "d"];
    assert_eq!(estimated(&text, 3, &[]).counts(), [7, 7, 5]);
    assert_eq!(estimated(&text, 3, &[0, 1]).counts(), [7, 5, 4]);
    assert_eq!(estimated(&text, 3, &[1, 1, 2]).counts(), [6, 5, 2]);
    let mut estimator = Estimator::new(EstimateOptions { order: 3, prune: vec![1] }).unwrap();
    estimator.add("a b").unwrap();
    assert!(estimator.finish().unwrap_err().to_string().contains("leave no word"));
}

#[test]
fn markers_blank_lines_and_refused_sentences_leave_no_trace() {
    let mut estimator = Estimator::new(EstimateOptions::default()).unwrap();
    assert!(estimator.add("stray </s> <s> words").is_err());
    for sentence in ["<s> a\tb </s>", "", "<s> </s>", " <UNK>\u{a0}a\u{3000}"] {
        estimator.add(sentence).unwrap();
    }
    let (model, notes) = estimator.finish().unwrap();
    assert_eq!(arpa_of(&model), arpa_of(&estimated(&["a b", "<unk> a"], 3, &[])));
    assert_eq!(notes, [Note::FixedDiscounts { orders: vec![1, 2, 3] }]);
}

#[test]
fn bad_options_and_empty_texts_are_refused() {
    for (order, prune) in [(0, vec![]), (256, vec![]), (2, vec![0, 0, 1]), (3, vec![1, 0])] {
        let refused = Estimator::new(EstimateOptions { order, prune });
        assert!(matches!(refused, Err(Error::InvalidOptions(_))));
    }
    let empty = Estimator::new(EstimateOptions::default()).unwrap();
    assert!(matches!(empty.finish(), Err(Error::NoText)));
}

/// Large enough for several batches, blocks and parts, and for every path that uses threads.
#[test]
fn a_large_model_has_the_same_bits_on_any_threads_and_after_reading() {
    let text = skewed_text(18_000, 20_000);
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let model = estimated(&text, 2, &[]);
            assert!(model.counts()[1] > 1 << 16);
            let arpa = arpa_of(&model);
            let read = Model::read_arpa(arpa.as_bytes()).unwrap().0;
            assert!(arpa_of(&read) == arpa);
            (image_of(&model), image_of(&read), arpa)
        })
    };
    let (alone, together) = (on_threads(1), on_threads(3));
    assert!(alone == together);

    let damaged = together.2.replace("\n\n\\end", "\n-1 w1 stranger\n\\end");
    let message = Model::read_arpa(damaged.as_bytes()).unwrap_err().to_string();
    assert!(message.starts_with(&format!("line {}: ", damaged.lines().count() - 1)), "{message}");
}
