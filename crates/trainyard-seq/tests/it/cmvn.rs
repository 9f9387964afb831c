use ndarray::{Array2, ArrayView2, Axis, array, s};
use proptest::prelude::*;
use trainyard_seq::Normalize::{self, Mean, MeanAndVariance};
use trainyard_seq::{
    Cmvn, CmvnStats, Error, Ragged, Result, SlidingCmvn, Transform, UtteranceCmvn,
};

use crate::support::{
    apply_in_every_order, assert_close, assert_round_trip, frames, message, noise, seeded,
};

/// Normalises `frames` by a two-pass mean and variance of `window`.
fn plain(frames: ArrayView2<f32>, window: ArrayView2<f32>, normalize: Normalize) -> Array2<f64> {
    let (frames, window) = (frames.mapv(f64::from), window.mapv(f64::from));
    let Some(mean) = window.mean_axis(Axis(0)) else { return frames };
    match normalize {
        Mean => frames - mean,
        MeanAndVariance => (frames - mean) / window.std_axis(Axis(0), 0.0).mapv(|s| s.max(1e-5)),
    }
}

/// `min_window` is `None` for a centred window.
fn check_sliding(
    frames: &Array2<f32>,
    normalize: Normalize,
    window: usize,
    min_window: Option<usize>,
) {
    let mut expected = Array2::zeros(frames.dim());
    for (at, mut row) in expected.axis_chunks_iter_mut(Axis(0), 1).enumerate() {
        let start = at.saturating_sub(if min_window.is_some() { window } else { window / 2 });
        let end = min_window.map_or(start + window, |min| min.max(at + 1));
        let excess = end.saturating_sub(frames.nrows());
        let around = frames.slice(s![start.saturating_sub(excess)..end - excess, ..]);
        row.assign(&plain(frames.slice(s![at..=at, ..]), around, normalize));
    }
    let sliding = SlidingCmvn::new(normalize).with_window(window).unwrap();
    let sliding = min_window.map_or(sliding.centered(), |min| sliding.with_min_window(min));
    assert_close(apply_in_every_order(&sliding, frames).view(), expected.view());
}

fn modes() -> impl Strategy<Value = Normalize> {
    prop_oneof![Just(Mean), Just(MeanAndVariance)]
}

/// The utterance's own statistics, by the direct path and through `CmvnStats`.
fn both_ways(frames: &Array2<f32>, normalize: Normalize) -> [Array2<f32>; 2] {
    let cmvn = Cmvn::new(&CmvnStats::of(frames.view()).unwrap(), normalize).unwrap();
    [apply_in_every_order(&UtteranceCmvn(normalize), frames), apply_in_every_order(&cmvn, frames)]
}

#[test]
fn a_mean_of_a_million_leaves_a_deviation_of_one_intact() {
    let frames = noise(10_000, 2, 1) / 4.6 + 1e6;
    let parts = frames.axis_chunks_iter(Axis(0), 7).map(|part| CmvnStats::of(part).unwrap());
    let stats = parts.sum::<Result<CmvnStats>>().unwrap();
    let exact = frames.mapv(|value| f64::from(value) - 1e6).var_axis(Axis(0), 0.0);
    for (found, exact) in stats.variances().unwrap().iter().zip(exact) {
        assert!((exact - 1.0).abs() < 0.1 && (found - exact).abs() < 1e-12, "{found} {exact}");
    }
    for found in both_ways(&frames, MeanAndVariance) {
        assert_close(found.view(), plain(frames.view(), frames.view(), MeanAndVariance).view());
    }
    check_sliding(&frames, MeanAndVariance, 50, Some(10));
}

#[test]
fn constant_columns_become_zero() {
    let row = array![5.0, 0.1, -15.94, 1234.567, 0.0, f32::MAX, f32::MIN, 1e-44];
    for rows in [1, 6, 49, 5000] {
        let frames = row.broadcast((rows, row.len())).unwrap().to_owned();
        let sliding = SlidingCmvn::new(MeanAndVariance).apply(frames.view()).unwrap();
        for found in both_ways(&frames, MeanAndVariance).into_iter().chain([sliding]) {
            assert!(found.iter().all(|&value| value == 0.0), "{found}");
        }
    }
}

