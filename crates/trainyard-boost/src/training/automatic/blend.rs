//! Chooses how much each recipe counts, and adds the members up to one model.

use trainyard_hist::BinMapper;

use super::judge::Judge;
use super::member::Member;
use super::trial::Trial;
use crate::model::Tree;
use crate::{Error, Model};

/// What the blend's scores may be multiplied by. A mean of models is less sure than each of them.
const SCALES: [f64; 7] = [1.0, 1.03, 1.06, 1.1, 1.15, 0.95, 0.9];

/// The best of many tries beats a constant by a few standard errors even on noise. A blend counts
/// for nothing up to the first of these, and in full from the second.
const DOUBT: [f64; 2] = [2.0, 3.75];

/// Shares are counted in so many equal picks.
const PICKS: usize = 12;

pub(super) struct Blend {
    /// What each trial's trees are multiplied by.
    pub shares: Vec<f64>,
    /// Of the judged rows.
    pub scores: Vec<f64>,
}

impl Blend {
    /// The best mix of trials whose `costs` together are within the `budget`.
    pub fn choose(trials: &[Trial], costs: &[f64], budget: f64, judge: &Judge) -> Self {
        let mut allowed: Vec<_> = (0..trials.len()).collect();
        let picks = loop {
            let picks = pick(trials, &allowed, judge);
            allowed.retain(|&trial| picks[trial] > 0.0);
            if allowed.len() == 1
                || allowed.iter().map(|&trial| costs[trial]).sum::<f64>() <= budget
            {
                break picks;
            }
            allowed.remove(least(allowed.iter().map(|&trial| picks[trial])));
        };
        let scaled = |scale: f64| Self::of(trials, &picks, scale / PICKS as f64, judge);
        if judge.is_of_order() {
            return scaled(1.0);
        }
        let scale = SCALES[least(SCALES.iter().map(|&scale| judge.badness(&scaled(scale).scores)))];
        let certainty = judge.certainty(&scaled(scale).scores);
        let [low, high] = DOUBT;
        let trust = (certainty - low) / (high - low);
        scaled(if trust > 0.0 { scale * trust.min(1.0) } else { 0.0 })
    }

    fn of(trials: &[Trial], picks: &[f64], per_pick: f64, judge: &Judge) -> Self {
        let shares: Vec<_> = picks.iter().map(|picks| picks * per_pick).collect();
        let mut scores = judge.start.to_vec();
        for (trial, share) in trials.iter().zip(&shares).filter(|(_, share)| **share > 0.0) {
            for ((score, end), start) in scores.iter_mut().zip(&trial.best_scores).zip(judge.start)
            {
                *score += share * (end - start);
            }
        }
        Self { shares, scores }
    }
}

/// Picks the trial that helps most, again and again. Returns how often each was.
fn pick(trials: &[Trial], allowed: &[usize], judge: &Judge) -> Vec<f64> {
    let mut picks = vec![0.0; trials.len()];
    for count in 1..=PICKS {
        let badness_with = |&trial: &usize| {
            let mut picks = picks.clone();
            picks[trial] += 1.0;
            judge.badness(&Blend::of(trials, &picks, (count as f64).recip(), judge).scores)
        };
        let best = if allowed.len() > 1 { least(allowed.iter().map(badness_with)) } else { 0 };
        picks[allowed[best]] += 1.0;
    }
    picks
}

/// How many models to train for each share: one, and more for the largest while the budget lasts.
pub(super) fn count_models(shares: &[f64], costs: &[f64], most: usize, budget: f64) -> Vec<usize> {
    let (mut models, mut left) = (vec![1; shares.len()], budget - costs.iter().sum::<f64>());
    for _ in shares.len()..most {
        let affordable: Vec<_> = (0..shares.len()).filter(|&at| costs[at] <= left).collect();
        let loads = affordable.iter().map(|&at| models[at] as f64 / shares[at]);
        let Some(&next) = affordable.get(least(loads)) else { break };
        models[next] += 1;
        left -= costs[next];
    }
    models
}

/// The position of the first of the least.
fn least(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
}

/// A member's part in the model.
pub(super) struct Share<'m, 'a> {
    pub member: &'m Member<'a>,
    pub rounds: usize,
    pub weight: f64,
}

/// What the shares are added to.
pub(super) struct Base<'b> {
    pub constants: &'b [f64],
    pub rows: usize,
    pub mappers: &'b [BinMapper],
}

/// The members advance together, so that the model's first rounds are a model too.
pub(super) fn add_up(shares: &[Share], base: Base, model: &mut Model) -> Result<(), Error> {
    let mut order = Vec::new();
    for share in shares {
        let rounds = share.rounds.min(share.member.model().rounds());
        order.extend((0..rounds).map(|round| (round as f64 / rounds as f64, share, round)));
    }
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, &Share { member, weight, .. }, round) in order {
        let is_first = model.rounds() == 0;
        let trees = member.round(round, base.mappers)?;
        if !is_first
            && trees.iter().all(|tree| tree.leaves()[0].value == 0.0 && tree.nodes().is_empty())
        {
            continue;
        }
        let scale = |(tree, &constant): (&Tree, &f64)| {
            tree.map_values(|value| value * weight + if is_first { constant } else { 0.0 })
        };
        model.push_round(trees.iter().zip(base.constants).map(scale).collect())?;
        model.record_learning_rate(model.rounds() - 1, weight * member.rate_at(round));
    }
    if model.rounds() == 0 {
        let constant = |&value: &f64| Tree::constant(value, base.rows as u64);
        model.push_round(base.constants.iter().map(constant).collect())?;
        model.record_learning_rate(0, 1.0);
    }
    Ok(())
}
