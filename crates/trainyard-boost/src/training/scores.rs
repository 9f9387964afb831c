//! The raw scores that training keeps for a set of rows.

use rayon::prelude::*;
use trainyard_base::vector::ROUNDER;

use super::rows::Rows;
use crate::model::{Link, Output, Tree};
use crate::{CHUNK, exact};

/// A grid's step is this many bits below the size of the scores, which leaves room for sums 128
/// times as large.
const GRID_BITS: i32 = 46;
/// The size of scores that are logarithms.
const LOGARITHM_SIZE: f64 = 64.0;

/// All lists are output by output.
#[derive(Clone)]
pub(super) struct Scores {
    /// The offsets plus the model's predictions, to the bit, so that resuming is exact.
    pub total: Vec<f64>,
    pub forest: Option<ForestScores>,
}

#[derive(Clone)]
pub(super) struct ForestScores {
    /// Without the forest.
    pub base: Vec<f64>,
    /// Of its trees at their full size.
    pub sums: Vec<f64>,
}

impl Scores {
    /// Where a new tree's values are added.
    pub fn growing(&mut self) -> &mut [f64] {
        self.forest.as_mut().map_or(&mut self.total, |forest| &mut forest.sums)
    }

    /// Brings the total up to date with a forest of so many rounds.
    pub fn average(&mut self, rounds: usize) {
        let Some(ForestScores { base, sums }) = &self.forest else { return };
        let share = (rounds.max(1) as f64).recip();
        let parts = base.par_chunks(CHUNK).zip(sums.par_chunks(CHUNK));
        self.total.par_chunks_mut(CHUNK).zip(parts).for_each(|(total, (base, sums))| {
            for ((total, base), sum) in total.iter_mut().zip(base).zip(sums) {
                *total = base + sum * share;
            }
        });
    }
}

/// The multiples of a power of two. DART and forests rescale earlier trees, so their scores depend
/// on the order of events unless every sum is exact. Sums of leaves on a grid are.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    step: f64,
}

impl Grid {
    pub fn new(output: Output, rows: &Rows, cluster: &dyn trainyard_hist::Cluster) -> Self {
        let labels = exact::largest(&rows.labels, cluster);
        let of_link = match output.traits().link {
            _ if matches!(output, Output::LambdaRank | Output::XeNdcg) => LOGARITHM_SIZE,
            Link::Identity { .. } | Link::Sorted { .. } if labels > 0.0 => labels,
            Link::SignedSquare if labels > 0.0 => labels.sqrt(),
            _ => LOGARITHM_SIZE,
        };
        let size =
            exact::largest(rows.offsets.as_deref().unwrap_or_default(), cluster).max(of_link);
        Self { step: libm::scalbn(1.0, (libm::frexp(size).1 - GRID_BITS).max(-1000)) }
    }

    pub fn round(self, value: f64) -> f64 {
        let steps = value / self.step;
        let is_near = steps.abs() < ROUNDER / 4.0;
        (if is_near { (steps + ROUNDER) - ROUNDER } else { libm::rint(steps) }) * self.step
    }

    /// The tree with its values' distances from `centre` multiplied by `factor`.
    pub fn scale(self, tree: &Tree, centre: f64, factor: f64) -> Tree {
        tree.map_values(|value| centre + self.round((value - centre) * factor))
    }
}