#[test]
fn a_loud_frame_leaves_no_trace_after_the_window_has_passed() {
    let mut frames = noise(100, 2, 4);
    frames.row_mut(0).fill(1e30);
    frames.row_mut(40).fill(-1e15);
    check_sliding(&frames, MeanAndVariance, 6, Some(3));
    check_sliding(&frames, MeanAndVariance, 7, None);
}

#[test]
fn bad_frames_are_named_and_change_nothing() {
    let good = noise(4, 3, 0);
    let mut stats = CmvnStats::of(good.view()).unwrap();
    for value in [f32::NAN, f32::NEG_INFINITY] {
        let (mut bad, mut out) = (good.clone(), good.clone());
        bad[[2, 0]] = value;
        let expected = format!("frame 2, column 0 is {value}; statistics need finite values");
        assert_eq!(message(stats.accumulate(bad.view())), expected);
        assert_eq!(
            message(SlidingCmvn::new(Mean).apply_into(bad.view(), out.view_mut())),
            expected
        );
        assert_eq!(out, good);
        let batch = Ragged::from_sequences([good.view(), bad.view()]).unwrap();
        let expected = format!("sequence 1: {expected}");
        assert_eq!(message(batch.transform(&UtteranceCmvn(Mean))), expected);
        assert_eq!(message(batch.normalize_by_speaker(&[0, 0], Mean)), expected);
    }
    let expected = "expected 3 values a frame, found 4";
    assert_eq!(message(stats.accumulate(good.t())), expected);
    assert_eq!(message(stats.clone() + CmvnStats::of(good.t()).unwrap()), expected);
    assert_eq!(message(Cmvn::new(&stats, Mean).unwrap().apply(good.t())), expected);
    assert_eq!(stats, CmvnStats::of(good.view()).unwrap());
}

#[test]
fn no_frames_give_no_statistics() {
    let none = Array2::zeros((0, 0));
    let stats = CmvnStats::of(none.view()).unwrap();
    assert_eq!((stats.frames(), stats.means(), stats.variances()), (0, None, None));
    assert_eq!(Cmvn::new(&stats, Mean), Err(Error::NoFrames));
    assert_eq!(UtteranceCmvn(Mean).apply(none.view()), Ok(none));
    assert_eq!(CmvnStats::from_kaldi(stats.to_kaldi().view()), Ok(stats));
}

#[test]
fn speakers_share_their_statistics() {
    let batch = Ragged::from_vec([1, 2, 0, 1], 1, vec![1.0, 10.0, 20.0, 3.0]).unwrap();
    let normalized = batch.normalize_by_speaker(&["a", "b", "silent", "a"], Mean).unwrap();
    assert_eq!(normalized.frames(), array![[-1.0], [-5.0], [5.0], [1.0]]);
    assert!(message(batch.normalize_by_speaker(&["a"], Mean)).starts_with("expected 4 speakers"));
}

