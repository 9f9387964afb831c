//! Draws each round's rows and each tree's features. A draw depends only on the seed and on the
//! number of the round or tree, so training can be resumed or sharded.

use trainyard_hist::{BinMapper, Draws, Subset, parallel};

use super::goss::Goss;
use crate::loss::{OfOutput, Targets};
use crate::params::Purpose;
use crate::{Boosting, CHUNK, Error, Params};

pub(super) struct Sampler<'a> {
    params: Params,
    targets: Targets<'a>,
    /// Present if any is zero.
    weights: Option<&'a [f64]>,
    /// This rank's first row among all.
    first_row: usize,
    round: usize,
    /// The round at which `rows` were drawn.
    drawn: Option<usize>,
    /// Absent while all are used.
    rows: Option<Vec<bool>>,
    goss: Option<Goss>,
    features: Option<Vec<bool>>,
    /// The features that can split at all.
    useful: Vec<usize>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        params: &Params,
        mappers: &[BinMapper],
        targets: Targets<'a>,
    ) -> Result<Self, Error> {
        if params.uses_bags() && params.sampling.by_query && targets.queries.is_none() {
            return Err(Error::NoQueries("bagging by query".into()));
        }
        let rows = targets.labels.len();
        let weights = targets.weights.values.as_deref().filter(|weights| weights.contains(&0.0));
        Ok(Self {
            params: params.clone(),
            targets,
            weights,
            first_row: targets.cluster.shard(rows).rows.start,
            round: 0,
            drawn: None,
            rows: match weights {
                Some(weights) => Some(weights.iter().map(|&weight| weight > 0.0).collect()),
                None => params.uses_bags().then(|| vec![true; rows]),
            },
            goss: params.uses_goss().then(|| Goss::new(&params.sampling, rows)),
            features: (params.feature_fraction < 1.0).then(|| vec![false; mappers.len()]),
            useful: (0..mappers.len()).filter(|&column| !mappers[column].is_trivial()).collect(),
        })
    }

    fn row_draws(&self, stream: u64) -> Draws {
        Draws { seed: self.params.seeds.rows.unwrap_or(self.params.seed), stream }
    }

    pub fn start_round(&mut self, round: usize) {
        self.round = round;
        let sampling = &self.params.sampling;
        let first_round = round - round % sampling.period;
        if !self.params.uses_bags() || self.drawn.replace(first_round) == Some(first_round) {
            return;
        }
        let draws = self.row_draws(2 * first_round as u64 + 1);
        let Some(flags) = &mut self.rows else { return };
        let by_class = [sampling.negative_fraction, sampling.positive_fraction];
        let chances = if sampling.is_by_class() { by_class } else { [self.params.row_fraction; 2] };
        let limits = chances.map(|chance| (chance * f64::from(u32::MAX)) as u32);
        let labels = sampling.is_by_class().then_some(self.targets.labels);
        let work = 3 * flags.len();
        parallel::map(flags.chunks_mut(CHUNK).enumerate(), work, |(index, flags)| {
            let (first, mut numbers) = (index * CHUNK, vec![0; flags.len()]);
            draws.fill(self.first_row + first, &mut numbers);
            let drawn = flags.iter_mut().zip(numbers);
            match labels {
                None => drawn.for_each(|(flag, draw)| *flag = draw <= limits[0]),
                Some(labels) => drawn.zip(&labels[first..]).for_each(|((flag, draw), &label)| {
                    *flag = draw <= limits[usize::from(label > 0.0)];
                }),
            }
        });
        if let Some(queries) = self.targets.queries.filter(|_| sampling.by_query) {
            for rows in queries.each() {
                let of_first = flags[rows.start];
                flags[rows].fill(of_first);
            }
        }
        if let Some(weights) = self.weights {
            flags.iter_mut().zip(weights).for_each(|(flag, &weight)| *flag &= weight > 0.0);
        }
    }

    /// Draws the tree's features.
    pub fn start_tree(&mut self, tree: usize) {
        if let Some(flags) = &mut self.features {
            let seed = self.params.seeds.features.unwrap_or(self.params.seed);
            let draws = Draws { seed, stream: 2 * tree as u64 + 2 }.starting_at(0);
            let mut wanted =
                ((self.params.feature_fraction * self.useful.len() as f64).round() as u64).max(1);
            // Each is taken with the chance that leaves exactly the wanted number.
            for ((&column, left), draw) in
                self.useful.iter().zip((1..=self.useful.len() as u64).rev()).zip(draws)
            {
                flags[column] = (u64::from(draw) * left) >> 32 < wanted;
                wanted -= u64::from(flags[column]);
            }
        }
    }

    /// What the started tree learns from, unless that depends on its derivatives.
    pub fn plain_subset(&self, tree: usize) -> Option<Subset<'_>> {
        let (rows, features) = (self.rows.as_deref(), self.features.as_deref());
        self.goss.is_none().then_some(Subset { rows, features, tree })
    }

    /// What the started tree learns from: GOSS changes the derivatives too.
    pub fn sample<'b>(
        &'b mut self,
        tree: usize,
        derivatives: OfOutput<'b>,
    ) -> (OfOutput<'b>, Subset<'b>) {
        let draws = self.row_draws(Purpose::Goss.stream(tree));
        let subset =
            Subset { rows: self.rows.as_deref(), features: self.features.as_deref(), tree };
        // Until the model has taken about one full step, gradients say little about a row.
        let is_warm = self.params.boosting == Boosting::Forest
            || self.round >= self.params.learning_rate.recip() as usize;
        let Some(goss) = self.goss.as_mut().filter(|_| is_warm) else {
            return (derivatives, subset);
        };
        goss.draw(derivatives, subset.rows, (draws, self.first_row), self.targets.cluster);
        ((&goss.gradients, Some(&goss.hessians)), Subset { rows: Some(&goss.flags), ..subset })
    }
}
