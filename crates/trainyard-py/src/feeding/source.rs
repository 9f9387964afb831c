//! Python's arrays and datasets as a source for the cache.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, Axis, CowArray, Ix1, Ix2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use trainyard_cache::{Segment, SegmentSeeds, Source, SourceError};

use crate::arrays::{Held, Numbers};
use crate::error::{Error, Result};

/// Arrays in memory are read without the GIL, so signals are looked for after this many frames.
const FRAMES_BETWEEN_SIGNALS: usize = 1 << 20;

/// The type of a feature or a target.
pub trait Value: numpy::Element + Copy + Send + Sync + 'static {
    const IS_INTEGER: bool = false;
}

impl Value for f32 {}
impl Value for f64 {}
impl Value for i64 {
    const IS_INTEGER: bool = true;
}

/// What all items of a corpus are like.
#[derive(Clone, Copy, FromPyObject)]
pub struct Form {
    /// 1 for features alone, 2 with targets, and 3 with weights too.
    pub parts: usize,
    pub is_double: bool,
    /// Whether float64 features may be served as float32.
    pub may_round: bool,
    pub has_float_targets: bool,
    /// Whether each target is a row, rather than one value.
    pub has_target_rows: bool,
}

enum Targets<T> {
    None,
    Values(Held<T, Ix1>),
    Rows(Held<T, Ix2>),
}

struct Item<F, T> {
    features: Held<F, Ix2>,
    targets: Targets<T>,
    weights: Option<Held<f32, Ix1>>,
}

impl<F: Value, T: Value> Item<F, T> {
    /// Takes a tuple of features, targets and weights, as far as the form has them.
    fn new(parts: &Bound<PyAny>, form: Form) -> Result<Self> {
        let parts = parts.cast::<PyTuple>().map_err(PyErr::from)?;
        if parts.len() != form.parts {
            let (found, expected) = (parts.len(), form.parts);
            return Err(Error::value(format!("it has {found} parts, but others have {expected}")));
        }
        let part = |index, name| Numbers::new(&parts.get_item(index)?, name);
        let features = part(0, "features")?;
        if features.is_double() && !features.is_empty() && !form.is_double && !form.may_round {
            let problem = "it is float64, but those before it are not; give a dtype";
            return Err(Error::wrong_type(problem));
        }
        let targets = match (form.parts > 1).then(|| part(1, "targets")).transpose()? {
            None => Targets::None,
            Some(targets) => {
                let targets = if T::IS_INTEGER { targets.integers()? } else { targets };
                match form.has_target_rows {
                    true => Targets::Rows(targets.hold()?),
                    false => Targets::Values(targets.hold()?),
                }
            }
        };
        let weights = (form.parts > 2).then(|| part(2, "weights")?.hold()).transpose()?;
        Ok(Self { features: features.hold()?, targets, weights })
    }

    fn segment(&self) -> Segment<'_, F, T, Ix2> {
        let features = self.features.view();
        let targets: CowArray<T, Ix2> = match &self.targets {
            Targets::None => {
                let none = Array2::from_shape_vec((features.nrows(), 0), Vec::new());
                none.expect("rows without columns need no values").into()
            }
            Targets::Values(values) => values.view().insert_axis(Axis(1)).into(),
            Targets::Rows(rows) => rows.view().into(),
        };
        let segment = Segment::new(features).with_targets(targets);
        match &self.weights {
            Some(weights) => segment.with_weights(weights.view()),
            None => segment,
        }
    }
}

/// All items of a dataset, with what is known of them.
pub struct Items<F, T> {
    pub form: Form,
    /// Gives the parts of the item with an index, transformed with a seed.
    fetch: Py<PyAny>,
    /// Gives the lengths after that, from the seeds of all items.
    transformed_lengths: Option<Py<PyAny>>,
    count: usize,
    /// Empty unless the items lie in memory, and can lend their frames.
    held: Vec<Item<F, T>>,
    lengths: Option<Vec<usize>>,
    keys: Option<Vec<String>>,
}

/// What Python knows of a dataset.
#[derive(FromPyObject)]
pub struct Description<'py> {
    pub form: Form,
    fetch: Bound<'py, PyAny>,
    transformed_lengths: Option<Py<PyAny>>,
    count: usize,
    is_held: bool,
    lengths: Option<Bound<'py, PyAny>>,
    keys: Option<Vec<String>>,
}

impl<F: Value, T: Value> Items<F, T> {
    pub fn new(description: Description) -> Result<Self> {
        let Description { form, fetch, transformed_lengths, count, is_held, lengths, keys } =
            description;
        let lengths = lengths.map(|all| crate::arrays::counts(&all, "lengths")).transpose()?;
        if let Some(found) = lengths.as_ref().map(Vec::len).filter(|&found| found != count) {
            return Err(Error::value(format!("there are {count} segments but {found} lengths")));
        }
        let py = fetch.py();
        let (fetch, held) = (fetch.unbind(), Vec::new());
        let mut this = Self { form, fetch, transformed_lengths, count, held, lengths, keys };
        if is_held {
            this.held = (0..count).map(|index| this.fetch(py, index, 0)).collect::<Result<_>>()?;
        }
        Ok(this)
    }

