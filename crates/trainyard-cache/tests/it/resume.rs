//! What resuming costs, and what it refuses.

use std::cell::Cell;

use ndarray::{Array1, Array2};
use serde_json::Value;
use trainyard_cache::{
    Batches, Context, Error, Indexed, Params, Segment, SequenceBatches, SequenceParams, Shard,
    State, Stream,
};

use crate::common::*;

const LENGTHS: [usize; 6] = [5, 9, 2, 7, 7, 4];

fn by_frames() -> Params {
    shuffled(10, 3)
}

fn by_sequences() -> SequenceParams {
    SequenceParams { max_frames: 9, pool_frames: 16, ..SequenceParams::default() }
}

/// The states after four batches of frames and of sequences.
fn states(corpus: &Corpus, access: Access) -> [State; 2] {
    [
        with_source!(corpus, access, |source| {
            watch!(Batches::new(source, &by_frames(), 0).unwrap()).remove(3).state
        }),
        with_source!(corpus, access, |source| {
            watch!(SequenceBatches::new(source, &by_sequences(), 0).unwrap()).remove(3).state
        }),
    ]
}

/// Resumes both, and runs them to their ends.
fn resume(corpus: &Corpus, access: Access, states: &[State; 2]) -> [Result<usize, Error>; 2] {
    [
        with_source!(corpus, access, |source| {
            Batches::resume(source, &by_frames(), &states[0]).map(Iterator::count)
        }),
        with_source!(corpus, access, |source| {
            SequenceBatches::resume(source, &by_sequences(), &states[1]).map(Iterator::count)
        }),
    ]
}

const ACCESSES: [Access; 4] =
    [Access::Indexed, Access::IndexedWithLengths, Access::Stream, Access::StreamWithLengths];

#[test]
fn an_indexed_source_rereads_one_fill() {
    let (segments, reads) = (numbered(&[10; 1000]), Cell::new(0));
    let source = || {
        Indexed::new(1000, |index| {
            reads.set(reads.get() + 1);
            &segments[index]
        })
    };
    let params = shuffled(95, 8);
    let mut stopped = Batches::new(source(), &params, 0).unwrap();
    stopped.nth(1000);
    reads.take();
    let resumed = Batches::resume(source(), &params, &stopped.state()).unwrap();
    assert_eq!(reads.get(), 10);
    assert_eq!(order(resumed), order(stopped));
}

#[test]
fn a_state_from_before_the_first_batch_starts_its_epoch() {
    let segments = numbered(&LENGTHS);
    let fresh = Batches::new(&segments, &by_frames(), 4).unwrap();
    let resumed = Batches::resume(&segments, &by_frames(), &reloaded(&fresh.state())).unwrap();
    assert_eq!(order(resumed), order(fresh));
}

#[test]
fn it_does_not_matter_whether_segments_are_lent_or_handed_over() {
    let segments = numbered(&LENGTHS);
    let mut stopped = Batches::new(Stream::new(&segments), &by_frames(), 0).unwrap();
    stopped.nth(3);
    let resumed = Batches::resume(Stream::new(segments.clone()), &by_frames(), &stopped.state());
    assert_eq!(order(resumed.unwrap()), order(stopped));
}

#[test]
fn other_settings_are_refused_by_name() {
    let corpus = Corpus::new(numbered(&LENGTHS));
    let [frames, sequences] = states(&corpus, Access::IndexedWithLengths);
    let base = by_frames();
    for (name, params) in [
        ("shuffle", Params { shuffle: false, ..base }),
        ("seed", Params { seed: 1, ..base }),
        ("drop_last", Params { drop_last: true, ..base }),
        ("context", Params { context: Context { left: 1, right: 0 }, ..base }),
    ] {
        assert!(message(Batches::resume(&corpus.segments, &params, &frames)).contains(name));
    }
    assert!(Batches::resume(&corpus.segments, &Params { queue: Some(9), ..base }, &frames).is_ok());
    assert!(message(Batches::resume(&corpus.segments, &base, &sequences)).contains("sequences"));

    let base = by_sequences();
    for (name, params, state) in [
        ("shuffle", SequenceParams { shuffle: false, ..base }, &sequences),
        ("seed", SequenceParams { seed: 1, ..base }, &sequences),
        ("batches = frames", base, &frames),
    ] {
        assert!(message(SequenceBatches::resume(&corpus.segments, &params, state)).contains(name));
    }
}

#[test]
fn a_resumed_epoch_still_knows_the_width_of_its_frames() {
    let mut segments = numbered(&[3, 3, 3, 3]);
    segments[1] = Segment::new(Array2::zeros((3, 5))).with_targets(Array1::zeros(3));
    let params = in_order(3, 3);
    let whole = watch!(Batches::new(&segments, &params, 0).unwrap());
    for (state, rest) in stops(&whole) {
        assert_eq!(watch!(Batches::resume(&segments, &params, &state).unwrap()), rest);
    }
}

