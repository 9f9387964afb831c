//! A whole run of training.

use std::ops::ControlFlow;

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use trainyard_boost::{self as boost, Evaluation, Folds, RowSet, Scheme, Training};

use super::model::Model;
use super::params::Params;
use super::rows::{Rows, with_all};
use super::schema::Schema;
use crate::arrays::whole;
use crate::error::{Error, Result};
use crate::threads;

/// Each metric's name, and its values by round.
type Curves = Vec<(String, Vec<f64>)>;
/// Each row's fold or -1, and its raw scores from the model that did not see it.
type HeldOut = (Py<PyArray1<i32>>, Py<PyArray2<f64>>);

/// A share, a number of models, and their settings as text.
type Ingredient = (f64, usize, Vec<(&'static str, String)>);
/// A metric's name, the model's value, a constant's, and the rows that were judged.
type Estimate = (String, f64, f64, usize);
/// With the features that were encoded.
type Choice = (Vec<Ingredient>, Vec<usize>, Option<Estimate>);

/// A model, and how it came about.
#[pyclass(frozen, get_all, module = "trainyard._core.trees")]
pub struct Trained {
    model: Py<Model>,
    /// For each set that was measured, its name and its curves.
    history: Vec<(String, Curves)>,
    best_round: Option<usize>,
    held_out: Option<HeldOut>,
    choice: Option<Choice>,
}

/// Trains on the first of `sets`, and validates on the others.
#[pyfunction]
#[pyo3(signature = (params, sets, schema, *, earlier=None, training_metrics=false, holdout=None, folds=None, n_jobs=None))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn fit(
    py: Python,
    params: &Params,
    mut sets: Vec<Rows>,
    schema: &Schema,
    earlier: Option<&Model>,
    training_metrics: bool,
    holdout: Option<f64>,
    folds: Option<Bound<PyAny>>,
    n_jobs: Option<isize>,
) -> Result<Trained> {
    let folds = folds.map(|count| whole(&count, "folds")).transpose()?.map(Scheme::Folds);
    let scheme = holdout.map(Scheme::Holdout).or(folds);
    if (holdout.is_some() && folds.is_some()) || (scheme.is_some() && earlier.is_some()) {
        return Err(Error::value("give only one of holdout, folds and continue_from"));
    }
    if params.0.needs_queries() {
        sets = sets.into_iter().map(Rows::with_groups_as_queries).collect::<Result<_>>()?;
    }
    let mut earlier = earlier.map(|model| model.inner().clone());
    let (settings, schema) = (params.0.clone(), schema.0.clone());
    let (trained, held_out) = threads::run_owned(py, n_jobs, move |stop| {
        with_all(&sets, &[], &mut |data| {
            let mut training = Training::new(&settings).schema(schema.clone()).on_status(|_| {
                if stop.is_set() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            if let Some(groups) = &sets[0].groups {
                training = training.groups(groups);
            }
            training = data[1..].iter().copied().fold(training, Training::validation);
            if training_metrics {
                training = training.training_metrics();
            }
            if let Some(model) = earlier.take() {
                training = training.continue_from(model.with_schema(schema.clone())?);
            }
            let held_out = scheme.map(|scheme| training.hold_out(scheme, data[0])).transpose()?;
            Ok((training.fit(data[0])?, held_out))
        })
    })?;

    let curves = |rounds: &[Evaluation]| -> Curves {
        let values = |at: usize| rounds.iter().map(|round| round.metrics[at]).collect();
        params.0.metrics.iter().enumerate().map(|(at, of)| (of.to_string(), values(at))).collect()
    };
    let mut history: Vec<_> =
        trained.histories.iter().map(|(set, rounds)| (name_of(*set), curves(rounds))).collect();
    history.extend(held_out.iter().map(|(_, found)| ("held_out".into(), curves(&found.history))));
    Ok(Trained {
        history,
        best_round: held_out.as_ref().map_or(trained.best_round, |(_, found)| found.best_round),
        held_out: held_out.map(|(folds, found)| as_arrays(py, &folds, &found.scores)),
        choice: trained.choice.map(as_tuples),
        model: Py::new(py, Model::from(trained.model))?,
    })
}

fn as_tuples(choice: boost::Choice) -> Choice {
    let ingredients = choice.ingredients.iter().map(|of| (of.share, of.models, of.settings()));
    let estimate =
        choice.estimate.map(|of| (of.metric.to_string(), of.model, of.constant, of.rows));
    (ingredients.collect(), choice.encoded, estimate)
}

fn name_of(set: RowSet) -> String {
    match set {
        RowSet::Training => "training".into(),
        RowSet::Validation(0) => "valid".into(),
        RowSet::Validation(index) => format!("valid_{index}"),
    }
}

fn as_arrays(py: Python, folds: &Folds, scores: &[f64]) -> HeldOut {
    let folds: Vec<i32> = folds.of_rows().map(|fold| fold.map_or(-1, |at| at as i32)).collect();
    let scores = by_row(scores, scores.len() / folds.len());
    (folds.into_pyarray(py).unbind(), scores.into_pyarray(py).unbind())
}

/// Rows by outputs, from the rows of one output after another.
pub fn by_row(by_output: &[f64], outputs: usize) -> Array2<f64> {
    let rows = by_output.len() / outputs;
    Array2::from_shape_fn((rows, outputs), |(row, output)| by_output[output * rows + row])
}
