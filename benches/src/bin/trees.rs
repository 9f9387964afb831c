//! Our side of the tree workloads that `peers/tree_data.py` writes.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ndarray::{Array1, Array2};
use ndarray_npy::{ReadNpyExt, read_npy};
use serde::Deserialize;
use trainyard_benches::{arguments, inputs, measure};
use trainyard_boost::{Dataset, Objective, Params, Shape, Table};
use trainyard_hist::BinnedTable;

#[derive(Deserialize)]
struct Settings {
    objective: String,
    rounds: usize,
    leaves: usize,
    classes: usize,
    categorical: Vec<usize>,
    columns: usize,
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
        params.bins.categorical.clone_from(&self.categorical);
        Ok(params)
    }
}

enum Values {
    Dense(Array2<f32>),
    Csr(Shape, Vec<usize>, Vec<u32>, Vec<f32>),
}

struct Part {
    values: Values,
    labels: Vec<f64>,
}

impl Part {
    fn load(folder: &Path, part: &str, columns: usize) -> Result<Self> {
        fn list<T: Clone>(path: &Path) -> Result<Vec<T>>
        where
            Array1<T>: ReadNpyExt,
        {
            Ok(read_npy::<_, Array1<T>>(path).with_context(|| path.display().to_string())?.to_vec())
        }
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

    fn table(&self) -> Result<Table<'_, f32>> {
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

fn main() -> Result<()> {
    let folder = inputs().join("trees").join(arguments()?.0);
    let settings: Settings = serde_json::from_slice(&std::fs::read(folder.join("settings.json"))?)?;
    let params = settings.params()?;
    let train = Part::load(&folder, "train", settings.columns)?;
    let test = Part::load(&folder, "test", settings.columns)?;

    let (model, fit_cost) =
        measure(|| anyhow::Ok(params.fit(Dataset::new(train.table()?, &train.labels))?));
    let model = model?;
    let (binned, bin_cost) =
        measure(|| anyhow::Ok(BinnedTable::fit(train.table()?, None, &params.bins)?));
    binned?;
    let (predictions, predict_cost) = measure(|| anyhow::Ok(model.predict(test.table()?)?));
    let held_out = loss(params.objective, &predictions?, &test.labels);
    bin_cost.report("bin", ());
    fit_cost.report("fit", held_out);
    predict_cost.report("predict", held_out);
    Ok(())
}