#[test]
fn loaded_statistics_are_checked() {
    let stats = CmvnStats::of(array![[1.0, -2.0], [3.0, -4.0]].view()).unwrap();
    let kaldi = array![[4.0, -6.0, 2.0], [10.0, 20.0, 0.0]];
    assert_eq!(stats.to_kaldi(), kaldi);
    assert_eq!(CmvnStats::from_kaldi(kaldi.view()).unwrap(), stats);
    assert!(matches!(CmvnStats::from_kaldi(kaldi.t()), Err(Error::Shape { .. })));
    let counts = [1.5, -1.0, 0.0, 1e30, f64::NAN].map(|count| ([0, 2], count));
    for (at, value) in
        counts.into_iter().chain([([0, 1], f64::NAN), ([1, 0], -1.0), ([1, 0], 1e99)])
    {
        let mut broken = kaldi.clone();
        broken[at] = value;
        assert!(matches!(CmvnStats::from_kaldi(broken.view()), Err(Error::Stats(_))), "{broken}");
    }
    assert_round_trip(&stats);
    assert_round_trip(&CmvnStats::new());
    let saved = serde_json::to_value(&stats).unwrap();
    for (place, value) in [("/frames", 0), ("/frames", u64::MAX), ("/columns/0/squares/10", 7)] {
        let mut broken = saved.clone();
        *broken.pointer_mut(place).unwrap() = value.into();
        assert!(message(serde_json::from_value::<CmvnStats>(broken)).contains("invalid CMVN"));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn cmvn_follows_its_definition(frames in frames(), normalize in modes()) {
        prop_assume!(!frames.is_empty());
        for found in both_ways(&frames, normalize) {
            assert_close(found.view(), plain(frames.view(), frames.view(), normalize).view());
        }
    }

    #[test]
    fn sliding_cmvn_follows_its_definition(
        frames in frames(),
        normalize in modes(),
        window in 1..40_usize,
        min_window in prop::option::of(0..60_usize),
    ) {
        check_sliding(&frames, normalize, window, min_window);
    }

    #[test]
    fn merging_in_any_order_gives_the_same_bits(
        parts in prop::collection::vec((0..20_usize, -40..37_i32, any::<u64>()), 1..9),
        ranks in 1..4_usize,
    ) {
        let scaled = |&(rows, exponent, seed)| noise(rows, 3, seed) * 10_f64.powi(exponent) as f32;
        let sequences: Vec<_> = parts.iter().map(scaled).collect();
        let (mut whole, mut shares) = (CmvnStats::new(), vec![CmvnStats::new(); ranks]);
        for (at, (forward, backward)) in sequences.iter().zip(sequences.iter().rev()).enumerate() {
            whole.accumulate(forward.view())?;
            shares[at % ranks].accumulate(backward.view())?;
        }
        prop_assert_eq!(&shares.into_iter().sum::<Result<CmvnStats>>()?, &whole);
        let all = Ragged::from_sequences(&sequences)?.frames().mapv(f64::from);
        for (found, column) in whole.variances().into_iter().flatten().zip(all.columns()) {
            prop_assert!((found - column.var(0.0)).abs() <= 1e-10 * found);
        }
    }
}

#[test]
fn values_at_the_ends_of_the_range_stay_finite() {
    let frames = array![[f32::MAX], [f32::MIN], [f32::MIN], [f32::MIN]];
    let found = UtteranceCmvn(MeanAndVariance).apply(frames.view()).unwrap();
    let expected = array![[3.0], [-1.0], [-1.0], [-1.0]] / 3f64.sqrt();
    assert_close(found.view(), expected.view());
}

#[test]
fn wide_frames_follow_the_definition() {
    for width in [255, 256, 301] {
        let frames = noise(37, width, 3);
        let found = UtteranceCmvn(Mean).apply(frames.view()).unwrap();
        let exact = frames.mapv(f64::from);
        assert_close(found.view(), (&exact - exact.mean_axis(Axis(0)).unwrap()).view());
    }
}

#[test]
fn normalising_in_place_gives_the_same_bits() {
    use ndarray::{Array2, ShapeBuilder};
    use trainyard_seq::{Cmvn, CmvnStats, CompactCmvn, Normalize::MeanAndVariance};

    for shape in [(1, 1), (37, 13), (3, 300)] {
        let value = |(row, column): (usize, usize)| 1e4 + (row * 7 + column * row).pow(2) as f32;
        let stats = CmvnStats::of(Array2::from_shape_fn(shape, value).view()).unwrap();
        let compact = CompactCmvn::new(&stats, MeanAndVariance).unwrap();
        for by_columns in [false, true] {
            let mut frames = Array2::from_shape_fn(shape.set_f(by_columns), value);
            let expected = Cmvn::new(&stats, MeanAndVariance).unwrap().apply(frames.view());
            compact.apply_in_place(frames.view_mut()).unwrap();
            assert_eq!(Ok(frames), expected);
        }
        assert!(compact.apply_in_place(Array2::zeros((2, 2)).view_mut()).is_err());
    }
    assert!(CompactCmvn::new(&CmvnStats::new(), MeanAndVariance).is_err());
}
