//! Saved positions in an epoch, from which batches resume.

#![no_main]

use ndarray::Array2;
use trainyard_cache::{
    Batches, Capacity, Indexed, Params, Sampler, Segment, SequenceBatches, SequenceParams, Shard,
    Source, State, Worker,
};
use trainyard_fuzz::{Outcome, golden_payload, load, payload};
use trainyard_io::snapshot::Kind;

trainyard_fuzz::target!(seeds, run);

const LENGTHS: [usize; 6] = [5, 1, 9, 3, 7, 2];

fn source(knows_lengths: bool) -> impl Source<'static> {
    let read = |index: usize| Segment::new(Array2::from_elem((LENGTHS[index], 2), index as f32));
    if knows_lengths {
        Indexed::with_lengths(LENGTHS, read)
    } else {
        Indexed::new(LENGTHS.len(), read)
    }
}

/// Settings for one rank of so many, with other sizes for each number of ranks.
fn params(ranks: usize) -> (Params, SequenceParams) {
    let (shard, capacity) = (Shard { rank: ranks - 1, world_size: ranks }, Capacity::Frames(10));
    let frames = Params { batch_size: 5 - ranks, capacity, shard, ..Params::default() };
    (frames, SequenceParams { max_frames: 9 + ranks, pool_frames: 15, shard, ..<_>::default() })
}

/// The states after each batch of whatever goes on from `state`, under one of the settings.
fn go_on(state: &State, knows_lengths: bool, ranks: usize, worker: Worker) -> Vec<State> {
    let (params, mut states) = (params(ranks), Vec::new());
    if let Ok(mut batches) = Batches::resume_worker(source(knows_lengths), &params.0, state, worker)
    {
        while batches.next().is_some() {
            states.push(batches.state());
        }
        batches.account().to_string();
    }
    let source = source(knows_lengths);
    if let Ok(mut batches) = SequenceBatches::resume_worker(source, &params.1, state, worker) {
        while batches.next().is_some() {
            states.push(batches.state());
        }
        batches.account().to_string();
    }
    states
}

fn seeds() -> Vec<Vec<u8>> {
    let old = ["frames", "sequences", "frames-ranks", "sequences-ranks"];
    let mut seeds = Vec::from(old.map(|name| golden_payload(&format!("cache-{name}-v1.snapshot"))));
    for knows_lengths in [false, true] {
        let frames = Batches::new(source(knows_lengths), &params(1).0, 1).unwrap();
        let sequences = SequenceBatches::new(source(knows_lengths), &params(1).1, 1).unwrap();
        for start in [frames.state(), sequences.state()] {
            let alone = go_on(&start, knows_lengths, 1, Worker::default());
            let changed = go_on(&alone[0], knows_lengths, 2, Worker::default());
            let of_worker = |index| go_on(&alone[0], knows_lengths, 1, Worker { index, count: 2 });
            let workers = Vec::from_iter((0..2).filter_map(|index| of_worker(index).pop()));
            let joined = State::join(&workers).ok();
            seeds.extend([alone, changed, workers].concat().iter().chain(&joined).map(payload));
        }
    }
    seeds
}

fn run(bytes: &[u8]) -> Outcome {
    let state: State = load(Kind::CACHE_STATE, bytes)?;
    state.account().to_string();
    let _ = State::join(&[state.clone(), state.clone()]);
    for ranks in 1..=3 {
        for worker in [Worker::default(), Worker { index: 1, count: 2 }] {
            go_on(&state, false, ranks, worker);
            go_on(&state, true, ranks, worker);
        }
        if let Ok(mut sampler) = Sampler::resume(&LENGTHS, &params(ranks).1, &state) {
            sampler.by_ref().for_each(drop);
            sampler.state().steps();
        }
    }
    Ok(())
}
