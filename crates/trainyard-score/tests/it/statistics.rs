//! Intervals and the paired test, against what theory gives.

use trainyard_score::{Bootstrap, Counts, Error, Missing, Options, Scorer, Unit};

use crate::{on_threads, transcripts};

fn block(errors: u64, length: u64) -> Counts {
    Counts { hits: length - errors, substitutions: errors, ..Counts::default() }
}

#[test]
fn the_interval_has_the_width_of_the_normal_approximation() {
    // From few blocks, all drawn singly, to many equal ones, drawn together.
    for (count, kinds) in [(200, 100), (3001, 1000), (30_001, 2)] {
        let errors: Vec<u64> = (0..count).map(|index| index * 7 % kinds).collect();
        let rates = || errors.iter().map(|&errors| errors as f64 / 1000.0);
        let mean = rates().sum::<f64>() / count as f64;
        let spread = rates().map(|rate| (rate - mean).powi(2)).sum::<f64>().sqrt() / count as f64;
        let blocks = errors.iter().map(|&errors| block(errors, 1000));
        let interval = Bootstrap::default().interval(blocks).unwrap().unwrap();
        for distance in [mean - interval.low, interval.high - mean] {
            assert!((distance / spread - 1.96).abs() < 0.2, "{count}: {}", distance / spread);
        }
    }
}

#[test]
fn only_the_seed_changes_the_result() {
    let pairs: Vec<_> =
        (0..600).map(|n| (block(n % 7, 9 + n), block(n * n % 11, 10 + n))).collect();
    let compare = |seed| Bootstrap { seed, ..Bootstrap::default() }.compare(pairs.clone()).unwrap();
    let reversed = on_threads(3, || Bootstrap::default().compare(pairs.iter().rev().copied()));
    assert_eq!(on_threads(1, || compare(0)), reversed.unwrap());
    assert_ne!(compare(0), compare(1));
}

#[test]
fn the_p_value_is_the_sign_test_when_differences_are_all_one() {
    let pairs = [((1, 0), 8), ((0, 1), 2), ((2, 2), 30)]
        .into_iter()
        .flat_map(|((a, b), count)| std::iter::repeat_n((block(a, 7), block(b, 7)), count));
    let bootstrap = Bootstrap { resamples: 20_000, ..Bootstrap::default() };
    let comparison = bootstrap.compare(pairs).unwrap().unwrap();
    assert_eq!((comparison.utterances, comparison.difference), (40, -6.0 / 280.0));
    assert!((comparison.p_value - 2.0 * (1.0 + 10.0 + 45.0) / 1024.0).abs() < 0.01);
    assert!((0.94..0.99).contains(&comparison.probability_of_improvement));
    assert!(comparison.interval.low < comparison.difference);

    let same = bootstrap.compare([(block(1, 5), block(1, 5)), (block(0, 3), block(0, 3))]);
    let same = same.unwrap().unwrap();
    assert_eq!(
        (same.p_value, same.probability_of_improvement, same.interval.high),
        (1.0, 0.0, 0.0)
    );
}

#[test]
fn too_little_data_gives_no_interval_and_bad_settings_an_error() {
    let bootstrap = Bootstrap::default();
    let silent = Counts { insertions: 1, ..Counts::default() };
    for blocks in [vec![], vec![block(1, 5)], vec![silent, silent]] {
        assert_eq!(bootstrap.compare(blocks.iter().map(|&block| (block, block))), Ok(None));
        assert_eq!(bootstrap.interval(blocks), Ok(None));
    }
    assert_eq!(bootstrap.interval([silent, block(0, 2)]).unwrap().unwrap().high, 0.5);
    for confidence in [0.0, 1.0, 95.0, f64::NAN] {
        let error = Bootstrap { confidence, ..bootstrap }.interval([]).unwrap_err();
        assert!(matches!(error, Error::InvalidConfidence(_)));
    }
    assert_eq!(
        Bootstrap { resamples: 0, ..bootstrap }.interval([]),
        Err(Error::InvalidResamples(0))
    );
}

#[test]
fn reports_are_compared_on_what_both_scored() {
    let options = Options { missing: Missing::Skip, ..Options::default() };
    let score = |options, references, hypotheses| {
        Scorer::new(options).score_by_id(transcripts(references), transcripts(hypotheses)).unwrap()
    };
    let references = [("1", "a"), ("2", "b"), ("3", "c"), ("4", "d")];
    let first = score(options, &references, &[("2", "x"), ("3", "c"), ("4", "x")]);
    let compare = |second| first.compare(&second, Bootstrap::default());
    let comparison = compare(score(options, &references, &references[..3])).unwrap().unwrap();
    assert_eq!((comparison.utterances, comparison.difference), (2, -0.5));

    let letters = Options { unit: Unit::Char, ..options };
    assert_eq!(compare(score(letters, &references, &references)), Err(Error::NotPaired("options")));
    let others = [("1", "a"), ("2", "b"), ("3", "z"), ("4", "d")];
    assert_eq!(compare(score(options, &others, &others)), Err(Error::NotPaired("references")));
}
