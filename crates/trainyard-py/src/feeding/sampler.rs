//! The planner behind `trainyard.torch.BucketSampler`.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyType;
use trainyard_cache::Sampler;

use super::settings::{Start, sequence_params, shard};
use crate::arrays::counts;
use crate::error::Result;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Lengths>()?;
    module.add_class::<Plan>()
}

#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Lengths(Vec<usize>);

#[pymethods]
impl Lengths {
    #[new]
    fn new(lengths: &Bound<PyAny>) -> Result<Self> {
        Ok(Self(counts(lengths, "lengths")?))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> (Bound<'py, PyType>, (Bound<'py, PyArray1<usize>>,)) {
        (this.get_type(), (PyArray1::from_slice(this.py(), &this.get().0),))
    }

    /// Plans an epoch, or what is left of it after a `position`.
    fn open(
        &self,
        settings: &Bound<PyAny>,
        ranks: (Bound<PyAny>, Bound<PyAny>),
        epoch: u64,
        position: Option<&str>,
    ) -> Result<Plan> {
        let (params, start) =
            (sequence_params(settings, shard(&ranks)?)?, Start::new(epoch, position)?);
        let sampler = settings.py().detach(|| match &start {
            Start::Epoch(epoch) => Sampler::new(&self.0, &params, *epoch),
            Start::After(state) => Sampler::resume(&self.0, &params, state),
        });
        Ok(Plan(sampler?))
    }
}

#[pyclass(module = "trainyard._core.feeding")]
struct Plan(Sampler);

#[pymethods]
impl Plan {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__(&mut self) -> Option<Vec<usize>> {
        self.0.next()
    }

    /// The batches that lie behind, and those still to come.
    fn steps(&self) -> (u64, usize) {
        (self.0.steps(), self.0.len())
    }

    /// After the last batch, or after so many of the epoch's.
    #[pyo3(signature = (steps = None))]
    fn position(&self, steps: Option<u64>) -> Result<String> {
        let state = steps.map_or_else(|| Ok(self.0.state()), |steps| self.0.state_at(steps))?;
        Ok(serde_json::to_string(&state)?)
    }
}
