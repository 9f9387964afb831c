//! Orders drawn from the raw ChaCha stream, so that no dependency can change a saved one.

use trainyard_base::random::{self, Generator, Rng};

use crate::digest::mix;

/// What a generator is for. Each use has a stream of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    SegmentOrder,
    Fill { rank: usize, number: u64 },
    Pool { start: usize },
    FullShuffle,
    Augmentation,
}

#[derive(Debug)]
pub(crate) struct Random(Generator);

impl Random {
    pub fn new(seed: u64, epoch: u64, purpose: Purpose) -> Self {
        let (tag, rank, stream) = match purpose {
            Purpose::SegmentOrder => (0, 0, 0),
            Purpose::Fill { rank, number } => (1, rank as u64, number),
            Purpose::Pool { start } => (2, 0, start as u64),
            Purpose::FullShuffle => (3, 0, 0),
            Purpose::Augmentation => (4, 0, 0),
        };
        Self(random::keyed([seed, epoch, tag, rank], stream))
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A uniform number below `bound`.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        self.below_each([bound])[0]
    }

    /// A uniform number below each bound, all from one word, by Lemire's multiply-and-reject.
    /// The bounds' product must fit in a word.
    #[inline]
    fn below_each<const N: usize>(&mut self, bounds: [u64; N]) -> [u64; N] {
        let outcomes: u64 = bounds.iter().product();
        loop {
            let mut rest = self.0.next_u64();
            let numbers = bounds.map(|bound| {
                let product = u128::from(rest) * u128::from(bound);
                rest = product as u64;
                (product >> 64) as u64
            });
            if rest >= outcomes || rest >= outcomes.wrapping_neg() % outcomes {
                return numbers;
            }
        }
    }

    /// Fisher and Yates's shuffle.
    pub fn shuffle<V>(&mut self, mut values: &mut [V]) {
        while values.len() > 1 {
            // Drawing takes longer than swapping, so one word serves three swaps where it can.
            let settled = match values.len() {
                3..=0xf_ffff => self.settle_first::<V, 3>(values),
                _ => self.settle_first::<V, 1>(values),
            };
            values = &mut values[settled..];
        }
    }

    /// Chooses the first `N` values, and returns `N`.
    #[inline(always)]
    fn settle_first<V, const N: usize>(&mut self, values: &mut [V]) -> usize {
        let chosen = self.below_each::<N>(std::array::from_fn(|at| (values.len() - at) as u64));
        for (at, distance) in chosen.into_iter().enumerate() {
            values.swap(at, at + distance as usize);
        }
        N
    }
}

/// A shuffled order of `0..len` that takes no memory, however many segments a corpus has: a
/// Feistel network over the next power of two, applied until the result is below `len`.
#[derive(Debug)]
pub(crate) struct Permutation {
    len: u64,
    bits: u32,
    keys: [[u64; 2]; 4],
}

impl Permutation {
    /// Narrower networks favour some orders.
    const MIN_BITS: u32 = 8;

    pub fn new(len: usize, random: &mut Random) -> Self {
        let len = len as u64;
        let bits = (u64::BITS - len.saturating_sub(1).leading_zeros()).max(Self::MIN_BITS);
        Self { len, bits, keys: [[(); 2]; 4].map(|pair| pair.map(|()| random.0.next_u64())) }
    }

    /// The index at `position`. Past the length nothing is moved.
    #[inline]
    pub fn get(&self, position: usize) -> usize {
        if position as u64 >= self.len {
            return position;
        }
        let low_bits = self.bits / 2;
        let (low_mask, high_mask) = ((1 << low_bits) - 1, (1 << (self.bits - low_bits)) - 1);
        let mut value = position as u64;
        loop {
            let (mut high, mut low) = (value >> low_bits, value & low_mask);
            for [first, second] in self.keys {
                high ^= mix(low ^ first) & high_mask;
                low ^= mix(high ^ second) & low_mask;
            }
            value = high << low_bits | low;
            if value < self.len {
                return value as usize;
            }
        }
    }
}
