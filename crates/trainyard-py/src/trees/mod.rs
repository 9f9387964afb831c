//! `trainyard._core.trees`: tables, training and models.

mod evaluate;
mod few;
mod foreign;
mod frame;
mod model;
mod params;
mod predict;
mod reading;
mod rows;
mod schema;
mod stepper;
mod training;
mod values;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<frame::Column>()?;
    module.add_class::<frame::Frame>()?;
    module.add_class::<values::Values>()?;
    module.add_class::<reading::Read>()?;
    module.add_class::<schema::Schema>()?;
    module.add_class::<params::Params>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<rows::Rows>()?;
    module.add_class::<training::Trained>()?;
    module.add_class::<stepper::Stepper>()?;
    module.add_function(wrap_pyfunction!(evaluate::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(reading::read, module)?)?;
    module.add_function(wrap_pyfunction!(training::fit, module)?)
}
