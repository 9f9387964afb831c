//! Transforms, statistics and padding.

use ndarray::Ix2;
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use trainyard_seq::{self as seq, BLOCK_FRAMES, Layout, Normalize, PARALLEL_VALUES, Transform};

use crate::arrays::{Held, Numbers, run_sized, whole};
use crate::error::{Error, Result};

type Any<'py> = Bound<'py, PyAny>;
type Jobs = Option<isize>;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Stats>()?;
    module.add_function(wrap_pyfunction!(splice, module)?)?;
    module.add_function(wrap_pyfunction!(deltas, module)?)?;
    module.add_function(wrap_pyfunction!(subsample, module)?)?;
    module.add_function(wrap_pyfunction!(cmvn, module)?)?;
    module.add_function(wrap_pyfunction!(sliding_cmvn, module)?)?;
    module.add_function(wrap_pyfunction!(mask, module)?)?;
    module.add_function(wrap_pyfunction!(chunks, module)?)?;
    module.add_function(wrap_pyfunction!(pad, module)?)
}

fn apply<'py, T: Element + Copy>(
    frames: &Numbers,
    py: Python<'py>,
    transform: &(impl Transform<T> + Sync),
    n_jobs: Jobs,
) -> Result<Any<'py>> {
    let held = frames.hold::<T, Ix2>()?;
    let (rows, columns) = transform.output_dim(held.view().dim())?;
    let is_small = held.view().len().max(rows * columns) < PARALLEL_VALUES || rows <= BLOCK_FRAMES;
    // Rust's own array would be filled with zeros first.
    let out = py.import("numpy")?.call_method1("empty", ((rows, columns), T::get_dtype(py)));
    let out = out.map_err(|_| seq::Error::TooLarge { shape: vec![rows, columns] })?;
    let mut values = out.cast::<PyArray2<T>>().map_err(PyErr::from)?.try_readwrite()?;
    let view = values.as_array_mut();
    run_sized(py, is_small, n_jobs, |_| Ok(transform.apply_into(held.view(), view)?))?;
    drop(values);
    Ok(out)
}

/// For transforms that only move values, and so keep their precision.
fn rearrange<'py, X>(frames: &Any<'py>, transform: &X, n_jobs: Jobs) -> Result<Any<'py>>
where
    X: Transform<f32> + Transform<f64> + Transform<i64> + Sync,
{
    let (py, frames) = (frames.py(), Numbers::new(frames, "frames")?);
    match (frames.is_float(), frames.is_double()) {
        (false, _) => apply::<i64>(&frames, py, transform, n_jobs),
        (true, false) => apply::<f32>(&frames, py, transform, n_jobs),
        (true, true) => apply::<f64>(&frames, py, transform, n_jobs),
    }
}

fn compute<'py>(
    frames: &Any<'py>,
    transform: &(impl Transform<f32> + Sync),
    n_jobs: Jobs,
) -> Result<Any<'py>> {
    apply(&Numbers::new(frames, "frames")?, frames.py(), transform, n_jobs)
}

fn normalize(variance: bool) -> Normalize {
    if variance { Normalize::MeanAndVariance } else { Normalize::Mean }
}

#[pyfunction]
fn splice<'py>(frames: &Any<'py>, left: &Any, right: &Any, n_jobs: Jobs) -> Result<Any<'py>> {
    let splice = seq::Splice { left: whole(left, "left")?, right: whole(right, "right")? };
    rearrange(frames, &splice, n_jobs)
}

#[pyfunction]
fn subsample<'py>(frames: &Any<'py>, step: &Any, offset: &Any) -> Result<Any<'py>> {
    let subsample = seq::Subsample::every(whole(step, "step")?)?;
    rearrange(frames, &subsample.with_offset(whole(offset, "offset")?), Some(1))
}

#[pyfunction]
fn deltas<'py>(frames: &Any<'py>, order: &Any, window: &Any, n_jobs: Jobs) -> Result<Any<'py>> {
    let deltas = seq::Deltas::default().with_order(whole(order, "order")?)?;
    compute(frames, &deltas.with_window(whole(window, "window")?)?, n_jobs)
}

#[pyfunction]
fn cmvn<'py>(
    frames: &Any<'py>,
    stats: Option<&Stats>,
    variance: bool,
    n_jobs: Jobs,
) -> Result<Any<'py>> {
    match stats {
        Some(stats) => compute(frames, &seq::Cmvn::new(&stats.0, normalize(variance))?, n_jobs),
        None => compute(frames, &seq::UtteranceCmvn(normalize(variance)), n_jobs),
    }
}

#[pyfunction]
fn sliding_cmvn<'py>(
    frames: &Any<'py>,
    window: &Any,
    min_window: &Any,
    center: bool,
    variance: bool,
    n_jobs: Jobs,
) -> Result<Any<'py>> {
    let cmvn = seq::SlidingCmvn::new(normalize(variance))
        .with_window(whole(window, "window")?)?
        .with_min_window(whole(min_window, "min_window")?);
    compute(frames, &if center { cmvn.centered() } else { cmvn }, n_jobs)
}

