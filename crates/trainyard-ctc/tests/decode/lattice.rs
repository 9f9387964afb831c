//! Loss, gradient and forced alignment.

use ndarray::{Array2, array};
use proptest::prelude::*;
use trainyard_ctc::{Error, ScoreKind, Scores, forced_align, loss, loss_and_gradient};

use crate::oracle::*;

fn check_against_the_textbook(logs: &Array2<f64>, target: &[usize], tolerance: f64) {
    let scores = Scores::log_probabilities(logs);
    let (_, total) = forward(logs, target, log_add);
    if total == IMPOSSIBLE {
        let error = loss_and_gradient(scores, target, 0).unwrap_err();
        assert!(matches!(error, Error::TargetTooLong { .. } | Error::ImpossibleTarget));
        assert_eq!(forced_align(scores, target, 0), Err(error));
        return;
    }
    let found = loss_and_gradient(scores, target, 0).unwrap();
    assert_close(found.value, -total, 1e-12);
    assert_eq!(loss(scores, target, 0), Ok(found.value));
    found.gradient.iter().zip(&posteriors(logs, target)).for_each(|(slope, posterior)| {
        assert_close(-slope, *posterior, tolerance);
    });

    let alignment = forced_align(scores, target, 0).unwrap();
    assert_eq!(alignment.log_probability, forward(logs, target, f64::max).1);
    assert_eq!(alignment.log_probability, path_log(logs, &alignment.path));
    assert_eq!(collapse(&alignment.path, 0), target);
    let mut painted = vec![0; logs.nrows()];
    for token in &alignment.tokens {
        painted[token.frames.clone()].fill(token.label);
        let sum: f64 = token.frames.clone().map(|frame| logs[[frame, token.label]].exp()).sum();
        assert_close(token.confidence, sum / token.frames.len() as f64, 1e-12);
    }
    assert_eq!((painted, alignment.tokens.len()), (alignment.path, target.len()));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn equals_the_enumeration_of_paths(seed: u64, frames in 0..6usize, classes in 2..4usize, blank in 0..4usize) {
        let (logits, _) = random(seed, (frames, classes), 0, 6.0);
        let (logs, scores, blank) = (log_softmax(&logits), Scores::logits(&logits), blank % classes);
        for (target, total) in exhaustive(&logs, blank, log_add) {
            assert_close(loss(scores, &target, blank).unwrap(), -total, 1e-13);
        }
        for (target, best) in exhaustive(&logs, blank, f64::max) {
            assert_close(forced_align(scores, &target, blank).unwrap().log_probability, best, 1e-13);
        }
    }

    #[test]
    fn equals_the_textbook_tables(seed: u64, frames in 1..90usize, labels in 0..50usize, classes in 2..24usize, spread in prop::sample::select(vec![0.0, 5.0, 100.0, 3000.0]), holes: bool) {
        let (mut logits, target) = random(seed, (frames, classes), labels, spread);
        if holes {
            logits.iter_mut().step_by(7).for_each(|logit| *logit = IMPOSSIBLE);
        }
        check_against_the_textbook(&log_softmax(&logits), &target, 1e-9);
    }
}

#[test]
fn checkpointed_lattices_equal_the_textbook_tables() {
    for (frames, labels, spread) in
        [(1500, 300, 4.0), (1023, 400, 200.0), (700, 600, 0.0), (9000, 31, 9.0)]
    {
        let (logits, target) = random(5, (frames, 12), labels, spread);
        check_against_the_textbook(&log_softmax(&logits), &target, 1e-8);
    }
    let (logits, _) = random(6, (640, 12), 0, 3.0);
    let with_no_frame_to_spare = Vec::from_iter((0..640).map(|at| 1 + at % 11));
    check_against_the_textbook(&log_softmax(&logits), &with_no_frame_to_spare, 1e-9);
}