    /// The lengths in the epoch that has these seeds, if a transform changes them.
    fn lengths_with(&self, seeds: SegmentSeeds) -> Result<Option<Vec<usize>>> {
        let Some(function) = &self.transformed_lengths else { return Ok(None) };
        Python::attach(|py| {
            let seeds = Vec::from_iter((0..self.count).map(|index| seeds.of(index)));
            let lengths = function.bind(py).call1((seeds,))?;
            crate::arrays::counts(&lengths, "the results of transform_length").map(Some)
        })
    }

    fn key(&self, index: usize) -> Option<&str> {
        Some(self.keys.as_ref()?.get(index)?)
    }

    /// An exception of the dataset stays itself, and ours name the segment.
    fn fetch(&self, py: Python, index: usize, seed: u64) -> Result<Item<F, T>> {
        py.check_signals()?;
        Item::new(&self.fetch.bind(py).call1((index, seed))?, self.form).map_err(|error| {
            let error = PyErr::from(error);
            let name = trainyard_cache::SegmentName { index, key: self.key(index).map(Into::into) };
            let message = format!("{name}: {}", error.value(py));
            if error.is_instance_of::<pyo3::exceptions::PyTypeError>(py) {
                Error::wrong_type(message)
            } else if error.is_instance_of::<pyo3::exceptions::PyValueError>(py) {
                Error::value(message)
            } else {
                error.into()
            }
        })
    }
}

/// Every `step`-th item from `first` on, which is how workers share items of unknown lengths.
#[derive(Clone, Copy)]
pub struct Stride {
    pub first: usize,
    pub step: usize,
}

impl Stride {
    pub fn index(self, position: usize) -> usize {
        self.first + position * self.step
    }
}

/// The first exception of an epoch. The cache may hold an error back, or pass over it.
#[derive(Default)]
pub struct Failure(Mutex<Option<Error>>);

impl Failure {
    fn with<R>(&self, action: impl FnOnce(&mut Option<Error>) -> R) -> R {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn check(&self) -> Result<()> {
        self.with(Option::take).map_or(Ok(()), Err)
    }
}

pub struct Reader<'a, F, T> {
    items: &'a Items<F, T>,
    stride: Stride,
    failure: &'a Failure,
    has_failed: bool,
    seeds: SegmentSeeds,
    /// This epoch's, if they are not the items' own.
    lengths: Option<Vec<usize>>,
    frames_since_signals: usize,
}

impl<'a, F: Value, T: Value> Reader<'a, F, T> {
    pub fn new(items: &'a Items<F, T>, stride: Stride, failure: &'a Failure) -> Self {
        let (seeds, lengths) = Default::default();
        Self { items, stride, failure, has_failed: false, seeds, lengths, frames_since_signals: 0 }
    }

    fn fail(&mut self, error: Error) {
        self.failure.with(|failure| *failure = Some(error));
        self.has_failed = true;
    }

    fn segment(&mut self, index: usize) -> Result<Segment<'a, F, T, Ix2>> {
        let segment = match self.items.held.get(index) {
            Some(item) => item.segment(),
            None => Python::attach(|py| {
                let item = self.items.fetch(py, index, self.seeds.of(index));
                item.map(|item| item.segment().into_owned())
            })?,
        };
        self.frames_since_signals += segment.frames() + 1;
        if self.frames_since_signals > FRAMES_BETWEEN_SIGNALS {
            self.frames_since_signals = 0;
            Python::attach(|py| py.check_signals())?;
        }
        Ok(match self.items.key(index) {
            Some(key) => segment.with_key(key),
            // The cache counts only this worker's segments.
            None if self.stride.step > 1 => segment.with_key(format!("item {index}")),
            None => segment,
        })
    }
}

impl<'a, F: Value, T: Value> Source<'a> for Reader<'a, F, T> {
    type Feature = F;
    type Target = T;
    type Dim = Ix2;
    const INDEXED: bool = true;

    fn start_epoch(&mut self, seeds: SegmentSeeds) {
        self.seeds = seeds;
        match self.items.lengths_with(seeds) {
            Ok(lengths) => self.lengths = lengths,
            Err(error) => self.fail(error),
        }
    }

    fn count(&self) -> Option<usize> {
        Some(self.items.count.saturating_sub(self.stride.first).div_ceil(self.stride.step))
    }

    fn frames(&self, position: usize) -> Option<usize> {
        self.lengths
            .as_ref()
            .or(self.items.lengths.as_ref())?
            .get(self.stride.index(position))
            .copied()
    }

    fn read(&mut self, position: usize) -> Option<Result<Segment<'a, F, T, Ix2>, SourceError>> {
        if !self.has_failed {
            match self.segment(self.stride.index(position)) {
                Ok(segment) => return Some(Ok(segment)),
                Err(error) => self.fail(error),
            }
        }
        Some(Err("the source raised an exception".into()))
    }
}
