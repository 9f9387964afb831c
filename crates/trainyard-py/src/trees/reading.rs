//! Reads a frame or a file into the values that trees test.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use trainyard_tabular::{Notes, Options, Roles, Source, Unlabelled};

use super::frame::Frame;
use super::schema::Schema;
use super::values::Values;
use crate::error::Result;
use crate::threads;

/// A table whose cells are still its own.
#[derive(FromPyObject)]
pub enum Typed<'py> {
    Frame(PyRef<'py, Frame>),
    File(PathBuf),
}

impl Typed<'_> {
    pub fn source(&self) -> Source {
        match self {
            Self::Frame(frame) => frame.source(),
            Self::File(path) => path.into(),
        }
    }
}

pub fn texts(notes: &Notes) -> Vec<String> {
    notes.iter().map(ToString::to_string).collect()
}

/// A table, once it is read.
#[pyclass(frozen, get_all, module = "trainyard._core.trees")]
pub struct Read {
    values: Values,
    schema: Py<Schema>,
    labels: Option<Py<PyArray1<f64>>>,
    queries: Option<Vec<usize>>,
    notes: Vec<String>,
}

/// Reads a table for a new model, or else to validate or continue one of this `schema`.
#[pyfunction]
#[pyo3(signature = (table, *, schema=None, continues=false, categorical=vec![], ignore=vec![], keeps_ids=false, label=None, header=None, n_jobs=None))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn read(
    py: Python,
    table: Typed,
    schema: Option<&Schema>,
    continues: bool,
    categorical: Vec<String>,
    ignore: Vec<String>,
    keeps_ids: bool,
    label: Option<String>,
    header: Option<bool>,
    n_jobs: Option<isize>,
) -> Result<Read> {
    let (table, schema) = (table.source(), schema.map(|schema| schema.0.clone()));
    let roles = Roles { label, categorical, ignore, keeps_ids, ..Roles::default() };
    let options = Options { header, ..Options::default() };
    let read = threads::run_owned(py, n_jobs, move |_| {
        Ok(match &schema {
            None => Unlabelled::read(table, &options, &roles)?,
            Some(of) if continues => Unlabelled::read_to_continue(of, table, &options, &roles)?,
            Some(of) => Unlabelled::read_to_validate(of, table, &options, &roles)?,
        })
    })?;
    Ok(Read {
        queries: read.queries()?,
        notes: texts(&read.coded.notes),
        values: Values::of_coded(read.coded)?,
        schema: Py::new(py, Schema(read.schema))?,
        labels: read.labels.map(|labels| labels.into_pyarray(py).unbind()),
    })
}
