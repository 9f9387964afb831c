//! The two stages: trying the recipes on held-out rows, and training the chosen ones on all.

use trainyard_hist::Cluster;

use super::judge::Judge;
use super::material::Split;
use super::member::Member;
use super::recipes::Plan;
use super::trial::{STRIDE, Trial};
use super::workshop::{Workshop, side_by_side};
use crate::{Error, Params, Status};

/// Rows for each fold, and where its held-out ones are among those of the judge.
pub(super) struct Course<'c> {
    pub splits: Vec<Split<'c>>,
    pub places: Vec<Vec<usize>>,
    pub judge: Judge<'c>,
}

/// Runs all recipes in step, each until it is done or hopeless.
pub(super) fn try_recipes<'a>(
    shop: &mut Workshop<'_, 'a>,
    plan: &Plan,
    budget: Option<f64>,
    Course { splits, places, judge }: &Course,
    cluster: &dyn Cluster,
) -> Result<Vec<Trial<'a>>, Error> {
    let of_recipe = |params| splits.iter().map(move |split| (params, split));
    let wishes: Vec<_> = plan.recipes.iter().flat_map(of_recipe).collect();
    let mut members = shop.make(&wishes, plan.trial_bins)?.into_iter();
    let begin = |params: &Params| {
        Trial::new(params.clone(), members.by_ref().take(splits.len()).collect(), judge)
    };
    let mut trials: Vec<_> = plan.recipes.iter().map(begin).collect();
    let mut rounds = 0;
    while trials.iter().any(|trial| trial.is_open) && !shop.is_cancelled {
        rounds += STRIDE;
        let mut open: Vec<_> = trials.iter_mut().filter(|trial| trial.is_open).collect();
        let members = open.iter_mut().flat_map(|trial| &mut trial.members);
        shop.step(members.map(|member| (member, rounds)).collect(), STRIDE)?;
        side_by_side(open, cluster, |trial| trial.judge(judge, places))?;

        let leader = trials.iter().map(Trial::badness).fold(f64::INFINITY, f64::min);
        trials.iter_mut().for_each(|trial| trial.review(leader, budget));
        let planned_rounds = trials.iter().map(Trial::max_rounds).fold(rounds, usize::max);
        let best = if judge.metric.is_higher_better() { -leader } else { leader };
        shop.report(Status::automatic(rounds, planned_rounds, Some((judge.metric, best))));
    }
    Ok(trials)
}

/// A member for each of the parameters, with their rounds.
pub(super) fn train_members<'a>(
    shop: &mut Workshop<'_, 'a>,
    wanted: &[&Params],
    all_rows: &Split,
) -> Result<Vec<Member<'a>>, Error> {
    let wishes: Vec<_> = wanted.iter().map(|&params| (params, all_rows)).collect();
    let mut members = shop.make(&wishes, usize::MAX)?;
    let longest = wanted.iter().map(|params| params.rounds).max().unwrap_or(0);
    let mut rounds = 0;
    while rounds < longest && !shop.is_cancelled {
        rounds = longest.min(rounds + STRIDE);
        // All end together, which keeps the threads busy.
        let goals = wanted.iter().map(|params| (params.rounds * rounds).div_ceil(longest));
        shop.step(members.iter_mut().zip(goals).collect(), STRIDE)?;
        shop.report(Status::automatic(rounds, longest, None));
    }
    Ok(members)
}
