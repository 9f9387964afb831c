//! Random changes to segments that are the same whenever, and wherever, they are made again.

use std::fmt;
use std::marker::PhantomData;

use crate::digest::mix;
use crate::random::{Purpose, Random};
use crate::{IntoSegment, SegmentOf, Source, SourceError};

/// The seed of each segment in one epoch. It follows from the run's seed, the epoch and the
/// segment's index, and so from no rank, thread or order of reading.
#[derive(Clone, Copy, Debug, Default)]
pub struct SegmentSeeds(u64);

impl SegmentSeeds {
    /// The seeds of an epoch.
    pub fn new(seed: u64, epoch: u64) -> Self {
        Self(Random::new(seed, epoch, Purpose::Augmentation).word())
    }

    /// The seed of the segment with this index. No other segment of the epoch has the same.
    pub fn of(self, index: usize) -> u64 {
        mix(self.0 ^ mix(index as u64))
    }
}

/// A source whose segments pass through a function, each with its [seed](SegmentSeeds).
///
/// If all that the function draws comes from that seed, the batches are the same with prefetching
/// and after resuming.
///
/// ```
/// use ndarray::{Array2, s};
/// use trainyard_cache::{Augmented, Batches, Params, Segment};
///
/// let corpus = vec![Segment::new(Array2::<f32>::zeros((100, 13))); 8];
/// let kept = |frames: usize, seed: u64| frames - (seed % 10) as usize;
/// let source = Augmented::new(&corpus, |segment: Segment<f32>, seed| {
///     Segment::new(segment.features().slice(s![..kept(segment.frames(), seed), ..]).to_owned())
/// });
/// let mut batches = Batches::new(source.with_lengths(kept), &Params::default(), 0)?;
/// batches.try_for_each(|batch| batch.map(drop))?;
/// assert!(batches.account().served < 800);
/// # Ok::<(), trainyard_cache::Error>(())
/// ```
#[derive(Clone)]
pub struct Augmented<'s, S, T, L = fn(usize, u64) -> usize> {
    source: S,
    transform: T,
    length: Option<L>,
    seeds: SegmentSeeds,
    /// How long the source's segments live, which need not be as long as the changed ones do.
    segments: PhantomData<&'s ()>,
}

impl<'s, S, T> Augmented<'s, S, T> {
    /// `transform` takes a segment and its seed, and gives a segment or a `Result` of one. It must
    /// keep a length that the source declares, unless one of the other methods says otherwise.
    pub fn new<I>(source: S, transform: T) -> Self
    where
        S: Source<'s>,
        T: FnMut(SegmentOf<'s, S>, u64) -> I,
    {
        let (seeds, segments) = Default::default();
        Self { source, transform, length: Some(|frames, _| frames), seeds, segments }
    }

    /// Says how long a segment becomes, from its frames and its seed. Sharding needs to know.
    pub fn with_lengths<L: Fn(usize, u64) -> usize>(self, length: L) -> Augmented<'s, S, T, L> {
        let Self { source, transform, seeds, segments, .. } = self;
        Augmented { source, transform, length: Some(length), seeds, segments }
    }

    /// Lets segments come out at any length, like those of a source that declares none.
    pub fn without_lengths(self) -> Self {
        Self { length: None, ..self }
    }
}

impl<'a, 's, S, T, L, I> Source<'a> for Augmented<'s, S, T, L>
where
    S: Source<'s>,
    T: FnMut(SegmentOf<'s, S>, u64) -> I,
    L: Fn(usize, u64) -> usize,
    I: IntoSegment<'a>,
{
    type Feature = I::Feature;
    type Target = I::Target;
    type Dim = I::Dim;
    const INDEXED: bool = S::INDEXED;

    fn start_epoch(&mut self, seeds: SegmentSeeds) {
        // A transform within this one must not make the same draws.
        self.source.start_epoch(SegmentSeeds(mix(!seeds.0)));
        self.seeds = seeds;
    }

    fn count(&self) -> Option<usize> {
        self.source.count()
    }

    fn frames(&self, index: usize) -> Option<usize> {
        Some(self.length.as_ref()?(self.source.frames(index)?, self.seeds.of(index)))
    }

    fn read(&mut self, index: usize) -> Option<Result<SegmentOf<'a, Self>, SourceError>> {
        let seed = self.seeds.of(index);
        let segment = self.source.read(index)?;
        Some(segment.and_then(|segment| (self.transform)(segment, seed).into_segment()))
    }
}

impl<S, T, L> fmt::Debug for Augmented<'_, S, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Augmented").finish_non_exhaustive()
    }
}
