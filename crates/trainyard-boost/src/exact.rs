//! Sums of floats that do not depend on their order, and so not on threads or shards.

use rayon::prelude::*;
use trainyard_base::vector::ROUNDER;
use trainyard_hist::Cluster;

use crate::CHUNK;

/// Each term is cut into integers of this many bits, so that 2^31 of them fit an `i64`.
const LIMB_BITS: i32 = 31;
const LIMBS: usize = 3;

/// The largest magnitude on any rank; NaN if there is one.
pub(crate) fn largest(values: &[f64], cluster: &dyn Cluster) -> f64 {
    let ours = values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
    f64::from_bits(cluster.gather_values(&[ours]).concat().into_iter().fold(0, u64::max))
}

/// The sum over all ranks, with each term rounded at 2^-93 of the largest.
pub(crate) fn sum(values: &[f64], cluster: &dyn Cluster) -> f64 {
    let largest = largest(values, cluster);
    if !largest.is_finite() {
        return largest;
    }
    let exponent = libm::frexp(largest).1.max(-900) - LIMB_BITS;
    let (per_unit, limb) = (libm::scalbn(1.0, -exponent), libm::scalbn(1.0, LIMB_BITS));
    let sum_chunk = |values: &[f64]| {
        let mut sums = [0i64; LIMBS];
        for value in values {
            let mut rest = value * per_unit;
            for sum in &mut sums {
                let shifted = rest + ROUNDER;
                *sum += shifted.to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed();
                rest = (rest - (shifted - ROUNDER)) * limb;
            }
        }
        sums
    };
    let add = |a: [i64; LIMBS], b: [i64; LIMBS]| std::array::from_fn(|limb| a[limb] + b[limb]);
    let mut sums = values.par_chunks(CHUNK).map(sum_chunk).reduce(|| [0; LIMBS], add);
    cluster.sum(&mut sums);
    let whole = sums.into_iter().fold(0i128, |whole, sum| (whole << LIMB_BITS) + i128::from(sum));
    libm::scalbn(whole as f64, exponent - LIMB_BITS * (LIMBS as i32 - 1))
}

/// The rows' weights, scaled by a power of two so that the largest is near 1. Gradients then
/// neither overflow nor vanish in `f32`, whatever the weights' unit.
pub(crate) struct Weights {
    pub values: Option<Vec<f64>>,
    /// What the user's weights were multiplied by.
    pub scale: f64,
    /// Of all ranks, after scaling.
    pub total: f64,
    /// Rows of positive weight on all ranks.
    pub rows: usize,
}

impl Weights {
    pub fn new(weights: Option<&[f64]>, rows: usize, cluster: &dyn Cluster) -> Self {
        let Some(weights) = weights else {
            let rows = cluster.shard(rows).total;
            return Self { values: None, scale: 1.0, total: rows as f64, rows };
        };
        let scale = libm::scalbn(1.0, -libm::frexp(largest(weights, cluster)).1.clamp(-1000, 1000));
        let values: Vec<_> = weights.iter().map(|weight| weight * scale).collect();
        let rows = cluster.shard(values.iter().filter(|&&weight| weight > 0.0).count()).total;
        Self { total: sum(&values, cluster), values: Some(values), scale, rows }
    }

    pub fn at(&self, row: usize) -> f64 {
        self.values.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The weighted mean over all ranks of one value for each row.
    pub fn mean(&self, values: &[f64], cluster: &dyn Cluster) -> f64 {
        let Some(weights) = &self.values else { return sum(values, cluster) / self.total };
        let term = |(value, &weight): (&f64, &f64)| if weight > 0.0 { value * weight } else { 0.0 };
        sum(&values.iter().zip(weights).map(term).collect::<Vec<_>>(), cluster) / self.total
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use trainyard_hist::Alone;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn the_sum_is_the_exact_one_rounded(terms in prop::collection::vec((any::<i32>(), 0..60u32), 0..50), unit in -300..300) {
            let exact: i128 = terms.iter().map(|&(digits, shift)| i128::from(digits) << shift).sum();
            let values: Vec<_> = terms.iter().map(|&(digits, shift)| libm::scalbn(digits.into(), shift as i32 + unit)).collect();
            prop_assert_eq!(sum(&values, &Alone), libm::scalbn(exact as f64, unit));
        }
    }
}
