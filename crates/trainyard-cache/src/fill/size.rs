//! How many frames a fill holds.

use super::{Piece, Slot};
use crate::error::{Error, Result, SegmentName};
use crate::params::{DEFAULT_QUEUE, MAX_FRAMES};
use crate::{Capacity, Layout, Origin, Params};

// These are constants, not sizes of types, so that an order is the same on every platform.
/// A slot, and a piece too, since each frame may be a segment of its own.
const FRAME_BOOKKEEPING: usize = 48;
const ORIGIN_BYTES: usize = 16;
/// A batch's place in the prefetching queue, with the state that travels beside it.
const QUEUE_ENTRY_BYTES: usize = 1024;
/// The prefetching thread's handle and channels.
const THREAD_BYTES: usize = 4096;

const _: () = assert!(size_of::<Slot>() + size_of::<Piece<u8>>() <= FRAME_BOOKKEEPING);
const _: () = assert!(size_of::<Origin>() <= ORIGIN_BYTES);

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub layout: Layout,
    pub frames: usize,
    pub queue: usize,
}

impl Size {
    pub fn new<F, T>(
        layout: Layout,
        params: &Params,
        name: impl Fn() -> SegmentName,
    ) -> Result<Self> {
        let too_large = || Error::TooLarge { segment: name(), layout };
        let costs = Costs::new::<F, T>(layout, params).ok_or_else(too_large)?;
        let default_queue = match params.capacity {
            Capacity::Frames(frames) => frames.div_ceil(params.batch_size),
            Capacity::Bytes(bytes) => bytes.saturating_sub(costs.fixed) / 4 / costs.batch,
        };
        let queue = params.queue.unwrap_or(default_queue.min(DEFAULT_QUEUE));
        let frames = match params.capacity {
            Capacity::Frames(frames) => frames,
            Capacity::Bytes(bytes) => {
                let needed = costs.least(queue).ok_or_else(too_large)?;
                if bytes < needed {
                    return Err(Error::CapacityTooSmall { segment: name(), bytes, needed });
                }
                (1 + (bytes - needed) / costs.frame).min(MAX_FRAMES)
            }
        };
        let span = params.context.span();
        let fits = layout.fits(frames + span, 1) && layout.fits(params.batch_size, span);
        fits.then_some(Self { layout, frames, queue }).ok_or_else(too_large)
    }
}

/// The frames in a fill of this layout.
pub(crate) fn frames_in_fill<F, T>(layout: Layout, params: &Params) -> Result<usize> {
    Ok(Size::new::<F, T>(layout, params, || 0.into())?.frames)
}

/// What takes memory, in bytes.
struct Costs {
    /// The batch being built, the one that the caller holds, and the context of a fill's cut ends.
    fixed: usize,
    batch: usize,
    frame: usize,
}

impl Costs {
    fn new<F, T>(layout: Layout, params: &Params) -> Option<Self> {
        let span = params.context.span();
        let stored_row = layout.row_bytes::<F, T>(1)?;
        let served_row = layout.row_bytes::<F, T>(span)?.checked_add(ORIGIN_BYTES)?;
        let batch = served_row.checked_mul(params.batch_size)?.checked_add(QUEUE_ENTRY_BYTES)?;
        let context = stored_row.checked_mul(span - 1)?;
        let fixed = batch.checked_mul(2)?.checked_add(context)?.checked_add(THREAD_BYTES)?;
        Some(Self { fixed, batch, frame: stored_row.checked_add(FRAME_BOOKKEEPING)? })
    }

    /// The bytes for a fill of one frame.
    fn least(&self, queue: usize) -> Option<usize> {
        self.batch.checked_mul(queue)?.checked_add(self.fixed)?.checked_add(self.frame)
    }
}
