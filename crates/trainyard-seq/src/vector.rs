//! The choice of vector instructions, and moving memory with them.

use std::sync::OnceLock;

use fearless_simd::{Level, Simd};

/// The widest level that the processor has, unless `TRAINYARD_SIMD` holds it lower.
pub(crate) fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| match std::env::var("TRAINYARD_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Ok("avx2") => Level::new().as_avx2().map_or_else(Level::new, Level::Avx2),
        _ => Level::new(),
    })
}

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
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch_past<T>(simd: impl Simd, values: &[T], distance: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn prefetch(sse2: Sse2, address: *const i8) {
                _mm_prefetch(address, _MM_HINT_T0);
            }
        );
        let start = values.as_ptr().wrapping_add(distance).cast::<i8>();
        for line in 0..size_of_val(values).div_ceil(64) {
            prefetch(sse2, start.wrapping_add(64 * line));
        }
    }
}
