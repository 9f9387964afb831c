//! The choice of vector instructions.

use std::sync::OnceLock;

use fearless_simd::Level;

/// Adding this to a number below 2^51 leaves the nearest integer in the low bits, which rounds
/// and converts on levels that have no instruction for it.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// The widest vector instructions that the processor has.
///
/// The environment variable `TRAINYARD_SIMD`, read once, can hold them to `avx2` or `baseline`.
/// Results are the same at every level.
#[inline]
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    #[cfg(feature = "testing")]
    if let Some(level) = HELD.get() {
        return level;
    }
    *LEVEL.get_or_init(detect)
}

fn detect() -> Level {
    let widest = Level::new();
    match std::env::var("TRAINYARD_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Ok("avx2") => widest.as_avx2().map_or(widest, Level::Avx2),
        _ => widest,
    }
}

#[cfg(feature = "testing")]
thread_local! {
    /// The level that a test holds this thread to.
    pub(crate) static HELD: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}
