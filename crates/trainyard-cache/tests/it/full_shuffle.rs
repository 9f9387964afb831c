//! The two-pass shuffle of a whole corpus.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use ndarray::{Array2, array};
use proptest::prelude::*;
use trainyard_cache::{Account, Error, FullShuffle, FullShuffleParams, Segment};

use crate::common::{assert_uniform_over_120, ids, numbered, quick, sorted};

/// Memory for this many of the frames that [`numbered`] makes.
fn room_for(frames: usize, seed: u64) -> FullShuffleParams {
    FullShuffleParams { seed, memory_bytes: 32 * frames, batch_size: 7 }
}

fn shuffle(lengths: &[usize], params: &FullShuffleParams) -> Vec<u32> {
    let mut shuffle = FullShuffle::new(Cursor::new(Vec::new()), params).unwrap();
    numbered(lengths).iter().for_each(|segment| shuffle.push(segment).unwrap());
    let mut shuffled = shuffle.finish().unwrap();
    let mut order = Vec::new();
    while let Some(batch) = shuffled.next() {
        let (batch, account) = (batch.unwrap(), shuffled.account());
        assert!(account.adds_up() && (batch.len() == params.batch_size || account.held == 0));
        for (origin, &id) in batch.origins.iter().zip(&batch.targets) {
            assert_eq!(lengths[..origin.segment].iter().sum::<usize>() + origin.frame, id as usize);
        }
        order.extend(ids(&batch));
    }
    let frames = order.len() as u64;
    assert_eq!(shuffled.account(), Account { read: frames, served: frames, ..<_>::default() });
    order
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn every_frame_comes_once_whatever_the_batch_size(
        lengths in prop::collection::vec(0..40usize, 0..10),
        room in 1..150usize,
        batch_size in 1..50usize,
        seed: u64,
    ) {
        let order = shuffle(&lengths, &room_for(room, seed));
        let params = FullShuffleParams { batch_size, ..room_for(room, seed) };
        prop_assert_eq!(&order, &shuffle(&lengths, &params));
        prop_assert!(sorted(order).into_iter().eq(0..lengths.iter().sum::<usize>() as u32));
    }
}

#[test]
fn every_order_is_equally_likely() {
    for room in [1, 2, 3, 5] {
        let mut counts = HashMap::<_, f64>::new();
        for seed in 0..6000 {
            *counts.entry(shuffle(&[2, 3], &room_for(room, seed))).or_default() += 1.0;
        }
        assert_uniform_over_120(counts.into_values());
    }
}

#[test]
fn rows_of_targets_and_weights_stay_with_column_major_features() {
    let features = Array2::from_shape_fn((3, 50), |(column, row)| (row + column) as u8);
    let targets = Array2::from_shape_fn((50, 2), |(row, column)| (row * column) as f64);
    let weights: Vec<f32> = (0..50u8).map(f32::from).collect();
    let segment = Segment::new(features.t()).with_targets(&targets).with_weights(&weights);
    let mut shuffle = FullShuffle::new(Cursor::new(Vec::new()), &room_for(9, 1)).unwrap();
    shuffle.push(&segment).unwrap();
    let mut served = 0;
    for batch in shuffle.finish().unwrap().map(Result::unwrap) {
        for (row, origin) in batch.origins.iter().enumerate() {
            assert_eq!(batch.features.row(row), features.column(origin.frame));
            assert_eq!(batch.targets.row(row), targets.row(origin.frame));
            assert_eq!(batch.weights.as_ref().unwrap()[row], weights[origin.frame]);
            served += 1;
        }
    }
    assert_eq!(served, 50);
}

#[test]
fn bad_segments_are_named_and_counted() {
    let mut shuffle = FullShuffle::new(Cursor::new(Vec::new()), &room_for(2, 0)).unwrap();
    let error = shuffle.push(&Segment::new(Array2::<f32>::zeros((2, 99)))).unwrap_err();
    assert!(matches!(error, Error::CapacityTooSmall { bytes: 64, needed: 416, .. }));
    shuffle.push(&Segment::new(array![[1.0], [2.0], [3.0], [4.0]])).unwrap();
    let error = shuffle.push(&Segment::new(array![[1.0, 2.0]]).with_key("wide")).unwrap_err();
    assert!(error.to_string().starts_with("segment 2 (\"wide\") has frames of 2 features"));
    assert_eq!(shuffle.account(), Account { read: 7, rejected: 3, held: 4, ..<_>::default() });
    assert_eq!(shuffle.finish().unwrap().next().unwrap().unwrap().features.sum(), 10.0);
}

/// Storage that is full after some bytes, and gives nothing back.
struct Broken(Cursor<Box<[u8]>>);

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Ok(0)
    }
}

impl Write for Broken {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Broken {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn failing_storage_is_an_error_and_is_not_used_without_need() {
    let start = |bytes, room| {
        FullShuffle::new(Broken(Cursor::new(vec![0; bytes].into())), &room_for(room, 0)).unwrap()
    };
    let segment = &numbered(&[20])[0];

    let mut full = start(200, 5);
    assert!(matches!(full.push(segment), Err(Error::Scratch(_))));
    assert_eq!(full.account(), Account { read: 20, rejected: 10, held: 10, ..<_>::default() });
    assert!(matches!(full.finish(), Err(Error::Scratch(_))));

    let mut unreadable = start(1000, 5);
    unreadable.push(segment).unwrap();
    let mut shuffled = unreadable.finish().unwrap();
    assert!(matches!(shuffled.next(), Some(Err(Error::Scratch(_)))));
    assert!(shuffled.next().is_none() && shuffled.account().held == 20);

    let mut in_memory = start(0, 20);
    in_memory.push(segment).unwrap();
    assert_eq!(in_memory.finish().unwrap().map(|batch| batch.unwrap().len()).sum::<usize>(), 20);
}
