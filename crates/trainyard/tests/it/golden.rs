//! Saved state of each kind must load, and mean what it did, in every version.
//!
//! A file in `tests/golden` is never overwritten. When a [`Kind`] gets a new version, name a new
//! file here; the first run writes it.

use std::fmt::Debug;
use std::path::Path;

use ndarray::{Array2, array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use trainyard::boost::model::{Categories, Schema};
use trainyard::boost::{Checkpoint, Dataset, Model, Objective, Params, Training};
use trainyard::cache::{self, Batches, Segment, State};
use trainyard::ctc::score::{Scorer, Tally};
use trainyard::hist::{BinParams, BinnedTable};
use trainyard::io::Input;
use trainyard::io::snapshot::{self, Kind};

fn golden<T>(name: &str, kind: Kind, make: impl FnOnce() -> T) -> T
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name);
    if !path.exists() {
        snapshot::save(&path, kind, &make()).unwrap();
        panic!("{name} was missing and has been written; commit it");
    }
    let value = snapshot::load(&path, kind).unwrap();
    let saved_again = Input::from_bytes(name, snapshot::to_bytes(kind, &value).unwrap()).unwrap();
    assert_eq!(snapshot::load::<T>(saved_again, kind).unwrap(), value, "{name}");
    value
}

/// A number with missing values, a category, and a sparse column.
fn table() -> Array2<f32> {
    Array2::from_shape_fn((120, 3), |(row, column)| match column {
        0 if row % 10 == 0 => f32::NAN,
        0 => (row % 4) as f32,
        1 => (row % 3) as f32,
        _ => f32::from(row == 7),
    })
}

fn params(rounds: usize) -> Params {
    Params { objective: Objective::Binary, rounds, ..Params::default() }
}

/// The label is whether the number is above 1 and the category is not `b`.
fn fit(training: Training) -> Model {
    let (table, names) =
        (table(), |names: &[&str]| names.iter().map(|&name| name.into()).collect());
    let labels: Vec<f64> =
        table.rows().into_iter().map(|x| f64::from(x[0] > 1.0 && x[1] != 1.0)).collect();
    let schema = Schema {
        feature_names: Some(names(&["size", "kind", "rare"])),
        categorical: [(1, Categories::Text(names(&["a", "b", "c"])))].into(),
        class_names: Some(names(&["no", "yes"])),
        ..Schema::new(3)
    };
    training.schema(schema).fit(Dataset::new(&table, &labels)).unwrap().model
}

#[test]
fn bare_parameters_mean_what_they_did() {
    let kind = Kind::new("params", 1);
    let mut first = Params {
        objective: Objective::Quantile { alpha: 0.3 },
        early_stopping: Some(4),
        seed: 5,
        ..params(6)
    };
    (first.bins.max_bins, first.tree.split.l2) = (7, 8.0);
    let mut second = Params { objective: Objective::Tweedie, ..first.clone() };
    second.loss.tweedie_power = 1.2;
    for (name, expected) in [("params-v1.snapshot", first), ("params-v2.snapshot", second)] {
        assert_eq!(golden(name, kind, || expected.clone()), expected);
    }
}

#[test]
fn a_model_predicts() {
    for name in ["model-v1.snapshot", "model-v2.snapshot"] {
        let model = golden(name, Kind::MODEL, || fit(Training::new(&params(20))));
        assert_eq!(model.schema().class_names.as_deref().unwrap(), ["no", "yes"]);
        let rows = array![[3.0, 0.0, 0.0], [3.0, 1.0, 0.0], [0.0, 2.0, 0.0], [f64::NAN, 0.0, 0.0]];
        let classes = model.predict(&rows).unwrap().mapv(f64::round);
        assert_eq!(classes, array![[1.0], [0.0], [0.0], [0.0]]);
    }
}

#[test]
fn a_schema_that_was_saved_alone_loads() {
    const KIND: Kind = Kind::new("schema", 1);
    let load = |bytes| snapshot::load::<Schema>(Input::from_bytes("schema", bytes).unwrap(), KIND);
    // The fields of release 0.1.0 by position; `Categories::Text` was variant 1.
    let first = (2_u64, Some(vec!["a", "b"]), vec![(1_u64, 1_u32, vec!["u"])], None::<Vec<String>>);
    let mut schema = load(snapshot::to_bytes(KIND, &first).unwrap()).unwrap();
    assert_eq!(schema.match_columns(&["b", "a"]).unwrap(), [1, 0]);
    assert_eq!(schema.categorical[&1], Categories::Text(vec!["u".into()]));
    schema.reading = Some(Default::default());
    assert_eq!(load(snapshot::to_bytes(KIND, &schema).unwrap()).unwrap(), schema);
}

#[test]
fn a_checkpoint_resumes() {
    for name in ["checkpoint-v1.snapshot", "checkpoint-v2.snapshot"] {
        let checkpoint = golden(name, Kind::CHECKPOINT, || {
            let mut last = None;
            let keep = |state: &Checkpoint| {
                last = Some(state.clone());
                Ok::<_, String>(())
            };
            fit(Training::new(&params(2)).checkpoint_every(2, keep));
            last.unwrap()
        });
        let model = fit(Training::new(&params(5)).resume(checkpoint.clone()));
        assert_eq!((model.rounds(), &model.trees()[..2]), (5, checkpoint.model().trees()));
    }
}

#[test]
fn binned_data_keeps_its_rows() {
    let params = BinParams { categorical: vec![1], min_rows_per_bin: 1, ..BinParams::default() };
    let bin = || BinnedTable::fit(&table(), None, &params).unwrap();
    let binned = golden("binned-data-v1.snapshot", Kind::BINNED_DATA, bin);
    let counts: Vec<_> = binned.columns().iter().map(|column| column.counts()).collect();
    assert_eq!(counts, [vec![24, 30, 24, 30, 12], vec![40, 40, 40, 0], vec![119, 1]]);
    for ((row, column), &value) in table().indexed_iter() {
        let bin = binned.mappers()[column].bin(value.into());
        assert_eq!(binned.columns()[column].get(row), Some(bin));
    }
}

#[test]
fn a_cache_state_resumes() {
    for name in ["cache-state-v1.snapshot", "cache-state-v2.snapshot"] {
        let frames = |first| Array2::from_shape_fn((10, 1), |(row, _)| (first + row) as f32);
        let segments: Vec<_> = [0, 10, 20].map(|first| Segment::new(frames(first))).into();
        let params = cache::Params { batch_size: 4, seed: 7, ..cache::Params::default() };
        let start = || Batches::new(&segments, &params, 1).unwrap();
        let state: State = golden(name, Kind::CACHE_STATE, || {
            let mut batches = start();
            batches.nth(2);
            batches.state()
        });
        assert_eq!((state.epoch(), state.steps()), (1, 3));
        let resumed = Batches::resume(&segments, &params, &state).unwrap();
        let rest = start().skip(3).map(|batch| batch.unwrap().features);
        assert!(resumed.map(|batch| batch.unwrap().features).eq(rest));
    }
}

#[test]
fn a_tally_keeps_its_counts() {
    let tally: Tally = golden("tally-v1.snapshot", Kind::TALLY, || {
        let report = Scorer::default().score(&["a b c", "d", "e f"], &["a x c y z", "d", "e f"]);
        report.unwrap().tally().to_owned()
    });
    let counts = tally.counts();
    assert_eq!((counts.substitutions, counts.deletions, counts.insertions), (1, 0, 2));
    assert_eq!(
        (tally.utterances(), tally.wrong_utterances(), tally.error_rate()),
        (3, 1, Some(0.5))
    );
}
