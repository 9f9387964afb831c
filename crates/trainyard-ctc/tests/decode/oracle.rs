//! Plain, slow answers, and random inputs to ask them about.

use std::collections::BTreeMap;

use ndarray::{Array2, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
    assert!(close && expected.is_finite(), "{found} is not {expected}");
}

/// Logits from 0 to `spread`, and a target without class 0.
pub fn random(
    seed: u64,
    (frames, classes): (usize, usize),
    labels: usize,
    spread: f64,
) -> (Array2<f64>, Vec<usize>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let draw = || f64::from(rng.next_u32()) / f64::from(u32::MAX) * spread;
    let logits = Array2::from_shape_simple_fn((frames, classes), draw);
    (logits, (0..labels).map(|_| 1 + rng.next_u32() as usize % (classes - 1)).collect())
}

pub fn log_add(a: f64, b: f64) -> f64 {
    if a.min(b) == IMPOSSIBLE { a.max(b) } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

pub fn log_softmax(logits: &Array2<f64>) -> Array2<f64> {
    let mut logs = logits.clone();
    for mut row in logs.rows_mut() {
        row -= row.iter().copied().fold(IMPOSSIBLE, log_add);
    }
    logs
}

pub fn collapse(path: &[usize], blank: usize) -> Vec<usize> {
    path.chunk_by(|a, b| a == b).map(|run| run[0]).filter(|&class| class != blank).collect()
}

pub fn path_log(logs: &Array2<f64>, path: &[usize]) -> f64 {
    path.iter().enumerate().map(|(frame, &class)| logs[[frame, class]]).sum()
}

/// Every possible labelling, with the log-probabilities of all its paths merged by `combine`.
pub fn exhaustive(
    logs: &Array2<f64>,
    blank: usize,
    combine: fn(f64, f64) -> f64,
) -> BTreeMap<Vec<usize>, f64> {
    let (frames, classes) = logs.dim();
    let mut labellings = BTreeMap::new();
    for number in 0..classes.pow(frames as u32) {
        let path = Vec::from_iter((0..frames).map(|at| number / classes.pow(at as u32) % classes));
        let total = labellings.entry(collapse(&path, blank)).or_insert(IMPOSSIBLE);
        *total = combine(*total, path_log(logs, &path));
    }
    labellings.retain(|_, total| *total > IMPOSSIBLE);
    labellings
}

/// The textbook forward table in logarithms, with blank 0, and its total.
pub fn forward(
    logs: &Array2<f64>,
    target: &[usize],
    combine: fn(f64, f64) -> f64,
) -> (Array2<f64>, f64) {
    let states = Vec::from_iter(target.iter().flat_map(|&label| [0, label]).chain([0]));
    let mut table = Array2::from_elem((logs.nrows(), states.len()), IMPOSSIBLE);
    for frame in 0..logs.nrows() {
        for (state, &class) in states.iter().enumerate() {
            let reach = if state >= 2 && states[state - 2] != class { 2 } else { state.min(1) };
            let before = match frame {
                0 if state < 2 => 0.0,
                0 => IMPOSSIBLE,
                _ => (state - reach..=state)
                    .map(|from| table[[frame - 1, from]])
                    .fold(IMPOSSIBLE, combine),
            };
            table[[frame, state]] = before + logs[[frame, class]];
        }
    }
    let total = table.row(logs.nrows() - 1).iter().rev().take(2).copied().fold(IMPOSSIBLE, combine);
    (table, total)
}

/// Each class's posterior at each frame, by the textbook forward-backward product.
pub fn posteriors(logs: &Array2<f64>, target: &[usize]) -> Array2<f64> {
    let (alpha, total) = forward(logs, target, log_add);
    let reversed = Vec::from_iter(target.iter().rev().copied());
    let (beta, _) = forward(&logs.slice(s![..;-1, ..]).to_owned(), &reversed, log_add);
    let mut posteriors = Array2::zeros(logs.dim());
    for (((frame, state), alpha), beta) in alpha.indexed_iter().zip(beta.slice(s![..;-1, ..;-1])) {
        let class = if state % 2 == 0 { 0 } else { target[state / 2] };
        if alpha + beta > IMPOSSIBLE {
            posteriors[[frame, class]] += (alpha + beta - logs[[frame, class]] - total).exp();
        }
    }
    posteriors
}
