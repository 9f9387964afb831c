//! A set of frames, numbered along the epoch: those that earlier settings left to serve.

use std::ops::Range;

const MASK_FRAMES: u64 = 64;

/// Long stretches are ranges, and the scraps of a half-served fill are bits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rest {
    blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
struct Block {
    frames: Range<u64>,
    /// Which of those are in the set, from the lowest bit on. Without a mask all are.
    mask: Option<u64>,
}

impl Block {
    fn len(&self) -> u64 {
        self.mask.map_or(self.frames.end - self.frames.start, |mask| mask.count_ones().into())
    }

    /// Its first stretch from a frame on, which must lie before its end.
    fn stretch_from(&self, frame: u64) -> Range<u64> {
        let from = frame.max(self.frames.start);
        let Some(mask) = self.mask else { return from..self.frames.end };
        let ahead = mask >> (from - self.frames.start);
        let gap = ahead.trailing_zeros();
        let start = from + u64::from(gap);
        start..start + u64::from((ahead >> gap).trailing_ones())
    }

    fn stretches(&self) -> impl Iterator<Item = Range<u64>> {
        std::iter::successors(Some(self.stretch_from(0)), |last| {
            (last.end < self.frames.end).then(|| self.stretch_from(last.end))
        })
    }
}

impl Rest {
    pub fn of(frames: Range<u64>) -> Self {
        let mut rest = Self::default();
        rest.push(frames);
        rest
    }

    /// Adds frames that come after all others.
    pub fn push(&mut self, frames: Range<u64>) {
        if frames.is_empty() {
            return;
        }
        let count = frames.end - frames.start;
        if count >= MASK_FRAMES {
            return self.blocks.push(Block { frames, mask: None });
        }
        let ones = (1 << count) - 1;
        match self.blocks.last_mut() {
            Some(Block { frames: last, mask: Some(mask) })
                if frames.end - last.start <= MASK_FRAMES =>
            {
                *mask |= ones << (frames.start - last.start);
                last.end = frames.end;
            }
            _ => self.blocks.push(Block { frames, mask: Some(ones) }),
        }
    }

    pub fn len(&self) -> u64 {
        self.blocks.iter().map(Block::len).sum()
    }

    fn stretches(&self) -> impl Iterator<Item = Range<u64>> {
        self.blocks.iter().flat_map(Block::stretches)
    }

    /// The first stretch of members among these frames.
    pub fn first_in(&self, frames: Range<u64>) -> Option<Range<u64>> {
        let at = self.blocks.partition_point(|block| block.frames.end <= frames.start);
        let stretch = self.blocks.get(at)?.stretch_from(frames.start);
        Some(stretch.start..stretch.end.min(frames.end)).filter(|stretch| !stretch.is_empty())
    }

    /// The number of members among these frames.
    pub fn count_in(&self, frames: Range<u64>) -> u64 {
        let next = |last: &Range<u64>| self.first_in(last.end..frames.end);
        let stretches = std::iter::successors(self.first_in(frames.clone()), next);
        stretches.map(|stretch| stretch.end - stretch.start).sum()
    }

    /// The member that has this many others before it.
    pub fn nth(&self, mut before: u64) -> Option<u64> {
        for block in &self.blocks {
            if before >= block.len() {
                before -= block.len();
                continue;
            }
            for stretch in block.stretches() {
                if before < stretch.end - stretch.start {
                    return Some(stretch.start + before);
                }
                before -= stretch.end - stretch.start;
            }
        }
        None
    }

    /// The members whose ordinals, counted from 0, are in `ordinals`.
    pub fn select(&self, ordinals: &Self) -> Self {
        let (mut chosen, mut first) = (Self::default(), 0);
        for stretch in self.stretches() {
            let (mut from, end) = (first, first + (stretch.end - stretch.start));
            while let Some(part) = ordinals.first_in(from..end) {
                chosen
                    .push(stretch.start + (part.start - first)..stretch.start + (part.end - first));
                from = part.end;
            }
            first = end;
        }
        chosen
    }
}
