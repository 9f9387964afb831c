//! The cache's batches as numpy arrays.

use ndarray::{Array2, Array3, Axis, Ix2};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use trainyard_cache::{Batch, Batches, SequenceBatch, SequenceBatches, State, Worker};
use trainyard_seq::{Layout, pad};

use super::settings::{Settings, Start};
use super::source::{Failure, Form, Items, Reader, Stride, Value};
use crate::error::Result;

/// A batch of fewer values is gathered in less time than it may take to get the GIL back.
const FEW_VALUES: usize = 1 << 18;

/// One epoch's batches.
pub trait Serve: Send {
    fn next<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>>;

    fn state(&self) -> State;
}

/// Items of any type.
pub trait AnyItems: Send + Sync {
    fn open<'a>(
        &'a self,
        settings: &Settings,
        start: &Start,
        worker: Worker,
        stride: Stride,
        failure: &'a Failure,
    ) -> Result<Box<dyn Serve + 'a>>;
}

impl<F: Value + Default, T: Value> AnyItems for Items<F, T> {
    fn open<'a>(
        &'a self,
        settings: &Settings,
        start: &Start,
        worker: Worker,
        stride: Stride,
        failure: &'a Failure,
    ) -> Result<Box<dyn Serve + 'a>> {
        let (reader, form) = (Reader::new(self, stride, failure), self.form);
        Ok(match *settings {
            Settings::Frames { ref params, origins } => {
                let batches = match start {
                    Start::Epoch(epoch) => Batches::for_worker(reader, params, *epoch, worker)?,
                    Start::After(state) => Batches::resume_worker(reader, params, state, worker)?,
                };
                let (batch_size, origins) = (params.batch_size, origins.then_some(stride));
                Box::new(Frames { batches, form, origins, batch_size, is_small: false })
            }
            Settings::Sequences { ref params, layout } => {
                let batches = match start {
                    Start::Epoch(epoch) => {
                        SequenceBatches::for_worker(reader, params, *epoch, worker)?
                    }
                    Start::After(state) => {
                        SequenceBatches::resume_worker(reader, params, state, worker)?
                    }
                };
                Box::new(Sequences { batches, form, stride, layout })
            }
        })
    }
}

struct Frames<'a, F: Value, T: Value> {
    batches: Batches<'a, Reader<'a, F, T>>,
    form: Form,
    origins: Option<Stride>,
    batch_size: usize,
    is_small: bool,
}

impl<F: Value, T: Value> Serve for Frames<'_, F, T> {
    fn next<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        let is_quick = self.is_small && self.batches.ready() >= self.batch_size;
        let batch = if is_quick { self.batches.next() } else { py.detach(|| self.batches.next()) };
        let Some(Batch { features, targets, weights, origins }) = batch.transpose()? else {
            return Ok(None);
        };
        self.is_small = features.len() + targets.len() < FEW_VALUES;
        let features = features.into_pyarray(py).into_any();
        let targets = (self.form.parts > 1).then(|| target_array(py, targets, self.form));
        // A rank without frames cannot know that they have weights.
        let weights =
            (self.form.parts > 2).then(|| weights.unwrap_or_default().into_pyarray(py).into_any());
        let origins = self.origins.map(|stride| {
            let pairs = origins.iter().map(|origin| [stride.index(origin.segment), origin.frame]);
            let pairs = Vec::from_iter(pairs.map(|pair| pair.map(|index| index as i64)));
            Array2::from(pairs).into_pyarray(py).into_any()
        });
        Ok(Some(match (targets, weights, origins) {
            (None, None, None) => features,
            (Some(targets), None, None) => PyTuple::new(py, [features, targets])?.into_any(),
            (targets, weights, origins) => {
                let parts = [Some(features), targets, weights, origins].into_iter().flatten();
                PyTuple::new(py, Vec::from_iter(parts))?.into_any()
            }
        }))
    }

    fn state(&self) -> State {
        self.batches.state()
    }
}

struct Sequences<'a, F: Value, T: Value> {
    batches: SequenceBatches<'a, Reader<'a, F, T>>,
    form: Form,
    stride: Stride,
    layout: Option<Layout>,
}

impl<F: Value + Default, T: Value> Serve for Sequences<'_, F, T> {
    fn next<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        let Some(batch) = py.detach(|| self.batches.next()).transpose()? else { return Ok(None) };
        let padded = self.layout.map(|layout| py.detach(|| padded(&batch, layout))).transpose()?;
        let lengths = |offsets: &[usize]| {
            PyArray1::from_iter(py, offsets.windows(2).map(|ends| (ends[1] - ends[0]) as i64))
        };
        let has_targets = self.form.parts > 1;
        let indices = batch.segments.iter().map(|&position| self.stride.index(position) as i64);
        let indices = PyArray1::from_iter(py, indices);
        let (frames, target_lengths) = (lengths(&batch.offsets), lengths(&batch.target_offsets));
        let (features, targets) = match padded {
            Some(padded) => {
                let targets = batch.targets.clone();
                self.batches.recycle(batch);
                (padded.into_pyarray(py).into_any(), targets)
            }
            None => (batch.features.into_pyarray(py).into_any(), batch.targets),
        };
        let targets = has_targets.then(|| target_array(py, targets, self.form));
        let parts = (features, frames, targets, has_targets.then_some(target_lengths), indices);
        Ok(Some(parts.into_pyobject(py)?.into_any()))
    }

    fn state(&self) -> State {
        self.batches.state()
    }
}

fn padded<F: Value + Default, T>(
    batch: &SequenceBatch<F, T, Ix2>,
    layout: Layout,
) -> Result<Array3<F>> {
    if batch.features.nrows() == 0 {
        let (count, width) = (batch.len(), batch.features.ncols());
        let shape =
            if layout == Layout::BatchMajor { (count, 0, width) } else { (0, count, width) };
        return Ok(Array3::default(shape));
    }
    Ok(pad(batch.iter().map(|(features, _)| features), layout, F::default())?)
}

fn target_array<'py, T: Value>(
    py: Python<'py>,
    targets: Array2<T>,
    form: Form,
) -> Bound<'py, PyAny> {
    match targets.ncols() {
        _ if form.has_target_rows => targets.into_pyarray(py).into_any(),
        0 => PyArray1::<T>::from_vec(py, Vec::new()).into_any(),
        _ => targets.remove_axis(Axis(1)).into_pyarray(py).into_any(),
    }
}
