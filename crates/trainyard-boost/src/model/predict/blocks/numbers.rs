//! Replaces numbers by their ranks among a column's thresholds.

use trainyard_hist::Value;

use super::{BLOCK, Lane, Test};
use crate::model::tree::ZERO_BAND;
use crate::model::{Rule, Side};

/// Thresholds that one plane tells apart.
const PER_PLANE: usize = i8::MAX as usize;
/// Below every rank as it is, and above every limit without its sign bit. So a test's mask decides
/// where missing values go.
const MISSING: i8 = -1;
/// Up to this many thresholds, comparing vectors with each beats searching value by value.
const MAX_COUNTED: usize = 48;

pub(super) struct NumberCoder {
    count: usize,
    /// The distinct thresholds in increasing order. If they are to be searched, infinities pad
    /// them to a power of two.
    wide: Vec<f64>,
    /// The same for `f32` values.
    narrow: Vec<f32>,
    zero_is_missing: bool,
}

impl NumberCoder {
    /// A coder for the threshold rules of one column, and each rule's test.
    pub fn new<'a>(
        rules: impl Iterator<Item = &'a Rule>,
        zero_is_missing: bool,
    ) -> (Self, Vec<Test>) {
        let cuts = rules.filter_map(|rule| match *rule {
            Rule::Threshold { threshold, missing }
            | Rule::ThresholdOfNonzero { threshold, missing } => Some((threshold, missing)),
            Rule::Categories(_) => None,
        });
        let cuts: Vec<_> = cuts.collect();
        let mut wide: Vec<_> = cuts.iter().map(|(threshold, _)| *threshold).collect();
        wide.sort_unstable_by(f64::total_cmp);
        wide.dedup();
        let tests = cuts.into_iter().map(|(threshold, missing)| {
            let rank = wide.partition_point(|&other| other < threshold);
            let mask = if missing == Side::Left { -1 } else { i8::MAX };
            let (plane, limit) = (rank / PER_PLANE, (rank % PER_PLANE) as i8);
            Test { plane, mask, limit, passes_left: false }
        });
        let (tests, count) = (tests.collect(), wide.len());
        if count > MAX_COUNTED {
            wide.resize((count + 1).next_power_of_two(), f64::INFINITY);
        }
        let narrow = wide.iter().map(|&threshold| f32::floor_of(threshold)).collect();
        (Self { count, wide, narrow, zero_is_missing }, tests)
    }

    #[inline(always)]
    pub fn code<T: Value>(&self, values: &[T; BLOCK], planes: &mut [Lane<i8>]) {
        let thresholds: &[T] = match size_of::<T>() {
            4 => bytemuck::cast_slice(&self.narrow),
            _ => bytemuck::cast_slice(&self.wide),
        };
        let mut ranks = [0; BLOCK];
        if self.count > MAX_COUNTED {
            search(thresholds, values, &mut ranks);
        } else {
            count(thresholds, values, &mut ranks);
        }
        let planes = &mut planes[..self.count.div_ceil(PER_PLANE)];
        for (plane, base) in planes.iter_mut().zip((0..).step_by(PER_PLANE)) {
            for ((byte, rank), value) in plane.rows.iter_mut().zip(&ranks).zip(values) {
                let own = rank.saturating_sub(base).min(PER_PLANE as u32) as i8;
                *byte = if value.partial_cmp(value).is_none() { MISSING } else { own };
            }
            if self.zero_is_missing {
                for (byte, &value) in plane.rows.iter_mut().zip(values) {
                    *byte = if value.into().abs() <= ZERO_BAND { MISSING } else { *byte };
                }
            }
        }
    }
}

#[inline(always)]
fn count<T: Value>(thresholds: &[T], values: &[T; BLOCK], ranks: &mut [u32; BLOCK]) {
    const IN_REGISTERS: usize = 64;
    let chunks = values.as_chunks::<IN_REGISTERS>().0.iter();
    for (values, ranks) in chunks.zip(ranks.as_chunks_mut::<IN_REGISTERS>().0) {
        let mut counts = [0; IN_REGISTERS];
        for threshold in thresholds {
            for (count, value) in counts.iter_mut().zip(values) {
                *count += u32::from(value > threshold);
            }
        }
        *ranks = counts;
    }
}

/// Not inlined: with wide vectors the compiler would gather, which is slower.
#[inline(never)]
fn search<T: Value>(thresholds: &[T], values: &[T; BLOCK], ranks: &mut [u32; BLOCK]) {
    const IN_FLIGHT: usize = 8;
    let Some(last) = thresholds.len().checked_sub(1) else { return };
    let chunks = values.as_chunks::<IN_FLIGHT>().0.iter();
    for (values, ranks) in chunks.zip(ranks.as_chunks_mut::<IN_FLIGHT>().0) {
        let (mut below, mut step) = ([0; IN_FLIGHT], thresholds.len() / 2);
        while step > 0 {
            for (below, &value) in below.iter_mut().zip(values) {
                let is_past = value > thresholds[(*below + step - 1) & last];
                *below = std::hint::select_unpredictable(is_past, *below + step, *below);
            }
            step /= 2;
        }
        *ranks = below.map(|rank| rank as u32);
    }
}
