//! `trainyard._core.feeding`.

mod epoch;
mod folder;
mod kaldi;
mod sampler;
mod serve;
mod settings;
mod source;
mod transforms;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    epoch::register(module)?;
    folder::register(module)?;
    kaldi::register(module)?;
    sampler::register(module)?;
    transforms::register(module)
}
