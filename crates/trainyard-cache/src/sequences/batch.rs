//! A batch of whole sequences, and how it is built.

use ndarray::{Array, Array1, Array2, Array3, ArrayView, ArrayView2, Axis, Ix1};

use crate::batch::Rows;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::{Element, Layout, Segment, TargetDim};

/// Whole sequences laid end to end without padding, longest first.
#[derive(Clone, Debug, PartialEq)]
pub struct SequenceBatch<F, T = (), D: TargetDim = Ix1> {
    /// One row a frame, in row-major order.
    pub features: Array2<F>,
    /// Sequence `i` has the frames `offsets[i]..offsets[i + 1]`.
    pub offsets: Vec<usize>,
    /// The labels of all sequences.
    pub targets: Array<T, D>,
    /// Sequence `i` has the targets `target_offsets[i]..target_offsets[i + 1]`.
    pub target_offsets: Vec<usize>,
    /// One weight a frame, if the segments have weights.
    pub weights: Option<Array1<f32>>,
    /// Each sequence's index in the source.
    pub segments: Vec<usize>,
}

impl<F, T, D: TargetDim> SequenceBatch<F, T, D> {
    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.segments.len()
    }

    /// Whether there are no sequences, as happens on a rank that has fewer of them than steps.
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    /// The frames in each sequence.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// The features and the targets of each sequence.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ArrayView2<'_, F>, ArrayView<'_, T, D>)> {
        self.offsets.windows(2).zip(self.target_offsets.windows(2)).map(|(frames, targets)| {
            (
                self.features.slice_axis(Axis(0), (frames[0]..frames[1]).into()),
                self.targets.slice_axis(Axis(0), (targets[0]..targets[1]).into()),
            )
        })
    }
}

/// A [`SequenceBatch`] as a model and a loss take it.
#[derive(Clone, Debug, PartialEq)]
pub struct Padded<F, T> {
    /// Sequences × frames × values, with zeros after each sequence's end.
    pub features: Array3<F>,
    /// The frames in each sequence.
    pub lengths: Vec<usize>,
    /// The targets of each sequence. Rows lie end to end.
    pub targets: Vec<Vec<T>>,
}

impl<F: Copy + Default, T: Copy, D: TargetDim> SequenceBatch<F, T, D> {
    /// The padded features, the lengths and the targets.
    pub fn padded(self) -> Padded<F, T> {
        let lengths = Vec::from_iter(self.lengths());
        let targets = self.iter().map(|(_, targets)| targets.iter().copied().collect()).collect();
        Padded { features: pad_in_place(self.features, &self.offsets), lengths, targets }
    }
}

/// Moves sequences apart within their own memory. With a second buffer of this size, the system's
/// allocator would give both back after each batch, and half the time would go to page faults.
fn pad_in_place<F: Copy + Default>(features: Array2<F>, offsets: &[usize]) -> Array3<F> {
    let longest = offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
    let (count, width) = (offsets.len() - 1, features.ncols());
    let in_row_order = match features.is_standard_layout() {
        true => features,
        false => features.as_standard_layout().into_owned(),
    };
    let (mut values, first) = in_row_order.into_raw_vec_and_offset();
    values.drain(..first.unwrap_or(0));
    let room = longest * width;
    values.reserve_exact((count * room).saturating_sub(values.len()));
    values.resize(count * room, F::default());
    for (index, ends) in offsets.windows(2).enumerate().rev() {
        let (real, start) = (ends[0] * width..ends[1] * width, index * room);
        let padding = start + real.len()..start + room;
        if real.start != start {
            values.copy_within(real, start);
        }
        values[padding].fill(F::default());
    }
    Array3::from_shape_vec((count, longest, width), values).expect("all are filled up")
}

/// The batch being built.
#[derive(Debug)]
pub(super) struct Staged<F, T> {
    /// Set by the first sequence that has frames.
    pub layout: Option<Layout>,
    rows: Rows<F, T>,
    /// Where each sequence starts, and then the totals.
    offsets: Vec<usize>,
    target_offsets: Vec<usize>,
    segments: Vec<usize>,
    digest: Digest,
}

impl<F: Element, T: Element> Staged<F, T> {
    pub fn new(layout: Option<Layout>) -> Self {
        let (rows, segments, digest) = Default::default();
        Self { layout, rows, offsets: vec![0], target_offsets: vec![0], segments, digest }
    }

    pub fn frames(&self) -> usize {
        self.offsets[self.segments.len()]
    }

    fn targets(&self) -> usize {
        self.target_offsets[self.segments.len()]
    }

    /// Checks a sequence and copies it into a batch that is planned to have `planned` frames.
    pub fn push<D: TargetDim>(
        &mut self,
        segment: &Segment<'_, F, T, D>,
        index: usize,
        planned: usize,
    ) -> Result<()> {
        let (frames, targets) = (segment.frames(), segment.target_rows());
        if frames == 0 {
            // Labels need frames to be spelt over.
            segment.check_frames(index, self.layout)?;
        } else {
            segment.check_sequence(index, self.layout)?;
            let layout = segment.layout();
            let rows = planned.max(self.targets().saturating_add(targets));
            let has_room = layout.fits(rows, 1)
                && self.rows.reserve(planned, Layout { targets: 0, ..layout }).is_ok()
                && self.rows.targets.try_reserve(segment.targets.len()).is_ok();
            if !has_room {
                return Err(Error::TooLarge { segment: segment.name(index), layout });
            }
            self.layout = Some(layout);
            self.rows.extend(segment, 0..frames, 0..targets);
        }
        self.digest.add_segment(segment);
        self.offsets.push(self.frames() + frames);
        self.target_offsets.push(self.targets() + targets);
        self.segments.push(index);
        Ok(())
    }

    /// Hands over the batch, whose frames have this layout, with its digest.
    pub fn take<D: TargetDim>(&mut self, layout: Layout) -> (SequenceBatch<F, T, D>, Digest) {
        let (frames, targets) = (self.frames(), self.targets());
        let Self { rows, offsets, target_offsets, segments, mut digest, .. } =
            std::mem::replace(self, Self::new(self.layout));
        digest.add_sample(&rows.features);
        digest.add_sample(&rows.targets);
        digest.add_sample(&rows.weights);
        let (features, targets, weights) = rows.into_arrays(frames, targets, layout);
        (SequenceBatch { features, offsets, targets, target_offsets, weights, segments }, digest)
    }

    /// Builds the next batch in the memory of a used one.
    pub fn recycle<D: TargetDim>(&mut self, batch: SequenceBatch<F, T, D>) {
        if self.segments.is_empty() {
            self.rows = Rows::reusing(batch.features, batch.targets, batch.weights);
        }
    }
}
