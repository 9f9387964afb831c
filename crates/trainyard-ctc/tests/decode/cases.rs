//! Situations in which users of other CTC tools have gone wrong. Class 0 is the blank, 1 is `a`.

use ndarray::{Array2, Axis, array};
use trainyard_ctc::*;

use crate::oracle::assert_close;

/// Frames with blank 0.6 and `a` 0.4.
fn unsure(frames: usize) -> Array2<f64> {
    Array2::from_shape_fn((frames, 2), |(_, class)| [0.6, 0.4][class])
}

fn peaks(path: &[usize]) -> Array2<f32> {
    Array2::from_shape_fn(
        (path.len(), 3),
        |(frame, class)| if path[frame] == class { 5.0 } else { 0.0 },
    )
}

#[test]
fn the_three_kinds_of_score_agree() {
    let (plain, logs, logits) = (unsure(2), unsure(2).ln(), unsure(2).ln() + 7.0);
    let search = BeamSearch::new(4).unwrap().n_best(2).unwrap();
    for scores in
        [Scores::probabilities(&plain), Scores::log_probabilities(&logs), Scores::logits(&logits)]
    {
        assert!(greedy(scores, 0).unwrap().is_empty());
        assert_close(greedy_tokens(scores, 1).unwrap()[0].confidence, 0.6, 1e-14);
        let found = search.decode(scores, 0).unwrap();
        assert_eq!((&found[0].labels[..], found[1].labels.len()), (&[1][..], 0));
        assert_close(found[0].log_probability.exp(), 0.64, 1e-14);
        assert_close(found[1].log_probability.exp(), 0.36, 1e-14);
        assert_close(loss(scores, &[1], 0).unwrap(), -0.64f64.ln(), 1e-14);
    }
    let error = search.decode(Scores::probabilities(&logs), 0).unwrap_err();
    assert!(error.to_string().ends_with("is not a probability"), "{error}");
}

#[test]
fn undeclared_probabilities_are_never_read_as_logits() {
    let rounded_pruned_and_padded = array![[1.001, -0.001], [0.7, 0.0], [0.0, 0.0]];
    for values in [unsure(2), rounded_pruned_and_padded] {
        let error = Scores::logits_or_log_probabilities(&values).unwrap_err();
        assert_eq!(error, Error::LooksLikeProbabilities);
    }
    for values in [unsure(2).ln(), unsure(2).ln() + 7.0] {
        let scores = Scores::logits_or_log_probabilities(&values).unwrap();
        assert_close(loss(scores, &[1], 0).unwrap(), -0.64f64.ln(), 1e-14);
    }
    assert!(Scores::logits_or_log_probabilities(&unsure(0)).is_ok());
}

#[test]
fn padding_is_not_decoded() {
    let padded = peaks(&[1, 0, 2, 2]).insert_axis(Axis(0));
    let batch = Batch::padded(&padded, ScoreKind::Logits, &[2]).unwrap();
    assert_eq!(greedy_batch(&batch, 0).unwrap(), [[1]]);
    assert_eq!(BeamSearch::new(8).unwrap().decode_batch(&batch, 0).unwrap()[0][0].labels, [1]);
}

#[test]
fn fillers_are_known_without_a_length() {
    for filler in [0.0, -100.0, f32::NEG_INFINITY, 0.5, -1.1] {
        let mut padded = peaks(&[1, 0, 2, 2]);
        for frame in [0, 2, 3] {
            padded.row_mut(frame).fill(filler);
        }
        assert_eq!(Scores::logits(&padded).without_padding().frames(), 2, "{filler}");
        assert_eq!(Scores::logits(&padded).unpadded_frames(), 1..2, "{filler}");
    }
}

#[test]
fn a_target_that_cannot_fit_fails_alone() {
    let values = unsure(5);
    let batch = Batch::packed(Scores::probabilities(&values), &[0, 3, 5]).unwrap();
    let losses = loss_batch(&batch, &[[1, 1]; 2], 0).unwrap();
    let gradients = loss_and_gradient_batch(&batch, &[[1, 1]; 2], 0).unwrap();
    let alignments = forced_align_batch(&batch, &[[1, 1]; 2], 0).unwrap();
    assert_close(losses[0].clone().unwrap(), 2.3434, 1e-4);
    assert_close(gradients[0].clone().unwrap().value, 2.3434, 1e-4);
    assert_eq!(alignments[0].clone().unwrap().path, [1, 0, 1]);
    for error in
        [losses[1].as_ref().err(), gradients[1].as_ref().err(), alignments[1].as_ref().err()]
    {
        assert_eq!(
            error.unwrap().to_string(),
            "sequence 1: the target needs 3 frames, but there are only 2"
        );
    }
    let error = loss_batch(&batch, &[[1]], 0).unwrap_err();
    assert_eq!(error.to_string(), "the batch has 2 sequences but 1 targets");
}

#[test]
fn double_letters_survive() {
    let vocabulary = Vocabulary::new(["<blank>", "l", "o"]).unwrap();
    let values = peaks(&[1, 1, 0, 1]);
    for beam in [None, Some(&BeamSearch::new(8).unwrap())] {
        assert_eq!(vocabulary.transcribe(Scores::logits(&values), beam).unwrap(), "ll");
    }
}

#[test]
fn the_blank_is_where_it_is_said_to_be() {
    let values = peaks(&[0, 2, 1]);
    let text = |tokens: &[&str], blank| {
        let options = VocabularyOptions { blank: Some(blank), ..Default::default() };
        Vocabulary::with_options(tokens.to_vec(), options)?
            .transcribe(Scores::logits(&values), None)
    };
    assert_eq!(text(&["_", "a", "b"], 0).unwrap(), "ba");
    assert_eq!(text(&["a", "b", "_"], 2).unwrap(), "ab");
    let error = text(&["a", "b"], 0).unwrap_err();
    assert_eq!(error.to_string(), "the vocabulary has 2 tokens, but the scores have 3 classes");
}

#[test]
fn empty_targets_and_the_gradient_of_each_kind() {
    let logs = unsure(2).ln();
    assert_close(loss(Scores::logits(&logs), &[], 0).unwrap(), 1.0217, 1e-4);
    for (kind, slopes) in
        [(ScoreKind::LogProbabilities, [-0.375, -0.625]), (ScoreKind::Logits, [0.225, -0.225])]
    {
        let found = loss_and_gradient(Scores::new(&logs, kind), &[1], 0).unwrap();
        assert_close(found.value, 0.4463, 1e-4);
        for ((_, class), &slope) in found.gradient.indexed_iter() {
            assert_close(slope, slopes[class], 1e-14);
        }
    }
}

#[test]
fn a_sequence_without_frames_is_empty_and_certain() {
    let vocabulary = Vocabulary::new(["a", "<blank>"]).unwrap();
    for values in [unsure(0), Array2::zeros((0, 0))] {
        let scores = Scores::logits(&values);
        assert_eq!(vocabulary.transcribe(scores, Some(&BeamSearch::new(2).unwrap())).unwrap(), "");
        assert_eq!(vocabulary.align(scores, "").unwrap(), []);
        assert_eq!(loss_and_gradient(scores, &[], 1).unwrap().value, 0.0);
    }
}
