//! Bad settings and segments get an error that names them, and leave the cache usable.

use ndarray::{Array1, Array2, array};
use trainyard_cache::{
    Batches, Cache, Capacity, Context, Error, Indexed, IntoBatches, Params, Segment, Shard, Stream,
};

use crate::common::*;

#[test]
fn bad_settings_are_named() {
    let base = Params::default();
    let shard = |rank, world_size| Params { shard: Shard { rank, world_size }, ..base };
    let context = |left, right| Params { context: Context { left, right }, ..base };
    for (params, start) in [
        (shuffled(8, 0), "batch_size is 0"),
        (shuffled(0, 8), "capacity is 0"),
        (shuffled(usize::MAX, 8), "capacity is"),
        (Params { capacity: Capacity::Bytes(0), ..base }, "capacity is 0"),
        (Params { queue: Some(usize::MAX), ..base }, "queue is"),
        (context(usize::MAX, 0), "context.left is"),
        (context(0, usize::MAX), "context.right is"),
        (shard(0, 0), "world_size is 0"),
        (shard(2, 2), "rank 2 does not exist in a world of 2"),
        (shard(1, 2), "sharding needs a source that knows the lengths"),
    ] {
        let error = message(numbered(&[1]).into_iter().batches(&params, 0));
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_bad_segment_between_sound_ones_is_left_out() {
    let zeros = |width| Segment::new(Array2::zeros((2, width))).with_targets(Array1::zeros(2));
    for (bad, expected) in [
        (zeros(3), "segment 1 has frames of 3 features, but those before it have 2 features"),
        (zeros(2).with_weights(&[1.0]), "segment 1 has 2 frames but 1 weights"),
        (zeros(2).with_weights(&[1.0, 1.0]), "segment 1 has frames of 2 features and a weight"),
    ] {
        let mut segments = numbered(&[3, 3]);
        segments.insert(1, bad);
        let mut epoch = Batches::new(&segments, &in_order(8, 4), 0).unwrap();
        assert!(message(epoch.next().unwrap()).starts_with(expected));
        assert_eq!(order(epoch.by_ref()), [0, 1, 2, 3, 4, 5]);
        assert_eq!(epoch.account().rejected, 2);
    }
}

#[test]
fn an_empty_segment_may_have_any_width() {
    let mut segments = numbered(&[2]);
    let empty = Segment::new(Array2::zeros((0, 0))).with_targets(Array1::zeros(0));
    segments.insert(0, empty.clone());
    segments.push(empty);
    assert_eq!(order(Batches::new(&segments, &in_order(8, 4), 0).unwrap()), [0, 1]);
}

#[test]
fn a_shape_that_overflows_is_refused_and_sets_no_layout() {
    let one = array![[1.0_f32]];
    for width in [usize::MAX / 2, usize::MAX >> 14] {
        let mut cache = Cache::new(&Params::default()).unwrap();
        let huge = Segment::new(one.broadcast((1, width)).unwrap()).with_key("huge");
        assert!(message(cache.push(&huge)).starts_with("segment 0 (\"huge\"): the buffers"));
        cache.push(&Segment::new(&one)).unwrap();
        cache.finish();
        assert_eq!(cache.take_batch().unwrap().features, one);
    }
    let endless = Indexed::with_lengths([1, usize::MAX], |_| Segment::new(&one));
    let result = Batches::new(endless, &Params::default(), 0);
    assert!(matches!(result, Err(Error::TooManyFrames { segment }) if segment.index == 1));
}

#[test]
fn too_few_bytes_are_told_how_many_would_do() {
    let segment = &numbered(&[5])[0];
    let push = |bytes| {
        let mut cache = Cache::new(&Params { capacity: Capacity::Bytes(bytes), ..<_>::default() })?;
        cache.push(segment).map(|()| cache.capacity())
    };
    let Err(Error::CapacityTooSmall { needed, .. }) = push(100) else { panic!("not refused") };
    assert!(push(needed - 1).is_err());
    assert_eq!(push(needed).unwrap(), Some(1));
}

#[test]
fn a_stream_is_held_to_its_lengths() {
    for (lengths, expected) in [
        (&[3][..], "the source has more segments than the 1 whose lengths were given"),
        (&[3, 3, 3], "the source ended after 2 segments, but 3 lengths were given"),
        (&[3, 4], "segment 1 has 3 frames, but its length was given as 4"),
    ] {
        let source = Stream::with_lengths(lengths, numbered(&[3, 3]));
        let seen = watch!(Batches::new(source, &in_order(9, 9), 0).unwrap());
        assert_eq!(seen[0].item, Some(Err(expected.to_owned())));
        assert_eq!(batches_in(&seen).count(), 1);
    }
}

#[test]
fn the_error_of_a_source_keeps_its_type() {
    let source = Indexed::new(1, |_| Err::<Numbered, _>(std::io::Error::other("bad disk")));
    let error = Batches::new(source, &Params::default(), 0).unwrap().next().unwrap().unwrap_err();
    assert_eq!(error.to_string(), "cannot read segment 0: bad disk");
    assert!(matches!(error, Error::Source { cause, .. } if cause.is::<std::io::Error>()));
}
