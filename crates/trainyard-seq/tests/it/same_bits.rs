//! Every vector level gives the same bits.

use std::hash::{DefaultHasher, Hash, Hasher};

use trainyard_base::testing::at_every_level;
use trainyard_seq::Normalize::MeanAndVariance;
use trainyard_seq::{Deltas, SlidingCmvn, Transform, UtteranceCmvn};

use crate::support::noise;

fn digest() -> u64 {
    let transforms: [&dyn Transform<f32>; 3] =
        [&UtteranceCmvn(MeanAndVariance), &SlidingCmvn::new(MeanAndVariance), &Deltas::default()];
    let mut hasher = DefaultHasher::new();
    for (rows, width) in [(1, 1), (50, 13), (700, 3), (5000, 40)] {
        for transform in transforms {
            let out = transform.apply(noise(rows, width, 1).view()).unwrap();
            out.mapv(f32::to_bits).hash(&mut hasher);
        }
    }
    hasher.finish()
}

#[test]
fn every_level_gives_the_same_bits() {
    let expected = digest();
    at_every_level(|| assert_eq!(digest(), expected));
}
