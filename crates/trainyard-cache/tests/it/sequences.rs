//! Batches of whole sequences.

use std::cell::Cell;

use ndarray::{Array1, Array2, array};
use proptest::prelude::*;
use trainyard_cache::{
    Account, Error, Indexed, Segment, SequenceBatch, SequenceBatches, SequenceParams, Shard, Stream,
};

use crate::common::*;

#[derive(Clone, Debug)]
struct Run {
    corpus: Corpus,
    access: Access,
    params: SequenceParams,
}

/// Sequence `index` is full of its index, and has labels of another number than frames.
fn content(index: usize, frames: usize) -> (Array2<u32>, Array1<u32>) {
    let features = Array2::from_shape_fn((frames, 2), |(row, side)| [index, row][side] as u32);
    (features, Array1::from_elem(frames / 3, index as u32))
}

fn labelled(lengths: &[usize]) -> Vec<Numbered> {
    let contents = lengths.iter().enumerate().map(|(index, &frames)| content(index, frames));
    contents.map(|(features, labels)| Segment::new(features).with_targets(labels)).collect()
}

fn budget(max_frames: usize) -> SequenceParams {
    SequenceParams { max_frames, ..SequenceParams::default() }
}

fn any_run() -> impl Strategy<Value = Run> {
    let lengths = prop::collection::vec(0..14usize, 0..30);
    let unreadable = prop_oneof![2 => Just(vec![]), 1 => prop::collection::vec(0..30usize, 1..3)];
    let world = prop_oneof![Just(1), 1..7usize].prop_flat_map(|n| (Just(n), Access::any(n)));
    (lengths, unreadable, 10..50usize, 1..150usize, world, any::<(bool, u64)>()).prop_map(
        |(lengths, unreadable, max_frames, pool_frames, (world_size, access), (shuffle, seed))| {
            let shard = Shard { rank: 0, world_size };
            let params = SequenceParams { pool_frames, shuffle, seed, shard, ..budget(max_frames) };
            Run { corpus: Corpus { segments: labelled(&lengths), unreadable }, access, params }
        },
    )
}

impl Run {
    fn ranks(&self) -> impl Iterator<Item = SequenceParams> {
        let shard = self.params.shard;
        (0..shard.world_size)
            .map(move |rank| SequenceParams { shard: Shard { rank, ..shard }, ..self.params })
    }