#[test]
fn another_source_is_refused() {
    let corpus = Corpus::new(numbered(&LENGTHS));
    let other_values = LENGTHS.map(|frames| {
        Segment::new(Array2::from_elem((frames, 2), 77)).with_targets(Array1::zeros(frames))
    });
    let other_keys = numbered(&LENGTHS).into_iter().map(|segment| segment.with_key("other"));
    let others = [
        numbered(&[5]),
        numbered(&[9, 5, 7, 2, 4, 7]),
        other_values.to_vec(),
        other_keys.collect(),
    ];
    for access in ACCESSES {
        let states = states(&corpus, access);
        assert!(resume(&corpus, access, &states).iter().all(Result::is_ok));
        for other in others.clone().map(Corpus::new) {
            for result in resume(&other, access, &states) {
                assert!(
                    matches!(result, Err(Error::SourceChanged { .. })),
                    "{access:?} {result:?}"
                );
            }
        }
    }
    let [state, _] = states(&corpus, Access::IndexedWithLengths);
    let stream = Stream::with_lengths(LENGTHS, &corpus.segments);
    assert!(message(Batches::resume(stream, &by_frames(), &state)).contains("is a stream"));
}

#[test]
fn a_failure_to_reread_is_reported_as_such() {
    let corpus = Corpus::new(numbered(&LENGTHS));
    let failing = Corpus { unreadable: (0..6).collect(), ..corpus.clone() };
    let access = Access::IndexedWithLengths;
    for result in resume(&failing, access, &states(&corpus, access)) {
        assert!(message(result).ends_with("bad disk"));
    }
}

/// Copies of a JSON value, each with one number changed.
fn damaged(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(_) => [0, 1, 7, 1 << 31, 1 << 61, u64::MAX].map(Value::from).to_vec(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, field)| replaced(value, name.clone(), field)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, item)| replaced(value, at, item)).collect()
        }
        _ => Vec::new(),
    }
}

fn replaced(whole: &Value, at: impl serde_json::value::Index, part: &Value) -> Vec<Value> {
    let with = |part| {
        let mut whole = whole.clone();
        whole[&at] = part;
        whole
    };
    damaged(part).into_iter().map(with).collect()
}

#[test]
fn a_damaged_state_is_refused_or_safe_to_use() {
    let corpus = Corpus::new(numbered(&LENGTHS));
    for access in ACCESSES {
        let copies = damaged(&serde_json::to_value(states(&corpus, access)).unwrap());
        let total = copies.len();
        let loaded: Vec<[State; 2]> =
            copies.into_iter().filter_map(|copy| serde_json::from_value(copy).ok()).collect();
        let outcomes = loaded.iter().map(|states| resume(&corpus, access, states));
        let accepted = outcomes.filter(|results| results.iter().all(Result::is_ok)).count();
        assert!(loaded.len() < total && accepted * 2 < total);
    }
}

#[test]
fn a_damaged_history_is_refused_or_safe_to_use() {
    let corpus = Corpus::new(numbered(&LENGTHS));
    let access = Access::IndexedWithLengths;
    let ([frames, sequences], shard) = (states(&corpus, access), Shard { rank: 1, world_size: 2 });
    let (params, budget) =
        (Params { shard, ..by_frames() }, SequenceParams { shard, ..by_sequences() });
    let changed = with_source!(corpus, access, |source| {
        let mut frames = Batches::resume(source.clone(), &params, &frames).unwrap();
        let mut sequences = SequenceBatches::resume(source, &budget, &sequences).unwrap();
        assert!(frames.next().is_some() && sequences.next().is_some());
        [frames.state(), sequences.state()]
    });
    let copies = damaged(&serde_json::to_value(changed).unwrap());
    let loaded = copies.iter().filter_map(|copy| serde_json::from_value(copy.clone()).ok());
    let accepted =
        loaded.filter(|states| resume(&corpus, access, states).iter().all(Result::is_ok));
    assert!((1..copies.len()).contains(&accepted.count()));
}

#[test]
fn a_state_resumes_only_its_own_epoch() {
    let (segments, params) = (numbered(&LENGTHS), by_frames());
    let mut stopped = Batches::new(&segments, &params, 4).unwrap();
    stopped.next();
    let state = stopped.state();
    let from =
        |epoch| order(Batches::new_or_resume(&segments, &params, epoch, Some(&state)).unwrap());
    assert_eq!(from(4), order(stopped));
    assert_eq!(from(5), order(Batches::new(&segments, &params, 5).unwrap()));
}
