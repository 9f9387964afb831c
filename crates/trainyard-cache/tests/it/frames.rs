//! The laws of an epoch of frames, for any lengths, capacity, batch size, world and resume point.

use std::collections::HashMap;

use ndarray::{Array2, ShapeBuilder, s};
use proptest::prelude::*;
use trainyard_cache::{
    Account, Batch, Batches, Capacity, Context, IntoBatches, Origin, Params, Segment, Shard,
};

use crate::common::*;

#[derive(Clone, Debug)]
struct Run {
    lengths: Vec<usize>,
    unreadable: Vec<usize>,
    access: Access,
    params: Params,
    epoch: u64,
}

fn any_run() -> impl Strategy<Value = Run> {
    let lengths = prop::collection::vec(prop_oneof![0..3usize, 0..40usize], 0..12);
    let unreadable = prop_oneof![2 => Just(vec![]), 1 => prop::collection::vec(0..12usize, 1..3)];
    let capacity = prop_oneof![
        4 => (1..60usize).prop_map(Capacity::Frames),
        1 => (9_000..12_000usize).prop_map(Capacity::Bytes),
    ];
    let world = prop_oneof![Just(1), 1..7usize].prop_flat_map(|n| (Just(n), Access::any(n)));
    let switches = (any::<bool>(), prop::bool::weighted(0.3), any::<u64>(), 0..3u64);
    (lengths, unreadable, capacity, 1..17usize, (0..4usize, 0..4usize), world, switches).prop_map(
        |(lengths, unreadable, capacity, batch_size, (left, right), world, switches)| {
            let ((world_size, access), (shuffle, drop_last, seed, epoch)) = (world, switches);
            let (context, shard) = (Context { left, right }, Shard { rank: 0, world_size });
            let queue = None;
            let params =
                Params { batch_size, capacity, shuffle, seed, drop_last, context, shard, queue };
            Run { lengths, unreadable, access, params, epoch }
        },
    )
}

impl Run {
    fn corpus(&self) -> Corpus {
        Corpus { segments: numbered(&self.lengths), unreadable: self.unreadable.clone() }
    }

    fn ranks(&self) -> impl Iterator<Item = Params> {
        let Shard { world_size, .. } = self.params.shard;
        (0..world_size).map(move |rank| Params { shard: Shard { rank, world_size }, ..self.params })
    }

    fn watch(&self, params: &Params) -> Vec<Seen<Batch<u32, u32>>> {
        let corpus = self.corpus();
        with_source!(corpus, self.access, |source| {
            watch!(Batches::new(source, params, self.epoch).unwrap())
        })
    }

    /// The served row of a frame, worked out from its origin alone.
    fn spliced(&self, Origin { segment, frame }: Origin) -> (Vec<u32>, u32) {
        let first = self.lengths[..segment].iter().sum::<usize>();
        let id = |frame: usize| (first + frame.min(self.lengths[segment] - 1)) as u32;
        let Context { left, right } = self.params.context;
        let neighbours = (frame..=frame + left + right).map(|at| id(at.saturating_sub(left)));
        (neighbours.flat_map(|id| [id, !id]).collect(), id(frame))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..quick() })]

    #[test]
    fn every_frame_is_served_once_with_its_context_and_ranks_keep_step(run in any_run()) {
        let Params { batch_size, drop_last, shard, shuffle, .. } = run.params;
        let ranks: Vec<_> = run.ranks().map(|params| run.watch(&params)).collect();
        let mut served = Vec::new();
        for batch in ranks.iter().flat_map(|seen| batches_in(seen)) {
            prop_assert!(batch.len() <= batch_size);
            for (row, &origin) in batch.origins.iter().enumerate() {
                let found = (batch.features.row(row).to_vec(), batch.targets[row]);
                prop_assert_eq!(found, run.spliced(origin));
                served.push(origin);
            }
        }
        let steps: Vec<_> = ranks.iter().map(|seen| batches_in(seen).count()).collect();
        prop_assert!(steps.iter().all(|&count| count == steps[0]), "{:?}", steps);

        let readable = (0..run.lengths.len()).filter(|index| !run.unreadable.contains(index));
        let all: Vec<_> = readable
            .flat_map(|segment| (0..run.lengths[segment]).map(move |frame| Origin { segment, frame }))
            .collect();
        let account: Account = ranks.iter().map(|seen| seen.last().unwrap().account).sum();
        prop_assert_eq!(account.served, served.len() as u64);
        prop_assert_eq!(account.served + account.dropped, all.len() as u64);
        if matches!(run.access, Access::IndexedWithLengths | Access::StreamWithLengths) {
            prop_assert_eq!(account.read, run.lengths.iter().sum::<usize>() as u64);
        }
        if drop_last {
            prop_assert!(account.dropped < (shard.world_size * batch_size) as u64);
            prop_assert!(sorted(served).is_sorted_by(|a, b| a < b));
        } else {
            prop_assert_eq!(&if shuffle { sorted(served) } else { served }, &all);
        }

        for seen in ranks.iter().filter(|_| run.unreadable.is_empty()) {
            let sizes: Vec<_> = batches_in(seen).map(Batch::len).collect();
            let may_be_short = if drop_last { 0 } else { shard.world_size.min(2) };
            prop_assert!(sizes.iter().rev().skip(may_be_short).all(|&size| size == batch_size));
            prop_assert!(!sizes.contains(&0) || all.len() < shard.world_size * sizes.len());
        }
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn resuming_after_any_batch_gives_what_was_still_to_come(run in any_run()) {
        let corpus = run.corpus();
        for params in run.ranks() {
            for (state, rest) in stops(&run.watch(&params)) {
                let resumed = with_source!(corpus, run.access, |source| {
                    watch!(Batches::resume(source, &params, &state).unwrap())
                });
                prop_assert_eq!(&resumed[..], rest);
            }
        }
    }

    #[test]
    fn prefetching_changes_nothing(run in any_run()) {
        let (corpus, params) = (run.corpus(), run.params);
        let prefetched = with_source!(corpus, run.access, |source| {
            let epoch = Batches::new(source, &params, run.epoch).unwrap();
            std::thread::scope(|scope| watch!(epoch.prefetch_scoped(scope).unwrap()))
        });
        prop_assert_eq!(prefetched, run.watch(&params));
    }
}

