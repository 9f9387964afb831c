//! `trainyard._core.ctc`.

mod align;
mod decoder;
mod jobs;
mod labels;
mod loss;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<align::Alignment>()?;
    module.add_class::<decoder::Decoder>()?;
    module.add_class::<loss::Loss>()
}
