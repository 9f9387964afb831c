//! Labelled rows.

use arrow_buffer::ScalarBuffer;
use numpy::PyArray1;
use pyo3::prelude::*;
use trainyard_boost::{Dataset, Features};

use super::foreign;
use super::values::Values;
use crate::error::Result;

/// Values with their labels, and perhaps weights, offsets and the sizes of queries.
#[pyclass(frozen, from_py_object, module = "trainyard._core.trees")]
#[derive(Clone)]
pub struct Rows {
    values: Values,
    labels: ScalarBuffer<f64>,
    weights: Option<ScalarBuffer<f64>>,
    offsets: Option<ScalarBuffer<f64>>,
    queries: Option<Vec<usize>>,
    /// Each row's group.
    pub groups: Option<ScalarBuffer<u64>>,
}

#[pymethods]
impl Rows {
    #[new]
    #[pyo3(signature = (values, labels, weights, offsets, queries=None, groups=None))]
    fn new(
        values: Values,
        labels: &Bound<PyArray1<f64>>,
        weights: Option<&Bound<PyArray1<f64>>>,
        offsets: Option<&Bound<PyArray1<f64>>>,
        queries: Option<Vec<usize>>,
        groups: Option<&Bound<PyArray1<u64>>>,
    ) -> Result<Self> {
        Ok(Self {
            values,
            labels: foreign::buffer(labels)?,
            weights: weights.map(foreign::buffer).transpose()?,
            offsets: offsets.map(foreign::buffer).transpose()?,
            queries,
            groups: groups.map(foreign::buffer).transpose()?,
        })
    }
}

impl Rows {
    /// Takes the groups for queries, whose rows must stand together.
    pub fn with_groups_as_queries(mut self) -> Result<Self> {
        if let Some(groups) = &self.groups {
            self.queries = Some(trainyard_boost::query_sizes(groups)?);
        }
        Ok(self)
    }

    pub fn with<R>(&self, user: impl FnOnce(Dataset) -> Result<R>) -> Result<R> {
        self.values.with(|features| user(self.dataset(features)))
    }

    fn dataset<'a>(&'a self, features: Features<'a>) -> Dataset<'a> {
        let mut data = Dataset::new(features, &self.labels);
        if let Some(weights) = &self.weights {
            data = data.weighted(weights);
        }
        if let Some(offsets) = &self.offsets {
            data = data.with_offsets(offsets);
        }
        self.queries.as_ref().map_or(data, |sizes| data.with_queries(sizes))
    }
}

/// Lends all `sets` at once, after those that are `lent` already.
pub fn with_all<R>(
    sets: &[Rows],
    lent: &[Dataset],
    user: &mut dyn FnMut(&[Dataset]) -> Result<R>,
) -> Result<R> {
    let Some((first, rest)) = sets.split_first() else { return user(lent) };
    first.with(|data| with_all(rest, &[lent, &[data]].concat(), user))
}