#[test]
fn every_order_of_frames_and_of_segments_is_equally_likely() {
    for (lengths, capacity) in [(&[5][..], 5), (&[1; 5], 1)] {
        let (segments, mut counts) = (numbered(lengths), HashMap::<_, f64>::new());
        for epoch in 0..6000 {
            let epoch = Batches::new(&segments, &shuffled(capacity, 5), epoch).unwrap();
            *counts.entry(order(epoch)).or_default() += 1.0;
        }
        assert_uniform_over_120(counts.into_values());
    }
}

#[test]
fn fills_and_ranks_have_orders_of_their_own() {
    let segments = numbered(&[400]);
    let mut orders = Vec::new();
    for rank in 0..2 {
        let params = Params { shard: Shard { rank, world_size: 2 }, ..shuffled(100, 100) };
        let ids = order(Batches::new(&segments, &params, 0).unwrap());
        orders.extend(ids.chunks(100).map(|fill| Vec::from_iter(fill.iter().map(|id| id % 100))));
    }
    assert!(orders.len() == 4 && sorted(orders).is_sorted_by(|a, b| a < b));
}

#[test]
fn any_element_and_memory_order_keeps_rows_targets_and_weights_together() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Cell(usize, char);

    let cell = |(row, column): (usize, usize)| Cell(row, char::from(b'a' + column as u8));
    let by_rows = Array2::from_shape_fn((300, 7), cell);
    let by_columns = Array2::from_shape_fn((300, 7).f(), cell);
    let targets = Array2::from_shape_fn((300, 2).f(), |(row, column)| (row * 2 + column) as f64);
    let weights = ndarray::Array1::from_shape_fn(300, |row| row as f32);
    for rows in [s![.., ..], s![..;-1, ..], s![3..;2, ..]] {
        for features in [&by_rows, &by_columns] {
            for columns in [s![.., ..], s![.., 1..4], s![.., ..;-2]] {
                let features = features.slice(rows).slice_move(columns);
                let (targets, weights) =
                    (targets.slice(rows), weights.view().insert_axis(ndarray::Axis(1)));
                let weights = weights.slice_move(rows).remove_axis(ndarray::Axis(1));
                let segment = Segment::new(features).with_targets(targets).with_weights(weights);
                let mut served = 0;
                for batch in [segment].iter().batches(&shuffled(170, 8), 0).unwrap() {
                    let batch = batch.unwrap();
                    for (row, origin) in batch.origins.iter().enumerate() {
                        assert_eq!(batch.features.row(row), features.row(origin.frame));
                        assert_eq!(batch.targets.row(row), targets.row(origin.frame));
                        assert_eq!(batch.weights.as_ref().unwrap()[row], weights[origin.frame]);
                        served += 1;
                    }
                }
                assert_eq!(served, features.nrows());
            }
        }
    }
}

#[test]
fn rows_of_every_width_come_out_whole() {
    for width in (0..70).chain([440, 1025]) {
        let features =
            Array2::from_shape_fn((50, width), |(row, column)| (row * 2000 + column) as u32);
        for batch in [Segment::new(&features)].iter().batches(&shuffled(30, 20), 0).unwrap() {
            let batch = batch.unwrap();
            let rows: Vec<_> = batch.origins.iter().map(|origin| origin.frame).collect();
            assert_eq!(batch.features, features.select(ndarray::Axis(0), &rows));
        }
    }
}

#[test]
fn a_rank_without_frames_gets_empty_batches_of_the_right_width() {
    let corpus = Corpus::new(numbered(&[2]));
    let (shard, context) = (Shard { rank: 3, world_size: 5 }, Context { left: 1, right: 1 });
    let params = Params { shard, context, ..Params::default() };
    for access in [Access::IndexedWithLengths, Access::StreamWithLengths] {
        let seen = with_source!(corpus, access, |source| watch!(
            Batches::new(source, &params, 0).unwrap()
        ));
        assert_eq!(Vec::from_iter(batches_in(&seen).map(|batch| batch.features.dim())), [(0, 6)]);
    }
}

#[test]
fn a_recycled_batch_holds_the_next_one() {
    let segments = numbered(&[9]);
    let mut epoch = Batches::new(&segments, &shuffled(9, 3), 0).unwrap();
    let mut used = epoch.next().unwrap().unwrap();
    // No new batch has so much room, wherever the allocator puts it.
    used.origins.reserve(1000);
    epoch.recycle(used);
    assert!(epoch.next().unwrap().unwrap().origins.capacity() >= 1000);
}
