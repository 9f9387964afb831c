//! Training whose loop over rounds is Python's.

use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use trainyard_boost::model::Output;
use trainyard_boost::{self as boost, Beginning, Metric, Objective, RowSet};

use super::foreign;
use super::model::Model;
use super::params::Params;
use super::rows::Rows;
use super::schema::Schema;
use super::training::by_row;
use crate::error::Result;
use crate::threads::{self, Stop};

struct State {
    stepper: boost::Stepper,
    params: boost::Params,
}

/// Sets are numbered from the training set, which is 0.
#[pyclass(frozen, module = "trainyard._core.trees")]
pub struct Stepper {
    /// A round that Ctrl-C left behind holds the lock until it is whole.
    state: Arc<Mutex<State>>,
    output: Output,
    n_jobs: AtomicIsize,
}

fn row_set(number: usize) -> RowSet {
    number.checked_sub(1).map_or(RowSet::Training, RowSet::Validation)
}

impl Stepper {
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&mut State, &Stop) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let state = Arc::clone(&self.state);
        threads::run_owned(py, Some(self.n_jobs.load(Ordering::Relaxed)), move |stop| {
            work(&mut state.lock().unwrap_or_else(PoisonError::into_inner), stop)
        })
    }
}

#[pymethods]
impl Stepper {
    /// With `custom_outputs`, each round is a `step_with`.
    #[new]
    fn new(
        py: Python,
        params: &Params,
        rows: Rows,
        schema: &Schema,
        earlier: Option<&Model>,
        custom_outputs: Option<usize>,
        n_jobs: Option<isize>,
    ) -> Result<Self> {
        let (params, model) = (params.0.clone(), earlier.map(|model| model.inner().clone()));
        let beginning = Beginning { schema: Some(schema.0.clone()), model, custom_outputs };
        let state = threads::run_owned(py, n_jobs, move |_| {
            let stepper = rows.with(|data| Ok(boost::Stepper::new(&params, data, beginning)?))?;
            Ok(State { stepper, params })
        })?;
        let output = state.stepper.model().output();
        Ok(Self { state: Mutex::new(state).into(), output, n_jobs: n_jobs.unwrap_or(0).into() })
    }

    fn add_validation(&self, py: Python, rows: Rows) -> Result<()> {
        self.run(py, move |state, _| rows.with(|data| Ok(state.stepper.add_validation(data)?)))?;
        Ok(())
    }

    /// Adds rounds, and says whether another would help.
    fn step(&self, py: Python, rounds: usize) -> Result<bool> {
        self.run(py, move |state, stop| {
            for _ in 0..rounds {
                stop.check()?;
                if !state.stepper.step()? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// Adds a round with these derivatives, which go output by output.
    fn step_with(
        &self,
        py: Python,
        gradients: &Bound<PyArray1<f32>>,
        hessians: &Bound<PyArray1<f32>>,
    ) -> Result<bool> {
        let (gradients, hessians) = (foreign::buffer(gradients)?, foreign::buffer(hessians)?);
        self.run(py, move |state, _| Ok(state.stepper.step_with(&gradients, &hessians)?))
    }

    fn set_params(&self, py: Python, params: &Params, n_jobs: Option<isize>) -> Result<()> {
        let params = params.0.clone();
        self.run(py, move |state, _| {
            state.stepper.set_params(&params)?;
            state.params = params;
            Ok(())
        })?;
        self.n_jobs.store(n_jobs.unwrap_or(0), Ordering::Relaxed);
        Ok(())
    }

    /// The raw scores that the next round is to correct, rows by outputs.
    fn basis<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray2<f64>>> {
        let scores = self.run(py, |state, _| Ok(state.stepper.basis()?.to_vec()))?;
        Ok(by_row(&scores, self.output.width()).into_pyarray(py))
    }

    /// A set's predictions, rows by outputs.
    fn predictions<'py>(&self, py: Python<'py>, set: usize) -> Result<Bound<'py, PyArray2<f64>>> {
        let scores =
            self.run(py, move |state, _| Ok(state.stepper.scores(row_set(set))?.to_vec()))?;
        let mut scores = by_row(&scores, self.output.width());
        self.output.transform(scores.as_slice_mut().expect("the scores are row-major"));
        Ok(scores.into_pyarray(py))
    }

    /// LightGBM's name of each metric, its value on a set, and whether more is better.
    fn measure(&self, py: Python, set: usize) -> Result<Vec<(String, f64, bool)>> {
        let outputs = self.output.width();
        self.run(py, move |State { stepper, params }, _| {
            // A custom objective's metrics are named by its number of outputs.
            let is_single = outputs == 1 || params.objective.has_classes();
            let objective = if is_single {
                params.objective
            } else {
                Objective::Multiclass { classes: outputs }
            };
            let measure = |&metric: &Metric| {
                let value = stepper.measure(row_set(set), metric)?;
                Ok((metric.lightgbm_name(objective), value, metric.is_higher_better()))
            };
            params.metrics.iter().map(measure).collect()
        })
    }

    #[getter]
    fn rounds(&self, py: Python) -> Result<usize> {
        self.run(py, |state, _| Ok(state.stepper.rounds()))
    }

    /// A copy of the model so far, under this description of its columns.
    fn model(&self, py: Python, schema: &Schema) -> Result<Model> {
        let schema = schema.0.clone();
        self.run(py, |state, _| Ok(state.stepper.model().clone().with_schema(schema)?.into()))
    }
}
