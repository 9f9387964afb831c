//! Rounds gradients and hessians to integers, as narrow as the data allows.

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;
use trainyard_base::vector::ROUNDER;

use crate::memory::zeros_for_scattered_reads;
use crate::{Alone, Cluster, Error, Scale, Shard, Sum, parallel, vector_level};

/// Bits of a [`Packed`] word that count rows.
const COUNT_BITS: u32 = 13;
/// Rows whose [`Packed`] words can be added before a field may overflow.
pub(crate) const PACKED_ROWS: usize = (1 << COUNT_BITS) - 1;
/// A narrow gradient or hessian is at most 2 to this power.
const NARROW_BITS: u32 = 12;
/// Narrow values are used only if the typical one is at least 2 to this power.
const TYPICAL_BITS: i32 = 5;
/// On fewer rows, narrow values save too little to be worth their rounding.
const NARROW_MIN_ROWS: usize = 1 << 14;
/// Any sum of wide values fits this many bits, and so converts to `f64` exactly.
const SUM_BITS: u32 = 50;
/// Rows in a task.
const CHUNK: usize = 1 << 13;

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
        rounded.assign(gradients, hessians, 0, &shard, &Alone)?;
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
        }
    }

    /// `salt` moves the dither, so that a row is not rounded the same way in every tree.
    pub(crate) fn assign(
        &mut self,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        salt: u32,
        shard: &Shard,
        cluster: &dyn Cluster,
    ) -> Result<(), Error> {
        let rows = shard.rows.len();
        let ours = [Spread::of(gradients), hessians.map(Spread::of).unwrap_or_default()];
        let checked = ours[0].check("gradient", gradients, rows, f32::is_finite).and_then(|()| {
            let is_valid = |hessian| (0.0..f32::INFINITY).contains(&hessian);
            hessians.map_or(Ok(()), |hessians| ours[1].check("hessian", hessians, rows, is_valid))
        });
        cluster.agree(checked)?;
        let all = cluster.gather_values(&ours);
        let [gradient_spread, hessian_spread] =
            [0, 1].map(|which| all.iter().fold(Spread::default(), |a, rank| a.merge(rank[which])));

        let count_bits = shard.total.max(1).ilog2() + 1;
        let hessian_bits = SUM_BITS.min(63 - count_bits);
        let narrow_units = gradient_spread
            .narrow_unit(NARROW_BITS)
            .zip(hessian_spread.narrow_unit(NARROW_BITS.min(hessian_bits - count_bits)))
            .filter(|_| hessians.is_some() && shard.total >= NARROW_MIN_ROWS);
        let (gradient_unit, hessian_unit) = narrow_units.unwrap_or_else(|| {
            let hessian_unit = |values| hessian_spread.wide_unit(values, hessian_bits, cluster);
            (
                gradient_spread.wide_unit(gradients, SUM_BITS, cluster),
                hessians.map_or(1.0, hessian_unit),
            )
        });
        self.scale = Scale { gradient_unit, hessian_unit, count_bits };
        self.has_hessians = hessians.is_some();
        self.packing = (narrow_units.is_some() || hessians.is_none())
            .then(|| Packed::new(hessians.is_some(), count_bits));

        let dither_start = (shard.rows.start as u32).wrapping_add(salt.wrapping_mul(0x632b_e5ab));
        let input = Input { gradients, hessians, scale: self.scale, dither_start };
        self.total = match self.packing {
            Some(Packed { gradient_shift, hessian_shift, .. }) => {
                self.wide = Vec::new();
                input.round(&mut self.packed, |g, h| {
                    (g << gradient_shift) | (h << hessian_shift) | 1
                })
            }
            None => {
                self.packed = Vec::new();
                input.round(&mut self.wide, |g, h| Sum {
                    gradient: g,
                    weight: (h << count_bits) | 1,
                })
            }
        };
        Ok(())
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

struct Input<'a> {
    gradients: &'a [f32],
    hessians: Option<&'a [f32]>,
    scale: Scale,
    dither_start: u32,
}

