//! Python's strings, borrowed.

use std::fmt::Arguments;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString};

use crate::error::{Error, Result};

/// Borrows a string, which is at `place` among the caller's input.
#[inline]
pub fn borrow(item: Bound<PyAny>, place: Arguments) -> Result<PyBackedStr> {
    match item.cast_into::<PyString>() {
        Ok(text) => PyBackedStr::try_from(text)
            .map_err(|cause| Error::value(format!("{place} is not valid text: {cause}"))),
        Err(other) => Err(not_text(&other.into_inner(), place)),
    }
}

/// Borrows each string of the list called `name`.
pub fn borrow_all(list: &Bound<PyList>, name: Arguments) -> Result<Vec<PyBackedStr>> {
    let mut texts = Vec::with_capacity(list.len());
    for (index, item) in list.iter().enumerate() {
        texts.push(borrow(item, format_args!("{name}[{index}]"))?);
    }
    Ok(texts)
}

#[cold]
fn not_text(item: &Bound<PyAny>, place: Arguments) -> Error {
    let kind = item.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    if item.is_none() || kind == "NAType" || item.extract().is_ok_and(f64::is_nan) {
        Error::wrong_type(format!("{place} is {item}, not a string; silence is written \"\""))
    } else {
        Error::wrong_type(format!("{place} must be a string, not {kind}"))
    }
}