/// A masked copy. Each axis has a count, a greatest width and a greatest percentage.
#[pyfunction]
fn mask<'py>(
    frames: &Any<'py>,
    time: [Any; 3],
    frequency: [Any; 3],
    seed: &Any,
) -> Result<Any<'py>> {
    fn masked<'py, T: Element + Copy + Default>(
        py: Python<'py>,
        frames: Held<T, Ix2>,
        masks: seq::SpecAugment,
        seed: u64,
    ) -> Any<'py> {
        let mut copy = frames.view().as_standard_layout().into_owned();
        masks.apply(copy.view_mut(), seed);
        copy.into_pyarray(py).into_any()
    }
    let along = |[count, width, percent]: [Any; 3]| {
        let (count, width) = (whole(&count, "the number of masks")?, whole(&width, "a width")?);
        Ok::<_, Error>(seq::Masks::new(count, width, whole(&percent, "a percentage")?)?)
    };
    let masks = seq::SpecAugment { time: along(time)?, frequency: along(frequency)? };
    let (py, seed, frames) = (frames.py(), whole(seed, "seed")?, Numbers::new(frames, "frames")?);
    Ok(match frames.is_double() {
        true => masked::<f64>(py, frames.hold()?, masks, seed),
        false => masked::<f32>(py, frames.hold()?, masks, seed),
    })
}

/// The start and the end of each chunk of an array.
#[pyfunction]
fn chunks(frames: &Any, size: &Any, overlap: &Any, full_last: bool) -> Result<Vec<(usize, usize)>> {
    let length = Numbers::new(frames, "frames")?.shape().first().copied();
    let length = length.ok_or_else(|| Error::value("frames must be an array, not one number"))?;
    let chunking =
        seq::Chunking::new(whole(size, "size")?)?.with_overlap(whole(overlap, "overlap")?)?;
    let chunking = if full_last { chunking.with_full_last() } else { chunking };
    Ok(chunking.ranges(length).map(|range| (range.start, range.end)).collect())
}

#[pyfunction]
fn pad<'py>(sequences: Vec<Any<'py>>, batch_first: bool, value: &Any<'py>) -> Result<Any<'py>> {
    let (py, layout) =
        (value.py(), if batch_first { Layout::BatchMajor } else { Layout::TimeMajor });
    let arrays = sequences.iter().map(|sequence| Numbers::new(sequence, "a sequence"));
    let arrays: Vec<_> = arrays.collect::<Result<_>>()?;
    let filled = || arrays.iter().filter(|array| !array.is_empty());
    if filled().any(Numbers::is_double) {
        pad_as::<f64>(py, &arrays, layout, value.extract()?)
    } else if filled().any(Numbers::is_float) {
        pad_as::<f32>(py, &arrays, layout, value.extract()?)
    } else {
        let refuse = |_| Error::value(format!("integers cannot be padded with {value:?}"));
        pad_as::<i64>(py, &arrays, layout, value.extract().map_err(refuse)?)
    }
}

fn pad_as<'py, T: Element + Copy>(
    py: Python<'py>,
    arrays: &[Numbers],
    layout: Layout,
    value: T,
) -> Result<Any<'py>> {
    let held: Vec<Held<T, Ix2>> = arrays.iter().map(Numbers::hold).collect::<Result<_>>()?;
    let padded = py.detach(|| seq::pad(held.iter().map(Held::view), layout, value))?;
    Ok(padded.into_pyarray(py).into_any())
}

#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Stats(seq::CmvnStats);

#[pymethods]
impl Stats {
    /// Those of no frames, or those that `to_json` saved.
    #[new]
    fn new(json: Option<&str>) -> Result<Self> {
        Ok(Self(json.map(serde_json::from_str).transpose()?.unwrap_or_default()))
    }

    #[staticmethod]
    fn from_kaldi(matrix: &Any) -> Result<Self> {
        let matrix = Numbers::new(matrix, "statistics")?.hold::<f64, Ix2>()?;
        Ok(Self(seq::CmvnStats::from_kaldi(matrix.view())?))
    }

    fn with_frames(&self, frames: &Any, n_jobs: Jobs) -> Result<Self> {
        let held = Numbers::new(frames, "frames")?.hold::<f32, Ix2>()?;
        run_sized(frames.py(), held.view().len() < PARALLEL_VALUES, n_jobs, |_| {
            let mut stats = self.0.clone();
            stats.accumulate(held.view())?;
            Ok(Self(stats))
        })
    }

    fn merged(&self, other: &Self) -> Result<Self> {
        Ok(Self((self.0.clone() + &other.0)?))
    }

    fn frames(&self) -> u64 {
        self.0.frames()
    }

    fn means(&self) -> Result<Vec<f64>> {
        Ok(self.0.means().ok_or(seq::Error::NoFrames)?)
    }

    fn variances(&self) -> Result<Vec<f64>> {
        Ok(self.0.variances().ok_or(seq::Error::NoFrames)?)
    }

    fn to_kaldi<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        self.0.to_kaldi().into_pyarray(py)
    }

    fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0)?)
    }
}
