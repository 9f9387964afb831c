//! Rounds gradients and hessians to integers, as narrow as the data allows.

mod pass;
mod source;
mod spread;

use fearless_simd::dispatch;
pub use source::GradientSource;
pub(crate) use source::Input;
use trainyard_base::vector::ROUNDER;

use self::pass::{Found, Guess, NARROW_BITS, Pass};
use self::spread::Spread;
use crate::{Alone, Cluster, Error, Scale, Shard, Sum, parallel, vector_level};

/// Bits of a [`Packed`] word that count rows.
const COUNT_BITS: u32 = 13;
/// Rows whose [`Packed`] words can be added before a field may overflow.
pub(crate) const PACKED_ROWS: usize = (1 << COUNT_BITS) - 1;
/// Rows in a task.
const CHUNK: usize = 1 << 11;

/// Where gradient, hessian and count lie in one word, from the top down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packed {
    pub gradient_shift: u32,
    pub hessian_shift: u32,
    pub hessian_mask: i64,
    /// Where the hessian goes in a [`Sum`].
    pub count_bits: u32,
}

impl Packed {
    pub const COUNT_MASK: i64 = PACKED_ROWS as i64;

    fn new(has_hessians: bool, count_bits: u32) -> Self {
        // Without hessians the count stands in for them, and the gradient gets their bits.
        let (hessian_shift, bits) =
            if has_hessians { (COUNT_BITS, COUNT_BITS + NARROW_BITS) } else { (0, COUNT_BITS) };
        let gradient_shift = hessian_shift + bits;
        Self { gradient_shift, hessian_shift, hessian_mask: (1 << bits) - 1, count_bits }
    }

    #[inline(always)]
    pub fn unpack(self, word: i64) -> Sum {
        let hessian = (word >> self.hessian_shift) & self.hessian_mask;
        let weight = (hessian << self.count_bits) | (word & Self::COUNT_MASK);
        Sum { gradient: word >> self.gradient_shift, weight }
    }
}

/// Each row's gradient and hessian as integers.
///
/// Where values are of similar size they are rounded to 12 bits, so that a histogram cell is one
/// word. Where they are not, as with outliers, uneven weights or a rare class, they keep a
/// resolution of about 2^-49 of their total. Rounding is dithered by row, and so unbiased.
#[derive(Clone, Debug)]
pub struct Gradients {
    scale: Scale,
    /// Says which of the two vectors is in use.
    packing: Option<Packed>,
    packed: Vec<i64>,
    wide: Vec<Sum>,
    has_hessians: bool,
    /// Of this rank's rows.
    total: Sum,
    /// What proved right for these values, and will be tried first on the next.
    guess: Guess,
}

/// The values of [`Gradients`], by row.
#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    Packed(Packed, &'a [i64]),
    Wide(&'a [Sum]),
}

impl Gradients {
    /// Rounds one gradient and one hessian for each row. Without hessians, each counts as 1.
    pub fn new(gradients: &[f32], hessians: Option<&[f32]>) -> Result<Self, Error> {
        Error::check_limit("rows", gradients.len(), crate::MAX_ROWS)?;
        let shard = Shard { rows: 0..gradients.len(), total: gradients.len() };
        let mut rounded = Self::empty();
        rounded.assign(Input::Stored { gradients, hessians }, 0, &shard, &Alone)?;
        Ok(rounded)
    }

    pub(crate) fn empty() -> Self {
        Self {
            scale: Scale { gradient_unit: 1.0, hessian_unit: 1.0, count_bits: 1 },
            packing: None,
            packed: Vec::new(),
            wide: Vec::new(),
            has_hessians: false,
            total: Sum::default(),
            guess: Guess::default(),
        }
    }

