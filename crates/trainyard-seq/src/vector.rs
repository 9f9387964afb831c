//! The choice of vector instructions.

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
