//! The cache with files: saved states, and the spoken digits.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use ndarray::{Array1, Array2};
use trainyard::cache::{
    Batches, Capacity, Indexed, Mixing, Params, Segment, SequenceBatches, SequenceParams, Source,
    State, Stream,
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
