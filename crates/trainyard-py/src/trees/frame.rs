//! Typed columns, as Arrow arrays.

use std::sync::Arc;

use arrow_array::types::{
    DurationMicrosecondType, DurationMillisecondType, DurationNanosecondType, DurationSecondType,
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, TimestampMicrosecondType,
    TimestampMillisecondType, TimestampNanosecondType, TimestampSecondType, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, DictionaryArray, LargeStringArray, PrimitiveArray,
    RecordBatch, RecordBatchIterator, RecordBatchReader,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use trainyard_tabular::Source;

use super::foreign;
use crate::error::{Error, Result};

/// One column of a [`Frame`].
#[pyclass(frozen, module = "trainyard._core.trees")]
pub struct Column(ArrayRef);

#[pymethods]
impl Column {
    /// `kind` is numpy's name of the type. Dates and durations come as their 64-bit integers.
    #[staticmethod]
    fn of_array(
        array: &Bound<PyAny>,
        kind: &str,
        missing: Option<PyReadonlyArray1<bool>>,
    ) -> Result<Self> {
        let nulls = missing.map(|missing| NullBuffer::new(!&bits(&missing)));
        let convert = match kind {
            "bool" => truths,
            "float32" => primitive::<Float32Type>,
            "float64" => primitive::<Float64Type>,
            "int8" => primitive::<Int8Type>,
            "int16" => primitive::<Int16Type>,
            "int32" => primitive::<Int32Type>,
            "int64" => primitive::<Int64Type>,
            "uint8" => primitive::<UInt8Type>,
            "uint16" => primitive::<UInt16Type>,
            "uint32" => primitive::<UInt32Type>,
            "uint64" => primitive::<UInt64Type>,
            "datetime64[s]" => primitive::<TimestampSecondType>,
            "datetime64[ms]" => primitive::<TimestampMillisecondType>,
            "datetime64[us]" => primitive::<TimestampMicrosecondType>,
            "datetime64[ns]" => primitive::<TimestampNanosecondType>,
            "timedelta64[s]" => primitive::<DurationSecondType>,
            "timedelta64[ms]" => primitive::<DurationMillisecondType>,
            "timedelta64[us]" => primitive::<DurationMicrosecondType>,
            "timedelta64[ns]" => primitive::<DurationNanosecondType>,
            _ => return Err(Error::wrong_type(format!("{kind} is no number, date or text"))),
        };
        convert(array, nulls).map(Self)
    }

    #[staticmethod]
    fn of_texts(texts: Vec<String>) -> Self {
        Self(Arc::new(LargeStringArray::from_iter_values(texts)))
    }

    /// Each row is the entry that its code names. A negative code is a missing value.
    #[staticmethod]
    fn of_codes(codes: &Bound<PyArray1<i32>>, entries: &Self) -> Result<Self> {
        let codes = foreign::buffer(codes)?;
        let present = BooleanBuffer::collect_bool(codes.len(), |row| codes[row] >= 0);
        let keys = PrimitiveArray::<Int32Type>::new(codes, Some(present.into()));
        Ok(Self(Arc::new(DictionaryArray::try_new(keys, entries.0.clone())?)))
    }

    /// The only column of an Arrow table of one batch.
    #[staticmethod]
    fn of_arrow(table: &Bound<PyAny>) -> Result<Self> {
        let mut stream = foreign::stream(table)?;
        let batch = stream.next().transpose()?;
        let batch = batch.unwrap_or_else(|| RecordBatch::new_empty(stream.schema()));
        let column = batch.columns().first().cloned();
        column.map(Self).ok_or_else(|| Error::value("the table has no column"))
    }
}

fn bits(truths: &PyReadonlyArray1<bool>) -> BooleanBuffer {
    truths.as_array().iter().copied().collect()
}

fn truths(array: &Bound<PyAny>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let array = array.cast::<PyArray1<bool>>().map_err(PyErr::from)?;
    Ok(Arc::new(BooleanArray::new(bits(&array.try_readonly()?), nulls)))
}

fn primitive<T: ArrowPrimitiveType<Native: Element>>(
    array: &Bound<PyAny>,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let values = foreign::buffer(array.cast().map_err(PyErr::from)?)?;
    Ok(Arc::new(PrimitiveArray::<T>::try_new(values, nulls)?))
}

/// Named, typed columns.
#[pyclass(frozen, module = "trainyard._core.trees")]
pub struct Frame {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

#[pymethods]
impl Frame {
    #[new]
    fn new(names: Vec<String>, columns: Vec<PyRef<Column>>) -> Result<Self> {
        let columns =
            names.iter().zip(columns).map(|(name, column)| (name, column.0.clone(), true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns)?;
        Ok(Self { schema: batch.schema(), batches: vec![batch] })
    }

    /// Takes any object that has `__arrow_c_stream__`.
    #[staticmethod]
    fn of_arrow(table: &Bound<PyAny>) -> Result<Self> {
        let stream = foreign::stream(table)?;
        let schema = stream.schema();
        Ok(Self { schema, batches: table.py().detach(|| stream.collect::<Result<_, _>>())? })
    }

    #[getter]
    fn names(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    #[getter]
    fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    /// The positions of the columns that hold texts, dates or times.
    fn words_and_times(&self) -> Vec<usize> {
        let is_wanted = |kind: &DataType| kind.is_string() || kind.is_temporal();
        let fields = self.schema.fields().iter().enumerate();
        fields.filter(|(_, field)| is_wanted(field.data_type())).map(|(at, _)| at).collect()
    }

    fn renamed(&self, names: Vec<String>) -> Result<Self> {
        let fields = self.schema.fields().iter().zip(names);
        let fields: Vec<Field> =
            fields.map(|(field, name)| Field::clone(field).with_name(name)).collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, self.schema.metadata().clone()));
        let rename =
            |batch: &RecordBatch| RecordBatch::try_new(schema.clone(), batch.columns().into());
        let batches = self.batches.iter().map(rename).collect::<Result<_, _>>()?;
        Ok(Self { schema, batches })
    }
}

impl Frame {
    pub fn source(&self) -> Source {
        let batches = self.batches.clone().into_iter().map(Ok);
        Source::batches(RecordBatchIterator::new(batches, self.schema.clone()))
    }
}
