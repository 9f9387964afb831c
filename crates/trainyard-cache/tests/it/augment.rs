//! Random changes to segments.

use std::collections::HashSet;

use ndarray::{Array1, Array2};
use trainyard_cache::{
    Augmented, Batches, Params, Segment, SegmentSeeds, SequenceBatches, SequenceParams, Shard,
};

use crate::common::*;

const LENGTHS: [usize; 7] = [5, 9, 2, 7, 7, 4, 11];

fn stretched(frames: usize, seed: u64) -> usize {
    frames + (seed % 4) as usize
}

/// A segment of another length, full of its seed.
fn stretch(segment: Segment<u32, u32>, seed: u64) -> Segment<'static, u64, u32> {
    let frames = stretched(segment.frames(), seed);
    Segment::new(Array2::from_elem((frames, 1), seed)).with_targets(Array1::zeros(frames))
}

#[test]
fn seeds_differ_by_run_epoch_and_index_and_never_change() {
    let seeds = (0..1000).map(|n| SegmentSeeds::new(n / 100, n / 10 % 10).of(n as usize % 10));
    assert_eq!(seeds.collect::<HashSet<_>>().len(), 1000);
    assert_eq!(SegmentSeeds::new(1, 2).of(3), 11_066_066_282_278_927_396);
}

#[test]
fn augmented_batches_are_the_same_on_any_rank_with_prefetching_and_after_resuming() {
    let (segments, seeds) = (numbered(&LENGTHS), SegmentSeeds::new(0, 4));
    macro_rules! source {
        () => {
            Augmented::new(&segments, stretch).with_lengths(stretched)
        };
    }
    let mut served = 0;
    for shard in [0, 1].map(|rank| Shard { rank, world_size: 2 }) {
        let params = Params { shard, ..shuffled(10, 3) };
        let start = || Batches::new(source!(), &params, 4).unwrap();
        let whole = watch!(start());
        for batch in batches_in(&whole) {
            assert!(
                batch
                    .features
                    .iter()
                    .copied()
                    .eq(batch.origins.iter().map(|o| seeds.of(o.segment)))
            );
            served += batch.len();
        }
        assert_eq!(
            std::thread::scope(|scope| watch!(start().prefetch_scoped(scope).unwrap())),
            whole
        );
        for (state, rest) in stops(&whole) {
            assert_eq!(watch!(Batches::resume(source!(), &params, &state).unwrap()), rest);
        }

        let params = SequenceParams { max_frames: 20, shard, ..SequenceParams::default() };
        let whole = watch!(SequenceBatches::new(source!(), &params, 4).unwrap());
        for (state, rest) in stops(&whole) {
            assert_eq!(watch!(SequenceBatches::resume(source!(), &params, &state).unwrap()), rest);
        }
    }
    assert_eq!(served, (0..7).map(|at| stretched(LENGTHS[at], seeds.of(at))).sum::<usize>());
}

#[test]
fn a_change_of_length_must_be_declared() {
    let (segments, params) = (numbered(&LENGTHS), shuffled(10, 3));
    let source = || Augmented::new(&segments, stretch);
    let all = |source| Batches::new(source, &params, 0).unwrap().collect::<Result<Vec<_>, _>>();
    assert!(message(all(source())).contains("its length was given as"));
    let served: usize = all(source().without_lengths()).unwrap().iter().map(|b| b.len()).sum();
    assert!(served > LENGTHS.iter().sum());
}
