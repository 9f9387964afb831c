//! Seeding. Saved orders and models depend on these streams, so they never change.

pub use rand_chacha::ChaCha8Rng as Generator;
pub use rand_chacha::rand_core::Rng;
use rand_chacha::rand_core::SeedableRng;

/// One of the independent streams of a key: a seed, and whatever else sets its uses apart.
#[inline]
pub fn keyed(key: [u64; 4], stream: u64) -> Generator {
    let words = key.map(u64::to_le_bytes);
    let mut generator = Generator::from_seed(std::array::from_fn(|at| words[at / 8][at % 8]));
    generator.set_stream(stream);
    generator
}

/// One of the independent streams of a seed that is spread over the whole key.
#[inline]
pub fn seeded(seed: u64, stream: u64) -> Generator {
    let mut generator = Generator::seed_from_u64(seed);
    generator.set_stream(stream);
    generator
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_streams_are_pinned() {
        // ChaCha8's published key stream for a key of zeros begins 3e 00 ef 2f.
        assert_eq!(keyed([0; 4], 0).next_u32(), 0x2fef_003e);
        assert_eq!(keyed([1, 2, 3, 4], 5).next_u64(), 922_396_052_985_119_436);
        assert_eq!(seeded(1, 5).next_u64(), 7_176_808_644_310_061_755);
    }
}