    /// `salt` moves the dither. After an error the values have no meaning.
    pub(crate) fn assign(
        &mut self,
        input: Input,
        salt: u32,
        shard: &Shard,
        cluster: &dyn Cluster,
    ) -> Result<(), Error> {
        self.has_hessians = input.has_hessians();
        // Ranks have always seen the same spreads, so they make the same guesses.
        loop {
            let pass = Pass { input, guess: self.guess, shard, salt };
            let ours = cluster.agree(input.check_length(shard.rows.len()).and_then(|()| {
                let found = self.run(&pass);
                pass.check(found).map(|()| found)
            }))?;
            let ranks = cluster.gather_values(&ours.spreads);
            let merged = |which: usize| ranks.iter().map(|rank| rank[which]).reduce(Spread::merge);
            let spreads = [0, 1].map(|which| merged(which).unwrap_or_default());
            self.guess = pass.guess.corrected(spreads, self.has_hessians, shard.total);
            if self.guess == pass.guess {
                self.total = ours.total;
                return Ok(());
            }
        }
    }

    fn run(&mut self, pass: &Pass) -> Found {
        let Some(scale) = pass.guess.scale else { return pass.measure() };
        let is_packed = pass.guess.ceilings.is_none() || !self.has_hessians;
        self.scale = scale;
        self.packing = is_packed.then(|| Packed::new(self.has_hessians, scale.count_bits));
        match self.packing {
            Some(Packed { gradient_shift, hessian_shift, .. }) => {
                self.wide = Vec::new();
                let encode = move |g, h| (g << gradient_shift) | (h << hessian_shift) | 1;
                pass.round(scale, &mut self.packed, encode)
            }
            None => {
                self.packed = Vec::new();
                let encode = move |g, h| Sum { gradient: g, weight: (h << scale.count_bits) | 1 };
                pass.round(scale, &mut self.wide, encode)
            }
        }
    }

    /// Number of rows.
    pub fn rows(&self) -> usize {
        self.packed.len() + self.wide.len()
    }

    /// Reads the sums of these gradients.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// The sum of `rows`.
    pub fn sum(&self, rows: &[u32]) -> Result<Sum, Error> {
        rows.iter().try_for_each(|&row| Error::check_index("row", row as usize, self.rows()))?;
        Ok(rows.iter().map(|&row| self.at(row as usize)).sum())
    }

    /// The sum of this rank's rows, or of those whose flag is set.
    pub(crate) fn total(&self, flags: Option<&[bool]>) -> Sum {
        #[inline(always)]
        fn flagged<V: Copy>(values: &[V], flags: &[bool], read: impl Fn(V) -> Sum) -> Sum {
            let mut total = Sum::default();
            for (&value, &flag) in values.iter().zip(flags) {
                let (Sum { gradient, weight }, mask) = (read(value), -i64::from(flag));
                total += Sum { gradient: gradient & mask, weight: weight & mask };
            }
            total
        }
        let Some(flags) = flags else { return self.total };
        let sums = parallel::map(flags.chunks(CHUNK).enumerate(), flags.len(), |(index, flags)| {
            dispatch!(vector_level(), _ => match self.values() {
                Values::Packed(packing, words) => flagged(&words[index * CHUNK..], flags, |word| packing.unpack(word)),
                Values::Wide(sums) => flagged(&sums[index * CHUNK..], flags, |sum| sum),
            })
        });
        sums.into_iter().sum()
    }

    /// The smallest hessian sum, in steps, that rounding leaves meaningful.
    pub(crate) fn least_hessian_steps(&self) -> f64 {
        if self.has_hessians { 16.0 } else { 1.0 }
    }

    pub(crate) fn values(&self) -> Values<'_> {
        self.packing
            .map_or(Values::Wide(&self.wide), |packing| Values::Packed(packing, &self.packed))
    }

    #[inline]
    pub(crate) fn at(&self, row: usize) -> Sum {
        match self.values() {
            Values::Packed(packing, words) => packing.unpack(words[row]),
            Values::Wide(sums) => sums[row],
        }
    }
}

#[inline(always)]
fn nearest(value: f64) -> i64 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}
