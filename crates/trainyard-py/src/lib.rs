//! `trainyard._core`, the private extension module: Python objects in and out.

#![allow(missing_debug_implementations, reason = "only Python can reach these types")]

mod arrays;
mod ctc;
mod error;
mod feeding;
mod jiwer;
mod lm;
mod score;
mod threads;
mod trees;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `trainyard` program, and returns its exit status.
#[pyfunction]
fn run_program(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| trainyard_cli::run(arguments))
}

type Register = fn(&Bound<PyModule>) -> PyResult<()>;

#[pymodule(gil_used = true)]
fn _core(core: &Bound<PyModule>) -> PyResult<()> {
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    core.add_function(wrap_pyfunction!(run_program, core)?)?;
    let parts: [(&str, Register); 6] = [
        ("ctc", ctc::register),
        ("feeding", feeding::register),
        ("jiwer", jiwer::register),
        ("lm", lm::register),
        ("score", score::register),
        ("trees", trees::register),
    ];
    let imported = core.py().import("sys")?.getattr("modules")?;
    for (name, register) in parts {
        let path = format!("trainyard._core.{name}");
        let part = PyModule::new(core.py(), &path)?;
        register(&part)?;
        core.add(name, &part)?;
        // `import` and pickle find a part of an extension module only here.
        imported.set_item(path, part)?;
    }
    Ok(())
}
