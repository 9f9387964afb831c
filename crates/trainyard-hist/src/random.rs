//! Seeded draws that do not depend on how the rows are chunked or sharded.

use trainyard_base::random::{self, Generator, Rng};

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
        let Stream(mut generator) = self.open();
        generator.set_word_pos(position as u128);
        std::iter::repeat_with(move || generator.next_u32())
    }

    /// The same numbers, many at a time.
    pub fn fill(self, position: usize, draws: &mut [u32]) {
        let Stream(mut generator) = self.open();
        generator.set_word_pos(position as u128);
        generator.fill_bytes(bytemuck::cast_slice_mut(draws));
        draws.iter_mut().for_each(|draw| *draw = u32::from_le(*draw));
    }

    pub(crate) fn open(self) -> Stream {
        Stream(random::keyed([self.seed, 0, 0, 0], self.stream))
    }
}

/// [`Draws`] that are read in many short stretches, mostly one after another.
#[derive(Debug)]
pub(crate) struct Stream(Generator);

impl Stream {
    /// The numbers from the one at `position` on.
    pub fn from(&mut self, position: usize) -> impl Iterator<Item = u32> {
        // Seeking throws away the numbers that are already made.
        if self.0.get_word_pos() != position as u128 {
            self.0.set_word_pos(position as u128);
        }
        std::iter::repeat_with(|| self.0.next_u32())
    }
}
