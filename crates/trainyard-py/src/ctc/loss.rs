//! The two passes of `trainyard.torch.ctc_loss`.

use ndarray::{Ix1, Ix2, Ix3};
use numpy::{Element, PyArray3, PyArrayMethods};
use pyo3::prelude::*;
use trainyard_ctc::{Batch, Float, Interrupt, PARALLEL_WORK, ScoreKind};
use trainyard_ctc::{Reduction, TorchLoss, TorchLossOptions};

use crate::arrays::{Numbers, counts, not_negative, run_sized, whole};
use crate::error::{Error, Result};

/// The engine weighs each score at most this many times when it asks whether threads would pay.
const COST: usize = 32;

/// A forward pass on frames × sequences × classes, with what the backward pass needs.
#[derive(Debug)]
#[pyclass(frozen, module = "trainyard._core.ctc")]
pub struct Loss {
    loss: TorchLoss,
    shape: Vec<usize>,
    lengths: Vec<usize>,
    forward_only: bool,
}

#[pymethods]
impl Loss {
    #[new]
    #[allow(clippy::too_many_arguments, reason = "they are torch's")]
    fn new(
        log_probs: &Bound<PyAny>,
        targets: &Bound<PyAny>,
        input_lengths: &Bound<PyAny>,
        target_lengths: &Bound<PyAny>,
        blank: &Bound<PyAny>,
        reduction: &str,
        zero_infinity: bool,
        forward_only: bool,
        n_jobs: isize,
    ) -> Result<Self> {
        let (py, scores) = (log_probs.py(), Numbers::new(log_probs, "log_probs")?);
        if scores.is_empty() {
            return Err(Error::value("log_probs must not be empty"));
        }
        let reduction = match reduction {
            "none" => Reduction::None,
            "mean" => Reduction::Mean,
            "sum" => Reduction::Sum,
            other => {
                let expected = "reduction must be 'none', 'mean' or 'sum'";
                return Err(Error::value(format!("{expected}, not '{other}'")));
            }
        };
        let blank = whole(blank, "blank")?;
        let options = TorchLossOptions { blank, reduction, zero_infinity, forward_only };
        let lengths = counts(input_lengths, "input_lengths")?;
        let targets = split_targets(targets, &counts(target_lengths, "target_lengths")?)?;
        let loss = match scores.is_double() {
            true => forward::<f64>(py, &scores, &lengths, &targets, options, n_jobs)?,
            false => forward::<f32>(py, &scores, &lengths, &targets, options, n_jobs)?,
        };
        Ok(Self { loss, shape: scores.shape().to_vec(), lengths, forward_only })
    }

    fn values(&self) -> Vec<f64> {
        self.loss.values()
    }

    fn gradient<'py>(
        &self,
        log_probs: &Bound<'py, PyAny>,
        upstream: Vec<f64>,
        n_jobs: isize,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, scores) = (log_probs.py(), Numbers::new(log_probs, "log_probs")?);
        if self.forward_only
            || scores.shape() != self.shape
            || upstream.len() != self.values().len()
        {
            return Err(Error::value("the backward pass does not match the forward pass"));
        }
        match scores.is_double() {
            true => self.backward::<f64>(py, &scores, &upstream, n_jobs),
            false => self.backward::<f32>(py, &scores, &upstream, n_jobs),
        }
    }
}

impl Loss {
    fn backward<'py, F: Float + Element>(
        &self,
        py: Python<'py>,
        scores: &Numbers,
        upstream: &[f64],
        n_jobs: isize,
    ) -> Result<Bound<'py, PyAny>> {
        // numpy's allocator asks for large pages, and reports a lack of memory as an exception.
        let zeros = py.import("numpy")?.call_method1("zeros", (&self.shape, F::get_dtype(py)))?;
        let mut gradient = zeros.cast::<PyArray3<F>>().map_err(PyErr::from)?.try_readwrite()?;
        let out = gradient.as_array_mut().permuted_axes([1, 0, 2]);
        with_batch(py, scores, &self.lengths, n_jobs, |batch| {
            Ok(self.loss.write_gradient(batch, upstream, out)?)
        })?;
        drop(gradient);
        Ok(zeros)
    }
}

fn forward<F: Float + Element>(
    py: Python,
    scores: &Numbers,
    lengths: &[usize],
    targets: &[Vec<usize>],
    options: TorchLossOptions,
    n_jobs: isize,
) -> Result<TorchLoss> {
    with_batch::<F, _>(py, scores, lengths, n_jobs, |batch| {
        Ok(TorchLoss::new(batch, targets, options)?)
    })
}

fn with_batch<F: Float + Element, T: Send>(
    py: Python,
    scores: &Numbers,
    lengths: &[usize],
    n_jobs: isize,
    work: impl FnOnce(&Batch<F>) -> Result<T> + Send,
) -> Result<T> {
    let held = scores.hold::<F, Ix3>()?;
    run_sized(py, held.view().len() < PARALLEL_WORK / COST, Some(n_jobs), |stop| {
        let is_stopped = || stop.is_set();
        let values = held.view().permuted_axes([1, 0, 2]);
        let batch = Batch::padded(values, ScoreKind::LogProbabilities, lengths)?;
        work(&batch.until(Interrupt(&is_stopped)))
    })
}

/// Targets are rows with padding, or lie end to end. As in torch, they may be floats.
fn split_targets(targets: &Bound<PyAny>, lengths: &[usize]) -> Result<Vec<Vec<usize>>> {
    let targets = Numbers::new(targets, "targets")?;
    let label = |&value: &i64| not_negative(value, "a label");
    if let &[rows, columns] = targets.shape() {
        if rows != lengths.len() {
            let found = lengths.len();
            return Err(Error::value(format!(
                "there are {rows} targets but {found} target_lengths"
            )));
        }
        if let Some(length) = lengths.iter().find(|&&length| length > columns) {
            let problem = format!("but the targets are padded to only {columns}");
            return Err(Error::value(format!("a target's length is {length}, {problem}")));
        }
        let held = targets.hold::<i64, Ix2>()?;
        let row =
            |(index, &length)| held.view().row(index).iter().take(length).map(label).collect();
        return lengths.iter().enumerate().map(row).collect();
    }
    let held = targets.hold::<i64, Ix1>()?;
    let (total, found) =
        (lengths.iter().map(|&length| length as u128).sum::<u128>(), held.view().len());
    if total != found as u128 {
        let problem = format!("but the targets have {found} labels");
        return Err(Error::value(format!("target_lengths add up to {total}, {problem}")));
    }
    let mut labels = held.view().into_iter();
    lengths.iter().map(|&length| labels.by_ref().take(length).map(label).collect()).collect()
}
