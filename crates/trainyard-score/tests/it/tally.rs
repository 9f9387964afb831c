//! The accumulator.

use proptest::collection::vec;
use proptest::prelude::*;
use trainyard_score::{Aligner, Classes, Counts, Error, Metric, References, Side, Tally};

use crate::seeded;

#[test]
fn bad_labels_are_refused() {
    let classes = Classes { count: 4, blank: 3 };
    let fault = |labels, offsets| References::packed(labels, offsets, classes).unwrap_err();
    let side = Side::Reference;
    assert_eq!(fault(&[0, 1, 3], &[0, 1, 3]), Error::BlankLabel { side, sequence: 1, position: 1 });
    assert_eq!(
        fault(&[4], &[0, 1]),
        Error::LabelOutOfRange { side, sequence: 0, position: 0, label: 4, classes: 4 }
    );
    for (offsets, index) in
        [(&[][..], 0), (&[0], 0), (&[1, 2], 0), (&[0, 1], 1), (&[0, 3, 2], 1), (&[0, 2, 1, 2], 2)]
    {
        assert_eq!(fault(&[0, 1], offsets), Error::InvalidOffset { index, labels: 2 });
    }
    let error = References::packed(&[], &[0], Classes { count: 4, blank: 4 }).unwrap_err();
    assert_eq!(error, Error::BlankOutOfRange { blank: 4, classes: 4 });

    let references = References::packed(&[0], &[0, 1], classes).unwrap();
    let fault = |hypotheses: &[[usize; 1]]| Aligner::default().score_labels(references, hypotheses);
    assert_eq!(fault(&[[0], [0]]), Err(Error::CountMismatch { references: 1, hypotheses: 2 }));
    let side = Side::Hypothesis;
    assert_eq!(fault(&[[3]]), Err(Error::BlankLabel { side, sequence: 0, position: 0 }));
}

const SAMPLE: Counts = Counts { hits: 4, substitutions: 1, deletions: 3, insertions: 2 };

#[test]
fn names_printing_and_reset() {
    let mut tally = Tally::from(SAMPLE);
    tally.record(Counts { hits: 2, ..Counts::default() });
    assert_eq!(
        tally.to_string(),
        "error rate 60.00% (1 sub, 3 del, 2 ins in 10 tokens, 2 utterances) error=0.3750 \
         substitution_error=0.0625 deletion_error=0.1875 insertion_error=0.1250 \
         sequence_error=0.5000"
    );
    assert_eq!(tally.sentence_error_rate(), Some(0.5));
    assert_eq!(tally.metric("net.valid.insertion_error".parse().unwrap()), 0.125);
    assert!(matches!("accuracy".parse::<Metric>(), Err(Error::UnknownName { .. })));
    assert_eq!(Tally::TYPE_NAME, "ctc_edit_distance");

    tally.reset();
    assert_eq!(Metric::ALL.map(|metric| tally.metric(metric)), [0.0; 5]);
    assert_eq!((tally.error_rate(), tally.sentence_error_rate()), (None, None));
    assert!(tally.to_string().starts_with("no error rate"));
}

#[test]
fn a_saved_tally_that_contradicts_itself_is_refused() {
    let saved = serde_json::to_string(&Tally::from(SAMPLE)).unwrap();
    for (right, wrong) in [
        ("\"utterances\":1", "\"utterances\":0"),
        ("\"wrong_utterances\":1", "\"wrong_utterances\":0"),
        ("\"deletions\":3", "\"deletions\":0"),
        ("\"shares\":[", "\"shares\":[99"),
    ] {
        let error = serde_json::from_str::<Tally>(&saved.replace(right, wrong)).unwrap_err();
        assert!(error.to_string().contains("the saved tally is not valid"), "{error}");
    }
}

#[test]
fn a_saved_tally_whose_tokens_have_no_utterance_is_refused() {
    let empty = serde_json::to_string(&Tally::default()).unwrap();
    for field in ["\"hits\":", "\"insertions\":"] {
        let saved = empty.replace(&format!("{field}0"), &format!("{field}1"));
        let error = serde_json::from_str::<Tally>(&saved).unwrap_err();
        assert!(error.to_string().contains("belong to no utterance"), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_grouping_gives_the_same_tally_and_it_survives_saving(
        counts in vec([0..50u64, 0..5, 0..5, 0..5], 0..40),
        group in 1..10usize,
    ) {
        let tallies: Vec<Tally> = counts
            .into_iter()
            .map(|[hits, substitutions, deletions, insertions]| {
                Counts { hits, substitutions, deletions, insertions }.into()
            })
            .collect();
        let whole: Tally = tallies.iter().copied().sum();
        let groups = tallies.rchunks(group).map(|group| group.iter().copied().sum::<Tally>());
        prop_assert_eq!(groups.sum::<Tally>(), whole);
        let saved = serde_json::to_string(&whole).unwrap();
        prop_assert_eq!(serde_json::from_str::<Tally>(&saved).unwrap(), whole);
    }
}
