//! One round: derivatives, a tree for each output, and new scores.

use rayon::prelude::*;
use trainyard_hist::{Cluster, Leaves, TreeParams};

use super::grow::{Units, grow};
use super::rows::{Rows, Scored};
use super::sampling::Sampler;
use crate::loss::{Derivatives, Given, LeafValue, Loss, weighted_quantile};
use crate::memory::Growth;
use crate::model::{Parameters, Tree};
use crate::{CHUNK, Error, Model, Params};

/// The most that one tree adds to a logarithm by default. Newton's step for a leaf of a rare class
/// is about one over its probability, and would send it to 0 or 1 for good.
const MAX_LOGARITHMIC_CHANGE: f64 = 4.0;

/// With up to this many values, threads cost a round more than they save.
const SMALL_TABLE: usize = 1 << 18;

/// What stays fixed while training runs.
pub(super) struct Prepared<'a> {
    pub loss: Box<dyn Loss + 'a>,
    pub cluster: &'a dyn Cluster,
    pub training: Rows<'a>,
}

pub(super) struct Round {
    pub trees: Vec<Tree>,
    pub has_split: bool,
}

pub(super) struct Booster<'a> {
    prepared: &'a Prepared<'a>,
    learning_rate: f64,
    leaves: Leaves<'a>,
    derivatives: Box<dyn Derivatives + 'a>,
    sampler: Sampler<'a>,
    /// Zero once they are in the first round's trees.
    initial_scores: Vec<f64>,
    /// Output by output. They have the bits of the model's predictions, so resuming is exact.
    scores: Vec<f64>,
    growth: Growth,
}

impl<'a> Booster<'a> {
    /// `scores` are the `model`'s.
    pub fn new(
        prepared: &'a Prepared<'a>,
        params: &Params,
        model: &Model,
        mut scores: Vec<f64>,
    ) -> Result<Self, Error> {
        let Prepared { loss, cluster, training } = prepared;
        let targets = training.targets(*cluster);
        let derivatives = cluster.agree(loss.derivatives(targets))?;
        let mut initial_scores = vec![0.0; model.output().width()];
        if model.rounds() == 0 {
            initial_scores = loss.initial_scores(targets)?;
            let outputs = scores.chunks_mut(training.binned.rows().max(1));
            outputs.zip(&initial_scores).for_each(|(scores, &initial)| scores.fill(initial));
        }
        Ok(Self {
            prepared,
            learning_rate: params.learning_rate,
            leaves: prepared.leaves(params)?,
            derivatives,
            sampler: prepared.sampler(params),
            initial_scores,
            scores,
            growth: Growth::new(model.trees()),
        })
    }

    pub fn set_params(&mut self, params: &Params) -> Result<(), Error> {
        self.leaves = self.prepared.leaves(params)?;
        self.sampler = self.prepared.sampler(params);
        self.learning_rate = params.learning_rate;
        Ok(())
    }

    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// Derivatives that are `given` take the place of the loss's own.
    pub fn round(
        &mut self,
        round: usize,
        given: Option<Given>,
        validation: &mut [Scored],
    ) -> Result<Round, Error> {
        let binned = &self.prepared.training.binned;
        // A tree forks hundreds of times, which is far cheaper from inside the pool.
        let values = binned.rows().saturating_mul(binned.mappers().len());
        if (binned.rows() > CHUNK || values > SMALL_TABLE) && rayon::current_num_threads() > 1 {
            rayon::scope(|_| self.grow_round(round, given, validation))
        } else {
            self.grow_round(round, given, validation)
        }
    }

    fn grow_round(
        &mut self,
        round: usize,
        given: Option<Given>,
        validation: &mut [Scored],
    ) -> Result<Round, Error> {
        if given.is_none() {
            self.derivatives.start_round(&self.scores)?;
        }
        self.sampler.start_round(round);
        let outputs = self.initial_scores.len();
        let grow =
            |output| self.grow_tree(output, round * outputs + output, given.as_ref(), validation);
        let trees = (0..outputs).map(grow).collect::<Result<Vec<_>, _>>()?;
        Ok(Round { has_split: trees.iter().any(|tree| !tree.nodes().is_empty()), trees })
    }

