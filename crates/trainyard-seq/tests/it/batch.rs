use ndarray::{Array2, Array3, Axis, array};
use proptest::prelude::*;
use trainyard_seq::Layout::{BatchMajor, TimeMajor};
use trainyard_seq::{Chunking, Packed, Ragged, pad};

use crate::support::{assert_round_trip, message, noise, seeded};

fn letters(words: &[&str]) -> Ragged<u8> {
    Ragged::from_vec(words.iter().map(|word| word.len()), 1, words.concat().into_bytes()).unwrap()
}

#[test]
fn packing_follows_pytorch() {
    let packed = letters(&["x", "abc"]).pack().unwrap();
    assert_eq!(packed.data().as_slice(), Some(&b"axbc"[..]));
    assert_eq!((packed.batch_sizes(), packed.sorted_indices()), (&[2, 1, 1][..], &[1, 0][..]));
    let packed = letters(&["p", "q", "rs"]).pack().unwrap();
    assert_eq!(packed.sorted_indices(), [2, 0, 1]);
    assert_eq!(packed.unsorted_indices(), [1, 2, 0]);
    assert!(message(letters(&["a", ""]).pack()).starts_with("sequence 1: it has no frames"));
}

#[test]
fn packed_parts_are_checked() {
    let new = |sizes: &[usize], sorted| {
        Packed::new(array![[1, 2, 3], [4, 5, 6]].reversed_axes(), sizes.to_vec(), sorted)
    };
    assert_eq!(new(&[2, 1], None).unwrap().unpack().frames(), array![[1, 4], [3, 6], [2, 5]]);
    assert!(message(new(&[1, 2], None)).ends_with("step 1 has 2"));
    assert!(message(new(&[3, 0], None)).ends_with("step 1 has 0"));
    assert_eq!(message(new(&[2, 2], None)), "expected 4 packed frames, found 3");
    assert_eq!(message(new(&[2, 1], Some(vec![0]))), "expected 2 sorted indices, found 1");
    assert!(message(new(&[2, 1], Some(vec![1, 1]))).contains("index 1 is repeated"));
    assert!(message(new(&[2, 1], Some(vec![0, 2]))).contains("index 2"));
}

#[test]
fn a_changed_width_names_the_sequence_and_leaves_the_batch_usable() {
    let (wide, narrow, none) = (array![[1, 2]], array![[3]], Array2::zeros((0, 0)));
    let mut batch = Ragged::new();
    batch.push(none.view()).unwrap();
    batch.push(wide.view()).unwrap();
    let expected = "sequence 2: expected 2 values a frame, found 1";
    assert_eq!(message(batch.push(narrow.view())), expected);
    assert_eq!(message(pad([none.view(), wide.view(), narrow.view()], TimeMajor, 0)), expected);
    batch.push(none.view()).unwrap();
    batch.push(wide.view()).unwrap();
    assert_eq!((batch.offsets(), batch.get(4)), (&[0, 0, 1, 1, 2][..], None));
    batch.clear();
    batch.push(narrow.view()).unwrap();
    assert_eq!(batch.frames(), narrow);
}

#[test]
fn padded_input_is_checked() {
    let padded = Array3::from_shape_vec((2, 3, 1), b"..abcd".to_vec()).unwrap();
    let take = |lengths| message(Ragged::from_padded(padded.view(), lengths, BatchMajor));
    assert_eq!(take(&[1, 4]), "sequence 1: its length is 4, but the padded array has 3 steps");
    assert_eq!(take(&[1]), "expected 2 lengths, found 1");
    let mask = array![[false, false, true], [true, true, true]];
    assert_eq!(
        Ragged::from_masked(padded.view(), mask.view(), BatchMajor),
        Ok(letters(&["a", "bcd"]))
    );
    assert!(message(Ragged::from_masked(padded.view(), mask.t(), BatchMajor)).contains("the mask"));
    assert!(message(Ragged::from_vec([usize::MAX, 2], 1, vec![0])).contains("fit in memory"));
}

