//! Every vector level gives the same bits. The level is read once, so each needs its own process.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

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
    let line = format!("digest {}", digest());
    println!("{line}");
    if std::env::var_os("TRAINYARD_TEST_CHILD").is_some() {
        return;
    }
    for level in ["avx2", "baseline"] {
        let child = Command::new(std::env::current_exe().unwrap())
            .args(["every_level_gives_the_same_bits", "--nocapture"])
            .envs([("TRAINYARD_SIMD", level), ("TRAINYARD_TEST_CHILD", "1")])
            .output()
            .unwrap();
        assert!(String::from_utf8(child.stdout).unwrap().contains(&line), "{level} differs");
    }
}
