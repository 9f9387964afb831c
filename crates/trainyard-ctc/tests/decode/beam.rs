use std::collections::BTreeMap;

use ndarray::{Array2, array};
use proptest::prelude::*;
use trainyard_ctc::{BeamSearch, Error, Hypothesis, LanguageModel, Scores};

use crate::oracle::*;

/// Rewards some pairs of labels, penalises others, and forbids a few.
struct Bigrams {
    weight: f64,
    bound: f64,
}

const NO_MODEL: Bigrams = Bigrams { weight: 0.0, bound: 0.0 };

impl LanguageModel for Bigrams {
    type State = usize;

    fn start(&self) -> usize {
        0
    }

    fn extend(&self, &previous: &usize, label: usize) -> (usize, f64) {
        let forbidden = self.weight > 0.0 && (previous, label) == (2, 1);
        (
            label,
            if forbidden {
                IMPOSSIBLE
            } else {
                self.weight * ((previous * 5 + label) as f64).sin()
            },
        )
    }

    fn finish(&self, &last: &usize) -> f64 {
        -self.weight * last as f64 / 3.0
    }

    fn max_score(&self) -> f64 {
        self.bound
    }
}

impl Bigrams {
    fn prefix_score(&self, labels: &[usize]) -> f64 {
        [0].iter()
            .chain(labels)
            .zip(labels)
            .map(|(previous, &label)| self.extend(previous, label).1)
            .sum()
    }

    /// Ranks labellings with their log-probabilities as the search should.
    fn rank(&self, labellings: impl IntoIterator<Item = (Vec<usize>, f64)>) -> Vec<Hypothesis> {
        let mut ranked = Vec::from_iter(labellings.into_iter().map(|(labels, log_probability)| {
            let mut one = Hypothesis::default();
            one.model_score = self.prefix_score(&labels) + self.finish(labels.last().unwrap_or(&0));
            (one.labels, one.log_probability) = (labels, log_probability);
            one
        }));
        ranked.retain(|hypothesis| hypothesis.score() > IMPOSSIBLE);
        ranked.sort_by(|a, b| b.score().total_cmp(&a.score()));
        ranked
    }
}

/// The textbook search with blank 0, which tries every class after every prefix.
fn plain_search(logs: &Array2<f64>, width: usize, model: &Bigrams) -> Vec<Hypothesis> {
    let mut beam = vec![(Vec::new(), [0.0, IMPOSSIBLE])];
    for row in logs.rows() {
        let mut next = BTreeMap::new();
        let mut add = |prefix: Vec<usize>, ending: usize, log| {
            let logs = next.entry(prefix).or_insert([IMPOSSIBLE; 2]);
            logs[ending] = log_add(logs[ending], log);
        };
        for (prefix, [in_blank, in_label]) in beam {
            add(prefix.clone(), 0, log_add(in_blank, in_label) + row[0]);
            for class in 1..row.len() {
                let mut source = log_add(in_blank, in_label);
                if prefix.last() == Some(&class) {
                    add(prefix.clone(), 1, in_label + row[class]);
                    source = in_blank;
                }
                add([&prefix[..], &[class]].concat(), 1, source + row[class]);
            }
        }
        let score = |(prefix, [a, b]): &(Vec<usize>, [f64; 2])| {
            log_add(*a, *b) + model.prefix_score(prefix)
        };
        let mut scored = Vec::from_iter(next.into_iter().map(|entry| (score(&entry), entry)));
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        beam = scored.into_iter().take(width).map(|(_, entry)| entry).collect();
    }
    let ranked = model.rank(beam.into_iter().map(|(prefix, [a, b])| (prefix, log_add(a, b))));
    let close = ranked.iter().take(4).filter(|one| one.score() > ranked[0].score() - 0.1).count();
    let is_close_finish = close > 1 && ranked[0].labels.len() <= 4 * width;
    model.rank(ranked.into_iter().enumerate().map(|(place, one)| {
        let is_finalist = is_close_finish && place < close;
        let log =
            if is_finalist { forward(logs, &one.labels, log_add).1 } else { one.log_probability };
        (one.labels, log)
    }))
}

#[track_caller]
fn assert_same(found: &[Hypothesis], expected: &[Hypothesis]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(found.labels, expected.labels);
        assert_close(found.log_probability, expected.log_probability, 1e-11);
        assert_close(found.model_score, expected.model_score, 1e-11);
    }
}

