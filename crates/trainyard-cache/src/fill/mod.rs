//! One fill of the cache, and the batch being gathered from it.
//!
//! Frames are copied in once, in order, unless the source lends them. Shuffling permutes small
//! slots that point at them, and gathering copies each frame out once.
//!
//! A batch may begin in one fill and end in the next, so no frame ever outlives its fill: that is
//! what lets a run resume from one fill's segments.

mod append;
mod gaps;
mod gather;
mod size;

use std::ops::Range;

use self::size::Size;
pub(crate) use self::size::frames_in_fill;
use crate::batch::{Rows, reserve_total};
use crate::digest::{Digest, spread};
use crate::error::{Error, Result};
use crate::random::{Purpose, Random};
use crate::{Batch, Capacity, Element, Layout, Origin, Params, Segment, TargetDim};

/// A frame to serve.
#[derive(Clone, Copy, Debug)]
struct Slot {
    row: u32,
    piece: u32,
}

/// The rows of one segment, with those that only give context to a cut end.
#[derive(Clone, Debug)]
struct Piece<'a, F> {
    /// The origin of the first row.
    origin: Origin,
    rows: Range<u32>,
    features: Features<'a, F>,
}

#[derive(Clone, Debug)]
enum Features<'a, F> {
    Lent(&'a [F]),
    /// From this value of the fill's own on.
    Stored(usize),
}

impl<F> Piece<'_, F> {
    /// The slot's row, counted within this piece.
    fn offset(&self, slot: Slot) -> usize {
        (slot.row - self.rows.start) as usize
    }

    /// The buffer that holds the slot's features, and where in it they start.
    #[inline(always)]
    fn locate<'s>(&'s self, slot: Slot, stored: &'s [F], width: usize) -> (&'s [F], usize) {
        let (values, start) = match self.features {
            Features::Lent(values) => (values, 0),
            Features::Stored(start) => (stored, start),
        };
        (values, start + self.offset(slot) * width)
    }
}

/// A checked segment, and those of its frames that are still to enter a fill.
#[derive(Debug)]
pub(crate) struct Pending<'a, F, T, D: TargetDim> {
    pub segment: Segment<'a, F, T, D>,
    pub index: usize,
    pub frames: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Fill<'a, F, T> {
    pub params: Params,
    pub epoch: u64,
    /// Fills that came before this one.
    pub number: u64,
    /// The run of the epoch that they are from, which gives them orders of their own.
    pub run: usize,
    /// The size of this fill, if it is not that of the settings.
    pub frames: Option<usize>,
    /// Slots already gathered.
    pub cursor: usize,
    size: Option<Size>,
    /// Frames that the buffers have room for.
    allocated: usize,
    stored: Rows<F, T>,
    pieces: Vec<Piece<'a, F>>,
    slots: Vec<Slot>,
    /// The gaps among the slots still to gather, and those that the staged batch has met.
    gaps: usize,
    staged_gaps: usize,
    sealed: bool,
    staged: Rows<F, T>,
    origins: Vec<Origin>,
}

impl<'a, F: Element, T: Element> Fill<'a, F, T> {
    pub fn new(params: &Params, epoch: u64) -> Result<Self> {
        params.check()?;
        Ok(Self {
            params: *params,
            epoch,
            number: 0,
            run: 0,
            frames: None,
            cursor: 0,
            size: None,
            allocated: 0,
            stored: Rows::default(),
            pieces: Vec::new(),
            slots: Vec::new(),
            gaps: 0,
            staged_gaps: 0,
            sealed: false,
            staged: Rows::default(),
            origins: Vec::new(),
        })
    }

    pub fn layout(&self) -> Option<Layout> {
        self.size.map(|size| size.layout)
    }

    /// Fixes the layout before any segment does.
    pub fn set_layout(&mut self, layout: Layout) -> Result<()> {
        self.size = Some(Size::new::<F, T>(layout, &self.params, || 0.into())?);
        Ok(())
    }

    /// Frames in a fill, once the layout is known.
    pub fn capacity(&self) -> Option<usize> {
        self.size.map(|size| size.frames)
    }

    /// Batches that prefetching may keep ready. There is room for none until the layout is known.
    pub fn queue(&self) -> usize {
        self.size.map_or(0, |size| size.queue)
    }

    /// The size of this fill. One in frames is known even before the layout is.
    pub fn size_in_frames(&self) -> Option<usize> {
        match self.params.capacity {
            Capacity::Frames(frames) => self.frames.or(Some(frames)),
            Capacity::Bytes(_) => self.frames.or(self.capacity()),
        }
    }

