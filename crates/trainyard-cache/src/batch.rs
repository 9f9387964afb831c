//! What comes out, and the flat buffers in which it is built.

use std::collections::TryReserveError;
use std::ops::Range;

use ndarray::{Array, Array1, Array2, ArrayRef, Axis, Dimension, Ix1};

use crate::{Element, Layout, Segment, TargetDim};

/// Where a row of a batch came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// The segment's index in the source, or the number of segments that came before it.
    pub segment: usize,
    /// The frame's index in that segment.
    pub frame: usize,
}

/// A minibatch of frames. Row `i` of every field belongs to the same frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch<F, T = (), D: TargetDim = Ix1> {
    /// One row a frame, its context included, in row-major order.
    pub features: Array2<F>,
    /// One class id or row a frame; `()` where the segments have no targets.
    pub targets: Array<T, D>,
    /// One weight a frame, if the segments have weights.
    pub weights: Option<Array1<f32>>,
    /// The segment and frame of each row.
    pub origins: Vec<Origin>,
}

impl<F, T, D: TargetDim> Batch<F, T, D> {
    /// The number of frames.
    pub fn len(&self) -> usize {
        self.origins.len()
    }

    /// Whether there are no frames, as happens on a rank that has fewer frames than steps.
    pub fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }
}

/// Features, targets and weights, each flat and in row-major order.
#[derive(Debug)]
pub(crate) struct Rows<F, T> {
    pub features: Vec<F>,
    pub targets: Vec<T>,
    pub weights: Vec<f32>,
}

impl<F, T> Default for Rows<F, T> {
    fn default() -> Self {
        Self { features: Vec::new(), targets: Vec::new(), weights: Vec::new() }
    }
}

impl<F: Element, T: Element> Rows<F, T> {
    /// Takes over the allocations of a used batch.
    pub fn reusing<D: TargetDim>(
        features: Array2<F>,
        targets: Array<T, D>,
        weights: Option<Array1<f32>>,
    ) -> Self {
        let mut rows = Self {
            features: features.into_raw_vec_and_offset().0,
            targets: targets.into_raw_vec_and_offset().0,
            weights: weights.map_or(Vec::new(), |w| w.into_raw_vec_and_offset().0),
        };
        rows.clear();
        rows
    }

    pub fn clear(&mut self) {
        self.features.clear();
        self.targets.clear();
        self.weights.clear();
    }

    /// Makes room for `rows` rows in all.
    pub fn reserve(&mut self, rows: usize, layout: Layout) -> Result<(), TryReserveError> {
        reserve_total(&mut self.features, rows.saturating_mul(layout.features))?;
        reserve_total(&mut self.targets, rows.saturating_mul(layout.targets))?;
        reserve_total(&mut self.weights, rows * usize::from(layout.weighted))
    }

    /// Appends some frames of a segment, and some of its targets.
    pub fn extend<D: TargetDim>(
        &mut self,
        segment: &Segment<'_, F, T, D>,
        frames: Range<usize>,
        targets: Range<usize>,
    ) {
        self.extend_features(segment, frames.clone());
        self.extend_labels(segment, frames, targets);
    }

    pub fn extend_features<D: TargetDim>(
        &mut self,
        segment: &Segment<'_, F, T, D>,
        frames: Range<usize>,
    ) {
        extend_rows(&mut self.features, &segment.features, frames);
    }

    /// Appends the weights of some frames, and some targets.
    pub fn extend_labels<D: TargetDim>(
        &mut self,
        segment: &Segment<'_, F, T, D>,
        frames: Range<usize>,
        targets: Range<usize>,
    ) {
        extend_rows(&mut self.targets, &segment.targets, targets);
        if let Some(weights) = &segment.weights {
            extend_rows(&mut self.weights, weights, frames);
        }
    }

    pub fn into_arrays<D: TargetDim>(
        self,
        frames: usize,
        target_rows: usize,
        layout: Layout,
    ) -> (Array2<F>, Array<T, D>, Option<Array1<f32>>) {
        const WHOLE: &str = "rows are appended whole";
        (
            Array::from_shape_vec((frames, layout.features), self.features).expect(WHOLE),
            Array::from_shape_vec(D::of(target_rows, layout.targets), self.targets).expect(WHOLE),
            layout.weighted.then(|| self.weights.into()),
        )
    }

    pub fn into_batch<D: TargetDim>(self, origins: Vec<Origin>, layout: Layout) -> Batch<F, T, D> {
        let (features, targets, weights) = self.into_arrays(origins.len(), origins.len(), layout);
        Batch { features, targets, weights, origins }
    }
}

/// Makes room for exactly `total` values, counting those already there.
pub(crate) fn reserve_total<V>(values: &mut Vec<V>, total: usize) -> Result<(), TryReserveError> {
    values.try_reserve_exact(total.saturating_sub(values.len()))
}

fn extend_rows<V: Copy, D: Dimension>(out: &mut Vec<V>, from: &ArrayRef<V, D>, rows: Range<usize>) {
    if let Some(values) = from.as_slice() {
        let width: usize = from.shape()[1..].iter().product();
        return out.extend_from_slice(&values[rows.start * width..rows.end * width]);
    }
    let part = from.slice_axis(Axis(0), rows.into());
    for row in part.lanes(Axis(part.ndim() - 1)) {
        match row.as_slice() {
            Some(values) => out.extend_from_slice(values),
            None => out.extend((0..row.len()).map(|column| row[column])),
        }
    }
}
