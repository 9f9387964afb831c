//! Saved positions in an epoch, from which batches resume.

#![no_main]

use ndarray::Array2;
use trainyard_cache::{
    Batches, Capacity, Indexed, Params, Segment, SequenceBatches, SequenceParams, Source, State,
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

fn params() -> (Params, SequenceParams) {
    let frames = Params { batch_size: 4, capacity: Capacity::Frames(10), ..Params::default() };
    (frames, SequenceParams { max_frames: 10, pool_frames: 15, ..SequenceParams::default() })
}

fn seeds() -> Vec<Vec<u8>> {
    let old = ["cache-frames-v1.snapshot", "cache-sequences-v1.snapshot"];
    let mut seeds = Vec::from(old.map(golden_payload));
    for knows_lengths in [false, true] {
        let mut frames = Batches::new(source(knows_lengths), &params().0, 1).unwrap();
        while frames.next().is_some() {
            seeds.push(payload(&frames.state()));
        }
        let mut sequences = SequenceBatches::new(source(knows_lengths), &params().1, 1).unwrap();
        while sequences.next().is_some() {
            seeds.push(payload(&sequences.state()));
        }
    }
    seeds
}

fn run(bytes: &[u8]) -> Outcome {
    let state: State = load(Kind::CACHE_STATE, bytes)?;
    state.account().to_string();
    for knows_lengths in [false, true] {
        if let Ok(mut frames) = Batches::resume(source(knows_lengths), &params().0, &state) {
            frames.by_ref().for_each(drop);
            frames.account().to_string();
        }
        if let Ok(mut batches) = SequenceBatches::resume(source(knows_lengths), &params().1, &state)
        {
            batches.by_ref().for_each(drop);
            batches.account().to_string();
        }
    }
    Ok(())
}