    fn room(&self) -> usize {
        self.size_in_frames().unwrap_or(0) - self.len()
    }

    /// The slots, gathered or not.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_full(&self) -> bool {
        self.size_in_frames() == Some(self.len())
    }

    pub fn is_sealed(&self) -> bool {
        self.sealed
    }

    /// Frames not yet gathered.
    pub fn remaining(&self) -> usize {
        self.slots.len() - self.cursor - self.gaps
    }

    /// Frames in the batch being gathered.
    pub fn staged(&self) -> usize {
        self.origins.len()
    }

    /// Checks a segment and makes room for it, so that nothing after this can fail.
    pub fn admit<D: TargetDim>(&mut self, segment: &Segment<F, T, D>, index: usize) -> Result<()> {
        segment.check_frames(index, self.layout())?;
        if segment.frames() == 0 {
            return Ok(());
        }
        let layout = segment.layout();
        let size = match self.size {
            Some(size) => size,
            None => Size::new::<F, T>(layout, &self.params, || segment.name(index))?,
        };
        let needed = self.slots.len().saturating_add(segment.frames()).min(size.frames);
        if needed > self.allocated {
            let frames = match self.params.capacity {
                Capacity::Frames(_) => needed.max(2 * self.allocated).min(size.frames),
                // Growing could hold the old buffer and the new at once, and break the bound.
                Capacity::Bytes(_) => size.frames,
            };
            self.allocate(frames, layout)
                .map_err(|_| Error::TooLarge { segment: segment.name(index), layout })?;
        }
        self.size = Some(size);
        Ok(())
    }

    fn allocate(
        &mut self,
        frames: usize,
        layout: Layout,
    ) -> std::result::Result<(), std::collections::TryReserveError> {
        self.staged.reserve(self.params.batch_size, self.spliced(layout))?;
        self.stored.reserve(frames + self.params.context.span() - 1, layout)?;
        reserve_total(&mut self.slots, frames)?;
        reserve_total(&mut self.pieces, frames)?;
        self.allocated = frames;
        Ok(())
    }

    /// The layout of served rows.
    fn spliced(&self, layout: Layout) -> Layout {
        Layout { features: layout.features * self.params.context.span(), ..layout }
    }

    /// Ends the filling and settles the order, unless that is done.
    pub fn seal(&mut self, shuffle: bool) {
        if shuffle && !self.sealed {
            let purpose = Purpose::Fill { rank: self.run, number: self.number };
            Random::new(self.params.seed, self.epoch, purpose).shuffle(&mut self.slots);
        }
        self.sealed = true;
    }

    /// Starts the next fill, keeping the batch being gathered.
    pub fn reopen(&mut self) {
        self.stored.clear();
        self.pieces.clear();
        self.slots.clear();
        (self.cursor, self.sealed) = (0, false);
        (self.frames, self.gaps) = (None, 0);
        self.number += 1;
    }

    /// Hands over the batch gathered so far, whose frames have this layout.
    pub fn take<D: TargetDim>(&mut self, layout: Layout) -> Batch<F, T, D> {
        self.staged_gaps = 0;
        let origins = std::mem::take(&mut self.origins);
        std::mem::take(&mut self.staged).into_batch(origins, self.spliced(layout))
    }

    /// Builds the next batch in the memory of a used one.
    pub fn recycle<D: TargetDim>(&mut self, batch: Batch<F, T, D>) {
        if self.staged() == 0 {
            self.staged = Rows::reusing(batch.features, batch.targets, batch.weights);
            self.origins = batch.origins;
            self.origins.clear();
        }
    }

    /// Throws away every frame held, and returns their number.
    pub fn discard(&mut self) -> u64 {
        let frames = self.staged() + self.remaining();
        (self.cursor, self.gaps, self.staged_gaps) = (self.slots.len(), 0, 0);
        self.staged.clear();
        self.origins.clear();
        frames as u64
    }

    pub fn digest(&self) -> Digest {
        let mut digest = Digest::default();
        digest.add(self.slots.len() as u64);
        digest.add_sample(&self.stored.targets);
        digest.add_sample(&self.stored.weights);
        let width = self.layout().map_or(0, |layout| layout.features);
        for (column, &slot) in (0..width).cycle().zip(spread(&self.slots)) {
            if slot.is_gap() {
                continue;
            }
            let piece = &self.pieces[slot.piece as usize];
            let (values, start) = piece.locate(slot, &self.stored.features, width);
            digest.add_value(&values[start + column]);
        }
        digest
    }
}
