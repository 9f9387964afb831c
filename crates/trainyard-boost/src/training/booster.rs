//! One round: derivatives, a tree for each output, and new scores.

use trainyard_hist::{Cluster, Leaves, NodeSeeds, TreeParams, parallel};

use super::fitting::Fitting;
use super::grow::{Units, grow};
use super::rows::{Rows, Scored};
use super::sampling::Sampler;
use super::scores::Grid;
use crate::loss::{Derivatives, Given, LeafValue, Loss, Targets, weighted_quantile};
use crate::memory::Growth;
use crate::model::{Parameters, Tree};
use crate::{CHUNK, Error, Params};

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
    pub fitting: Fitting,
}

/// How one round is grown.
pub(super) struct Step<'a> {
    pub round: usize,
    pub rate: f64,
    pub grid: Option<Grid>,
    /// What goes into every leaf of each output's tree, if anything.
    pub constants: Option<&'a [f64]>,
    /// The scores that the trees are to correct, if not those that they are added to.
    pub basis: Option<&'a [f64]>,
    /// Takes the place of the loss's own derivatives.
    pub given: Option<Given>,
}

pub(super) struct Round {
    pub trees: Vec<Tree>,
    pub has_split: bool,
}

pub(super) struct Booster<'a> {
    prepared: &'a Prepared<'a>,
    leaves: Leaves<'a>,
    derivatives: Box<dyn Derivatives + 'a>,
    sampler: Sampler<'a>,
    growth: Growth,
}

impl<'a> Booster<'a> {
    pub fn new(
        prepared: &'a Prepared<'a>,
        params: &Params,
        earlier: &[Tree],
    ) -> Result<Self, Error> {
        Ok(Self {
            prepared,
            derivatives: prepared.cluster.agree(prepared.loss.derivatives(prepared.targets()))?,
            leaves: prepared.leaves(params)?,
            sampler: prepared.sampler(params)?,
            growth: Growth::new(earlier),
        })
    }

    pub fn set_params(&mut self, params: &Params) -> Result<(), Error> {
        (self.leaves, self.sampler) =
            (self.prepared.leaves(params)?, self.prepared.sampler(params)?);
        Ok(())
    }

    /// Grows a tree for each output, and adds it to the training `scores` and the other sets'.
    pub fn round(
        &mut self,
        step: &Step,
        scores: &mut [f64],
        validation: &mut [Scored],
    ) -> Result<Round, Error> {
        if step.given.is_none() {
            self.derivatives.start_round(step.round, step.basis.unwrap_or(scores))?;
        }
        self.sampler.start_round(step.round);
        let outputs = 0..self.prepared.loss.output().width();
        let trees = outputs.map(|output| self.grow_tree(output, step, scores, validation));
        let trees = trees.collect::<Result<Vec<_>, _>>()?;
        Ok(Round { has_split: trees.iter().any(|tree| !tree.nodes().is_empty()), trees })
    }

    fn grow_tree(
        &mut self,
        output: usize,
        step: &Step,
        scores: &mut [f64],
        validation: &mut [Scored],
    ) -> Result<Tree, Error> {
        let Prepared { loss, training, .. } = self.prepared;
        let Targets { labels, weights, .. } = self.prepared.targets();
        let tree = step.round * loss.output().width() + output;
        let scores = of_output(scores, output, training);
        let basis =
            step.basis.map_or(&*scores, |all| &all[output * labels.len()..][..labels.len()]);
        self.start_tree(tree, output, step, basis)?;
        let initial_score = step.constants.map_or(0.0, |constants| constants[output]);
        let units = Units {
            learning_rate: step.rate,
            initial_score,
            weight_scale: weights.scale,
            grid: step.grid,
        };
        let grown = grow(&mut self.leaves, training.binned.mappers(), units)?;

        let (leaves, kind) = (&self.leaves, loss.leaf_value(output));
        let value = |leaf: usize| -> Result<f64, Error> {
            let residual = |row: usize| {
                (labels[row] - basis[row], weights.at(row) * kind.emphasis(labels[row]))
            };
            Ok(units.value(match kind.quantile() {
                _ if grown.splits.is_empty() => 0.0,
                Some(alpha) => weighted_quantile(
                    &mut leaves.rows(leaf)?.map(residual).collect::<Vec<_>>(),
                    alpha,
                ),
                None => leaves.value(leaf)?,
            }))
        };
        let work = if kind.quantile().is_some() { 20 * basis.len() } else { 0 };
        let values = parallel::map(0..leaves.count(), work, value);
        let values = values.into_iter().collect::<Result<Vec<_>, _>>()?;

        // The scores began as the constant, which is now in the leaves.
        if initial_score != 0.0 && step.basis.is_none() {
            scores.fill(0.0);
        }
        leaves.add_to_scores(&values, scores)?;
        for Scored { rows, scores } in validation {
            let scores = of_output(scores.growing(), output, rows);
            rows.binned.add_to_scores(&grown.splits, &values, scores)?;
        }
        let finished = grown.finish(leaves, &values, units)?;
        if self.growth.add(&finished) {
            self.prepared.cluster.agree(self.growth.check(tree).map_err(Error::from))?;
        }
        Ok(finished)
    }

