//! How a table's rows fared when they were held out.

use ndarray::ArrayView2;
use trainyard_boost::{CrossValidated, Folds, Model, Scheme};
use trainyard_io::Output;

use crate::{Result, predict};

/// The outcome of [`Fit::hold_out`](crate::Fit::hold_out), for this rank's rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldOut {
    /// What was asked for.
    pub scheme: Scheme,
    /// Each row's fold.
    pub folds: Folds,
    /// The metrics, and each row's scores.
    pub found: CrossValidated,
}

impl HeldOut {
    /// Writes CSV with a line for each row that was held out: `row`, counted from 1 without the
    /// header, `fold`, counted from 1, and then what [`predict::to_csv`] gives for the `model`.
    pub fn to_csv(&self, model: &Model, output: Output) -> Result<()> {
        let shape = (model.output().width(), self.folds.of_rows().len());
        let scores = ArrayView2::from_shape(shape, &self.found.scores).map_err(|_| {
            trainyard_hist::Error::Length {
                what: "scores",
                expected: shape.0 * shape.1,
                found: self.found.scores.len(),
            }
        })?;
        let held = self.folds.of_rows().enumerate().filter_map(|(row, fold)| Some([row, fold?]));
        predict::write_numbered(model, ["row", "fold"], held, scores.t(), output)
    }
}
