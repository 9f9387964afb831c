//! The mixing score.

use proptest::prelude::*;
use trainyard_cache::{Batches, Mixing, Source, Stream};

use crate::common::*;

/// The pairs of labels in a list that differ, and all pairs.
fn pairs(labels: &[u8]) -> (f64, f64) {
    let all = (0..labels.len()).flat_map(|i| (0..i).map(move |j| labels[i] != labels[j]));
    (all.clone().filter(|&differ| differ).count() as f64, all.count() as f64)
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn the_score_matches_a_count_of_all_pairs(
        batches in prop::collection::vec(prop::collection::vec(0..3u8, 0..6), 0..5),
    ) {
        let mut mixing = Mixing::default();
        batches.iter().for_each(|batch| mixing.add_batch(batch));
        let within = batches.iter().map(|b| pairs(b)).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let overall = pairs(&batches.concat());
        let expected = (within.0 / within.1) / (overall.0 / overall.1);
        prop_assert_eq!(mixing.score(), Some(expected).filter(|score| score.is_finite()));
    }
}

#[test]
fn shuffling_segments_mixes_a_sorted_corpus() {
    fn score<'a>(source: impl Source<'a>, capacity: usize) -> f64 {
        let mut mixing = Mixing::default();
        for batch in Batches::new(source, &shuffled(capacity, 50), 0).unwrap() {
            mixing.add_batch(batch.unwrap().origins.iter().map(|origin| origin.segment / 100));
        }
        mixing.score().unwrap()
    }
    let segments = numbered(&[10; 1000]);
    assert_eq!(score(Stream::new(&segments), 500), 0.0);
    assert!(score(&segments, 500) > 0.97);
    assert!((score(Stream::new(&segments), 10_000) - 1.0).abs() < 0.01);
}
