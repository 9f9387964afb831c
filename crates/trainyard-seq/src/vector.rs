//! The choice of vector instructions, and copying with them.

use std::sync::OnceLock;

use fearless_simd::Level;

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
