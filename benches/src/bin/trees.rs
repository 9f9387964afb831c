//! Our side of the tree workloads that `peers/tree_data.py` writes.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ndarray::{Array1, Array2};
use ndarray_npy::{ReadableElement, read_npy};
use serde::Deserialize;
use trainyard_benches::{arguments, inputs, measure, measure_once};
use trainyard_boost::{Dataset, Features, Objective, Params, Shape, Table};
use trainyard_hist::{BinnedTable, Value};

/// Rows that are predicted one call at a time; `trees.py` has the same number.
const SINGLE_ROWS: usize = 100;

#[derive(Deserialize)]
struct Settings {
    objective: String,
    rounds: usize,
    leaves: usize,
    classes: usize,
    categorical: Vec<usize>,
    columns: usize,
    bins: usize,
    is_weighted: bool,
    is_double: bool,
}

impl Settings {
    fn params(&self) -> Result<Params> {
        let objective = match self.objective.as_str() {
            "regression" => Objective::SquaredError,
            "binary" => Objective::Binary,
            "multiclass" => Objective::Multiclass { classes: self.classes },
            other => bail!("unknown objective {other}"),
        };
        let mut params = Params { objective, rounds: self.rounds, ..Params::default() };
        params.tree.max_leaves = self.leaves;
        params.bins.max_bins = self.bins;
        params.bins.categorical.clone_from(&self.categorical);
        Ok(params)
    }
}

fn list<T: ReadableElement + Clone>(path: &Path) -> Result<Vec<T>> {
    Ok(read_npy::<_, Array1<T>>(path).with_context(|| path.display().to_string())?.to_vec())
}

enum Values<T> {
    Dense(Array2<T>),
    Csr(Shape, Vec<usize>, Vec<u32>, Vec<T>),
}

struct Part<T> {
    values: Values<T>,
    labels: Vec<f64>,
}

impl<T: Value + ReadableElement> Part<T> {
    fn load(folder: &Path, part: &str, columns: usize) -> Result<Self> {
        let path = |name| folder.join(format!("{part}_{name}.npy"));
        let labels = list(&path("y"))?;
        let values = if path("x").exists() {
            Values::Dense(read_npy(path("x"))?)
        } else {
            let offsets =
                list::<u32>(&path("offsets"))?.into_iter().map(|at| at as usize).collect();
            let shape = Shape { rows: labels.len(), columns };
            Values::Csr(shape, offsets, list(&path("indices"))?, list(&path("values"))?)
        };
        Ok(Self { values, labels })
    }

    fn table(&self) -> Result<Table<'_, T>> {
        Ok(match &self.values {
            Values::Dense(array) => array.into(),
            Values::Csr(shape, offsets, indices, values) => {
                Table::from_csr(*shape, offsets, indices, values)?
            }
        })
    }
}

/// Mean squared error or log loss.
fn loss(objective: Objective, predictions: &Array2<f64>, labels: &[f64]) -> f64 {
    let losses = predictions.rows().into_iter().zip(labels).map(|(row, &label)| match objective {
        Objective::Binary => -(if label == 1.0 { row[0] } else { 1.0 - row[0] }).ln(),
        Objective::Multiclass { .. } => -row[label as usize].ln(),
        _ => (row[0] - label).powi(2),
    });
    losses.sum::<f64>() / labels.len() as f64
}

fn run<T: Value + ReadableElement>(folder: &Path, settings: &Settings) -> Result<()>
where
    for<'a> Table<'a, T>: Into<Features<'a>>,
{
    let params = settings.params()?;
    let train = Part::<T>::load(folder, "train", settings.columns)?;
    let test = Part::<T>::load(folder, "test", settings.columns)?;
    let weights =
        settings.is_weighted.then(|| list(&folder.join("train_weights.npy"))).transpose()?;

    let (model, fit_cost) = measure(|| {
        let data = Dataset::new(train.table()?, &train.labels);
        anyhow::Ok(params.fit(weights.as_ref().map_or(data, |weights| data.weighted(weights)))?)
    });
    let model = model?;
    let (binned, bin_cost) =
        measure(|| anyhow::Ok(BinnedTable::fit(train.table()?, weights.as_deref(), &params.bins)?));
    binned?;
    let predict = || anyhow::Ok(model.predict(test.table()?)?);
    let (first, first_cost) = measure_once(predict);
    first?;
    let (predictions, predict_cost) = measure(predict);
    let held_out = loss(params.objective, &predictions?, &test.labels);
    bin_cost.report("bin", ());
    fit_cost.report("fit", held_out);
    first_cost.report("first_predict", held_out);
    predict_cost.report("predict", held_out);
    if let Values::Dense(table) = &test.values {
        let rows: Vec<_> = table.rows().into_iter().take(SINGLE_ROWS).map(|x| x.to_vec()).collect();
        let mut scores = vec![0.0; model.output().width()];
        let (result, cost) =
            measure(|| rows.iter().try_for_each(|row| model.predict_row(row, &mut scores)));
        result?;
        cost.report("row_by_row", ());
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = inputs().join("trees").join(arguments()?.0);
    let settings: Settings = serde_json::from_slice(&std::fs::read(folder.join("settings.json"))?)?;
    if settings.is_double { run::<f64>(&folder, &settings) } else { run::<f32>(&folder, &settings) }
}
