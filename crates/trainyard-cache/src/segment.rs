//! What goes in: a run of frames, such as one utterance.

use std::borrow::Cow;
use std::fmt;

use ndarray::{
    Array1, ArrayView, ArrayView1, ArrayView2, ArrayViewMut2, Axis, CowArray, Ix1, Ix2, RemoveAxis,
};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, SegmentName};

/// A value of a feature or a target: any `Copy` type that borrows nothing.
pub trait Element: Copy + 'static {}

impl<T: Copy + 'static> Element for T {}

/// The shape of targets: [`type@Ix1`] for one value a frame, such as a class id, or
/// [`type@Ix2`] for a row a frame.
pub trait TargetDim: RemoveAxis + 'static {
    #[doc(hidden)]
    fn of(rows: usize, width: usize) -> Self;
}

impl TargetDim for Ix1 {
    fn of(rows: usize, _width: usize) -> Self {
        Ix1(rows)
    }
}

impl TargetDim for Ix2 {
    fn of(rows: usize, width: usize) -> Self {
        Ix2(rows, width)
    }
}

/// The shape of a frame. The first segment that has any frames sets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Feature values in a frame, without context.
    pub features: usize,
    /// Target values in a frame: 1 unless the targets are rows.
    pub targets: usize,
    /// Whether frames have weights.
    pub weighted: bool,
}

impl Layout {
    /// Bytes in a row whose features are those of `span` frames, unless that overflows.
    pub(crate) fn row_bytes<F, T>(self, span: usize) -> Option<usize> {
        let features = self.features.checked_mul(span)?.checked_mul(size_of::<F>())?;
        let targets = self.targets.checked_mul(size_of::<T>())?;
        features.checked_add(targets)?.checked_add(usize::from(self.weighted) * size_of::<f32>())
    }

    /// Whether `rows` rows of `span` frames make valid arrays, even of elements without size.
    pub(crate) fn fits(self, rows: usize, span: usize) -> bool {
        let widest = self.features.checked_mul(span).map(|features| features.max(self.targets));
        widest.and_then(|w| w.checked_mul(rows)).is_some_and(|n| isize::try_from(n).is_ok())
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} features", self.features)?;
        if self.targets > 1 {
            write!(f, ", {} targets", self.targets)?;
        }
        f.write_str(if self.weighted { " and a weight" } else { "" })
    }
}

/// A run of frames with their targets, owned or borrowed, in any memory order.
///
/// `Segment<f32>` has no targets, `Segment<f32, u32>` has a class id for each frame and
/// `Segment<f32, f32, Ix2>` a row. For [`SequenceBatches`](crate::SequenceBatches) the targets
/// are the sequence's labels, and may be of any number.
#[derive(Clone, Debug)]
pub struct Segment<'a, F, T = (), D: TargetDim = Ix1> {
    pub(crate) features: CowArray<'a, F, Ix2>,
    pub(crate) targets: CowArray<'a, T, D>,
    pub(crate) weights: Option<CowArray<'a, f32, Ix1>>,
    pub(crate) key: Option<Cow<'a, str>>,
}

impl<'a, F: Element> Segment<'a, F> {
    /// A segment with one frame for each row of an array or a view.
    pub fn new(features: impl Into<CowArray<'a, F, Ix2>>) -> Self {
        let features = features.into();
        let targets = Array1::from_elem(features.nrows(), ()).into();
        Self { features, targets, weights: None, key: None }
    }

    /// Adds targets: a 1-D array or a slice of class ids, or a 2-D array of rows.
    pub fn with_targets<T: Element, D: TargetDim>(
        self,
        targets: impl Into<CowArray<'a, T, D>>,
    ) -> Segment<'a, F, T, D> {
        let Self { features, weights, key, .. } = self;
        Segment { features, targets: targets.into(), weights, key }
    }
}

impl<'a, F: Element, T: Element, D: TargetDim> Segment<'a, F, T, D> {
    /// Adds a weight for each frame. Either all segments have weights or none has.
    pub fn with_weights(self, weights: impl Into<CowArray<'a, f32, Ix1>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// Adds a name, which errors quote and a saved state checks.
    pub fn with_key(self, key: impl Into<Cow<'a, str>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.features.nrows()
    }

    /// The features, one row a frame.
    pub fn features(&self) -> ArrayView2<'_, F> {
        self.features.view()
    }

    /// The features, to change in place. Borrowed ones are copied first.
    pub fn features_mut(&mut self) -> ArrayViewMut2<'_, F> {
        self.features.view_mut()
    }

    /// The targets.
    pub fn targets(&self) -> ArrayView<'_, T, D> {
        self.targets.view()
    }

    /// The weights, if it has any.
    pub fn weights(&self) -> Option<ArrayView1<'_, f32>> {
        self.weights.as_ref().map(|weights| weights.view())
    }

    /// The key, if it has one.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Replaces the features and keeps the rest, such as the labels of a sequence. Targets or
    /// weights for each frame do not follow a change of length: make a new segment for those.
    pub fn with_features<G: Element>(
        self,
        features: impl Into<CowArray<'a, G, Ix2>>,
    ) -> Segment<'a, G, T, D> {
        let Self { targets, weights, key, .. } = self;
        Segment { features: features.into(), targets, weights, key }
    }

    /// The same segment, borrowed.
    pub fn view(&self) -> Segment<'_, F, T, D> {
        Segment {
            features: self.features.view().into(),
            targets: self.targets.view().into(),
            weights: self.weights.as_ref().map(|weights| weights.view().into()),
            key: self.key.as_deref().map(Cow::Borrowed),
        }
    }

    /// The same segment, with a copy of whatever it borrowed.
    pub fn into_owned<'any>(self) -> Segment<'any, F, T, D> {
        Segment {
            features: self.features.into_owned().into(),
            targets: self.targets.into_owned().into(),
            weights: self.weights.map(|weights| weights.into_owned().into()),
            key: self.key.map(|key| key.into_owned().into()),
        }
    }

    pub(crate) fn target_rows(&self) -> usize {
        self.targets.len_of(Axis(0))
    }

    pub(crate) fn name(&self, index: usize) -> SegmentName {
        SegmentName { index, key: self.key.as_deref().map(str::to_owned) }
    }

    pub(crate) fn layout(&self) -> Layout {
        Layout {
            features: self.features.ncols(),
            targets: self.targets.shape().get(1).copied().unwrap_or(1),
            weighted: self.weights.is_some(),
        }
    }

    /// Checks that each frame has a target, and all that [`Self::check_sequence`] does.
    pub(crate) fn check_frames(&self, index: usize, expected: Option<Layout>) -> Result<()> {
        let (frames, targets) = (self.frames(), self.target_rows());
        if frames != targets {
            return Err(Error::TargetCount { segment: self.name(index), frames, targets });
        }
        self.check_sequence(index, expected)
    }

    /// Checks the weights and the layout. An empty segment may have any width, because archives
    /// store it as 0×0.
    pub(crate) fn check_sequence(&self, index: usize, expected: Option<Layout>) -> Result<()> {
        let (frames, found) = (self.frames(), self.layout());
        let weights = self.weights.as_ref().map_or(frames, |weights| weights.len());
        if weights != frames {
            return Err(Error::WeightCount { segment: self.name(index), frames, weights });
        }
        match expected {
            Some(expected) if frames > 0 && expected != found => {
                Err(Error::LayoutChanged { segment: self.name(index), expected, found })
            }
            _ => Ok(()),
        }
    }
}
