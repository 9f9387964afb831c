//! Models, checkpoints and cache states inside a user's own struct, as a snapshot, JSON and CBOR.
//!
//! The files in `tests/golden` hold [`Job::new`] as each version wrote it, and are never overwritten.

use std::path::{Path, PathBuf};

use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};
use trainyard::boost::model::{Categories, Child, Leaf, Node, Output, Rule, Schema, Side, Tree};
use trainyard::boost::{Checkpoint, Dataset, Metric, Model, Objective, Params, Trained, Training};
use trainyard::cache::{self, Batches, Segment, SequenceBatches, SequenceParams, State};
use trainyard::hist::{Monotone, SparseLayout};
use trainyard::io::Input;
use trainyard::io::snapshot::{self, Kind};

const JOB: Kind = Kind::new("job", 1);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Job {
    number: u32,
    models: Vec<Model>,
    checkpoint: Checkpoint,
    frames: State,
    sequences: Option<State>,
    note: String,
}

impl Job {
    fn new() -> Self {
        let mut checkpoint = None;
        let keep = |state: &Checkpoint| {
            checkpoint = Some(state.clone());
            Ok::<_, String>(())
        };
        fit(Training::new(&params(2)).checkpoint_every(2, keep));
        let corpus = corpus();
        let mut frames = Batches::new(&corpus, &frame_params(), u64::MAX).unwrap();
        frames.nth(1);
        let mut sequences = SequenceBatches::new(&corpus, &sequence_params(), 3).unwrap();
        sequences.next();
        Self {
            number: 7,
            models: OUTPUTS.map(model).into(),
            checkpoint: checkpoint.unwrap(),
            frames: frames.state(),
            sequences: Some(sequences.state()),
            note: "last".into(),
        }
    }
}

const OUTPUTS: [Output; 12] = [
    Output::Raw { outputs: 2 },
    Output::SquaredError,
    Output::AbsoluteError,
    Output::Quantile,
    Output::Huber,
    Output::Fair,
    Output::Mape,
    Output::Poisson,
    Output::Gamma,
    Output::Tweedie,
    Output::Binary { sigmoid: 0.5 },
    Output::Multiclass { classes: 2 },
];

/// It has every kind of rule, and of category.
fn model(output: Output) -> Model {
    let texts = |text: &str| text.split(' ').map(String::from).collect();
    let categorical = [
        (1, Categories::Codes),
        (2, Categories::Text(texts("a b"))),
        (3, Categories::Literals(texts("1.5 true"))),
    ];
    let schema = Schema {
        feature_names: Some(texts("w x y z")),
        categorical: categorical.into(),
        class_names: Some(texts("no yes")),
        ..Schema::new(4)
    };
    let leaf = |count: u64| Leaf { value: count as f64 / 4.0, weight: count as f64 / 2.0, count };
    let node = |feature, rule, left, right| Node {
        feature,
        rule,
        left: Child::Leaf(left),
        right,
        gain: 3.0,
        unsplit: leaf(9),
    };
    let finite = Rule::ThresholdOfNonzero { threshold: -2.5, missing: Side::Left };
    let infinite = Rule::Threshold { threshold: f64::INFINITY, missing: Side::Right };
    let nodes = vec![
        node(0, finite, 0, Child::Node(1)),
        node(0, infinite, 1, Child::Node(2)),
        node(1, Rule::Categories(vec![2, 300]), 2, Child::Leaf(3)),
    ];
    let tree = Tree::new(nodes, (1..=4).map(leaf).collect()).unwrap();
    let mut model = Model::new(schema, output).unwrap();
    model.push_round(vec![tree; output.width()]).unwrap();
    model
}

