//! Reading rows where they lie, and fetching them early. Together they halve the time of an epoch
//! from memory.

use ndarray::{CowArray, Ix2};
use trainyard_base::prefetch::{LINE_BYTES, to_first_level};

/// The values of a row-major array that is a view, for as long as they are lent to it.
#[allow(unsafe_code)]
pub(crate) fn lent<'a, V>(array: &CowArray<'a, V, Ix2>) -> Option<&'a [V]> {
    let values = array.as_slice().filter(|_| array.is_view())?;
    // SAFETY: a `CowArray<'a>` that is a view was made from a shared borrow of these values that
    // lasts for `'a`, whatever becomes of the array; writing to it copies them first.
    Some(unsafe { std::slice::from_raw_parts(values.as_ptr(), values.len()) })
}

/// How many rows ahead to [`warm`], so that enough of them come from memory at once.
pub(crate) fn rows_ahead(row_bytes: usize) -> usize {
    (8192 / row_bytes.max(1)).clamp(2, 64)
}

/// Starts loading `count` values from `first` on into the processor's cache; they need not exist.
/// Of many it asks for the start only, since the processor follows a long run by itself.
#[inline(always)]
pub(crate) fn warm<V>(values: &[V], first: usize, count: usize) {
    const MOST_BYTES: usize = 2048;
    let start = values.as_ptr().wrapping_add(first).cast::<i8>();
    // Values lie within one line each, unless they are oddly large.
    let last = (count.saturating_sub(1) * size_of::<V>()).min(MOST_BYTES);
    if last <= 3 * LINE_BYTES {
        // For the usual short row, a loop of unknown length costs more than a line asked twice.
        return (0..4)
            .for_each(|line| to_first_level(start.wrapping_add(last.min(line * LINE_BYTES))));
    }
    let mut offset = 0;
    while offset < last {
        to_first_level(start.wrapping_add(offset));
        offset += LINE_BYTES;
    }
    to_first_level(start.wrapping_add(last));
}
