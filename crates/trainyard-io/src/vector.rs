use std::sync::OnceLock;

use fearless_simd::Level;

/// The processor's widest vectors, unless `TRAINYARD_SIMD` holds them to `avx2` or `baseline`.
pub(crate) fn level() -> Level {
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