fn whole_beam(width: usize) -> BeamSearch {
    BeamSearch::new(width).unwrap().n_best(width).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_wide_beam_equals_exhaustive_search(seed: u64, frames in 0..6usize, classes in 2..5usize, blank in 0..4usize) {
        let (logits, _) = random(seed, (frames, classes), 0, 8.0);
        let (scores, blank) = (Scores::logits(&logits), blank % classes);
        let labellings = exhaustive(&log_softmax(&logits), blank, log_add);
        assert_same(&whole_beam(999).decode(scores, blank).unwrap(), &NO_MODEL.rank(labellings.clone()));
        let model = Bigrams { weight: 2.0, bound: 2.0 };
        let found = whole_beam(999).language_model(&model).decode(scores, blank).unwrap();
        assert_same(&found, &model.rank(labellings));
    }

    #[test]
    fn a_narrow_beam_equals_the_textbook_search(seed: u64, frames in 1..25usize, classes in prop::sample::select(vec![2, 3, 4, 9, 70]), width in 1..12usize, spread in 1.0..30.0) {
        let (logits, _) = random(seed, (frames, classes), 0, spread);
        let (scores, logs) = (Scores::logits(&logits), log_softmax(&logits));
        assert_same(&whole_beam(width).decode(scores, 0).unwrap(), &plain_search(&logs, width, &NO_MODEL));
        let best = BeamSearch::new(width).unwrap().decode(scores, 0).unwrap();
        assert_same(&best, &plain_search(&logs, width, &NO_MODEL)[..1]);
        let expected = plain_search(&logs, width, &Bigrams { weight: 1.5, bound: 1.5 });
        for bound in [1.5, f64::INFINITY] {
            let search = whole_beam(width).language_model(Bigrams { weight: 1.5, bound });
            assert_same(&search.decode(scores, 0).unwrap(), &expected);
        }
    }
}

#[test]
fn a_long_search_keeps_its_prefixes_and_their_probabilities() {
    // Enough prefixes come and go for the tree of them to be swept several times.
    let (mut logits, _) = random(3, (20_000, 6), 0, 3.0);
    let path = Vec::from_iter((0..20_000).map(|frame| frame * frame / 7 % 6));
    path.iter().enumerate().for_each(|(frame, &class)| logits[[frame, class]] = 40.0);
    let found = whole_beam(70).decode(Scores::logits(&logits), 0).unwrap();
    assert_eq!(found[0].labels, collapse(&path, 0));
    assert_close(found[0].log_probability, 0.0, 1e-9);
    assert_eq!(BTreeMap::from_iter(found.iter().map(|one| (&one.labels, ()))).len(), 70);
}

#[test]
fn ties_neither_overfill_nor_empty_the_beam() {
    let found = whole_beam(7).decode(Scores::logits(&Array2::<f32>::zeros((9, 30))), 0).unwrap();
    assert_eq!(found.len(), 7);
}

#[test]
fn zero_probabilities_leave_the_beam() {
    let frames = array![[0.25, 0.5, 0.25], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let expected = NO_MODEL.rank(exhaustive(&frames.ln(), 0, log_add));
    assert_same(&whole_beam(9).decode(Scores::probabilities(&frames), 0).unwrap(), &expected);
}

#[test]
fn refuses_bad_settings_models_and_scores() {
    assert_eq!(BeamSearch::new(0).unwrap_err(), Error::InvalidBeamWidth { width: 0 });
    assert!(BeamSearch::new(usize::MAX).is_err());
    assert_eq!(whole_beam(2).n_best(3).unwrap_err(), Error::InvalidNBest { n_best: 3, width: 2 });
    let frames = array![[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [f64::NAN, 0.0, 0.0]];
    let fault = |weight, bound| {
        let search = whole_beam(4).language_model(Bigrams { weight, bound });
        search.decode(Scores::probabilities(&frames), 0).unwrap_err()
    };
    assert!(matches!(fault(0.0, 0.0), Error::InvalidScore { frame: 2, class: 0, .. }));
    assert_eq!(fault(1.0, 1.0), Error::NoHypothesis { frames: 2 });
    for (weight, bound) in [(1.0, 0.0), (f64::NAN, 0.0), (0.0, f64::NAN), (1e4, f64::INFINITY)] {
        assert!(matches!(fault(weight, bound), Error::InvalidModelScore { .. }));
    }
}
