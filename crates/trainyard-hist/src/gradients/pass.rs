//! One pass over the rows, which measures their values and rounds them.
//!
//! The units depend on all the values, but are nearly always those of the tree before. So a pass
//! rounds to the units that it expects, and is repeated if what it measures calls for others.

use bytemuck::Pod;
use fearless_simd::dispatch;

use super::source::Input;
use super::spread::Spread;
use super::{CHUNK, nearest};
use crate::memory::zeros_for_scattered_reads;
use crate::{Error, Scale, Shard, Sum, parallel, vector_level};

/// A narrow gradient or hessian is at most 2 to this power.
pub(super) const NARROW_BITS: u32 = 12;
/// On fewer rows, narrow values save too little to be worth their rounding.
const NARROW_MIN_ROWS: usize = 1 << 14;
/// Any sum of wide values fits this many bits, and so converts to `f64` exactly.
const SUM_BITS: u32 = 50;
/// The cost of a row, in cell updates.
const ROW_WORK: usize = 4;

/// What a pass takes for granted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Guess {
    /// Of the gradients and the hessians, if the values are wide.
    pub ceilings: Option<[i32; 2]>,
    /// Without it, the pass only measures.
    pub scale: Option<Scale>,
}

impl Guess {
    /// What follows from the `spreads` of all `rows`, which were measured with this guess.
    pub fn corrected(self, spreads: [Spread; 2], has_hessians: bool, rows: usize) -> Self {
        let [gradients, hessians] = spreads;
        let count_bits = rows.max(1).ilog2() + 1;
        let hessian_bits = SUM_BITS.min(63 - count_bits);
        if has_hessians
            && rows >= NARROW_MIN_ROWS
            && let Some(gradient_unit) = gradients.narrow_unit(NARROW_BITS)
            && let Some(hessian_unit) =
                hessians.narrow_unit(NARROW_BITS.min(hessian_bits - count_bits))
        {
            let scale = Scale { gradient_unit, hessian_unit, count_bits };
            return Self { ceilings: None, scale: Some(scale) };
        }
        let ceilings = Some(spreads.map(Spread::ceiling));
        let scale = (ceilings == self.ceilings).then(|| Scale {
            gradient_unit: gradients.wide_unit(SUM_BITS),
            hessian_unit: if has_hessians { hessians.wide_unit(hessian_bits) } else { 1.0 },
            count_bits,
        });
        Self { ceilings, scale }
    }
}

/// What a pass learns of its rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    /// Of the gradients and the hessians.
    pub spreads: [Spread; 2],
    /// Of the rounded values.
    pub total: Sum,
}

impl Found {
    pub fn merge(self, other: Self) -> Self {
        let spreads = [0, 1].map(|which| self.spreads[which].merge(other.spreads[which]));
        Self { spreads, total: self.total + other.total }
    }
}

pub(super) struct Pass<'a> {
    pub input: Input<'a>,
    pub guess: Guess,
    pub shard: &'a Shard,
    /// Moves the dither, so that a row is not rounded the same way in every tree.
    pub salt: u32,
}

impl Pass<'_> {
    pub fn measure(&self) -> Found {
        let rows = self.shard.rows.len();
        let found = parallel::map((0..rows).step_by(CHUNK), rows * ROW_WORK, |first| {
            self.input.with(first..rows.min(first + CHUNK), |gradients, hessians| Found {
                spreads: self.spreads(gradients, hessians),
                total: Sum::default(),
            })
        });
        found.into_iter().fold(Found::default(), Found::merge)
    }

    /// Also stores `encode(gradient, hessian)` for each row.
    pub fn round<V: Pod + Send>(
        &self,
        scale: Scale,
        out: &mut Vec<V>,
        encode: impl Fn(i64, i64) -> V + Copy + Sync,
    ) -> Found {
        let rows = self.shard.rows.len();
        if out.len() != rows {
            *out = zeros_for_scattered_reads(rows);
        }
        let start =
            (self.shard.rows.start as u32).wrapping_add(self.salt.wrapping_mul(0x632b_e5ab));
        let chunks = (0..rows).step_by(CHUNK).zip(out.chunks_mut(CHUNK));
        let found = parallel::map(chunks, rows * ROW_WORK, |(first, out)| {
            self.input.with(first..first + out.len(), |gradients, hessians| {
                let start = start.wrapping_add(first as u32);
                let total = dispatch!(vector_level(), _ => {
                    round(gradients, hessians, scale, start, out, encode)
                });
                Found { spreads: self.spreads(gradients, hessians), total }
            })
        });
        found.into_iter().fold(Found::default(), Found::merge)
    }

    fn spreads(&self, gradients: &[f32], hessians: Option<&[f32]>) -> [Spread; 2] {
        [(0, gradients), (1, hessians.unwrap_or_default())].map(|(which, values)| {
            let ceiling = self.guess.ceilings.map(|ceilings| ceilings[which]);
            dispatch!(vector_level(), _ => Spread::of(values, ceiling))
        })
    }

    /// Fails on the first invalid gradient, or else on the first invalid hessian.
    pub fn check(&self, found: Found) -> Result<(), Error> {
        let ranges = [("gradient", f32::MIN..=f32::MAX), ("hessian", 0.0..=f32::MAX)];
        for (which, (what, range)) in ranges.into_iter().enumerate() {
            if found.spreads[which].extremes().iter().all(|value| range.contains(value)) {
                continue;
            }
            return self.input.with(0..self.shard.rows.len(), |gradients, hessians| {
                let values = [gradients, hessians.unwrap_or_default()][which];
                let row = values.iter().position(|value| !range.contains(value)).unwrap_or(0);
                Err(Error::Derivative { what, row, value: values[row] })
            });
        }
        Ok(())
    }
}

/// Rounds one chunk, whose dither goes on from `start`, and returns its sum.
#[inline(always)]
fn round<V>(
    gradients: &[f32],
    hessians: Option<&[f32]>,
    scale: Scale,
    start: u32,
    out: &mut [V],
    encode: impl Fn(i64, i64) -> V,
) -> Sum {
    // Slices of one known length need no bounds checks.
    let rows = out.len();
    let (gradients, hessians) = (&gradients[..rows], hessians.map(|hessians| &hessians[..rows]));
    let (per_gradient, per_hessian) = (scale.gradient_unit.recip(), scale.hessian_unit.recip());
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
    Sum { gradient: gradient_sum, weight: (hessian_sum << scale.count_bits) | rows as i64 }
}
