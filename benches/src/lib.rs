//! What the benchmarks share: our side of the protocol of `cargo xtask compare`, and seeded numbers.

#![forbid(unsafe_code)]

#[cfg(feature = "trees")]
pub mod trees;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::Serialize;

/// Short work is repeated until it has taken this long; `protocol.py` does the same.
const MIN_SECONDS: f64 = 0.3;

/// The case and the contender that this process was started for.
pub fn arguments() -> Result<(String, String)> {
    let mut arguments = std::env::args().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(case), Some(contender)) => Ok((case, contender)),
        _ => bail!("give a case and a contender, or use `cargo xtask compare`"),
    }
}

/// The folder of generated inputs.
pub fn inputs() -> PathBuf {
    std::env::var_os("COMPARE_INPUTS").unwrap_or_else(|| "target/compare/inputs".into()).into()
}

/// The folder of real data, which `--data` names.
pub fn data() -> Result<PathBuf> {
    Ok(std::env::var_os("TRAINYARD_DATA").context("TRAINYARD_DATA is not set")?.into())
}

/// What a piece of work cost.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The median time.
    pub seconds: f64,
    /// The first run's peak of resident memory beyond what was held before it. Only Linux tells.
    pub bytes: Option<u64>,
}

impl Cost {
    /// Prints one row for the harness. `quality` is a number, a string, or `()` for none.
    pub fn report(self, row: &str, quality: impl Serialize) {
        let Self { seconds, bytes } = self;
        let line =
            serde_json::json!({"row": row, "seconds": seconds, "bytes": bytes, "quality": quality});
        println!("{line}");
    }
}

/// Runs `work`, several times if it is short, and returns its last result and its cost.
pub fn measure<T>(mut work: impl FnMut() -> T) -> (T, Cost) {
    // Writing 5 resets the peak to what is resident now.
    let held = std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak_memory());
    let (mut times, mut total, mut bytes) = (Vec::new(), 0.0, None);
    loop {
        let start = Instant::now();
        let result = black_box(work());
        let seconds = start.elapsed().as_secs_f64();
        if times.is_empty() {
            bytes = peak_memory().zip(held).map(|(peak, held)| peak.saturating_sub(held));
        }
        times.push(seconds);
        total += seconds;
        if total >= MIN_SECONDS {
            times.sort_by(f64::total_cmp);
            return (result, Cost { seconds: times[(times.len() - 1) / 2], bytes });
        }
    }
}

/// The time of a first call, with whatever it sets up for the later ones.
pub fn measure_once<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    let start = Instant::now();
    let result = black_box(work());
    (result, Cost { seconds: start.elapsed().as_secs_f64(), bytes: None })
}

/// The most bytes that this process has held in memory. Only Linux tells.
pub fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}

/// Endless seeded numbers, uniform in `[0, 1)`.
pub fn uniform(seed: u64) -> impl Iterator<Item = f32> {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    std::iter::repeat_with(move || (generator.next_u32() >> 8) as f32 / (1 << 24) as f32)
}

/// Scrambles an index in a way that numpy can repeat.
#[inline]
pub fn scramble(index: usize) -> u32 {
    let mixed = (index as u32).wrapping_mul(2_654_435_761);
    (mixed ^ (mixed >> 15)).wrapping_mul(2_246_822_519) >> 8
}