    fn grow_tree(
        &mut self,
        output: usize,
        tree: usize,
        given: Option<&Given>,
        validation: &mut [Scored],
    ) -> Result<Tree, Error> {
        let Prepared { loss, training, .. } = self.prepared;
        let scores = of_output(&mut self.scores, output, training);
        let (gradients, hessians) = match given {
            Some(given) => given.of_output(output),
            None => self.derivatives.of_output(output, scores),
        };
        self.leaves.start(gradients, hessians, self.sampler.subset(tree))?;
        let initial_score = std::mem::take(&mut self.initial_scores[output]);
        let units = Units {
            learning_rate: self.learning_rate,
            initial_score,
            weight_scale: training.weights.scale,
        };
        let grown = grow(&mut self.leaves, training.binned.mappers(), units)?;

        let (leaves, alpha) = (&self.leaves, loss.leaf_value().quantile());
        let value = |leaf: usize| -> Result<f64, Error> {
            let residual =
                |row: usize| (training.labels[row] - scores[row], training.weights.at(row));
            Ok(units.value(match alpha {
                _ if grown.splits.is_empty() => 0.0,
                Some(alpha) => weighted_quantile(
                    &mut leaves.rows(leaf)?.map(residual).collect::<Vec<_>>(),
                    alpha,
                ),
                None => leaves.value(leaf)?,
            }))
        };
        let is_slow = alpha.is_some() && scores.len() > CHUNK;
        let all =
            (0..leaves.count()).into_par_iter().with_min_len(if is_slow { 1 } else { usize::MAX });
        let values = all.map(value).collect::<Result<Vec<_>, _>>()?;

        if initial_score != 0.0 {
            scores.fill(0.0);
        }
        leaves.add_to_scores(&values, scores)?;
        for Scored { rows, scores } in validation {
            let scores = of_output(scores, output, rows);
            rows.binned.add_to_scores(&grown.splits, &values, scores)?;
        }
        let finished = grown.finish(leaves, &values, units)?;
        if self.growth.add(&finished) {
            self.prepared.cluster.agree(self.growth.check(tree).map_err(Error::from))?;
        }
        Ok(finished)
    }
}

impl Prepared<'_> {
    fn leaves(&self, params: &Params) -> Result<Leaves<'_>, Error> {
        Ok(Leaves::on_shard(&self.training.binned, &tree_params(self, params), self.cluster)?)
    }

    fn sampler(&self, params: &Params) -> Sampler<'_> {
        let Rows { binned, weights, .. } = &self.training;
        let rows = self.cluster.shard(binned.rows()).rows;
        Sampler::new(params, binned.mappers(), rows, weights.values.as_deref())
    }
}

fn of_output<'a>(scores: &'a mut [f64], output: usize, rows: &Rows) -> &'a mut [f64] {
    &mut scores[output * rows.binned.rows()..][..rows.binned.rows()]
}

fn max_step(params: &Params, loss: &dyn Loss) -> Option<f64> {
    let default = match loss.leaf_value() {
        LeafValue::LimitedNewton => Some(MAX_LOGARITHMIC_CHANGE / params.learning_rate),
        LeafValue::Newton | LeafValue::Quantile(_) => None,
    };
    params.tree.split.max_step.or(default)
}

/// What decides a leaf's value besides its rows, for the model's record.
pub(super) fn leaf_parameters(params: &Params, loss: &dyn Loss) -> Parameters {
    let mut all = loss.parameters();
    all.push(("learning_rate", params.learning_rate));
    all.push(("lambda_l1", params.tree.split.l1));
    all.push(("lambda_l2", params.tree.split.l2));
    let limit = max_step(params, loss).filter(|step| step.is_finite());
    all.extend(limit.map(|step| ("max_delta_step", step)));
    all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The tree parameters with their defaults filled in, in the unit of the scaled weights.
fn tree_params(prepared: &Prepared, params: &Params) -> TreeParams {
    let weights = &prepared.training.weights;
    let mut tree = params.tree.clone();
    let split = &mut tree.split;
    split.max_step = max_step(params, &*prepared.loss);
    // These have defaults meant for weights of 1, which would forbid all splits on tiny ones.
    let at_most_mean = weights.scale.min(weights.total / weights.rows as f64);
    for setting in [&mut split.min_hessian, &mut split.category_smoothing, &mut split.category_l2] {
        *setting *= at_most_mean;
    }
    for setting in [&mut split.l1, &mut split.l2, &mut split.min_gain] {
        *setting = (*setting * weights.scale).min(1e100);
    }
    tree
}
