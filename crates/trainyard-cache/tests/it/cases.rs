//! Faults that people have reported in other data loaders.

use ndarray::{Array1, Array2, array};
use trainyard_cache::{
    Account, Batches, Context, IntoBatches, Params, Segment, SequenceBatches, SequenceParams, Shard,
};

use crate::common::*;

#[test]
fn epochs_differ_and_runs_repeat() {
    let params = Params { seed: 1, ..shuffled(32, 10) };
    let run = || [0, 1].map(|n| order(numbered(&[100]).into_iter().batches(&params, n).unwrap()));
    let [first, second] = run();
    assert_ne!(first, second);
    assert_eq!(run(), [first.clone(), second.clone()]);
    assert!(sorted(first).into_iter().eq(0..100) && sorted(second).into_iter().eq(0..100));
}

#[test]
fn resuming_keeps_the_buffer_and_the_epoch() {
    for (frames, epoch, stop) in [(12, 0, 3), (20, 2, 5)] {
        let (segments, params) = (numbered(&vec![1; frames]), shuffled(8, 1));
        let start = |epoch| Batches::new(&segments, &params, epoch).unwrap();
        let mut stopped = start(epoch);
        stopped.nth(stop - 1);
        let state = reloaded(&stopped.state());
        assert_eq!((state.epoch(), state.steps()), (epoch, stop as u64));
        let rest = order(Batches::resume(&segments, &params, &state).unwrap());
        assert_eq!(rest, order(start(epoch))[stop..]);
        assert_ne!(rest, order(start(epoch + 1))[stop..]);
    }
}

#[test]
fn resuming_packed_sequences_repeats_none() {
    let segments = numbered(&[2; 6]);
    let params = SequenceParams { max_frames: 4, ..SequenceParams::default() };
    let mut stopped = SequenceBatches::new(&segments, &params, 0).unwrap();
    let first = stopped.next().unwrap().unwrap().segments;
    let resumed = SequenceBatches::resume(&segments, &params, &reloaded(&stopped.state())).unwrap();
    let rest: Vec<_> = resumed.flat_map(|batch| batch.unwrap().segments).collect();
    assert_eq!(rest.len(), 4);
    assert_eq!(sorted([first, rest].concat()), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn no_rank_has_extra_steps() {
    let segments = numbered(&[10, 10, 50]);
    for (drop_last, steps, served, dropped) in [(false, 4, 70, 0), (true, 3, 60, 10)] {
        let ranks = [0, 1].map(|rank| {
            let shard = Shard { rank, world_size: 2 };
            let params = Params { shard, drop_last, ..shuffled(16, 10) };
            watch!(Batches::new(&segments, &params, 0).unwrap())
        });
        assert!(ranks.iter().all(|seen| batches_in(seen).count() == steps));
        let mut ids = sorted(ranks.iter().flat_map(|seen| batches_in(seen).flat_map(ids)));
        ids.dedup();
        assert_eq!(ids.len() as u64, served);
        let account: Account = ranks.iter().map(|seen| seen.last().unwrap().account).sum();
        assert_eq!(account, Account { read: 70, served, dropped, ..Account::default() });
    }
}

#[test]
fn the_shares_of_eight_ranks_are_disjoint_and_whole() {
    let segments = numbered(&[3; 17]);
    let (mut frames, mut sequences) = (Vec::new(), Vec::new());
    for shard in (0..8).map(|rank| Shard { rank, world_size: 8 }) {
        frames.extend(order(
            Batches::new(&segments, &Params { shard, ..shuffled(5, 2) }, 3).unwrap(),
        ));
        let params = SequenceParams { shard, ..SequenceParams::default() };
        let mut epoch = SequenceBatches::new(&segments, &params, 3).unwrap();
        sequences.extend(epoch.next().unwrap().unwrap().segments);
        assert!(epoch.next().is_none());
    }
    assert!(sorted(frames).into_iter().eq(0..51) && sorted(sequences).into_iter().eq(0..17));
}

#[test]
fn too_few_labels_are_named_and_shift_no_later_ones() {
    let short = Segment::new(Array2::zeros((10, 2))).with_targets(Array1::zeros(7));
    let segments = [vec![short.with_key("utt1")], numbered(&[4])].concat();
    let mut epoch = segments.iter().batches(&in_order(8, 3), 0).unwrap();
    assert_eq!(message(epoch.next().unwrap()), "segment 0 (\"utt1\") has 10 frames but 7 targets");
    assert_eq!(order(epoch.by_ref()), [0, 1, 2, 3]);
    assert_eq!(epoch.account(), Account { read: 14, served: 4, rejected: 10, ..<_>::default() });
}

#[test]
fn context_stays_in_its_utterance_oldest_first() {
    let segments = [Segment::new(array![[1], [2]]), Segment::new(array![[9]])];
    for capacity in 1..=3 {
        for params in [in_order(capacity, 3), shuffled(capacity, 3)] {
            let params = Params { context: Context { left: 1, right: 1 }, ..params };
            let batch = Batches::new(&segments, &params, 0).unwrap().next().unwrap().unwrap();
            let rows = sorted(batch.features.outer_iter().map(|row| row.to_vec()));
            assert_eq!(rows, [[1, 1, 2], [1, 2, 2], [9, 9, 9]]);
        }
    }
}