    fn start_tree(
        &mut self,
        tree: usize,
        output: usize,
        step: &Step,
        basis: &[f64],
    ) -> Result<(), Error> {
        self.sampler.start_tree(tree);
        if step.given.is_none()
            && let Some(subset) = self.sampler.plain_subset(tree)
            && let Some(source) = self.derivatives.on_demand(basis)
        {
            return Ok(self.leaves.start_from(&*source, subset)?);
        }
        let derivatives = match &step.given {
            Some(given) => given.of_output(output),
            None => self.derivatives.of_output(output, basis),
        };
        let ((gradients, hessians), subset) = self.sampler.sample(tree, derivatives);
        Ok(self.leaves.start(gradients, hessians, subset)?)
    }
}

impl Prepared<'_> {
    /// What the loss is minimised on.
    pub fn targets(&self) -> Targets<'_> {
        self.fitting.apply(self.training.targets(self.cluster))
    }

    /// Whether a round forks so often that it is far cheaper from inside the pool.
    pub fn repays_threads(&self) -> bool {
        let binned = &self.training.binned;
        let values = binned.rows().saturating_mul(binned.mappers().len());
        (binned.rows() > CHUNK || values > SMALL_TABLE) && rayon::current_num_threads() > 1
    }

    fn leaves(&self, params: &Params) -> Result<Leaves<'_>, Error> {
        let [features, thresholds] =
            [params.seeds.features, params.seeds.thresholds].map(|own| own.unwrap_or(params.seed));
        let leaves =
            Leaves::on_shard(&self.training.binned, &tree_params(self, params), self.cluster)?;
        Ok(leaves.with_nodes(&params.nodes, NodeSeeds { features, thresholds })?)
    }

    fn sampler(&self, params: &Params) -> Result<Sampler<'_>, Error> {
        Sampler::new(params, self.training.binned.mappers(), self.targets())
    }
}

fn of_output<'a>(scores: &'a mut [f64], output: usize, rows: &Rows) -> &'a mut [f64] {
    &mut scores[output * rows.binned.rows()..][..rows.binned.rows()]
}

fn max_step(params: &Params, loss: &dyn Loss) -> Option<f64> {
    let default = match loss.leaf_value(0) {
        LeafValue::LimitedNewton => Some(MAX_LOGARITHMIC_CHANGE / params.rate()),
        LeafValue::Newton | LeafValue::Quantile(_) | LeafValue::RelativeMedian => None,
    };
    params.tree.split.max_step.or(default)
}

/// What decides a leaf's value besides its rows, for the model's record.
pub(super) fn leaf_parameters(params: &Params, loss: &dyn Loss) -> Parameters {
    let mut all = loss.parameters();
    all.push(("learning_rate", params.rate()));
    all.push(("lambda_l1", params.tree.split.l1));
    all.push(("lambda_l2", params.tree.split.l2));
    let limit = max_step(params, loss).filter(|step| step.is_finite());
    all.extend(limit.map(|step| ("max_delta_step", step)));
    all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The tree parameters with their defaults filled in, in the unit of the scaled weights.
fn tree_params(prepared: &Prepared, params: &Params) -> TreeParams {
    let weights = prepared.targets().weights;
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