#[test]
fn the_gradient_is_the_slope_for_each_kind() {
    let (logits, target) = random(2, (14, 5), 6, 4.0);
    let logs = log_softmax(&logits);
    let inputs = [
        (ScoreKind::Probabilities, logs.exp()),
        (ScoreKind::LogProbabilities, logs),
        (ScoreKind::Logits, logits),
    ];
    for (kind, values) in inputs {
        let found = loss_and_gradient(Scores::new(&values, kind), &target, 0).unwrap();
        for (place, &slope) in found.gradient.indexed_iter() {
            let moved = |step| {
                let mut values = values.clone();
                values[place] += step;
                loss(Scores::new(&values, kind), &target, 0).unwrap()
            };
            assert_close(slope, (moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-6);
        }
    }
}

#[test]
fn a_tiny_probability_keeps_its_slope() {
    // With `p` for the tiny one, the target has probability 0.5 + p.
    let values = array![[1.0, 1e-40], [0.5, 0.5]];
    let found = loss_and_gradient(Scores::probabilities(&values), &[1], 0).unwrap();
    assert_close(found.gradient[[0, 1]], -2.0, 1e-12);
}

#[test]
fn stays_exact_over_a_hundred_thousand_frames() {
    // With equal scores all paths are alike, and a target without repeats has C(T + U, 2U).
    let (frames, labels) = (100_000, 500);
    let target = Vec::from_iter((0..labels).map(|at| 1 + at % 3));
    let log_paths: f64 =
        (1..=2 * labels).map(|k| ((frames - labels + k) as f64 / k as f64).ln()).sum();
    let found =
        loss_and_gradient(Scores::logits(&Array2::<f64>::zeros((frames, 4))), &target, 0).unwrap();
    assert_close(found.value, frames as f64 * 4f64.ln() - log_paths, 1e-12);
    found.gradient.rows().into_iter().for_each(|row| assert_close(row.sum(), 0.0, 1e-11));
    let opening_blank = (frames - labels) as f64 / (frames + labels) as f64;
    assert_close(found.gradient[[0, 0]], 0.25 - opening_blank, 1e-11);
}

#[test]
fn masked_and_huge_logits_are_safe() {
    let logits = array![[f32::MAX, f32::MAX, f32::MIN], [0.0, 0.0, f32::NEG_INFINITY]];
    let found = loss_and_gradient(Scores::logits(&logits), &[1], 0).unwrap();
    assert_close(found.value, -0.75f64.ln(), 1e-15);
    assert!(found.gradient.iter().all(|slope| slope.abs() < 0.2));
    assert_eq!(loss(Scores::logits(&logits), &[2], 0), Err(Error::ImpossibleTarget));
    let nothing = array![[IMPOSSIBLE, IMPOSSIBLE]];
    assert_eq!(loss(Scores::logits(&nothing), &[], 0), Err(Error::ImpossibleTarget));
}

#[test]
fn ties_go_to_the_earlier_start() {
    let alignment =
        forced_align(Scores::logits(&Array2::<f32>::zeros((5, 3))), &[1, 2], 0).unwrap();
    assert_eq!(alignment.path, [1, 2, 0, 0, 0]);
}

#[test]
fn refuses_bad_targets_and_scores() {
    let mut logits = Array2::<f32>::zeros((4, 3));
    logits[[3, 2]] = f32::NAN;
    let message = |target: &[usize], blank| {
        let error = loss(Scores::logits(&logits), target, blank).unwrap_err().to_string();
        assert_eq!(
            forced_align(Scores::logits(&logits), target, blank).unwrap_err().to_string(),
            error
        );
        error
    };
    assert_eq!(message(&[1, 3], 0), "label 1 is class 3, but there are only 3 classes");
    assert_eq!(message(&[1, 0], 0), "label 1 of the target is the blank, class 0");
    assert_eq!(message(&[1], 3), "the blank is class 3, but there are only 3 classes");
    assert_eq!(message(&[1], 0), "frame 3, class 2: NaN is not a logit");
    let error = loss(Scores::log_probabilities(&logits), &[2], 0).unwrap_err();
    assert_eq!(error.to_string(), "frame 3, class 2: NaN is not a log-probability");
    logits[[1, 0]] = -0.5;
    let error = forced_align(Scores::probabilities(&logits), &[1], 0).unwrap_err();
    assert_eq!(error.to_string(), "frame 1, class 0: -0.5 is not a probability");
}

#[test]
fn a_probability_of_zero_has_no_gradient() {
    let probabilities = array![[0.5, 0.5], [1.0, 0.0]];
    let scores = Scores::new(&probabilities, ScoreKind::Probabilities);
    let gradient = loss_and_gradient(scores, &[1], 0).unwrap().gradient;
    let errors = gradient - array![[0.0f64, -2.0], [-1.0, 0.0]];
    assert!(errors.iter().all(|error| error.abs() < 1e-9), "{errors}");
}

#[test]
fn a_padded_gradient_holds_each_sequences_own_and_zeros() {
    use ndarray::{Array3, s};
    use trainyard_ctc::{Batch, loss_and_gradient_batch, loss_and_gradient_padded};

    let mut logits = Array3::from_shape_fn((4, 5, 3), |(a, b, c)| ((a + b * c) % 4) as f32);
    logits[[3, 2, 0]] = f32::NAN;
    let (lengths, targets) = ([5, 2, 1, 4], [[1, 2], [2, 1], [1, 1], [1, 2]]);
    let batch = Batch::padded(&logits, ScoreKind::Logits, &lengths).unwrap();
    let each = loss_and_gradient_batch(&batch, &targets, 0).unwrap();
    let mut expected = Array3::zeros((4, 6, 3));
    for index in 0..2 {
        let own = &each[index].as_ref().unwrap().gradient;
        expected.slice_mut(s![index, ..lengths[index], ..]).assign(own);
    }
    let values = Vec::from_iter(each.into_iter().map(|loss| loss.map(|loss| loss.value).ok()));
    for mut gradient in [Array3::ones((4, 6, 3)), Array3::ones((6, 4, 3)).permuted_axes([1, 0, 2])]
    {
        let losses = loss_and_gradient_padded(&batch, &targets, 0, gradient.view_mut()).unwrap();
        assert_eq!(Vec::from_iter(losses.into_iter().map(Result::ok)), values);
        assert_eq!(gradient, expected);
    }
    for shape in [(3, 5, 3), (4, 4, 3), (4, 5, 2)] {
        let mut misfit = Array3::zeros(shape);
        assert!(loss_and_gradient_padded(&batch, &targets, 0, misfit.view_mut()).is_err());
    }
}