/// No two are alike, and none is the default, so a parameter that is lost or moved shows.
fn params(rounds: usize) -> Params {
    let mut params = Params {
        objective: Objective::Multiclass { classes: 3 },
        rounds,
        learning_rate: 0.3,
        row_fraction: 0.9,
        feature_fraction: 0.8,
        seed: 11,
        metrics: vec![Metric::ErrorRate, Metric::Loss],
        early_stopping: Some(12),
        ..Params::default()
    };
    params.bins.max_bins = 13;
    params.bins.min_rows_per_bin = 2;
    params.bins.sample_rows = 1000;
    params.bins.categorical = vec![1];
    params.bins.weighted_quantiles = true;
    params.bins.seed = 14;
    params.tree.max_leaves = 4;
    params.tree.max_depth = Some(15);
    params.tree.histogram_bytes = 1 << 20;
    params.tree.sparse_layout = SparseLayout::Ordered;
    let split = &mut params.tree.split;
    (split.min_rows, split.min_hessian, split.min_gain) = (5, 0.01, 0.02);
    (split.l1, split.l2, split.max_step) = (0.03, 0.04, Some(16.0));
    split.monotone = vec![(0, Monotone::Increasing), (2, Monotone::Decreasing)];
    (split.max_one_hot_bins, split.max_category_set) = (6, 17);
    (split.min_category_rows, split.min_category_group) = (7, 8);
    (split.category_smoothing, split.category_l2) = (0.05, 0.06);
    params
}

fn fit(training: Training) -> Trained {
    let table = Array2::from_shape_fn((120, 3), |(row, column)| (row % (4 + column)) as f32);
    let labels: Vec<f64> = (0..120).map(|row| f64::from((row % 4 + row % 5) / 3)).collect();
    let data = Dataset::new(&table, &labels);
    training.validation(data).fit(data).unwrap()
}

fn corpus() -> Vec<Segment<'static, f32>> {
    let segment = |index: usize| {
        Segment::new(Array2::from_shape_fn((3 + index, 2), |(row, _)| (10 * index + row) as f32))
    };
    (0..12).map(segment).collect()
}

fn frame_params() -> cache::Params {
    cache::Params {
        batch_size: 4,
        capacity: cache::Capacity::Bytes(30_000),
        seed: 5,
        drop_last: true,
        context: cache::Context { left: 1, right: 2 },
        shard: cache::Shard { rank: 2, world_size: 3 },
        queue: Some(6),
        ..cache::Params::default()
    }
}

fn sequence_params() -> SequenceParams {
    let shard = cache::Shard { rank: 1, world_size: 2 };
    SequenceParams { max_frames: 20, pool_frames: 60, shuffle: false, seed: 9, shard, queue: None }
}

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name)
}

fn json(name: &str) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(golden(name)).unwrap()).unwrap()
}

fn assert_goes_on(job: Job) {
    assert_eq!((job.number, job.note.as_str()), (7, "last"));
    assert_eq!(job.models, OUTPUTS.map(model));

    let resumed = fit(Training::new(&params(5)).resume(job.checkpoint));
    let unbroken = fit(Training::new(&params(5)));
    assert_eq!(resumed, unbroken);
    assert_eq!(resumed.model.to_lightgbm(), unbroken.model.to_lightgbm());

    let corpus = corpus();
    let rest = Batches::new(&corpus, &frame_params(), u64::MAX).unwrap().skip(2);
    let resumed = Batches::resume(&corpus, &frame_params(), &job.frames).unwrap();
    assert!(resumed.map(|batch| batch.unwrap().features).eq(rest.map(|b| b.unwrap().features)));

    // Versions deal sequences to ranks in different ways, but each must serve what it has left.
    let state = job.sequences.unwrap();
    assert_eq!((state.epoch(), state.steps()), (3, 1));
    let left_for = |shard| {
        let params = SequenceParams { shard, ..sequence_params() };
        let batches = SequenceBatches::resume(&corpus, &params, &state).unwrap();
        batches.flat_map(|batch| batch.unwrap().segments)
    };
    let of_ranks = (0..2).flat_map(|rank| left_for(cache::Shard { rank, world_size: 2 }));
    let mut left = [of_ranks.collect(), Vec::from_iter(left_for(cache::Shard::default()))];
    left.iter_mut().for_each(|segments| segments.sort_unstable());
    assert_eq!(left[0], left[1]);
    assert!((6..=10).contains(&left[0].len()), "{left:?}");
}

