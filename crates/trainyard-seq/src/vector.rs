//! Moving memory inside vector kernels.

use trainyard_base::prefetch::{self, LINE_BYTES};

/// `copy_from_slice` for a frame or a few, where a call to `memcpy` costs more than the copy.
#[inline(always)]
pub(crate) fn copy_row<T: Copy>(from: &[T], to: &mut [T]) {
    let (len, from) = (to.len(), &from[..to.len()]);
    let line = (64 / size_of::<T>().max(1)).max(2);
    if len >= line {
        to[..line].copy_from_slice(&from[..line]);
        // Stores in between fill whole cache lines. Without `min`, the loop compiles to `memcpy`.
        let mut at = line - to.as_ptr().addr() / size_of::<T>().max(1) % line;
        while at < len {
            let start = at.min(len - line);
            to[start..][..line].copy_from_slice(&from[start..][..line]);
            at += line;
        }
    } else if len >= line / 2 {
        let half = line / 2;
        to[..half].copy_from_slice(&from[..half]);
        to[len - half..][..half].copy_from_slice(&from[len - half..][..half]);
    } else {
        to.copy_from_slice(from);
    }
}

/// Starts loading the memory that lies `distance` values past `values`; it need not exist. A loop
/// that computes as it reads does not run far enough ahead to hide the wait by itself.
#[inline(always)]
pub(crate) fn prefetch_past<T>(values: &[T], distance: usize) {
    let start = values.as_ptr().wrapping_add(distance);
    for line in 0..size_of_val(values).div_ceil(LINE_BYTES) {
        prefetch::to_first_level(start.wrapping_byte_add(LINE_BYTES * line));
    }
}
