//! The choice of vector instructions.

use std::sync::OnceLock;

use fearless_simd::Level;

/// The widest vector instructions that the processor has.
///
/// The environment variable `TRAINYARD_SIMD`, read once, can hold them to `avx2` or `baseline`.
/// Results are the same at every level.
pub fn vector_level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| {
        let widest = Level::new();
        match std::env::var("TRAINYARD_SIMD").as_deref() {
            Ok("baseline") => Level::baseline(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Ok("avx2") => widest.as_avx2().map_or(widest, Level::Avx2),
            _ => widest,
        }
    })
}

/// Lanes of `i64` in the widest vector of any level.
pub(crate) const MAX_LANES: usize = 8;

/// Adding this to a number below 2^51 leaves the nearest integer in the low bits, which converts
/// both ways on levels that have no instruction for it.
pub(crate) const INTEGER_SHIFTER: f64 = (3u64 << 51) as f64;
