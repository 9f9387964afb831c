//! A corpus, and an iterator over one of its epochs.
//!
//! No thread of ours ever waits for the GIL: a source is read by whoever asks for a batch.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use trainyard_cache::{State, Worker};

use super::serve::{AnyItems, Serve};
use super::settings::{Settings, Start, parse_position, shard};
use super::source::{Description, Failure, Items, Stride};
use crate::error::{Error, Result};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Corpus>()?;
    module.add_class::<Epoch>()?;
    module.add_function(wrap_pyfunction!(declares_lengths, module)?)?;
    module.add_function(wrap_pyfunction!(join_positions, module)?)
}

#[pyfunction]
fn declares_lengths(position: &str) -> Result<bool> {
    Ok(parse_position(position)?.has_lengths())
}

/// The position of a rank, from those of all its workers.
#[pyfunction]
fn join_positions(positions: Vec<String>) -> Result<String> {
    let states: Vec<_> = positions.iter().map(|one| parse_position(one)).collect::<Result<_>>()?;
    Ok(serde_json::to_string(&State::join(&states)?)?)
}

#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Corpus(Arc<dyn AnyItems>);

#[pymethods]
impl Corpus {
    #[new]
    fn new(description: Description) -> Result<Self> {
        Ok(Self(match (description.form.is_double, description.form.has_float_targets) {
            (false, false) => Arc::new(Items::<f32, i64>::new(description)?),
            (false, true) => Arc::new(Items::<f32, f32>::new(description)?),
            (true, false) => Arc::new(Items::<f64, i64>::new(description)?),
            (true, true) => Arc::new(Items::<f64, f64>::new(description)?),
        }))
    }

    /// Starts an epoch, or goes on from a `position`. `worker` is an index and a count, and
    /// `stride` a first item and a step.
    fn open(
        &self,
        settings: &Bound<PyAny>,
        ranks: (Bound<PyAny>, Bound<PyAny>),
        worker: (usize, usize),
        stride: (usize, usize),
        epoch: u64,
        position: Option<&str>,
    ) -> Result<Epoch> {
        let py = settings.py();
        let (settings, start) =
            (Settings::new(settings, shard(&ranks)?)?, Start::new(epoch, position)?);
        let worker = Worker { index: worker.0, count: worker.1 };
        let stride = Stride { first: stride.0, step: stride.1.max(1) };
        let owner = Owner { items: self.0.clone(), failure: Failure::default() };
        let running = Running::try_new(owner, |Owner { items, failure }| {
            let opened = py.detach(|| items.open(&settings, &start, worker, stride, failure));
            failure.check().and(opened)
        })?;
        let state = running.with_dependent(|_, batches| batches.state());
        Ok(Epoch { running: Mutex::new(Some(running)), state })
    }
}

struct Owner {
    items: Arc<dyn AnyItems>,
    failure: Failure,
}

type Batches<'a> = Box<dyn Serve + 'a>;

self_cell::self_cell!(
    /// Batches, with the arrays that they borrow.
    struct Running {
        owner: Owner,
        #[not_covariant]
        dependent: Batches,
    }
);

/// It ends at its first error, and its position is then still that of its last batch.
#[pyclass(module = "trainyard._core.feeding")]
struct Epoch {
    /// Never locked: the mutex only makes the class `Sync`.
    running: Mutex<Option<Running>>,
    state: State,
}

#[pymethods]
impl Epoch {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        // `list` would run through a whole epoch without looking.
        py.check_signals()?;
        let slot = self.running.get_mut().unwrap_or_else(PoisonError::into_inner);
        let Some(running) = slot else { return Ok(None) };
        let outcome = running.with_dependent_mut(|owner, batches| {
            let batch = batches.next(py);
            let batch = owner.failure.check().and(batch).map_err(|error| not_an_end(py, error))?;
            self.state = batches.state();
            Ok(batch)
        });
        if !matches!(outcome, Ok(Some(_))) {
            *slot = None;
        }
        outcome
    }

    fn position(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.state)?)
    }
}

/// A source's `StopIteration` would pass for the end of the epoch. Generators do the same.
fn not_an_end(py: Python, error: Error) -> Error {
    let error = PyErr::from(error);
    if !error.is_instance_of::<pyo3::exceptions::PyStopIteration>(py) {
        return error.into();
    }
    let wrapper = pyo3::exceptions::PyRuntimeError::new_err("the source raised StopIteration");
    wrapper.set_cause(py, Some(error));
    wrapper.into()
}
