//! The column of zeros that MMS's aligner adds to log-probabilities, for a token that matches
//! any sound. It is no class: it would be the best at every frame, and halve all the others.

use ndarray::{ArrayView1, ArrayView2, Axis};
use trainyard_ctc::{Float, Scores};

pub const TOKEN: &str = "*";

/// How far from 1 the probabilities of a frame may add up, after rounding to 16 bits.
const SLACK: f64 = 0.05;

/// The other columns, if the last is all zeros and they are whole log-probabilities without it.
pub fn strip<F: Float>(values: ArrayView2<'_, F>) -> Option<ArrayView2<'_, F>> {
    let last = values.ncols().checked_sub(1)?;
    let (classes, zeros) = values.split_at(Axis(1), last);
    let mut frames = Scores::logits(classes).unpadded_frames();
    let has_wildcard = last > 1
        && !frames.is_empty()
        && frames.all(|frame| zeros[[frame, 0]].into() == 0.0 && is_whole(classes.row(frame)));
    has_wildcard.then_some(classes)
}

fn is_whole<F: Float>(log_probabilities: ArrayView1<F>) -> bool {
    let sum: f64 = log_probabilities.iter().map(|&value| value.into().exp()).sum();
    (sum - 1.0).abs() <= SLACK
}