impl Input<'_> {
    /// Stores `encode(gradient, hessian)` for each row, and returns the sum of all.
    fn round<V: Pod + Send>(
        &self,
        out: &mut Vec<V>,
        encode: impl Fn(i64, i64) -> V + Copy + Sync,
    ) -> Sum {
        if out.len() != self.gradients.len() {
            *out = zeros_for_scattered_reads(self.gradients.len());
        }
        let sums = parallel::map(
            out.chunks_mut(CHUNK).enumerate(),
            self.gradients.len() * 2,
            |(i, out)| dispatch!(vector_level(), _ => self.round_chunk(i * CHUNK, out, encode)),
        );
        sums.into_iter().sum()
    }

    #[inline(always)]
    fn round_chunk<V>(&self, first: usize, out: &mut [V], encode: impl Fn(i64, i64) -> V) -> Sum {
        let rows = out.len();
        let gradients = &self.gradients[first..][..rows];
        let hessians = self.hessians.map(|hessians| &hessians[first..][..rows]);
        let per_gradient = self.scale.gradient_unit.recip();
        let per_hessian = self.scale.hessian_unit.recip();
        let start = self.dither_start.wrapping_add(first as u32);
        let (mut gradient_sum, mut hessian_sum) = (0i64, 0i64);
        for row in 0..rows {
            // Multiples of the golden ratio spread evenly over (-1/2, 1/2).
            let phase = start.wrapping_add(row as u32).wrapping_mul(0x9e37_79b9).cast_signed();
            let dither = f64::from((phase >> 16) | 1) / 65536.0;
            let gradient = nearest(f64::from(gradients[row]) * per_gradient + dither);
            let hessian = hessians.map_or(1, |h| nearest(f64::from(h[row]) * per_hessian + dither));
            gradient_sum = gradient_sum.wrapping_add(gradient);
            hessian_sum = hessian_sum.wrapping_add(hessian);
            out[row] = encode(gradient, hessian);
        }
        Sum { gradient: gradient_sum, weight: (hessian_sum << self.scale.count_bits) | rows as i64 }
    }
}

#[inline(always)]
fn nearest(value: f64) -> i64 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

/// The sizes of some values, in integers that merge in any order.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Spread {
    /// Bits of the largest magnitude; infinity and NaN are above every finite one.
    largest: u32,
    /// The highest bits with the sign left in, which only a negative value puts above `-0.0`.
    highest: u32,
    exponent_sum: u64,
    nonzero: u64,
}

impl Spread {
    fn of(values: &[f32]) -> Self {
        #[inline(always)]
        fn of_chunk(values: &[f32]) -> Spread {
            let (mut largest, mut highest, mut exponent_sum, mut nonzero) = (0, 0, 0u32, 0u32);
            for value in values {
                let magnitude = value.abs().to_bits();
                largest = magnitude.max(largest);
                highest = value.to_bits().max(highest);
                exponent_sum = exponent_sum.wrapping_add(magnitude >> 23);
                nonzero = nonzero.wrapping_add(u32::from(magnitude != 0));
            }
            Spread { largest, highest, exponent_sum: exponent_sum.into(), nonzero: nonzero.into() }
        }
        let of = |chunk| dispatch!(vector_level(), _ => of_chunk(chunk));
        parallel::map(values.chunks(CHUNK), values.len(), of)
            .into_iter()
            .fold(Self::default(), Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self {
            largest: self.largest.max(other.largest),
            highest: self.highest.max(other.highest),
            exponent_sum: self.exponent_sum + other.exponent_sum,
            nonzero: self.nonzero + other.nonzero,
        }
    }

    /// If any value is invalid then one of the two extremes is, so only they are tested at first.
    fn check(
        self,
        what: &'static str,
        values: &[f32],
        rows: usize,
        is_valid: fn(f32) -> bool,
    ) -> Result<(), Error> {
        Error::check_length("rows of gradients and hessians", rows, values.len())?;
        if [self.largest, self.highest].map(f32::from_bits).into_iter().all(is_valid) {
            return Ok(());
        }
        let row = values.iter().position(|&value| !is_valid(value)).unwrap_or(0);
        Err(Error::Derivative { what, row, value: values[row] })
    }

    /// The least power of two that no magnitude exceeds.
    fn ceiling(self) -> i32 {
        (self.largest.div_ceil(1 << 23) as i32).max(1) - 127
    }

    /// The unit that fits every value in `bits`, if their geometric mean then keeps enough of them.
    fn narrow_unit(self, bits: u32) -> Option<f64> {
        let unit = self.ceiling() - bits as i32;
        let needed = i64::from(unit + TYPICAL_BITS + 127) * self.nonzero as i64;
        (self.exponent_sum as i64 >= needed).then(|| power_of_two(unit))
    }

    /// The finest unit with which all magnitudes, each rounded up, sum to under `bits` bits.
    fn wide_unit(self, values: &[f32], bits: u32, cluster: &dyn Cluster) -> f64 {
        #[inline(always)]
        fn steps(values: &[f32], per_step: f64) -> i64 {
            let rounded_up = |value: &f32| nearest(f64::from(value.abs()) * per_step + 0.5);
            values.iter().map(rounded_up).fold(0, i64::wrapping_add)
        }
        let step = self.ceiling() - 31;
        let per_step = power_of_two(-step);
        let of = |chunk| dispatch!(vector_level(), _ => steps(chunk, per_step));
        let mut total = [parallel::map(values.chunks(CHUNK), values.len(), of).into_iter().sum()];
        cluster.sum(&mut total);
        // Half of the range is left for the dither, which adds at most one step a row.
        power_of_two(step + total[0].max(1).ilog2() as i32 + 2 - bits as i32)
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
