//! Arrays and tensors as `ndarray` views, copied only if their type or alignment demands it.

use std::any::type_name;

use ndarray::{ArrayView, Dimension, RawArrayView};
use numpy::{Element, PyArray, PyArrayDescrMethods, PyArrayMethods};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::threads::{self, Stop};

/// An empty or broadcast array takes no memory, so only this bounds the work that it can ask for.
const MOST_UNSTORED_VALUES: usize = 1 << 28;

/// A numpy array of real numbers, of any type and shape.
pub struct Numbers<'py> {
    array: Bound<'py, PyUntypedArray>,
    /// What errors call it.
    name: &'static str,
}

impl<'py> Numbers<'py> {
    /// Takes an array, a tensor on the CPU, or whatever else `numpy.asarray` takes.
    pub fn new(object: &Bound<'py, PyAny>, name: &'static str) -> Result<Self> {
        let array = match object.cast::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => as_array(object)?.cast_into().map_err(PyErr::from)?,
        };
        if !b"fiub".contains(&array.dtype().kind()) {
            let found = format!("{} of {}", object.get_type().name()?, array.dtype());
            return Err(Error::wrong_type(format!("{name} must be real numbers, not {found}")));
        }
        let shape = array.shape();
        let claimed = shape.iter().fold(1usize, |all, &axis| all.saturating_mul(axis.max(1)));
        let is_unstored = |(&axis, &stride)| axis == 0 || (axis > 1 && stride == 0);
        if claimed > MOST_UNSTORED_VALUES && shape.iter().zip(array.strides()).any(is_unstored) {
            let problem = "is too large for an empty or broadcast array";
            return Err(Error::value(format!("the shape of {name}, {shape:?}, {problem}")));
        }
        Ok(Self { array, name })
    }

    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    pub fn is_float(&self) -> bool {
        self.array.dtype().kind() == b'f'
    }

    /// Whether these are floats that `f32` would round.
    pub fn is_double(&self) -> bool {
        self.is_float() && self.array.dtype().itemsize() > 4
    }

    /// Refuses floats, unless there are none: numpy takes `[]` for floats.
    pub fn integers(self) -> Result<Self> {
        if self.is_float() && !self.is_empty() {
            let (name, found) = (self.name, self.array.dtype());
            return Err(Error::wrong_type(format!("{name} must be integers, not {found}")));
        }
        Ok(self)
    }

    /// The values as `T`, which must have the axes of `D`.
    pub fn hold<T: Element, D: Dimension>(&self) -> Result<Held<T, D>> {
        let (py, name, shape) = (self.array.py(), self.name, self.shape());
        if let Some(axes) = D::NDIM.filter(|&axes| axes != shape.len()) {
            let problem = format!("must be {axes}-dimensional, but the shape is {shape:?}");
            return Err(Error::value(format!("{name} {problem}")));
        }
        let is_aligned = |array: &&Bound<PyArray<T, D>>| {
            let is_whole = |&stride: &isize| stride.unsigned_abs().is_multiple_of(size_of::<T>());
            array.data().is_aligned() && array.strides().iter().all(is_whole)
        };
        // An empty view's strides may point anywhere.
        let usable = self.array.cast().ok().filter(is_aligned).filter(|_| !self.is_empty());
        let array: Bound<PyArray<T, D>> = match usable {
            Some(array) => array.clone(),
            None => {
                let copy = self.array.call_method1(intern!(py, "astype"), (T::get_dtype(py),))?;
                let refuse =
                    |_| Error::wrong_type(format!("{name} cannot be {}", type_name::<T>()));
                copy.cast_into().map_err(refuse)?
            }
        };
        Ok(Held { view: array.as_raw_array(), _owner: array.into_any().unbind() })
    }
}

fn as_array<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = object.py();
    if !object.hasattr(intern!(py, "requires_grad"))? {
        return py.import(intern!(py, "numpy"))?.call_method1(intern!(py, "asarray"), (object,));
    }
    let mut tensor = object.call_method0(intern!(py, "detach"))?;
    // numpy has no such type.
    if tensor.getattr(intern!(py, "dtype"))?.str()? == "torch.bfloat16" {
        tensor = tensor.call_method0("float")?;
    }
    tensor.call_method0(intern!(py, "numpy"))
}

/// An array that is kept alive, to be read without the GIL.
///
/// The numpy crate's own borrows cannot leave a call, and take quadratic time for many slices of
/// one array. Neither kind keeps Python from writing to an array while it is read.
pub struct Held<T, D> {
    view: RawArrayView<T, D>,
    _owner: Py<PyAny>,
}

// SAFETY: it only gives shared views of `T`, and its owner may be held on any thread.
#[allow(unsafe_code)]
unsafe impl<T: Sync, D: Send> Send for Held<T, D> {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl<T: Sync, D: Sync> Sync for Held<T, D> {}

impl<T, D: Dimension> Held<T, D> {
    #[allow(unsafe_code)]
    pub fn view(&self) -> ArrayView<'_, T, D> {
        // SAFETY: the values are aligned, and live as long as their owner, which numpy refuses to
        // resize while it is referred to. Our code writes only to arrays that it has just made.
        unsafe { self.view.clone().deref_into_view() }
    }
}

/// A list of lengths or labels.
pub fn counts(object: &Bound<PyAny>, name: &'static str) -> Result<Vec<usize>> {
    let values = Numbers::new(object, name)?.integers()?.hold::<i64, ndarray::Ix1>()?;
    values.view().iter().map(|&value| not_negative(value, name)).collect()
}

pub fn not_negative(value: i64, name: &str) -> Result<usize> {
    usize::try_from(value).map_err(|_| Error::value(format!("{name} cannot be {value}")))
}

/// An argument that is a size or an index. PyO3 would raise `OverflowError` without a name.
pub fn whole<T: TryFrom<u64>>(object: &Bound<PyAny>, name: &str) -> Result<T> {
    if !object.hasattr(intern!(object.py(), "__index__"))? {
        return Err(Error::wrong_type(format!("{name} must be an integer, not {object:?}")));
    }
    let value = object.extract::<u64>().ok().and_then(|value| T::try_from(value).ok());
    value.ok_or_else(|| Error::value(format!("{name} cannot be {object}")))
}

/// As [`threads::run`], but work that `is_small` stays on this thread, and must not touch rayon.
pub fn run_sized<T: Send>(
    py: Python,
    is_small: bool,
    n_jobs: Option<isize>,
    work: impl FnOnce(&Stop) -> Result<T> + Send,
) -> Result<T> {
    if is_small { py.detach(|| work(&Stop::default())) } else { threads::run(py, n_jobs, work) }
}
