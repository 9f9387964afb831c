//! The rows that automatic training has, and how they are held out.

use trainyard_hist::{BinnedTable, Cluster};

use super::encoding::Lesson;
use crate::folds::flagged;
use crate::loss::{Labels, Loss, Targets, class_shares};
use crate::training::Fitting;
use crate::{ClassWeights, Dataset, Error, Features, Folds, Objective, Params, Scheme};

/// The rows are dealt into this many parts. Each fold is one or two of them.
const PARTS: usize = 10;

/// A row of a rare class tells as much as this many rows of an even table.
const ROWS_PER_RARE_ROW: f64 = 10.0;

/// What a plan needs to know of a table, over all ranks.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: usize,
    /// Fewer than the rows, if nearly all of them are of one class.
    pub telling_rows: usize,
    pub columns: usize,
    pub outputs: usize,
    pub mean_weight: f64,
    pub has_quantile_leaves: bool,
}

impl Size {
    pub fn of(loss: &dyn Loss, targets: Targets, columns: usize) -> Self {
        let rows = targets.weights.rows;
        let telling_share = match loss.labels() {
            Labels::Classes(count) => {
                let commonest = class_shares(targets, count).into_iter().fold(0.0, f64::max);
                (ROWS_PER_RARE_ROW * (1.0 - commonest)).min(1.0)
            }
            _ => 1.0,
        };
        Self {
            rows,
            telling_rows: (rows as f64 * telling_share) as usize,
            columns,
            outputs: loss.output().width(),
            mean_weight: targets.weights.total / targets.weights.scale / rows as f64,
            has_quantile_leaves: loss.leaf_value(0).quantile().is_some(),
        }
    }
}

/// Each row's part. Classes are balanced, and groups and queries stay whole.
pub(super) struct Parts {
    pub of_rows: Vec<u16>,
    /// Below [`PARTS`] if there are fewer rows or groups.
    pub count: usize,
}

impl Parts {
    pub fn draw(
        params: &Params,
        data: Dataset,
        groups: Option<&[u64]>,
        cluster: &dyn Cluster,
    ) -> Result<Self, Error> {
        let draw =
            |count| Folds::draw_on_shard(Scheme::Folds(count), params, data, groups, cluster);
        let folds = match draw(PARTS) {
            Err(Error::TooFewToSplit { units: ..2, .. }) => {
                return Ok(Self { of_rows: vec![0; data.labels.len()], count: 1 });
            }
            Err(Error::TooFewToSplit { units, .. }) => draw(units)?,
            folds => folds?,
        };
        let of_rows = folds.of_rows().map(|part| part.unwrap_or(0) as u16).collect();
        Ok(Self { of_rows, count: folds.count() })
    }

    /// Flags the rows whose part passes the test.
    pub fn flags(&self, is_flagged: impl Fn(usize) -> bool) -> Vec<bool> {
        self.of_rows.iter().map(|&part| is_flagged(part.into())).collect()
    }

    pub fn select(&self, flags: &[bool]) -> Self {
        Self { of_rows: flagged(&self.of_rows, flags), count: self.count }
    }
}

/// Binned rows to train on, and perhaps others to judge the outcome by. All have offsets.
pub(super) struct Split<'d> {
    pub seen: Dataset<'d>,
    pub lesson: Lesson,
    pub held_out: Option<Dataset<'d>>,
}

pub(super) fn bins_of<'d>(data: Dataset<'d>) -> Result<&'d BinnedTable, Error> {
    match data.features {
        Features::Binned(table) => Ok(table),
        _ => Err(Error::NotBinned),
    }
}

/// The class weights that the user's other ways to favour a class come to. Without them, the
/// held-out loss would speak against the very bias that was asked for.
pub(super) fn with_favours_as_weights(params: &Params, targets: Targets) -> Params {
    let (mut weighed, loss) = (params.clone(), &params.loss);
    let mut favours = [1.0, loss.positive_weight];
    if params.sampling.is_by_class() {
        favours[0] *= params.sampling.negative_fraction;
        favours[1] *= params.sampling.positive_fraction;
    }
    if params.objective != Objective::Binary || (favours == [1.0; 2] && !loss.boosts_minority) {
        return weighed;
    }
    let balancings =
        i32::from(loss.boosts_minority) + i32::from(loss.class_weights == ClassWeights::Balanced);
    for (class, share) in class_shares(targets, 2).into_iter().enumerate() {
        (0..balancings).for_each(|_| favours[class] /= share.max(f64::EPSILON));
        if let ClassWeights::List(weights) = &loss.class_weights {
            favours[class] *= weights.get(class).unwrap_or(&1.0);
        }
    }
    weighed.loss.class_weights = ClassWeights::List(favours.into());
    weighed
}

/// The scores that every model starts from, so that a class is known even to one that never saw it.
pub(super) fn constants(
    params: &Params,
    loss: &dyn Loss,
    targets: Targets,
) -> Result<Vec<f64>, Error> {
    if !params.loss.starts_from_constant {
        return Ok(vec![0.0; loss.output().width()]);
    }
    loss.initial_scores(Fitting::new(params, loss, targets)?.apply(targets))
}

/// The rows' own offsets, or else the constants.
pub(super) fn starting_scores(data: Dataset, constants: &[f64]) -> Result<Vec<f64>, Error> {
    let mut scores = data.starting_scores(constants.len())?;
    for (scores, constant) in scores.chunks_mut(data.labels.len().max(1)).zip(constants) {
        scores.iter_mut().for_each(|score| *score += constant);
    }
    Ok(scores)
}
