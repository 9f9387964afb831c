//! Seeded tables with every kind of column.

use ndarray::Array2;
use proptest::test_runner::{Config, RngSeed};
use trainyard_hist::{BinParams, Draws, Leaves, Split};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Uniform in `[0, 1)`.
pub fn uniform(seed: u64) -> impl FnMut() -> f64 {
    let mut draws = Draws { seed, stream: 99 }.starting_at(0);
    move || f64::from(draws.next().unwrap() >> 8) / f64::from(1 << 24)
}

pub const KINDS: usize = 9;

/// Columns cycle through the kinds. Every value is exact in `f32`.
pub fn mixed_table(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut next = uniform(seed);
    Array2::from_shape_fn((rows, columns), |(_, column)| {
        let (value, chance) = (next(), next());
        match column % KINDS {
            0 => value - 0.5,
            1 => (value * 5.0).floor(),
            2 if chance < 0.2 => f64::NAN,
            2 => value,
            3 if chance < 0.9 => 0.0,
            3 => value - 0.5,
            4 if chance < 0.1 => f64::NAN,
            4 => (value * value * 40.0).floor(),
            5 if chance < 0.85 => 3.0,
            5 => (value * 8.0).floor(),
            6 if chance < 0.9 => f64::NAN,
            6 => [f64::NEG_INFINITY, 0.0, value, f64::INFINITY][(value * 4.0) as usize],
            7 => (value * 3.0).floor(),
            _ => 7.0,
        }
    })
}

pub fn mixed_params(columns: usize) -> BinParams {
    let categorical = (0..columns).filter(|column| [4, 7].contains(&(column % KINDS))).collect();
    BinParams { categorical, ..BinParams::default() }
}

/// Gradients that depend on the row's values, and hessians.
pub fn derivatives(table: &Array2<f64>, seed: u64) -> (Vec<f32>, Vec<f32>) {
    let mut next = uniform(seed + 1);
    let effect = |&value: &f64| if value.is_finite() { (value * 3.0).sin() } else { 0.7 };
    let row = |row: ndarray::ArrayView1<f64>| {
        ((row.iter().map(effect).sum::<f64>() / 3.0 + next() - 0.5) as f32, (0.2 + next()) as f32)
    };
    table.rows().into_iter().map(row).unzip()
}

/// Splits leaves in the order of their numbers, for as long as any can be.
pub fn grow(
    leaves: &mut Leaves,
    mut before_split: impl FnMut(&Leaves, usize),
) -> Vec<(usize, Split)> {
    let (mut splits, mut leaf) = (Vec::new(), 0);
    while leaf < leaves.count() {
        before_split(leaves, leaf);
        match leaves.best_split(leaf).cloned() {
            Some(split) => {
                leaves.split(leaf, &split.rule).unwrap();
                splits.push((leaf, split));
            }
            None => leaf += 1,
        }
    }
    splits
}

pub fn on_threads<R: Send>(threads: usize, task: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(task)
}
