//! The cache with files: saved states, and the spoken digits.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use ndarray::{Array1, Array2};
use trainyard::cache::{
    Batches, Capacity, Indexed, Mixing, Params, Segment, SequenceBatches, SequenceParams, Shard,
    Source, State, Stream,
};
use trainyard::io::kaldi::{Reader, Script};
use trainyard::io::snapshot::{self, Kind};

/// Loads a golden file, which must hold this state.
fn golden(name: &str, state: &State) -> State {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name);
    let saved = snapshot::load(path, Kind::CACHE_STATE).unwrap();
    assert_eq!(saved, *state);
    saved
}

/// Frame 3 of segment 2 has the value 23.
fn corpus() -> Vec<Segment<'static, u8>> {
    let segment = |(index, frames): (usize, usize)| {
        Segment::new(Array2::from_shape_fn((frames, 1), |(row, _)| (10 * index + row) as u8))
    };
    [4, 2, 5, 1, 3, 4].into_iter().enumerate().map(segment).collect()
}

// If one of these two fails, saved runs would go on in another order: raise the kind's version.
#[test]
fn a_saved_state_of_frames_goes_on_in_its_order() {
    let params = Params { batch_size: 3, capacity: Capacity::Frames(8), seed: 1, ..<_>::default() };
    let corpus = corpus();
    let mut stopped = Batches::new(&corpus, &params, 2).unwrap();
    stopped.nth(1);
    let state = golden("cache-frames-v1.snapshot", &stopped.state());
    let resumed = Batches::resume(&corpus, &params, &state).unwrap();
    let rest: Vec<u8> = resumed.flat_map(|batch| batch.unwrap().features).collect();
    assert_eq!(rest, [10, 0, 40, 22, 42, 23, 51, 41, 50, 24, 53, 52, 30]);
}

#[test]
fn a_saved_state_of_sequences_goes_on_in_its_order() {
    let params = SequenceParams { max_frames: 6, seed: 1, ..SequenceParams::default() };
    let corpus = corpus();
    let mut stopped = SequenceBatches::new(&corpus, &params, 2).unwrap();
    stopped.next();
    let state = golden("cache-sequences-v1.snapshot", &stopped.state());
    let resumed = SequenceBatches::resume(&corpus, &params, &state).unwrap();
    let rest: Vec<usize> = resumed.flat_map(|batch| batch.unwrap().segments).collect();
    assert_eq!(rest, [4, 1, 3, 2, 0]);
}

/// Lengths from 1 to 9. A frame's value is its number, counted through all segments.
fn numbered() -> Vec<Segment<'static, u8>> {
    let mut numbers = 0..;
    let segment = |index: usize| {
        let shape = (1 + index * 5 % 9, 1);
        Segment::new(Array2::from_shape_simple_fn(shape, || numbers.next().unwrap()))
    };
    (0..14).map(segment).collect()
}

/// Resumes from rank 1's golden state, which was saved after two steps on three ranks.
///
/// `served` has the batches that each rank went on to serve in the release that saved it.
fn check_ranks(
    name: &str,
    served: [&[&[u8]]; 3],
    resume: impl Fn(&State, Shard, usize) -> Vec<Vec<u8>>,
) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name);
    let state: State = snapshot::load(path, Kind::CACHE_STATE).unwrap();
    for (rank, batches) in served.iter().enumerate() {
        assert_eq!(resume(&state, Shard { rank, world_size: 3 }, 0), *batches);
    }
    let mut left = Vec::from_iter(served.iter().flat_map(|batches| batches.concat()));
    left.sort_unstable();
    for (world_size, more) in [(1, 0), (2, 0), (3, 1), (5, 4)] {
        let ranks = (0..world_size).map(|rank| resume(&state, Shard { rank, world_size }, more));
        let ranks = Vec::from_iter(ranks);
        assert!(ranks.iter().all(|batches| batches.len() == ranks[0].len()));
        let mut frames = ranks.concat().concat();
        frames.sort_unstable();
        assert_eq!(frames, left);
    }
}

#[test]
fn a_first_version_state_of_frames_resumes_on_any_ranks() {
    let served: [&[&[u8]]; 3] = [
        &[&[8, 44, 43, 52, 47], &[46, 63, 62, 50, 48], &[49, 51]],
        &[&[3, 26, 5, 1, 12], &[9, 0, 11, 10, 13], &[6]],
        &[&[57, 60, 31, 56, 39], &[36, 37, 38, 34, 35], &[33]],
    ];
    check_ranks("cache-frames-ranks-v1.snapshot", served, |state, shard, more| {
        let (batch_size, capacity) = (5 + more, Capacity::Frames(7));
        let params = Params { batch_size, capacity, seed: 1, shard, ..Params::default() };
        let corpus = numbered();
        let batches = Batches::resume(&corpus, &params, state).unwrap();
        batches.map(|batch| Vec::from_iter(batch.unwrap().features)).collect()
    });
}

