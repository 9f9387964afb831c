//! `trainyard._core.feeding`.

mod epoch;
mod kaldi;
mod serve;
mod source;
mod transforms;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    epoch::register(module)?;
    kaldi::register(module)?;
    transforms::register(module)
}
