//! The serving order of the original cache, with its faults put right.

use serde::Deserialize;
use trainyard_cache::{Batches, Cache, IntoBatches, Params};

use crate::common::{ids, in_order, numbered};

#[derive(Deserialize)]
struct Vectors {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    capacity: usize,
    batch_size: usize,
    segments: Vec<usize>,
    drop_last: bool,
    expected: Outcome,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Outcome {
    batches: Vec<Vec<u32>>,
    dropped: u64,
}

fn check_all(run: impl Fn(&[usize], &Params) -> Outcome) {
    let vectors: Vectors =
        serde_json::from_str(include_str!("../vectors/cache_order.json")).unwrap();
    assert!(vectors.cases.len() > 50);
    for case in vectors.cases {
        let params =
            Params { drop_last: case.drop_last, ..in_order(case.capacity, case.batch_size) };
        assert_eq!(run(&case.segments, &params), case.expected, "{}", case.name);
    }
}

#[test]
fn the_adapter_serves_the_expected_order() {
    check_all(|lengths, params| {
        let mut epoch = numbered(lengths).into_iter().batches(params, 0).unwrap();
        let batches = epoch.by_ref().map(|batch| ids(&batch.unwrap())).collect();
        Outcome { batches, dropped: epoch.account().dropped }
    });
}

#[test]
fn a_slice_serves_the_expected_order() {
    check_all(|lengths, params| {
        let segments = numbered(lengths);
        let mut epoch = Batches::new(&segments, params, 0).unwrap();
        let batches = epoch.by_ref().map(|batch| ids(&batch.unwrap())).collect();
        Outcome { batches, dropped: epoch.account().dropped }
    });
}

#[test]
fn the_explicit_calls_serve_the_expected_order() {
    check_all(|lengths, params| {
        let mut cache = Cache::new(params).unwrap();
        let mut batches = Vec::new();
        for segment in numbered(lengths) {
            cache.push(&segment).unwrap();
            batches.extend(cache.drain().map(|batch| ids(&batch)));
        }
        cache.finish();
        batches.extend(cache.drain().map(|batch| ids(&batch)));
        Outcome { batches, dropped: cache.account().dropped }
    });
}
