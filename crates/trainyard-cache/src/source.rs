//! Where segments come from.

use std::fmt;

use crate::{Element, Segment, SegmentSeeds, SourceError, TargetDim};

/// The segments that a source yields.
pub type SegmentOf<'a, S> =
    Segment<'a, <S as Source<'a>>::Feature, <S as Source<'a>>::Target, <S as Source<'a>>::Dim>;

type Outcome<'a, F, T, D> = Result<Segment<'a, F, T, D>, SourceError>;

/// A corpus of segments that live for `'a`: a slice of them, an [`Indexed`] or a [`Stream`].
pub trait Source<'a> {
    /// The element of features.
    type Feature: Element;
    /// The element of targets.
    type Target: Element;
    /// The shape of targets.
    type Dim: TargetDim;

    /// Whether segments can be read in any order. If so, [`count`](Self::count) must be known.
    const INDEXED: bool;

    /// Called before all else, with the seeds for any random changes to this epoch's segments.
    fn start_epoch(&mut self, _seeds: SegmentSeeds) {}

    /// The number of segments, if known.
    fn count(&self) -> Option<usize>;

    /// The frames in a segment below the count, if known without reading it. A source knows
    /// either all its lengths or none.
    fn frames(&self, index: usize) -> Option<usize>;

    /// Reads a segment, or yields nothing at the end. A source that is not indexed is asked for
    /// 0, 1, 2 and so on.
    fn read(&mut self, index: usize) -> Option<Result<SegmentOf<'a, Self>, SourceError>>;
}

/// What a reading function or an iterator may yield: a [`Segment`], or a `Result` of one.
pub trait IntoSegment<'a> {
    /// The element of features.
    type Feature: Element;
    /// The element of targets.
    type Target: Element;
    /// The shape of targets.
    type Dim: TargetDim;

    /// The segment, or why there is none.
    fn into_segment(self) -> Outcome<'a, Self::Feature, Self::Target, Self::Dim>;
}

impl<'a, F: Element, T: Element, D: TargetDim> IntoSegment<'a> for Segment<'a, F, T, D> {
    type Feature = F;
    type Target = T;
    type Dim = D;

    fn into_segment(self) -> Result<Self, SourceError> {
        Ok(self)
    }
}

impl<'a, F: Element, T: Element, D: TargetDim> IntoSegment<'a> for &'a Segment<'_, F, T, D> {
    type Feature = F;
    type Target = T;
    type Dim = D;

    fn into_segment(self) -> Outcome<'a, F, T, D> {
        Ok(self.view())
    }
}

impl<'a, R: IntoSegment<'a>, E: Into<SourceError>> IntoSegment<'a> for Result<R, E> {
    type Feature = R::Feature;
    type Target = R::Target;
    type Dim = R::Dim;

    fn into_segment(self) -> Outcome<'a, R::Feature, R::Target, R::Dim> {
        self.map_err(Into::into)?.into_segment()
    }
}

/// A borrowed slice, array or vector of segments.
impl<'a, 's: 'a, C, F, T, D> Source<'a> for &'a C
where
    C: AsRef<[Segment<'s, F, T, D>]> + ?Sized,
    &'a C: IntoIterator<Item = &'a Segment<'s, F, T, D>>,
    F: Element,
    T: Element,
    D: TargetDim,
{
    type Feature = F;
    type Target = T;
    type Dim = D;
    const INDEXED: bool = true;

    fn count(&self) -> Option<usize> {
        Some(C::as_ref(self).len())
    }

    fn frames(&self, index: usize) -> Option<usize> {
        C::as_ref(self).get(index).map(Segment::frames)
    }

    fn read(&mut self, index: usize) -> Option<Result<SegmentOf<'a, Self>, SourceError>> {
        C::as_ref(*self).get(index).map(IntoSegment::into_segment)
    }
}

/// Segments that a function reads by index, such as the entries of a Kaldi scp.
#[derive(Clone)]
pub struct Indexed<R> {
    count: usize,
    lengths: Option<Vec<usize>>,
    read: R,
}

impl<R> Indexed<R> {
    /// `count` segments of unknown lengths.
    pub fn new<I>(count: usize, read: R) -> Self
    where
        R: FnMut(usize) -> I,
    {
        Self { count, lengths: None, read }
    }

    /// Segments with these numbers of frames, which sharding needs.
    pub fn with_lengths<I>(lengths: impl Into<Vec<usize>>, read: R) -> Self
    where
        R: FnMut(usize) -> I,
    {
        let lengths = lengths.into();
        Self { count: lengths.len(), lengths: Some(lengths), read }
    }
}

impl<'a, R: FnMut(usize) -> I, I: IntoSegment<'a>> Source<'a> for Indexed<R> {
    type Feature = I::Feature;
    type Target = I::Target;
    type Dim = I::Dim;
    const INDEXED: bool = true;

    fn count(&self) -> Option<usize> {
        Some(self.count)
    }

    fn frames(&self, index: usize) -> Option<usize> {
        self.lengths.as_ref()?.get(index).copied()
    }

    fn read(&mut self, index: usize) -> Option<Result<SegmentOf<'a, Self>, SourceError>> {
        Some((self.read)(index).into_segment())
    }
}

impl<R> fmt::Debug for Indexed<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indexed").field("count", &self.count).finish_non_exhaustive()
    }
}

/// Segments that come in one fixed order, such as the entries of a Kaldi ark.
///
/// Frames mix only within a fill, so a corpus that is sorted by class stays clumped.
#[derive(Clone, Debug)]
pub struct Stream<I> {
    segments: I,
    lengths: Option<Vec<usize>>,
}

impl<I: Iterator> Stream<I> {
    /// Segments of unknown number and lengths.
    pub fn new(segments: impl IntoIterator<IntoIter = I>) -> Self {
        Self { segments: segments.into_iter(), lengths: None }
    }

    /// Segments with these numbers of frames, which sharding needs. Each rank is given the whole
    /// stream, and passes over what belongs to the others.
    pub fn with_lengths(
        lengths: impl Into<Vec<usize>>,
        segments: impl IntoIterator<IntoIter = I>,
    ) -> Self {
        Self { segments: segments.into_iter(), lengths: Some(lengths.into()) }
    }
}

impl<'a, I: Iterator<Item: IntoSegment<'a>>> Source<'a> for Stream<I> {
    type Feature = <I::Item as IntoSegment<'a>>::Feature;
    type Target = <I::Item as IntoSegment<'a>>::Target;
    type Dim = <I::Item as IntoSegment<'a>>::Dim;
    const INDEXED: bool = false;

    fn count(&self) -> Option<usize> {
        self.lengths.as_ref().map(Vec::len)
    }

    fn frames(&self, index: usize) -> Option<usize> {
        self.lengths.as_ref()?.get(index).copied()
    }

    fn read(&mut self, _index: usize) -> Option<Result<SegmentOf<'a, Self>, SourceError>> {
        self.segments.next().map(IntoSegment::into_segment)
    }
}
