//! Asks Linux to keep a large table in huge pages.
//!
//! Otherwise a third of the time of loading a snapshot goes to page faults, and look-ups wait for the
//! translation of addresses.

/// Only a hint: it changes no value, and its failure does not matter.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn ask_for(values: &mut [impl bytemuck::Pod]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
    let start = bytes.as_ptr().align_offset(HUGE_PAGE_BYTES).min(bytes.len());
    let (pages, _) = bytes[start..].as_chunks_mut::<HUGE_PAGE_BYTES>();
    if !pages.is_empty() {
        // SAFETY: the range is borrowed exclusively, and this advice leaves its contents alone.
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), libc::MADV_HUGEPAGE)
        };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn ask_for(_values: &mut [impl bytemuck::Pod]) {}