    fn watch(&self, params: &SequenceParams) -> Vec<Seen<SequenceBatch<u32, u32>>> {
        with_source!(self.corpus, self.access, |source| {
            watch!(SequenceBatches::new(source, params, 1).unwrap())
        })
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn every_sequence_is_served_whole_once_within_budget_and_ranks_keep_step(run in any_run()) {
        let (lengths, max_frames) = (run.corpus.lengths(), run.params.max_frames);
        let ranks: Vec<_> = run.ranks().map(|params| run.watch(&params)).collect();
        let batches: Vec<_> = ranks.iter().flat_map(|seen| batches_in(seen)).collect();
        for batch in &batches {
            prop_assert!(batch.len() * batch.lengths().max().unwrap_or(0) <= max_frames);
            prop_assert!(batch.lengths().is_sorted_by(|a, b| a >= b));
            prop_assert_eq!(batch.iter().len(), batch.len());
            for ((features, labels), &index) in batch.iter().zip(&batch.segments) {
                let expected = content(index, lengths[index]);
                prop_assert!(features.iter().eq(&expected.0) && labels == expected.1);
            }
        }
        prop_assert!(ranks.iter().all(|seen| batches_in(seen).count() * ranks.len() == batches.len()));

        let is_sound = |&at: &usize| !run.corpus.unreadable.contains(&at) && lengths[at] <= max_frames;
        let sound: Vec<_> = (0..lengths.len()).filter(is_sound).collect();
        prop_assert_eq!(&sorted(batches.iter().flat_map(|batch| batch.segments.clone())), &sound);
        let errors = ranks.iter().flatten().filter(|seen| matches!(seen.item, Some(Err(_))));
        prop_assert_eq!(errors.count(), lengths.len() - sound.len());
        if batches.iter().any(|batch| batch.is_empty()) {
            prop_assert!(ranks.len() > 1);
            prop_assert!(sound.len() < lengths.len() || sound.len() < batches.len());
        }

        let account: Account = ranks.iter().map(|seen| seen.last().unwrap().account).sum();
        prop_assert_eq!(account.served, sound.iter().map(|&at| lengths[at] as u64).sum::<u64>());
        if matches!(run.access, Access::IndexedWithLengths | Access::StreamWithLengths) {
            prop_assert_eq!(account.read, lengths.iter().sum::<usize>() as u64);
        }
    }

    #[test]
    fn resuming_after_any_batch_gives_what_was_still_to_come(run in any_run()) {
        for params in run.ranks() {
            for (state, rest) in stops(&run.watch(&params)) {
                let resumed = with_source!(run.corpus, run.access, |source| {
                    watch!(SequenceBatches::resume(source, &params, &state).unwrap())
                });
                prop_assert_eq!(&resumed[..], rest);
            }
        }
    }

    #[test]
    fn prefetching_changes_nothing(run in any_run()) {
        let prefetched = with_source!(run.corpus, run.access, |source| {
            let epoch = SequenceBatches::new(source, &run.params, 1).unwrap();
            std::thread::scope(|scope| watch!(epoch.prefetch_scoped(scope).unwrap()))
        });
        prop_assert_eq!(prefetched, run.watch(&run.params));
    }

    #[test]
    fn giving_the_lengths_changes_no_batch(mut run in any_run()) {
        run.corpus.unreadable.clear();
        run.params.shard = Shard::default();
        let groups = |access| {
            let seen = Run { access, ..run.clone() }.watch(&run.params);
            Vec::from_iter(batches_in(&seen).map(|batch| batch.segments.clone()))
        };
        prop_assert_eq!(groups(Access::Indexed), groups(Access::IndexedWithLengths));
        prop_assert_eq!(groups(Access::Stream), groups(Access::StreamWithLengths));
    }
}

fn varied() -> Vec<Numbered> {
    labelled(&Vec::from_iter((0..500).map(|index| 10 + index * 37 % 91)))
}

#[test]
fn buckets_waste_little_and_differ_between_epochs() {
    let segments = varied();
    let groups = |epoch| {
        let (mut groups, mut frames, mut padded) = (Vec::new(), 0, 0);
        for batch in SequenceBatches::new(&segments, &budget(1000), epoch).unwrap() {
            let batch = batch.unwrap();
            frames += batch.features.nrows();
            padded += batch.len() * batch.lengths().max().unwrap();
            groups.push(sorted(batch.segments));
        }
        assert!(padded * 100 < frames * 105 && groups.len() * 900 < frames);
        groups
    };
    assert_eq!(groups(0), groups(0));
    assert_ne!(sorted(groups(0)), sorted(groups(1)));
}

#[test]
fn only_what_is_needed_is_read() {
    let (corpus, reads) = (Corpus::new(varied()), Cell::new(0));
    let read = |index| {
        reads.set(reads.get() + 1);
        corpus.read(index)
    };
    let params = SequenceParams { pool_frames: 3000, ..budget(1000) };
    let source = || Indexed::with_lengths(corpus.lengths(), read);
    let mut epoch = SequenceBatches::new(source(), &params, 0).unwrap();
    let sizes: Vec<_> = epoch.by_ref().take(20).map(|batch| batch.unwrap().len()).collect();
    assert_eq!(reads.take(), sizes.iter().sum::<usize>());
    SequenceBatches::resume(source(), &params, &epoch.state()).unwrap();
    assert_eq!(reads.take(), sizes[19]);

    for access in [Access::Indexed, Access::Stream, Access::StreamWithLengths] {
        let seen = Run { corpus: corpus.clone(), access, params }.watch(&params);
        assert!(seen.iter().all(|seen| seen.account.held < 3000));
    }
}

#[test]
fn bad_sequences_are_named_and_the_rest_are_served() {
    let zeros = |frames, width| Segment::new(Array2::<f32>::zeros((frames, width)));
    let segments = [
        zeros(4, 2).with_targets(array![[1, 2]]),
        zeros(3, 5).with_targets(array![[1, 2]]).with_key("wide"),
        zeros(99, 2).with_targets(array![[1, 2]]).with_key("long"),
        zeros(0, 0).with_targets(array![[1, 2]]),
        zeros(2, 2).with_targets(array![[3, 4], [5, 6], [7, 8]]),
    ];
    let params = SequenceParams { shuffle: false, ..budget(50) };
    let seen = watch!(SequenceBatches::new(&segments, &params, 0).unwrap());
    let errors = seen.iter().filter_map(|seen| seen.item.clone()?.err());
    assert_eq!(
        Vec::from_iter(errors),
        [
            "segment 1 (\"wide\") has frames of 5 features, 2 targets, \
             but those before it have 2 features, 2 targets",
            "segment 2 (\"long\") has 99 frames, more than the 50 that a batch may hold",
            "segment 3 has 0 frames but 1 targets",
        ]
    );
    let batch = batches_in(&seen).next().unwrap();
    assert_eq!((&batch.offsets[..], &batch.target_offsets[..]), (&[0, 4, 6][..], &[0, 1, 4][..]));
    assert_eq!(batch.targets, array![[1, 2], [3, 4], [5, 6], [7, 8]]);
    assert_eq!(seen[4].account, Account { read: 108, served: 6, rejected: 102, ..<_>::default() });
}

#[test]
fn a_stream_is_held_to_its_lengths() {
    let error = |lengths: &[usize]| {
        let source = Stream::with_lengths(lengths, labelled(&[3, 3]));
        message(SequenceBatches::new(source, &budget(9), 0).unwrap().collect::<Result<Vec<_>, _>>())
    };
    assert!(error(&[3]).contains("more segments than the 1"));
    assert!(error(&[3, 3, 3]).contains("ended after 2 segments"));
    assert!(error(&[3, 4]).contains("segment 1 has 3 frames, but its length was given as 4"));
}

#[test]
fn a_stream_that_only_fails_is_reported() {
    let source = Stream::new(std::iter::repeat(Err::<Numbered, _>("bad disk")));
    let first = SequenceBatches::new(source, &budget(1000), 0).unwrap().next();
    assert!(matches!(first, Some(Err(Error::Source { .. }))));
}

#[test]
fn bad_settings_are_refused() {
    let error = |params| message(SequenceBatches::new(Stream::new(varied()), &params, 0));
    assert!(error(budget(0)).starts_with("max_frames is 0"));
    assert!(error(SequenceParams { pool_frames: 0, ..budget(9) }).starts_with("pool_frames is 0"));
    let sharded = |rank| SequenceParams { shard: Shard { rank, world_size: 2 }, ..budget(9) };
    assert_eq!(error(sharded(2)), "rank 2 does not exist in a world of 2");
    assert!(error(sharded(1)).starts_with("sharding needs"));
}

#[test]
fn a_batch_gives_its_padded_array_lengths_and_targets() {
    let (segments, params) = (numbered(&[1, 2]), SequenceParams::default());
    let batch = SequenceBatches::new(&segments, &params, 0).unwrap().next().unwrap().unwrap();
    let padded = batch.padded();
    assert_eq!(padded.features, ndarray::array![[[1, !1], [2, !2]], [[0, !0], [0, 0]]]);
    assert_eq!((padded.lengths, padded.targets), (vec![2, 1], vec![vec![1, 2], vec![0]]));
}

#[test]
fn padding_keeps_each_sequence_and_zeroes_the_rest() {
    let lengths = Vec::from_iter((0..200).map(|index| index * 7 % 23));
    let segments = numbered(&lengths);
    for batch in SequenceBatches::new(&segments, &budget(90), 0).unwrap() {
        let mut batch = batch.unwrap();
        let longest = batch.lengths().max().unwrap();
        let mut expected = ndarray::Array3::zeros((batch.len(), longest, 2));
        for (mut row, (features, _)) in expected.outer_iter_mut().zip(batch.iter()) {
            row.slice_mut(ndarray::s![..features.nrows(), ..]).assign(&features);
        }
        assert_eq!(batch.clone().padded().features, expected);
        // The fields are public, so the features may have been given another layout.
        batch.features = batch.features.t().as_standard_layout().into_owned().reversed_axes();
        assert_eq!(batch.padded().features, expected);
    }
}
