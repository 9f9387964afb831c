//! Seeded draws that do not depend on how the rows are chunked or sharded.

use trainyard_base::random::{self, Rng};

/// One endless ChaCha stream of uniform numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draws {
    /// The user's seed.
    pub seed: u64,
    /// Which of the seed's independent streams. Binning uses stream 0.
    pub stream: u64,
}

impl Draws {
    /// The stream's numbers, from the one at `position` on.
    pub fn starting_at(self, position: usize) -> impl Iterator<Item = u32> {
        let mut generator = random::keyed([self.seed, 0, 0, 0], self.stream);
        generator.set_word_pos(position as u128);
        std::iter::repeat_with(move || generator.next_u32())
    }
}
