//! A corpus, and an iterator over one of its epochs.
//!
//! No thread of ours ever waits for the GIL: a source is read by whoever asks for a batch.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use trainyard_cache::{Shard, State};

use super::serve::{AnyItems, Serve, Settings, Start};
use super::source::{Description, Failure, Items, Stride};
use crate::arrays::whole;
use crate::error::{Error, Result};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Corpus>()?;
    module.add_class::<Epoch>()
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

    /// Starts an epoch, or goes on from a `position`. `stride` is a first item and a step.
    fn open(
        &self,
        settings: &Bound<PyAny>,
        shard: (Bound<PyAny>, Bound<PyAny>),
        stride: (usize, usize),
        epoch: u64,
        position: Option<&str>,
    ) -> Result<Epoch> {
        let py = settings.py();
        let shard =
            Shard { rank: whole(&shard.0, "rank")?, world_size: whole(&shard.1, "world_size")? };
        let settings = Settings::new(settings, shard)?;
        let stride = Stride { first: stride.0, step: stride.1.max(1) };
        let damaged = |cause| Error::value(format!("the saved state is damaged: {cause}"));
        let start = match position {
            Some(text) => Start::After(serde_json::from_str(text).map_err(damaged)?),
            None => Start::Epoch(epoch),
        };
        let owner = Owner { items: self.0.clone(), failure: Failure::default() };
        let running = Running::try_new(owner, |Owner { items, failure }| {
            let opened = py.detach(|| items.open(&settings, &start, stride, failure));
            failure.check().and(opened)
        })?;
        let state = running.with_dependent(|_, batches| batches.state());
        if state.epoch() != epoch {
            return Err(Error::value("the saved state is damaged: it names two epochs"));
        }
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
