use ndarray::{Array2, array};
use proptest::prelude::*;
use trainyard_seq::Normalize::MeanAndVariance;
use trainyard_seq::{
    Deltas, Error, Ragged, SlidingCmvn, Splice, Subsample, Transform, UtteranceCmvn,
};

use crate::support::{
    apply_in_every_order, assert_close, frames, message, noise, on_threads, seeded,
};

fn clamped(frames: &Array2<f32>, at: usize, back: usize, column: usize) -> f32 {
    frames[[at.saturating_sub(back).min(frames.nrows() - 1), column]]
}

fn plain_splice(frames: &Array2<f32>, Splice { left, right }: Splice) -> Array2<f32> {
    let (rows, width) = frames.dim();
    Array2::from_shape_fn((rows, width * (left + 1 + right)), |(row, at)| {
        clamped(frames, row + at / width, left, at % width)
    })
}

/// Kaldi's definition: one longer filter for each order, over the clamped input.
fn plain_deltas(frames: &Array2<f32>, order: usize, window: usize) -> Array2<f64> {
    let slope: Vec<_> = (0..=2 * window).map(|at| at as f64 - window as f64).collect();
    let squares: f64 = slope.iter().map(|weight| weight * weight).sum();
    let mut filters = vec![vec![1.0]];
    for lower in 0..order {
        let mut filter = vec![0.0; filters[lower].len() + 2 * window];
        for (i, a) in filters[lower].iter().enumerate() {
            slope.iter().enumerate().for_each(|(j, b)| filter[i + j] += a * b / squares);
        }
        filters.push(filter);
    }
    let (rows, width) = frames.dim();
    Array2::from_shape_fn((rows, width * (order + 1)), |(row, at)| {
        let filter = &filters[at / width];
        let value = |tap| f64::from(clamped(frames, row + tap, filter.len() / 2, at % width));
        filter.iter().enumerate().map(|(tap, weight)| weight * value(tap)).sum()
    })
}

#[test]
fn context_is_oldest_first_and_never_crosses_utterances() {
    let batch = Ragged::from_vec([2, 0, 1], 1, vec![1, 2, 9]).unwrap();
    let spliced = batch.transform(&Splice { left: 1, right: 1 }).unwrap();
    assert_eq!(spliced.frames(), array![[1, 1, 2], [1, 2, 2], [9, 9, 9]]);
    assert_eq!(spliced.offsets(), batch.offsets());
    assert_eq!(Splice::default().apply(batch.frames()).unwrap().dim(), (3, 9));
}

#[test]
fn second_deltas_read_the_original_frames() {
    let deltas = Deltas::default().apply(array![[0.0], [1.0]].view()).unwrap();
    assert_close(deltas.view(), array![[0.0, 0.3, 0.05], [1.0, 0.3, -0.05]].view());
}

#[test]
fn deltas_stay_accurate_under_a_large_mean() {
    let frames = noise(50, 3, 1) + 1e6;
    assert_close(
        Deltas::default().apply(frames.view()).unwrap().view(),
        plain_deltas(&frames, 2, 2).view(),
    );
}

#[test]
fn bad_settings_and_outputs_are_refused() {
    assert!(message(Deltas::default().with_window(0)).starts_with("the delta window"));
    assert!(message(Deltas::default().with_order(17)).starts_with("the delta order"));
    assert!(message(Subsample::every(0)).starts_with("the subsampling step"));
    assert!(message(SlidingCmvn::new(MeanAndVariance).with_window(0)).contains("CMVN window"));
    let frames = noise(2, 3, 0);
    for left in [usize::MAX, usize::MAX / 16] {
        let result = Splice { left, right: 1 }.apply(frames.view());
        assert!(matches!(result, Err(Error::TooLarge { .. })));
    }
    let result = Deltas::default().apply_into(frames.view(), frames.clone().view_mut());
    assert_eq!(message(result), "the output must have the shape [2, 9], but has [2, 3]");
    let result = Subsample::every(2).unwrap().apply_into(frames.view(), frames.clone().view_mut());
    assert_eq!(message(result), "the output must have the shape [1, 3], but has [2, 3]");
}

#[test]
fn long_inputs_are_right_across_blocks() {
    let frames = noise(9000, 3, 2);
    let splice = Splice { left: 3, right: 2 };
    assert_eq!(splice.apply(frames.view()).unwrap(), plain_splice(&frames, splice));
    assert_close(
        Deltas::default().apply(frames.view()).unwrap().view(),
        plain_deltas(&frames, 2, 2).view(),
    );
}

#[test]
fn threads_do_not_change_the_bits() {
    fn check(batch: &Ragged<f32>, transform: impl Transform<f32> + Sync) {
        let on = |threads| on_threads(threads, || batch.transform(&transform).unwrap());
        assert!(on(1) == on(3));
    }
    let values = noise(41_000, 13, 3).into_iter().collect::<Vec<_>>();
    let batch = Ragged::from_vec([40_500, 0, 1, 499], 13, values).unwrap();
    check(&batch, Splice { left: 1, right: 0 });
    check(&batch, Deltas::default());
    check(&batch, UtteranceCmvn(MeanAndVariance));
    check(&batch, SlidingCmvn::new(MeanAndVariance));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn splicing_follows_its_definition(frames in frames(), left in 0..7_usize, right in 0..7_usize) {
        let splice = Splice { left, right };
        prop_assert_eq!(apply_in_every_order(&splice, &frames), plain_splice(&frames, splice));
    }

    #[test]
    fn deltas_follow_their_definition(frames in frames(), order in 0..4_usize, window in 1..6_usize) {
        let deltas = Deltas::default().with_order(order)?.with_window(window)?;
        let found = apply_in_every_order(&deltas, &frames);
        assert_close(found.view(), plain_deltas(&frames, order, window).view());
    }

    #[test]
    fn subsampling_keeps_every_nth_frame(
        frames in frames(),
        step in prop_oneof![1..6_usize, Just(usize::MAX)],
        offset in 0..9_usize,
    ) {
        let kept = apply_in_every_order(&Subsample::every(step)?.with_offset(offset), &frames);
        prop_assert!(kept.outer_iter().eq(frames.outer_iter().skip(offset).step_by(step)));
    }
}
