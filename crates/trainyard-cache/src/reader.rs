//! A source in the order of one epoch, held to what it declared.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::random::{Permutation, Purpose, Random};
use crate::{Account, Layout, SegmentOf, SegmentSeeds, Source, SourceError};

/// What is known of a source before any segment is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub indexed: bool,
    pub count: Option<usize>,
    /// The sum of the lengths, if they are known.
    pub frames: Option<u64>,
    pub lengths: Digest,
}

impl Outline {
    fn of<'a, S: Source<'a>>(source: &S) -> Result<Self> {
        let mut outline = Self {
            indexed: S::INDEXED,
            count: source.count(),
            frames: None,
            lengths: Digest::default(),
        };
        let Some(count) = outline.count else { return Ok(outline) };
        let mut total = 0u64;
        for index in 0..count {
            let Some(frames) = source.frames(index) else { return Ok(outline) };
            outline.lengths.add(frames as u64);
            total = total.saturating_add(frames as u64);
            if total >= Account::LIMIT {
                return Err(Error::TooManyFrames { segment: index.into() });
            }
        }
        Ok(Self { frames: Some(total), ..outline })
    }

    pub fn check_same(&self, saved: &Self) -> Result<()> {
        let difference = if self.indexed != saved.indexed {
            "one can be indexed and the other is a stream"
        } else if self.count != saved.count {
            "the number of segments differs"
        } else if self.frames.is_some() != saved.frames.is_some() {
            "one declares the lengths of its segments and the other does not"
        } else if self != saved {
            "the lengths of the segments differ"
        } else {
            return Ok(());
        };
        Err(Error::SourceChanged { difference })
    }
}

/// The order of an epoch's segments.
#[derive(Debug)]
pub(crate) struct Order(Option<Permutation>);

impl Order {
    #[inline]
    pub fn index(&self, position: usize) -> usize {
        self.0.as_ref().map_or(position, |order| order.get(position))
    }
}

/// Reads segments by their *position* in the epoch, which is their index unless shuffled.
#[derive(Debug)]
pub(crate) struct Reader<S> {
    source: S,
    pub outline: Outline,
    pub order: Order,
    /// Segments taken from a stream.
    pulled: usize,
    /// Their digest, by which a replayed stream is recognised.
    pub trail: Digest,
    /// The layout of the first of them that had frames.
    seen: Option<Layout>,
    dry: bool,
    /// The end has been reported; nothing more is read.
    ended: bool,
    /// Set from another thread when no one wants the batches any more.
    pub stop: Arc<AtomicBool>,
}

impl<'a, S: Source<'a>> Reader<S> {
    pub fn new(mut source: S, shuffle: bool, seed: u64, epoch: u64) -> Result<Self> {
        source.start_epoch(SegmentSeeds::new(seed, epoch));
        let outline = Outline::of(&source)?;
        let order = outline.count.filter(|_| S::INDEXED && shuffle).map(|count| {
            Permutation::new(count, &mut Random::new(seed, epoch, Purpose::SegmentOrder))
        });
        Ok(Self {
            source,
            outline,
            order: Order(order),
            pulled: 0,
            trail: Digest::default(),
            seen: None,
            dry: false,
            ended: false,
            stop: Arc::default(),
        })
    }

    fn is_past_count(&self, position: usize) -> bool {
        self.outline.count.is_some_and(|count| position >= count)
    }

    pub fn index(&self, position: usize) -> usize {
        self.order.index(position)
    }

    /// The declared length of the segment with this index.
    pub fn frames(&self, index: usize) -> Option<usize> {
        if self.is_past_count(index) { None } else { self.source.frames(index) }
    }

    /// The frames that were read at this index, or those declared if reading failed.
    pub fn length_of(&self, index: usize, item: &Result<SegmentOf<'a, S>>) -> usize {
        item.as_ref().map_or_else(|_| self.frames(index).unwrap_or(0), |segment| segment.frames())
    }

    /// The declared lengths, in the order of the epoch.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        (0..self.outline.count.unwrap_or(0)).map(|at| self.frames(self.index(at)).unwrap_or(0))
    }

    /// The sum of the declared lengths at these positions.
    pub fn frames_in(&self, positions: Range<usize>) -> u64 {
        let known = positions.start..positions.end.min(self.outline.count.unwrap_or(0));
        known.map(|at| self.frames(self.index(at)).unwrap_or(0) as u64).sum()
    }

    /// Passes over a stream's segments before `position`. Their errors are for whoever owns them.
    pub fn skip_to(&mut self, position: usize) {
        while !S::INDEXED && self.pulled < position && self.pull().is_some() {}
    }

    fn pull(&mut self) -> Option<std::result::Result<SegmentOf<'a, S>, SourceError>> {
        self.dry |= self.stop.load(Ordering::Relaxed);
        let item = if self.dry { None } else { self.source.read(self.pulled) };
        match &item {
            None => self.dry = true,
            Some(Err(_)) => self.trail.add(u64::MAX),
            Some(Ok(segment)) => {
                self.trail.add_segment(segment);
                self.seen = self.seen.or_else(|| (segment.frames() > 0).then(|| segment.layout()));
            }
        }
        self.pulled += usize::from(item.is_some());
        item
    }

    /// Reads the segment that [`Self::index`] named. A stream's indices must ascend.
    pub fn read(&mut self, index: usize) -> Option<Result<SegmentOf<'a, S>>> {
        let surplus = self.is_past_count(index);
        if self.ended || (S::INDEXED && surplus) || self.stop.load(Ordering::Relaxed) {
            return None;
        }
        self.skip_to(index);
        let item = if S::INDEXED { self.source.read(index) } else { self.pull() };
        self.ended = item.is_none() || surplus;
        Some(match (item, self.outline.count) {
            (None, Some(declared)) if !surplus => {
                let found = if S::INDEXED { index } else { self.pulled };
                Err(Error::MissingSegments { found, declared })
            }
            (None, _) => return None,
            (Some(Err(cause)), _) => Err(Error::Source { segment: index.into(), cause }),
            (Some(_), Some(declared)) if surplus => Err(Error::SurplusSegments { declared }),
            (Some(Ok(segment)), _) => match (segment.frames(), self.frames(index)) {
                (frames, Some(declared)) if frames != declared => {
                    Err(Error::WrongLength { segment: segment.name(index), frames, declared })
                }
                _ => Ok(segment),
            },
        })
    }

    /// The corpus's layout, for a rank that has read no frames, so that its empty batches are as
    /// wide as the other ranks' batches.
    pub fn borrow_layout(&mut self) -> Option<Layout> {
        if self.seen.is_none() && S::INDEXED {
            let source = &mut self.source;
            self.seen = (0..self.outline.count?).find_map(|index| {
                source.frames(index).filter(|&frames| frames > 0)?;
                Some(source.read(index)?.ok()?.layout())
            });
        }
        self.seen
    }
}
