//! Corpora whose frames carry their own ids.

use ndarray::{Array1, Array2};
use proptest::test_runner::{Config, RngSeed};
use trainyard_cache::{Batch, Capacity, Params, Segment};

pub type Numbered = Segment<'static, u32, u32>;

/// Segments of these lengths. Frame `id`, counted across them, is `[id, !id]` with target `id`.
pub fn numbered(lengths: &[usize]) -> Vec<Numbered> {
    let mut next = 0;
    let segment = |&frames: &usize| {
        let ids = Array1::from_iter(next..next + frames as u32);
        next += frames as u32;
        let features =
            Array2::from_shape_fn((frames, 2), |(row, side)| [ids[row], !ids[row]][side]);
        Segment::new(features).with_targets(ids)
    };
    lengths.iter().map(segment).collect()
}

/// The ids in a batch without context, whose features must have stayed with their targets.
pub fn ids(batch: &Batch<u32, u32>) -> Vec<u32> {
    let expected: Vec<u32> = batch.targets.iter().flat_map(|&id| [id, !id]).collect();
    assert_eq!(batch.features.as_slice(), Some(&expected[..]));
    batch.targets.to_vec()
}

pub fn shuffled(capacity: usize, batch_size: usize) -> Params {
    Params { capacity: Capacity::Frames(capacity), batch_size, ..Params::default() }
}

pub fn in_order(capacity: usize, batch_size: usize) -> Params {
    Params { shuffle: false, ..shuffled(capacity, batch_size) }
}

pub fn sorted<V: Ord>(values: impl IntoIterator<Item = V>) -> Vec<V> {
    let mut values = Vec::from_iter(values);
    values.sort();
    values
}

pub fn quick() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