#[test]
fn a_first_version_state_of_sequences_resumes_on_any_ranks() {
    let served: [&[&[u8]]; 3] = [
        &[&[9, 10, 11, 12, 13, 14, 15], &[54, 55, 56, 57, 58, 59, 60]],
        &[&[31, 32, 33, 34, 35, 36, 37, 38, 39], &[7, 8]],
        &[&[1, 2, 3, 4, 5, 6], &[45]],
    ];
    check_ranks("cache-sequences-ranks-v1.snapshot", served, |state, shard, more| {
        let (max_frames, pool_frames) = (9 + more, 25);
        let params = SequenceParams { max_frames, pool_frames, seed: 1, shard, ..<_>::default() };
        let corpus = numbered();
        let batches = SequenceBatches::resume(&corpus, &params, state).unwrap();
        batches.map(|batch| Vec::from_iter(batch.unwrap().features)).collect()
    });
}

/// The state was saved on rank 1 of 2, two steps after a change from one rank.
#[test]
fn a_saved_state_with_a_change_behind_it_goes_on_in_its_order() {
    let (corpus, shard) = (numbered(), Shard { rank: 1, world_size: 2 });
    let first = Params { batch_size: 9, capacity: Capacity::Frames(20), ..Params::default() };
    let second = Params { batch_size: 6, capacity: Capacity::Frames(7), shard, ..first };
    let mut stopped = Batches::new(&corpus, &first, 2).unwrap();
    stopped.nth(2);
    let mut stopped = Batches::resume(&corpus, &second, &stopped.state()).unwrap();
    stopped.nth(1);
    let state = golden("cache-frames-changed-v2.snapshot", &stopped.state());
    let resumed = Batches::resume(&corpus, &second, &state).unwrap();
    let rest: Vec<u8> = resumed.flat_map(|batch| batch.unwrap().features).collect();
    assert_eq!(rest, [55, 57, 28, 29, 30, 0]);

    let first = SequenceParams { max_frames: 12, pool_frames: 25, ..SequenceParams::default() };
    let second = SequenceParams { max_frames: 9, pool_frames: 10, shard, ..first };
    let mut stopped = SequenceBatches::new(&corpus, &first, 2).unwrap();
    stopped.next();
    let mut stopped = SequenceBatches::resume(&corpus, &second, &stopped.state()).unwrap();
    stopped.nth(1);
    let state = golden("cache-sequences-changed-v2.snapshot", &stopped.state());
    let resumed = SequenceBatches::resume(&corpus, &second, &state).unwrap();
    let rest: Vec<usize> = resumed.flat_map(|batch| batch.unwrap().segments).collect();
    assert_eq!(rest, [3, 2, 1, 0]);
}

fn digits_file(name: &str) -> PathBuf {
    let data = std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA names the data folder");
    Path::new(&data).join("features/fsdd").join(name)
}

fn spoken(key: String, frames: Array2<f32>) -> anyhow::Result<Segment<'static, f32, u8>> {
    let digits = Array1::from_elem(frames.nrows(), key[..1].parse()?);
    Ok(Segment::new(frames).with_targets(digits).with_key(key))
}

/// The digits in each fill of 4,096 frames, and the mixing score.
fn mix(source: impl Source<'static, Target = u8>) -> (Vec<usize>, f64) {
    let params = Params { capacity: Capacity::Frames(4096), ..Params::default() };
    let (mut mixing, mut served, mut origins) = (Mixing::default(), Vec::new(), HashSet::new());
    for batch in Batches::new(source, &params, 0).unwrap().map(Result::unwrap) {
        assert_eq!(batch.features.ncols(), 13);
        mixing.add_batch(batch.targets.iter().copied());
        served.extend(batch.targets);
        origins.extend(batch.origins);
    }
    assert_eq!((served.len(), origins.len()), (125_237, 125_237));
    let digits = served.chunks(4096).map(|fill| fill.iter().collect::<HashSet<_>>().len());
    (digits.collect(), mixing.score().unwrap())
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn digits_sorted_by_class_clump_in_a_stream_and_mix_when_indexed() {
    let entries = Reader::open(digits_file("feats.ark")).unwrap().matrices();
    let (digits, score) = mix(Stream::new(entries.map(|entry| {
        let (key, frames) = entry?;
        spoken(key, frames)
    })));
    assert!(digits.iter().all(|&count| count <= 2) && score < 0.2, "{digits:?} {score}");

    let mut script = Script::open(digits_file("feats.scp")).unwrap();
    let count = script.keys().len();
    let (digits, score) = mix(Indexed::new(count, move |index| {
        let frames = script.read(index)?.into_matrix().context("not a matrix")?;
        spoken(script.key(index).context("no key")?.to_owned(), frames)
    }));
    assert!(digits.iter().all(|&count| count >= 9) && score > 0.98, "{digits:?} {score}");
}
