//! Long work gives up when it is asked to.

use std::sync::atomic::{AtomicUsize, Ordering};

use trainyard_score::{Bootstrap, Error, Evaluation, Options, Rules, Scorer, Stop};

use crate::transcripts;

/// Runs `work` with a stop that says yes from its fourth question on.
fn impatiently<T>(work: impl FnOnce(Stop) -> Result<T, Error>) -> Option<Error> {
    let questions = AtomicUsize::new(0);
    work(Stop::when(&|| questions.fetch_add(1, Ordering::Relaxed) >= 3)).err()
}

#[test]
fn scoring_stops_within_one_long_pair() {
    let (reference, hypothesis) = ("a b ".repeat(2000), "c b b ".repeat(2000));
    for rules in [Rules::KALDI, Rules::SCLITE] {
        let scorer = Scorer::new(Options { rules, ..Options::default() });
        let [left, right] = [&reference[..], &hypothesis[..]].map(std::iter::once);
        assert_eq!(impatiently(|stop| scorer.score_until(left, right, stop)), Some(Error::Stopped));
        let [left, right] = [&reference, &hypothesis].map(|text| transcripts(&[("u", text)]));
        let by_id = impatiently(|stop| scorer.score_by_id_until(left, right, stop));
        assert_eq!(by_id, Some(Error::Stopped));
    }
}

#[test]
fn a_stopped_interval_is_not_remembered() {
    let report = || Scorer::default().score(&["a b", "c", "d"], &["a x", "c", "e"]).unwrap();
    let evaluation = Evaluation::new("", "", report(), Bootstrap::default()).unwrap();
    let system = &evaluation.systems()[0];
    assert_eq!(impatiently(|stop| system.interval_until(stop)), Some(Error::Stopped));
    assert_eq!(system.interval(), report().interval(Bootstrap::default()).unwrap());
    let evaluation = evaluation.with_system("second", report()).unwrap();
    let paired = impatiently(|stop| evaluation.comparison_until(&evaluation.systems()[1], stop));
    assert_eq!(paired, Some(Error::Stopped));
}
