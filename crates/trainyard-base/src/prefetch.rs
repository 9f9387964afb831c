//! Asking for memory before it is needed.
//!
//! Any address will do, since nothing is read. Only x86-64 has these hints in safe Rust, so
//! elsewhere they do nothing.

/// The size of a cache line.
pub const LINE_BYTES: usize = 64;

/// Starts loading the line at `address` into the first-level cache.
#[inline(always)]
pub fn to_first_level<T>(address: *const T) {
    hint::<true>(address.cast());
}

/// Starts loading the line at `address` into the second-level cache, which has room to wait in.
#[inline(always)]
pub fn to_second_level<T>(address: *const T) {
    hint::<false>(address.cast());
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn hint<const FIRST_LEVEL: bool>(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn fetch<const HINT: i32>(sse2: Sse2, address: *const i8) {
            _mm_prefetch::<HINT>(address)
        }
    );
    // The baseline is a constant, so only the one instruction remains.
    let Some(sse2) = fearless_simd::Level::baseline().as_sse2() else { return };
    if FIRST_LEVEL {
        fetch::<_MM_HINT_T0>(sse2, address);
    } else {
        fetch::<_MM_HINT_T1>(sse2, address);
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn hint<const FIRST_LEVEL: bool>(_address: *const i8) {}
