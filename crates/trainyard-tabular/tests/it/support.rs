use std::fmt::Debug;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use trainyard_boost::{Objective, Params};
use trainyard_io::Input;
use trainyard_tabular::predict::Request;
use trainyard_tabular::{Fit, Fitted, Notes, Options, Predictor, Result, Roles, Source};

pub fn text(content: impl Into<Vec<u8>>) -> Source {
    Input::from_bytes("t", content).unwrap().into()
}

/// A CSV file of `rows` rows under `header`.
pub fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> Source {
    text((0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n"))
}

/// A CSV file that goes through `rows` 40 times.
pub fn repeated(header: &str, rows: &[&str]) -> Source {
    csv(header, 40 * rows.len(), |row| rows[row % rows.len()].into())
}

pub fn array(array: impl Array + 'static) -> ArrayRef {
    Arc::new(array)
}

pub fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

/// A column `x`, and labels `y` that go through `labels`.
pub fn labelled(x: ArrayRef, labels: &[f64]) -> RecordBatch {
    let y = Float64Array::from_iter_values(labels.iter().copied().cycle().take(x.len()));
    batch([("x", x), ("y", array(y))])
}

/// With several row groups, unless the table is tiny.
pub fn parquet_bytes(batch: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_max_row_group_row_count(Some(50));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub fn parquet(batch: &RecordBatch) -> Source {
    text(parquet_bytes(batch, Compression::SNAPPY))
}

/// Settings under which one tree gives each value of a feature the mean of its labels.
pub fn exact() -> Params {
    let mut params = Params { rounds: 1, learning_rate: 1.0, ..Params::default() };
    params.bins.min_rows_per_bin = 1;
    params.tree.max_leaves = 200;
    params.tree.split.min_rows = 1;
    params.tree.split.max_one_hot_bins = 200;
    params
}

pub fn categorical(label: &str, columns: &[&str]) -> Roles {
    Roles { categorical: strings(columns), ..Roles::label(label) }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn regress(table: impl Into<Source>, roles: &Roles, options: Options) -> Result<Fitted> {
    Fit::new(roles, &exact()).objective(Objective::SquaredError).options(options).fit(table)
}

#[track_caller]
pub fn learn_as(table: impl Into<Source>, roles: &Roles) -> Predictor {
    Predictor::new(regress(table, roles, Options::default()).unwrap().trained.model)
}

/// A model of the column `y`.
#[track_caller]
pub fn learn(table: impl Into<Source>) -> Predictor {
    learn_as(table, &Roles::label("y"))
}

/// To three decimals, since gradients are summed as integers.
#[track_caller]
pub fn predicted(predictor: &Predictor, table: impl Into<Source>) -> Vec<f64> {
    predicted_with(predictor, table, &Request::default())
}

#[track_caller]
pub fn predicted_with(
    predictor: &Predictor,
    table: impl Into<Source>,
    request: &Request,
) -> Vec<f64> {
    predictor.predict_with(table, request).unwrap().values.into_iter().map(rounded).collect()
}

pub fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

pub fn with_options(change: impl FnOnce(&mut Options)) -> Request {
    let mut request = Request::default();
    change(&mut request.options);
    request
}

pub fn said(notes: &Notes) -> String {
    notes.iter().map(|note| format!("{note}\n")).collect()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{expected:?} is not in {message:?}");
}
