//! Gauss-Legendre quadrature on the interval from 0 to 1.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};

/// Points in one pass over a tree. More take further passes, which bounds the memory of each.
pub(super) const POINTS: usize = 8;

/// One pass's points. Those past `count` have no weight.
pub(super) struct Points {
    pub count: usize,
    pub places: [f64; POINTS],
    pub weights: [f64; POINTS],
}

impl Points {
    /// The passes for a tree whose paths test at most this many distinct features.
    pub fn for_features(features: usize) -> Vec<Self> {
        // The integrand's degree is below `features`, so half as many points are exact. It is also
        // a mean of bounded terms, for which the error of n points falls like
        // exp(-2 n² / features): on very long paths, fewer points already leave only rounding.
        let count = features.div_ceil(2).min((20 * features).isqrt() + 1);
        let all: Vec<_> = (0..count).map(|index| point(index, count)).collect();
        let pass = |own: &[(f64, f64)]| Self {
            count: own.len(),
            places: std::array::from_fn(|at| own.get(at).map_or(0.5, |point| point.0)),
            weights: std::array::from_fn(|at| own.get(at).map_or(0.0, |point| point.1)),
        };
        all.chunks(POINTS).map(pass).collect()
    }

    /// At each point, for a split of this `cover`: the chance that its feature is known, given
    /// that the path got here, and the point's weight times the rate at which that chance grows.
    #[inline(always)]
    pub fn knowledge<S: Simd>(&self, simd: S, cover: f64) -> (f64x8<S>, f64x8<S>) {
        let places = f64x8::from_slice(simd, &self.places);
        let inverse = f64x8::splat(simd, 1.0) / (places * (1.0 - cover) + cover);
        (places * inverse, f64x8::from_slice(simd, &self.weights) * cover * inverse * inverse)
    }

    /// At each point, the relative growth of the chance to pass a feature's tests: for a row that
    /// passes them (1) or not (0), if the share `cover` of the training rows does.
    #[inline(always)]
    pub fn growth<S: Simd>(&self, simd: S, passes: f64, cover: f64) -> f64x8<S> {
        let slope = f64x8::splat(simd, passes - cover);
        slope / (f64x8::from_slice(simd, &self.places) * slope + cover)
    }
}

/// One point and its weight, by Newton's method on the Legendre polynomial of degree `count`.
fn point(index: usize, count: usize) -> (f64, f64) {
    const STEPS: usize = 6;
    let degree = count as f64;
    let value_and_slope = |x: f64| {
        let (mut previous, mut value) = (1.0, x);
        for n in (2..=count).map(|n| n as f64) {
            (previous, value) = (value, ((2.0 * n - 1.0) * x * value - (n - 1.0) * previous) / n);
        }
        (value, degree * (previous - x * value) / ((1.0 - x) * (1.0 + x)))
    };
    let mut root = libm::cos(PI * (index as f64 + 0.75) / (degree + 0.5));
    for _ in 0..STEPS {
        let (value, slope) = value_and_slope(root);
        root -= value / slope;
    }
    let slope = value_and_slope(root).1;
    ((1.0 - root) / 2.0, 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_up_to_the_longest_path_are_integrated_to_rounding() {
        for features in (1..100).chain([500, 4000]) {
            let passes = Points::for_features(features);
            for power in [0, features / 2, features - 1] {
                let points = passes.iter().flat_map(|pass| pass.places.iter().zip(&pass.weights));
                let sum: f64 = points.map(|(at, weight)| weight * at.powi(power as i32)).sum();
                let error = sum - 1.0 / (power + 1) as f64;
                assert!(error.abs() < 1e-14, "{features} features, power {power}: {error}");
            }
        }
    }
}
