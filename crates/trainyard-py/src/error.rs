//! Our errors as Python's exceptions.

use std::error::Error as StdError;
use std::io;

use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error converts into this. A Python exception stays itself, a failure of the system is an
/// `OSError`, and all else is a `ValueError` with our message.
#[derive(Debug)]
pub struct Error(PyErr);

impl Error {
    pub fn value(message: impl Into<String>) -> Self {
        Self(PyValueError::new_err(message.into()))
    }

    pub fn wrong_type(message: impl Into<String>) -> Self {
        Self(PyTypeError::new_err(message.into()))
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl<E: StdError + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let error: Box<dyn StdError> = Box::new(error);
        let error = match error.downcast::<PyErr>() {
            Ok(exception) => return Self(*exception),
            Err(other) => other,
        };
        let message = error.to_string() + advice(&*error);
        match system_cause(&*error).map(io::Error::raw_os_error) {
            // The number picks the subclass, such as `FileNotFoundError`.
            Some(Some(number)) if cfg!(unix) => Self(PyOSError::new_err((number, message))),
            Some(_) => Self(PyOSError::new_err(message)),
            None => Self::value(message),
        }
    }
}

/// How to get past an error from Python.
fn advice(error: &(dyn StdError + 'static)) -> &'static str {
    use trainyard_io::Error::{AmbiguousDate, DateOutOfOrder};
    if let Some(trainyard_tabular::Error::Io(AmbiguousDate { .. } | DateOutOfOrder { .. })) =
        error.downcast_ref()
    {
        return "; convert the column with pandas.to_datetime, or train with it as categorical";
    }
    match error.downcast_ref() {
        Some(trainyard_cache::Error::WorkerState { .. }) => {
            "; give the loader's state to the dataset's load_state_dict, which joins them"
        }
        Some(trainyard_cache::Error::WrongLength { .. }) => {
            "; a transform that changes lengths needs transform_length"
        }
        _ => "",
    }
}

fn system_cause<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a io::Error> {
    if let Some(trainyard_io::Error::Io { cause, .. }) = error.downcast_ref() {
        return Some(cause);
    }
    if let Some(trainyard_tabular::Error::Io(cause)) = error.downcast_ref() {
        return system_cause(cause);
    }
    match error.downcast_ref() {
        Some(trainyard_speech::Error::Io(cause)) => system_cause(cause),
        Some(trainyard_speech::Error::At { cause, .. }) => system_cause(&**cause),
        _ => error.downcast_ref(),
    }
}
