//! Replaces numbers by their ranks among a column's thresholds.

use trainyard_hist::{Grid, Value};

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
    wide: Ranker<f64>,
    narrow: Ranker<f32>,
    plane_count: usize,
    zero_is_missing: bool,
}

/// Finds how many thresholds lie below each value.
enum Ranker<T> {
    Counting(Vec<T>),
    Searching(Grid<T>),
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
        let mut thresholds: Vec<_> = cuts.iter().map(|(threshold, _)| *threshold).collect();
        thresholds.sort_unstable_by(f64::total_cmp);
        thresholds.dedup();
        let tests = cuts.into_iter().map(|(threshold, missing)| {
            let rank = thresholds.partition_point(|&other| other < threshold);
            let mask = if missing == Side::Left { -1 } else { i8::MAX };
            let (plane, limit) = (rank / PER_PLANE, (rank % PER_PLANE) as i8);
            Test { plane, mask, limit, passes_left: false }
        });
        let coder = Self {
            wide: Ranker::new(&thresholds),
            narrow: Ranker::new(&thresholds),
            plane_count: thresholds.len().div_ceil(PER_PLANE),
            zero_is_missing,
        };
        (coder, tests.collect())
    }

    #[inline(always)]
    pub fn code<T: Value>(&self, values: &[T; BLOCK], planes: &mut [Lane<i8>]) {
        let mut ranks = [0; BLOCK];
        match size_of::<T>() {
            4 => self.narrow.rank(bytemuck::cast_slice(values), &mut ranks),
            _ => self.wide.rank(bytemuck::cast_slice(values), &mut ranks),
        }
        let planes = &mut planes[..self.plane_count];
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

impl<T: Value> Ranker<T> {
    fn new(thresholds: &[f64]) -> Self {
        if thresholds.len() > MAX_COUNTED {
            return Self::Searching(Grid::new(thresholds, 0));
        }
        Self::Counting(thresholds.iter().map(|&threshold| T::floor_of(threshold)).collect())
    }

    #[inline(always)]
    fn rank(&self, values: &[T], ranks: &mut [u32; BLOCK]) {
        match self {
            Self::Counting(thresholds) => count(thresholds, values, ranks),
            Self::Searching(grid) => grid.bin_all(values, ranks),
        }
    }
}

#[inline(always)]
fn count<T: Value>(thresholds: &[T], values: &[T], ranks: &mut [u32; BLOCK]) {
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
