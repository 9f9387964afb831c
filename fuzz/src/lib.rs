//! What the fuzz targets share.

use std::path::Path;

use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::ser::{Serialize, SerializeTuple, Serializer};
use trainyard_boost::model::{Categories, Node, Rule, Schema, Tree};
use trainyard_boost::{Dataset, Model, Params, Training};
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::{Opened, Options};
use trainyard_io::{Input, Result};
use trainyard_tabular::{Examples, Frame, Roles, predict};

/// Makes a target of two functions: `seeds` returns valid inputs, and `run` takes any bytes.
///
/// Seeds are written anew at each start, mostly by the product's own writers, so they follow its
/// formats.
#[macro_export]
macro_rules! target {
    ($seeds:ident, $run:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::write_seeds(env!("CARGO_BIN_NAME"), $seeds()),
            |bytes: &[u8]| {
                let _ = $run(bytes);
            }
        );
    };
}

/// An error is a fine answer to bad input. A panic, a hang or a flood of memory is a finding.
pub type Outcome = std::result::Result<(), Box<dyn std::error::Error>>;

pub fn write_seeds(target: &str, seeds: impl IntoIterator<Item: AsRef<[u8]>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&folder).unwrap();
    for (index, seed) in seeds.into_iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{index}")), seed).unwrap();
    }
}

pub fn input(bytes: &[u8]) -> Result<Input> {
    Input::from_bytes("input", bytes)
}

/// The bytes that `write` leaves at the path it is given.
pub fn written(write: impl FnOnce(&Path) -> Outcome) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("seed");
    write(&path).unwrap();
    std::fs::read(path).unwrap()
}

/// A value's snapshot without its header and checksum.
pub fn payload(value: &impl Serialize) -> Vec<u8> {
    payload_of(&snapshot::to_bytes(Kind::MODEL, value).unwrap())
}

/// The payload of a golden file, for a layout that nothing writes any more.
pub fn golden_payload(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/trainyard/tests/golden");
    payload_of(&std::fs::read(folder.join(name)).unwrap())
}

fn payload_of(bytes: &[u8]) -> Vec<u8> {
    const CHECKSUM_BYTES: usize = 4;
    let header = snapshot::to_bytes(Kind::MODEL, &()).unwrap().len() - CHECKSUM_BYTES;
    bytes[header..bytes.len() - CHECKSUM_BYTES].to_vec()
}

/// Loads a payload under right checksums, which no fuzzer would find.
pub fn load<T: DeserializeOwned>(kind: Kind, payload: &[u8]) -> Result<T> {
    struct Verbatim<'a>(&'a [u8]);
    impl Serialize for Verbatim<'_> {
        fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
            let mut tuple = to.serialize_tuple(self.0.len())?;
            self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
            tuple.end()
        }
    }
    snapshot::load(input(&snapshot::to_bytes(kind, &Verbatim(payload))?)?, kind)
}

/// Small whole numbers, with missing values. Every third column is sparse.
pub fn table(rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns), |(row, column)| match (row + column) % 11 {
        10 => f64::NAN,
        1.. if column % 3 == 2 => 0.0,
        _ => (row * (column + 1) % 5) as f64,
    })
}

/// A few rows of three columns, their labels, and settings that split them.
pub fn training_set() -> (Array2<f64>, Vec<f64>, Params) {
    let mut params = Params { rounds: 2, ..Params::default() };
    params.bins.categorical = vec![1];
    params.bins.min_rows_per_bin = 1;
    params.tree.max_leaves = 3;
    params.tree.split.min_rows = 1;
    params.tree.split.max_one_hot_bins = 10;
    (table(24, 3), (0..24).map(|row| f64::from(row % 5 % 2)).collect(), params)
}

/// A small trained model with names and a list of categories.
pub fn model() -> Model {
    let (table, labels, params) = training_set();
    let texts = |text: &str| text.split(' ').map(String::from).collect();
    let schema = Schema {
        feature_names: Some(texts("a b c")),
        categorical: [(1, Categories::Text(texts("p q r s t")))].into(),
        ..Schema::new(3)
    };
    Training::new(&params).schema(schema).fit(Dataset::new(&table, &labels)).unwrap().model
}

/// Reads a table of any format, learns its last column or its labels, and predicts it.
pub fn use_table(bytes: &[u8]) -> Outcome {
    let options = Options::default();
    let label = match trainyard_io::table::open(input(bytes)?, &options)? {
        Opened::Columns(reader) => reader.names().last().cloned(),
        Opened::Sparse(_) => None,
    };
    let frame = Frame::read(input(bytes)?, &options, &Roles { label, ..Roles::default() })?;
    let examples = Examples::new(frame, None)?;
    // A sparse file may name a column in the millions, and training rightly takes its time then.
    if examples.schema.feature_count > 1000 {
        return Ok(());
    }
    let params = Params { objective: examples.objective, rounds: 1, ..Params::default() };
    let training = Training::new(&params).schema(examples.schema.clone());
    let model = training.fit(examples.view().dataset()?)?.model;
    predict::raw_scores(&model, input(bytes)?, &options, &[])?.for_each(drop);
    Ok(())
}

/// Both prediction engines agree, and the model survives LightGBM's format.
pub fn use_model(model: &Model) -> Outcome {
    // The results grow with these, which are the user's to choose.
    if model.schema().feature_count > 1000 || model.output().width() > 100 {
        return Ok(());
    }
    let table = table(256, model.schema().feature_count);
    let scores = model.predict_raw(&table).unwrap();
    let mut one = vec![0.0; model.output().width()];
    for (row, expected) in table.rows().into_iter().zip(scores.rows()).take(11) {
        model.predict_row_raw(&row.to_vec(), &mut one).unwrap();
        assert_eq!(one, expected.to_vec());
        model.output().transform(&mut one);
    }
    model.importance();
    for categories in model.schema().categorical.values() {
        categories.encoder()("1");
    }
    let _ = model.schema().match_columns(&["a", "b", "c"]);
    // The format spends a bit on every code up to the largest.
    let is_bulky = |node: &Node| match &node.rule {
        Rule::Categories(codes) => codes.last() > Some(&100_000),
        _ => false,
    };
    if !model.trees().iter().flat_map(Tree::nodes).any(is_bulky) {
        let saved = Model::from_lightgbm(&model.to_lightgbm()?).unwrap();
        assert_eq!(saved.predict_raw(&table).unwrap(), scores);
    }
    Ok(())
}

/// Small language models of several orders.
pub fn language_models() -> impl Iterator<Item = trainyard_lm::Model> {
    [1, 2, 4].into_iter().map(|order| {
        let options = trainyard_lm::EstimateOptions { order, prune: Vec::new() };
        let mut estimator = trainyard_lm::Estimator::new(options).unwrap();
        estimator.add("a b c a b").unwrap();
        estimator.finish().unwrap().0
    })
}

/// The scores of every sentence of three among a model's first words, and the model as ARPA.
pub fn use_language_model(model: &trainyard_lm::Model) -> (Vec<f64>, Vec<u8>) {
    let (words, mut scores, mut arpa) = (model.words().take(6), Vec::new(), Vec::new());
    for first in words.clone() {
        for second in words.clone() {
            let score = |third| model.score_sentence(&format!("{first} {second} {third}"));
            scores.extend(words.clone().map(score));
        }
    }
    assert!(!scores.iter().any(|score| score.is_nan()));
    model.write_arpa(&mut arpa).unwrap();
    (scores, arpa)
}
