//! Memory that Python owns, as Arrow's buffers and batches, without a copy.

#![allow(unsafe_code, reason = "a copy would double a table's memory")]

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::Result;

/// The elements of a contiguous numpy vector.
pub fn buffer<T: Element + ArrowNativeType>(array: &Bound<PyArray1<T>>) -> Result<ScalarBuffer<T>> {
    let borrowed = array.try_readonly()?;
    let elements = borrowed.as_slice()?;
    let owner = Arc::new(AssertUnwindSafe(array.clone().into_any().unbind()));
    let start = NonNull::from(elements).cast();
    // SAFETY: these bytes are the slice's, and numpy keeps them in place while `owner` refers to
    // their array.
    let bytes = unsafe { Buffer::from_custom_allocation(start, size_of_val(elements), owner) };
    Ok(bytes.into())
}

/// The batches of an object that has Arrow's `__arrow_c_stream__`.
pub fn stream(table: &Bound<PyAny>) -> Result<RecordBatchStreamReader> {
    let capsule = table.call_method0("__arrow_c_stream__")?;
    let capsule = capsule.cast::<PyCapsule>().map_err(PyErr::from)?;
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by Arrow's protocol a capsule of this name holds a stream. This moves it out, and
    // leaves a released one for the capsule to drop.
    Ok(unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) }?)
}
