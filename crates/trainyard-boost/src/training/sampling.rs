//! Draws each round's rows and each tree's features. A draw depends only on the seed and on the
//! number of the round or tree, so training can be resumed or sharded.

use rayon::prelude::*;
use trainyard_hist::{BinMapper, Draws, Subset};

use crate::{CHUNK, Params};

pub(super) struct Sampler<'a> {
    seed: u64,
    row_fraction: f64,
    feature_fraction: f64,
    weights: Option<&'a [f64]>,
    /// This rank's first row among all.
    first_row: usize,
    /// Absent while all are used.
    rows: Option<Vec<bool>>,
    features: Option<Vec<bool>>,
    /// The features that can split at all.
    useful: Vec<usize>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        params: &Params,
        mappers: &[BinMapper],
        rows: std::ops::Range<usize>,
        weights: Option<&'a [f64]>,
    ) -> Self {
        let weights = weights.filter(|weights| weights.contains(&0.0));
        Self {
            seed: params.seed,
            row_fraction: params.row_fraction,
            feature_fraction: params.feature_fraction,
            weights,
            first_row: rows.start,
            rows: match weights {
                Some(weights) => Some(weights.iter().map(|&weight| weight > 0.0).collect()),
                None => (params.row_fraction < 1.0).then(|| vec![true; rows.len()]),
            },
            features: (params.feature_fraction < 1.0).then(|| vec![false; mappers.len()]),
            useful: (0..mappers.len()).filter(|&column| !mappers[column].is_trivial()).collect(),
        }
    }

    pub fn start_round(&mut self, round: usize) {
        let Some(flags) = self.rows.as_mut().filter(|_| self.row_fraction < 1.0) else {
            return;
        };
        let draws = Draws { seed: self.seed, stream: 2 * round as u64 + 1 };
        let limit = (self.row_fraction * f64::from(u32::MAX)) as u32;
        flags.par_chunks_mut(CHUNK).enumerate().for_each(|(index, flags)| {
            let first = index * CHUNK;
            for ((flag, draw), row) in
                flags.iter_mut().zip(draws.starting_at(self.first_row + first)).zip(first..)
            {
                *flag = (draw <= limit) & self.weights.is_none_or(|weights| weights[row] > 0.0);
            }
        });
    }

    pub fn subset(&mut self, tree: usize) -> Subset<'_> {
        if let Some(flags) = &mut self.features {
            let draws = Draws { seed: self.seed, stream: 2 * tree as u64 + 2 }.starting_at(0);
            let mut wanted =
                ((self.feature_fraction * self.useful.len() as f64).round() as u64).max(1);
            // Each is taken with the chance that leaves exactly the wanted number.
            for ((&column, left), draw) in
                self.useful.iter().zip((1..=self.useful.len() as u64).rev()).zip(draws)
            {
                flags[column] = (u64::from(draw) * left) >> 32 < wanted;
                wanted -= u64::from(flags[column]);
            }
        }
        Subset { rows: self.rows.as_deref(), features: self.features.as_deref(), tree }
    }
}
