//! Predictions beside their labels, and what holds for any kind of them.

use rayon::prelude::*;
use serde::Serialize;

/// Calibration compares groups of about a tenth of the weight each.
const GROUPS: usize = 10;

/// One row. For a class, the label is 1 or 0, or a share between them.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Outcome {
    pub prediction: f64,
    pub label: f64,
    pub weight: f64,
}

/// The rows that have weight, by rising prediction.
pub(super) fn sorted(outcomes: impl Iterator<Item = Outcome>) -> Vec<Outcome> {
    let mut outcomes: Vec<_> = outcomes.filter(|outcome| outcome.weight > 0.0).collect();
    outcomes.par_sort_by(|a, b| a.prediction.total_cmp(&b.prediction));
    outcomes
}

pub(super) fn ties(sorted: &[Outcome]) -> impl DoubleEndedIterator<Item = &[Outcome]> {
    sorted.chunk_by(|a, b| a.prediction == b.prediction)
}

pub(super) fn total_weight(outcomes: &[Outcome]) -> f64 {
    outcomes.iter().map(|outcome| outcome.weight).sum()
}

/// The weighted means, and the total weight.
pub(super) fn mean(outcomes: &[Outcome]) -> Outcome {
    let weight = total_weight(outcomes);
    let mean =
        |of: fn(&Outcome) -> f64| outcomes.iter().map(|one| one.weight / weight * of(one)).sum();
    Outcome { prediction: mean(|one| one.prediction), label: mean(|one| one.label), weight }
}

/// The means of groups of neighbouring predictions. Equal predictions stay in one group.
pub(super) fn calibration(sorted: &[Outcome]) -> Vec<Outcome> {
    let total = total_weight(sorted);
    let (mut groups, mut start, mut end) = (Vec::new(), 0, 0);
    let (mut passed, mut filled) = (0.0, 0);
    for tied in ties(sorted) {
        end += tied.len();
        passed += total_weight(tied);
        let full_groups = ((passed * GROUPS as f64 / total) as usize).min(GROUPS - 1);
        if full_groups > filled || end == sorted.len() {
            groups.push(mean(&sorted[start..end]));
            (start, filled) = (end, full_groups);
        }
    }
    groups
}

/// The range of the finite values, without a few strays that would crowd the others into a corner.
pub(super) fn central_range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    const ONE_STRAY_IN: usize = 200;
    let mut values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    if values.is_empty() {
        return [0.0; 2];
    }
    let (strays, last) = (values.len() / ONE_STRAY_IN, values.len() - 1);
    let mut at = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    let (whole, central) = ([at(0), at(last)], [at(strays), at(last - strays)]);
    // A column that is nearly always zero has its meaning in the strays.
    let is_crowded = whole[1] - whole[0] > 2.0 * (central[1] - central[0]);
    if is_crowded && central[0] < central[1] { central } else { whole }
}
