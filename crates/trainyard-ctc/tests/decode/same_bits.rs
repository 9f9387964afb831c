//! Tests that results do not depend on the vector instructions or the number of threads.

use fearless_simd::Level;
use ndarray::Array2;
use trainyard_base::testing::{levels, pool_at};
use trainyard_ctc::*;

/// Every result on some irregular scores. `Debug` prints floats exactly.
fn results<F: Float>(classes: usize) -> String {
    let values = Array2::from_shape_fn((1500, classes), |(frame, class)| {
        F::nearest(
            -(((frame * 7919 + class * class * 104_729 + frame * class) % 997) as f64) / 83.0,
        )
    });
    let targets = [3, 30, 300]
        .map(|length| Vec::from_iter((0..length).map(|at| 1 + at * at / 3 % (classes - 1))));
    let results = [ScoreKind::Logits, ScoreKind::LogProbabilities].map(|kind| {
        let batch = Batch::packed(Scores::new(&values, kind), &[0, 10, 100, 1500]).unwrap();
        let losses = loss_and_gradient_batch(&batch, &targets, 0).unwrap().into_iter();
        let losses = losses
            .map(Result::unwrap)
            .map(|loss| (loss.value, loss.gradient.into_raw_vec_and_offset()));
        (
            greedy_tokens_batch(&batch, 0).unwrap(),
            BeamSearch::new(20).unwrap().n_best(5).unwrap().decode_batch(&batch, 0).unwrap(),
            Vec::from_iter(losses),
            forced_align_batch(&batch, &targets, 0).unwrap(),
        )
    });
    format!("{results:?}")
}

#[test]
fn every_level_and_thread_count_gives_the_same_bits() {
    let run = |level, threads| {
        pool_at(level, threads)
            .install(|| [results::<f32>(5), results::<f32>(75), results::<f64>(19)])
    };
    let expected = run(Level::new(), 1);
    for (level, threads) in levels().into_iter().zip([3, 1, 2, 1]) {
        assert!(run(level, threads) == expected, "{level:?} on {threads} threads");
    }
}
