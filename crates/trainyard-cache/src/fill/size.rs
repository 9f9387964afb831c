//! How many frames a fill holds.

use super::{Piece, Slot};
use crate::error::{Error, Result, SegmentName};
use crate::params::MAX_FRAMES;
use crate::{Capacity, Layout, Origin, Params};

// These are constants, not sizes of types, so that an order is the same on every platform.
/// A slot, and a piece too, since each frame may be a segment of its own.
const FRAME_BOOKKEEPING: usize = 32;
const ORIGIN_BYTES: usize = 16;
/// A batch's place in the prefetching queue, with the state that travels beside it.
const QUEUE_ENTRY_BYTES: usize = 1024;

const _: () = assert!(size_of::<Slot>() + size_of::<Piece>() <= FRAME_BOOKKEEPING);
const _: () = assert!(size_of::<Origin>() <= ORIGIN_BYTES);

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub layout: Layout,
    pub frames: usize,
}

impl Size {
    pub fn new<F, T>(
        layout: Layout,
        params: &Params,
        name: impl Fn() -> SegmentName,
    ) -> Result<Self> {
        let too_large = || Error::TooLarge { segment: name(), layout };
        let (fixed, per_frame) = costs::<F, T>(layout, params).ok_or_else(too_large)?;
        let frames = match params.capacity {
            Capacity::Frames(frames) => frames,
            Capacity::Bytes(bytes) => {
                let needed = fixed.checked_add(per_frame).ok_or_else(too_large)?;
                if bytes < needed {
                    return Err(Error::CapacityTooSmall { segment: name(), bytes, needed });
                }
                ((bytes - fixed) / per_frame).min(MAX_FRAMES)
            }
        };
        let span = params.context.span();
        let fits = layout.fits(frames + span, 1) && layout.fits(params.batch_size, span);
        fits.then_some(Self { layout, frames }).ok_or_else(too_large)
    }
}

/// The bytes needed whatever the capacity, and those for each frame of it.
fn costs<F, T>(layout: Layout, params: &Params) -> Option<(usize, usize)> {
    let span = params.context.span();
    let stored_row = layout.row_bytes::<F, T>(1)?;
    let served_row = layout.row_bytes::<F, T>(span)?.checked_add(ORIGIN_BYTES)?;
    let batch = served_row.checked_mul(params.batch_size)?.checked_add(QUEUE_ENTRY_BYTES)?;
    // Besides the queue, one batch is being built and the caller holds one.
    let batches = batch.checked_mul(params.queue + 2)?;
    let fixed = batches.checked_add(stored_row.checked_mul(span - 1)?)?;
    Some((fixed, stored_row.checked_add(FRAME_BOOKKEEPING)?))
}
