//! Reads the tree workloads that `peers/tree_data.py` writes.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ndarray::{Array1, Array2};
use ndarray_npy::{ReadableElement, read_npy};
use serde::Deserialize;
use trainyard_boost::{Objective, Params, Shape, Table};
use trainyard_hist::Value;

/// How a workload is fitted.
#[derive(Debug, Deserialize)]
pub struct Settings {
    objective: String,
    rounds: usize,
    leaves: usize,
    classes: usize,
    categorical: Vec<usize>,
    /// Of the table.
    pub columns: usize,
    bins: usize,
    /// Whether the training rows have weights.
    pub is_weighted: bool,
    /// Whether the values are `f64`.
    pub is_double: bool,
}

impl Settings {
    /// Reads those of the workload in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("settings.json");
        let text = std::fs::read(&path).with_context(|| path.display().to_string())?;
        Ok(serde_json::from_slice(&text)?)
    }

    /// The same as the booster's parameters.
    pub fn params(&self) -> Result<Params> {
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

    /// Only what describes the table, with the rest left to automatic training.
    pub fn automatic_params(&self) -> Result<Params> {
        let mut params = Params { objective: self.params()?.objective, ..Params::automatic() };
        params.bins.categorical.clone_from(&self.categorical);
        Ok(params)
    }
}

/// Mean squared error or log loss.
pub fn loss(objective: Objective, predictions: &Array2<f64>, labels: &[f64]) -> f64 {
    let losses = predictions.rows().into_iter().zip(labels).map(|(row, &label)| match objective {
        Objective::Binary => -(if label == 1.0 { row[0] } else { 1.0 - row[0] }).ln(),
        Objective::Multiclass { .. } => -row[label as usize].ln(),
        _ => (row[0] - label).powi(2),
    });
    losses.sum::<f64>() / labels.len() as f64
}

/// Reads a one-dimensional npy file.
pub fn list<T: ReadableElement + Clone>(path: &Path) -> Result<Vec<T>> {
    Ok(read_npy::<_, Array1<T>>(path).with_context(|| path.display().to_string())?.to_vec())
}

#[derive(Debug)]
enum Values<T> {
    Dense(Array2<T>),
    Csr(Shape, Vec<usize>, Vec<u32>, Vec<T>),
}

/// The training rows or the held-out ones.
#[derive(Debug)]
pub struct Part<T> {
    values: Values<T>,
    /// One for each row.
    pub labels: Vec<f64>,
}

impl<T: Value + ReadableElement> Part<T> {
    /// `part` is `train` or `test`.
    pub fn load(folder: &Path, part: &str, columns: usize) -> Result<Self> {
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

    /// The values.
    pub fn table(&self) -> Result<Table<'_, T>> {
        Ok(match &self.values {
            Values::Dense(array) => array.into(),
            Values::Csr(shape, offsets, indices, values) => {
                Table::from_csr(*shape, offsets, indices, values)?
            }
        })
    }
}
