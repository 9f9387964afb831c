//! SpecAugment's masks (Park et al., 2019), without its time warping.

use std::ops::Range;

use ndarray::{ArrayViewMut2, Axis};
use trainyard_base::random::{self, Generator, Rng};

use crate::{Error, Result};

const MAX_MASKS: usize = 1000;

/// The masks along one axis. Each is as wide as a uniform draw from 0 to the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masks {
    count: usize,
    max_width: usize,
    max_percent: usize,
}

impl Masks {
    /// `count` masks, each over at most `max_width` places and `max_percent` of the axis.
    pub fn new(count: usize, max_width: usize, max_percent: usize) -> Result<Self> {
        if count > MAX_MASKS {
            let (what, allowed) = ("the number of masks", "at most 1000");
            return Err(Error::Setting { what, allowed, found: count });
        }
        if max_percent > 100 {
            let (what, allowed) = ("a mask's percentage", "at most 100");
            return Err(Error::Setting { what, allowed, found: max_percent });
        }
        Ok(Self { count, max_width, max_percent })
    }

    fn draw(self, length: usize, mut random: Generator) -> impl Iterator<Item = Range<usize>> {
        let widest = self.max_width.min(length.saturating_mul(self.max_percent) / 100);
        (0..self.count).map(move |_| {
            let width = up_to(widest, &mut random);
            let start = up_to(length - width, &mut random);
            start..start + width
        })
    }
}

/// A number from 0 to `most`, straight from the stream, so that no dependency can change it.
fn up_to(most: usize, random: &mut Generator) -> usize {
    ((u128::from(random.next_u64()) * (most as u128 + 1)) >> 64) as usize
}

/// Sets random runs of frames and of columns to 0, which is the mean of normalised features.
///
/// ```
/// use ndarray::Array2;
/// use trainyard_seq::SpecAugment;
///
/// let mut frames = Array2::<f32>::ones((500, 80));
/// SpecAugment::default().apply(frames.view_mut(), 7);
/// assert!(frames.sum() < 500.0 * 80.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecAugment {
    /// By default two masks, each of at most 100 frames and 20% of them.
    pub time: Masks,
    /// By default two masks, each of at most 27 columns and 34% of them, which is 27 of 80.
    pub frequency: Masks,
}

impl Default for SpecAugment {
    fn default() -> Self {
        Self {
            time: Masks { count: 2, max_width: 100, max_percent: 20 },
            frequency: Masks { count: 2, max_width: 27, max_percent: 34 },
        }
    }
}

impl SpecAugment {
    /// Masks a sequence in place. The same seed and shape give the same masks on any platform.
    pub fn apply<T: Copy + Default>(&self, mut frames: ArrayViewMut2<'_, T>, seed: u64) {
        for (axis, masks) in [(Axis(0), self.time), (Axis(1), self.frequency)] {
            let random = random::seeded(seed, axis.index() as u64);
            for mask in masks.draw(frames.len_of(axis), random) {
                frames.slice_axis_mut(axis, mask.into()).fill(T::default());
            }
        }
    }
}