#[test]
fn every_version_goes_on() {
    for version in ["v1", "v2"] {
        assert_goes_on(snapshot::load(golden(&format!("nested-{version}.snapshot")), JOB).unwrap());
        assert_goes_on(serde_json::from_value(json(&format!("nested-{version}.json"))).unwrap());
        let cbor = std::fs::read(golden(&format!("nested-{version}.cbor"))).unwrap();
        assert_goes_on(ciborium::from_reader(&cbor[..]).unwrap());
    }
}

#[test]
fn what_is_saved_today_goes_on() {
    let job = through_snapshot(&Job::new(), |bytes| bytes).unwrap();
    assert_eq!((&job.frames, &job.sequences), (&Job::new().frames, &Job::new().sequences));
    assert_goes_on(job);
    let mut cbor = Vec::new();
    ciborium::into_writer(&Job::new(), &mut cbor).unwrap();
    assert_goes_on(ciborium::from_reader(&cbor[..]).unwrap());
}

/// Saves and loads, with a change to the payload between.
fn through_snapshot<T: Serialize + DeserializeOwned>(
    value: &T,
    change: impl FnOnce(Vec<u8>) -> Vec<u8>,
) -> trainyard::io::Result<T> {
    const HEADER_BYTES: usize = 40;
    let bytes = snapshot::to_bytes(JOB, value)?;
    let payload = change(bytes[HEADER_BYTES..bytes.len() - 4].to_vec());
    let bytes = snapshot::to_bytes(JOB, &Verbatim(payload))?;
    snapshot::load(Input::from_bytes("job", bytes)?, JOB)
}

struct Verbatim(Vec<u8>);

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

/// Overwrites the first `old` with `new`, padded with spaces.
fn overwrite(old: &str, new: &str) -> impl FnOnce(Vec<u8>) -> Vec<u8> {
    move |mut bytes| {
        let at = bytes.windows(old.len()).position(|part| part == old.as_bytes()).unwrap();
        bytes[at..][..old.len()].copy_from_slice(format!("{new:0$}", old.len()).as_bytes());
        bytes
    }
}

#[test]
fn an_absent_parameter_takes_its_default() {
    let job = through_snapshot(&Job::new(), overwrite(r#""min_gain":0.02,"#, "")).unwrap();
    let mut params = params(3);
    params.tree.split.min_gain = 0.0;
    assert_eq!(fit(Training::new(&params).resume(job.checkpoint)).history.len(), 3);

    let job = through_snapshot(&Job::new(), overwrite(r#""drop_last":true,"#, "")).unwrap();
    let refusal = Batches::resume(&corpus(), &frame_params(), &job.frames).err().unwrap();
    assert!(refusal.to_string().contains("drop_last"), "{refusal}");
}

#[test]
fn a_name_from_a_later_release_is_refused() {
    for (old, new) in [("min_gain", "max_gain"), ("drop_last", "drop_most"), ("recipe", "remedy")] {
        let binary = through_snapshot(&Job::new(), overwrite(old, new)).unwrap_err();
        let text = serde_json::to_string(&Job::new()).unwrap().replace(old, new);
        let readable = serde_json::from_str::<Job>(&text).unwrap_err();
        for message in [binary.to_string(), readable.to_string()] {
            assert!(message.contains(new) && message.contains("later release"), "{message}");
        }
    }
}

#[test]
fn a_later_layout_is_refused() {
    let raise = |mut bytes: Vec<u8>| {
        // The mark is a number of nine bytes.
        assert_eq!(std::mem::replace(&mut bytes[9], 3), 2);
        bytes
    };
    let message = through_snapshot(&Job::new().frames, raise).unwrap_err().to_string();
    assert!(message.contains("layout 3 is unknown"), "{message}");
}

#[test]
fn an_infinite_parameter_is_kept() {
    let mut params = params(2);
    params.tree.split.max_step = Some(f64::INFINITY);
    let reload = |state: &Checkpoint| {
        let loaded = through_snapshot(state, |bytes| bytes).unwrap();
        if loaded == *state { Ok(()) } else { Err("the checkpoint changed") }
    };
    fit(Training::new(&params).checkpoint_every(1, reload));
}
