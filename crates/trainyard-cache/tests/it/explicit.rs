//! Filling and draining by hand.

use proptest::prelude::*;
use trainyard_cache::{Account, Cache, Error, IntoBatches, Params, Phase, Shard};

use crate::common::*;

fn drained(cache: &mut Cache<u32, u32>) -> Vec<u32> {
    cache.drain().flat_map(|batch| ids(&batch)).collect()
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn it_serves_what_the_adapter_does(
        lengths in prop::collection::vec(0..40usize, 0..10),
        (capacity, batch_size) in (1..50usize, 1..20usize),
        (shuffle, drop_last, seed) in any::<(bool, bool, u64)>(),
    ) {
        let params = Params { shuffle, drop_last, seed, ..shuffled(capacity, batch_size) };
        let (segments, mut batches) = (numbered(&lengths), Vec::new());
        let mut cache = Cache::new(&params).unwrap();
        for segment in &segments {
            if segment.frames() % 2 == 0 {
                cache.push(segment).unwrap();
            } else {
                cache.feed(segment, |batch| batches.push(batch)).unwrap();
                prop_assert_eq!(cache.drain().count(), 0);
            }
            prop_assert!(cache.account().adds_up());
            batches.extend(cache.drain());
        }
        cache.finish();
        batches.extend(cache.drain());
        let seen = watch!(segments.iter().batches(&params, 0).unwrap());
        prop_assert!(batches.iter().eq(batches_in(&seen)));
        prop_assert_eq!(cache.account(), seen.last().unwrap().account);
    }

    #[test]
    fn no_order_of_calls_loses_a_frame(
        calls in prop::collection::vec((0..6, 0..20usize), 0..40),
        (capacity, batch_size) in (1..20usize, 1..8usize),
    ) {
        let segments = numbered(&Vec::from_iter(calls.iter().map(|call| call.1)));
        let mut cache = Cache::new(&in_order(capacity, batch_size)).unwrap();
        let (mut pushed, mut served) = (Vec::new(), Vec::new());
        for ((call, _), segment) in calls.iter().zip(&segments) {
            match call {
                0 => drop(cache.shuffle()),
                1 => cache.finish(),
                2 | 3 => served.extend(cache.take_batch().iter().flat_map(ids)),
                _ if cache.push(segment).is_err() => {}
                _ => pushed.extend(order([segment].into_iter().batches(&in_order(9, 9), 0).unwrap())),
            }
            prop_assert!(cache.account().adds_up());
        }
        cache.finish();
        served.extend(drained(&mut cache));
        prop_assert_eq!(sorted(served), pushed);
    }
}

#[test]
fn phases_follow_each_other_and_refuse_wrong_calls() {
    let segments = numbered(&[3, 5, 1]);
    let mut cache = Cache::new(&in_order(6, 2)).unwrap();
    assert_eq!((cache.phase(), cache.capacity()), (Phase::Empty, None));
    assert!(matches!(cache.take_batch(), Err(Error::NoBatch { held: 0, .. })));
    assert_eq!(message(cache.shuffle()), "cannot shuffle while the cache is empty");
    cache.push(&segments[0]).unwrap();
    assert_eq!((cache.phase(), cache.capacity()), (Phase::Filling, Some(6)));
    cache.push(&segments[1]).unwrap();
    assert_eq!(message(cache.push(&segments[2])), "cannot add a segment while the cache is full");
    assert_eq!(ids(&cache.take_batch().unwrap()), [0, 1]);
    assert_eq!(message(cache.shuffle()), "cannot shuffle while the cache is draining");
    assert_eq!(drained(&mut cache), [2, 3, 4, 5]);
    // What was carried over opens the next fill, which may be drained before it is full.
    assert_eq!(cache.phase(), Phase::Filling);
    assert_eq!(ids(&cache.take_batch().unwrap()), [6, 7]);
    cache.finish();
    assert!(cache.take_batch().is_err());
}

#[test]
fn a_shuffle_affects_one_fill_only() {
    let mut cache = Cache::new(&in_order(20, 5)).unwrap();
    cache.push(&numbered(&[40])[0]).unwrap();
    cache.shuffle().unwrap();
    let served = drained(&mut cache);
    assert!(!served[..20].is_sorted() && served[20..].iter().copied().eq(20..40));
}

#[test]
fn reconfiguring_resets_everything_and_tells_what_was_held() {
    let mut cache = Cache::new(&in_order(4, 2)).unwrap();
    cache.push(&numbered(&[9])[0]).unwrap();
    assert!(cache.reconfigure(&in_order(4, 0)).is_err());
    let sharded = Params { shard: Shard { rank: 0, world_size: 2 }, ..Params::default() };
    assert!(matches!(cache.reconfigure(&sharded), Err(Error::NeedsLengths { .. })));
    let closing = cache.reconfigure(&in_order(2, 1)).unwrap();
    assert_eq!(closing.to_string(), "9 frames read: 0 served, 0 dropped, 0 rejected, 9 held");
    assert_eq!((cache.phase(), cache.account()), (Phase::Empty, Account::default()));
    cache.push(&numbered(&[2])[0]).unwrap();
    assert_eq!(drained(&mut cache), [0, 1]);
}