#[test]
fn loading_checks_the_offsets() {
    assert_round_trip(&letters(&["ab", "", "c"]));
    assert_round_trip(&Ragged::<u8>::new());
    for (width, offsets) in [(1, "[1,3]"), (1, "[0,3,2]"), (1, "[0,1]"), (0, "[0,2]")] {
        let json = format!(r#"{{"width":{width},"offsets":{offsets},"values":[1,2]}}"#);
        assert!(serde_json::from_str::<Ragged<u8>>(&json).is_err(), "{json}");
    }
}

#[test]
fn impossible_chunks_are_refused() {
    assert_eq!(message(Chunking::new(0)), "the chunk size must be at least 1, but is 0");
    assert!(message(Chunking::new(3).unwrap().with_overlap(3)).starts_with("the overlap"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn padding_and_packing_lose_nothing(
        lengths in prop::collection::vec(0..9_usize, 0..7),
        width in 1..5_usize,
    ) {
        let column_major = |(seed, &length)| noise(width, length, seed as u64).reversed_axes();
        let sequences: Vec<_> = lengths.iter().enumerate().map(column_major).collect();
        let batch = Ragged::from_sequences(&sequences).unwrap();
        let steps = lengths.iter().copied().max().unwrap_or(0);
        let mut expected = Array3::from_shape_fn((lengths.len(), steps, batch.width()), |(b, t, c)| {
            sequences[b].get((t, c)).copied().unwrap_or(99.0)
        });
        for layout in [BatchMajor, TimeMajor] {
            let (padded, mask) = (batch.to_padded(layout, 99.0)?, batch.mask(layout)?);
            prop_assert_eq!(&padded, &expected);
            prop_assert_eq!(&pad(&sequences, layout, 99.0)?, &expected);
            prop_assert_eq!(&mask, expected.map_axis(Axis(2), |frame| frame[0] != 99.0));
            prop_assert_eq!(&Ragged::from_padded(expected.view(), &lengths, layout)?, &batch);
            prop_assert_eq!(&Ragged::from_masked(padded.view(), mask.view(), layout)?, &batch);
            expected.swap_axes(0, 1);
        }
        let batch = Ragged::from_sequences(sequences.iter().filter(|sequence| !sequence.is_empty()))?;
        prop_assert_eq!(batch.pack()?.unpack(), batch);
    }

    #[test]
    fn chunks_cover_every_frame(length in 0..60_usize, hop in 1..9_usize, overlap in 0..9_usize) {
        let size = hop + overlap;
        let chunking = Chunking::new(size)?.with_overlap(overlap)?;
        let frames = Array2::from_shape_fn((length, 1), |(row, _)| row);
        let mut covered = 0;
        for (at, (range, chunk)) in chunking.ranges(length).zip(chunking.split(frames.view())).enumerate() {
            prop_assert_eq!(&range, &(at * hop..length.min(at * hop + size)));
            prop_assert!(range.end > covered && chunk.iter().copied().eq(range.clone()));
            covered = range.end;
        }
        prop_assert_eq!(covered, length);
        let full = chunking.ranges(length).map(|range| range.end.saturating_sub(size)..range.end);
        prop_assert!(chunking.with_full_last().ranges(length).eq(full));
    }
}

#[test]
fn time_major_is_batch_major_transposed_at_any_width() {
    for width in [1, 7, 8, 13, 16, 17, 40, 3000] {
        let sequences = [90, 0, 301, 1].map(|rows| crate::support::noise(rows, width, rows as u64));
        let [by_batch, by_time] =
            [BatchMajor, TimeMajor].map(|layout| pad(&sequences, layout, -1.0).unwrap());
        assert_eq!(by_time, by_batch.permuted_axes([1, 0, 2]));
    }
}
