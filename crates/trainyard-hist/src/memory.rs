//! Cache lines and pages: aligning to them, and fetching them early.

use bytemuck::Pod;
use trainyard_base::prefetch::LINE_BYTES;

/// Bytes that start on a cache line, seen as any plain type.
#[derive(Debug, Default)]
pub(crate) struct Aligned {
    bytes: Vec<u8>,
    /// Where the first line starts, and the last one ends.
    start: usize,
    end: usize,
}

impl Aligned {
    /// The first `count` values. If there were fewer, all are now zero.
    #[inline]
    pub fn grown<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let size = count * size_of::<T>();
        if size > self.end - self.start || self.bytes.is_empty() {
            *self = Self::zeros(size.next_multiple_of(LINE_BYTES));
        }
        bytemuck::cast_slice_mut(&mut self.bytes[self.start..self.start + size])
    }

    #[cold]
    fn zeros(size: usize) -> Self {
        let bytes = zeros_for_scattered_reads::<u8>(size + LINE_BYTES);
        let start = bytes.as_ptr().addr().wrapping_neg() % LINE_BYTES;
        Self { bytes, start, end: start + size }
    }

    /// It must have been [grown](Self::grown).
    #[inline]
    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.start..self.end])
    }
}

/// Zeros in huge pages where the system has them: with small ones, nearly every row of a leaf would
/// miss the address cache. Fresh pages are left for the threads that fill them to touch.
pub(crate) fn zeros_for_scattered_reads<T: Pod>(length: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(length);
    ask_for_huge_pages(&mut values);
    values
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages<T>(_: &mut [T]) {}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the pages lie within `memory`, and this advice never changes their contents. A
        // refusal costs only speed.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

/// Starts loading `values[index]` into the second-level cache. A leaf's rows are scattered, and
/// waiting for each would take longer than summing it.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    trainyard_base::prefetch::to_second_level(values.as_ptr().wrapping_add(index));
}
