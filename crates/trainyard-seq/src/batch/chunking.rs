use std::ops::Range;

use ndarray::{ArrayView2, Axis, Slice};

use crate::error::positive;
use crate::{Error, Result};

/// Cuts a long sequence into chunks that may overlap. Every frame is in at least one chunk.
///
/// ```
/// use trainyard_seq::Chunking;
///
/// let chunking = Chunking::new(4)?.with_overlap(1)?;
/// assert_eq!(chunking.ranges(9).collect::<Vec<_>>(), [0..4, 3..7, 6..9]);
/// assert_eq!(chunking.with_full_last().ranges(9).collect::<Vec<_>>(), [0..4, 3..7, 5..9]);
/// # Ok::<(), trainyard_seq::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunking {
    size: usize,
    overlap: usize,
    full_last: bool,
}

impl Chunking {
    /// Chunks of `size` frames without overlap; the last may be shorter.
    pub fn new(size: usize) -> Result<Self> {
        Ok(Self { size: positive("the chunk size", size)?, overlap: 0, full_last: false })
    }

    /// Starts each chunk with the last `overlap` frames of the one before.
    pub fn with_overlap(self, overlap: usize) -> Result<Self> {
        if overlap >= self.size {
            let (what, allowed) = ("the overlap", "less than the chunk size");
            return Err(Error::Setting { what, allowed, found: overlap });
        }
        Ok(Self { overlap, ..self })
    }

    /// Moves the start of the last chunk back until it is full, if the sequence is long enough.
    #[must_use]
    pub fn with_full_last(self) -> Self {
        Self { full_last: true, ..self }
    }

    /// The frames of each chunk of a sequence of `length`. Use them to cut targets alike.
    pub fn ranges(self, length: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let hop = self.size - self.overlap;
        let last_full = length.saturating_sub(self.size);
        let count = if length == 0 { 0 } else { 1 + last_full.div_ceil(hop) };
        (0..count).map(move |chunk| {
            let start = if self.full_last { last_full.min(chunk * hop) } else { chunk * hop };
            start..length.min(start.saturating_add(self.size))
        })
    }

    /// The chunks of `frames`, without a copy.
    pub fn split<T>(
        self,
        frames: ArrayView2<'_, T>,
    ) -> impl ExactSizeIterator<Item = ArrayView2<'_, T>> {
        self.ranges(frames.nrows())
            .map(move |range| frames.slice_axis_move(Axis(0), Slice::from(range)))
    }
}
