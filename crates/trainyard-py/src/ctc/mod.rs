//! `trainyard._core.ctc`.

mod align;
mod decoder;
mod jobs;
pub mod labels;
mod loss;
mod search;
mod stream;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<align::Alignment>()?;
    module.add_class::<decoder::Decoder>()?;
    module.add_class::<search::Hotwords>()?;
    module.add_class::<stream::Stream>()?;
    module.add_function(wrap_pyfunction!(search::defaults, module)?)?;
    module.add_class::<loss::Loss>()
}
