//! Cache lines and pages: aligning to them, and fetching them early.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// Bytes that start on a cache line, seen as any plain type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aligned(Vec<Line>);

impl Aligned {
    /// The first `count` values; those that did not exist yet are zero.
    pub fn grown<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let lines = (count * size_of::<T>()).div_ceil(size_of::<Line>());
        if lines > self.0.len() {
            resize_for_scattered_reads(&mut self.0, lines, Line::zeroed());
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..count]
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

/// Resizes a vector, in huge pages where the system has them: with small ones, nearly every row of
/// a leaf would miss the address cache.
pub(crate) fn resize_for_scattered_reads<T: Clone>(values: &mut Vec<T>, length: usize, fill: T) {
    values.reserve_exact(length.saturating_sub(values.len()));
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(values.spare_capacity_mut());
    values.resize(length, fill);
}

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
