//! The metrics that follow a threshold through the sorted scores.

use rayon::prelude::*;
use trainyard_hist::Cluster;

use crate::loss::Targets;

/// A row whose bits order it, whatever rank it came from. The weight's sign is the class.
type Row = [i64; 2];

fn row(score: f64, is_positive: bool, weight: f64) -> Row {
    let bits = (score + 0.0).to_bits().cast_signed();
    let weight = if is_positive { weight } else { -weight };
    [bits ^ ((bits >> 63) & i64::MAX), weight.to_bits().cast_signed()]
}

fn two_classes(scores: &[f64], Targets { labels, weights, .. }: Targets) -> Vec<Row> {
    (0..labels.len()).map(|at| row(scores[at], labels[at] > 0.0, weights.at(at))).collect()
}

fn sorted(rows: &[Row], cluster: &dyn Cluster) -> Vec<Row> {
    let mut rows = cluster.gather_values(rows).concat();
    rows.par_sort_unstable_by_key(|&[score, weight]| (score, weight));
    rows
}

/// The positive and the negative weight at each score.
fn ties(sorted: &[Row]) -> impl DoubleEndedIterator<Item = (f64, f64)> {
    sorted.chunk_by(|a, b| a[0] == b[0]).map(|tied| {
        let weights = tied.iter().map(|row| f64::from_bits(row[1].cast_unsigned()));
        let positive = weights.clone().map(|weight| weight.max(0.0)).sum();
        (positive, weights.map(|weight| (-weight).max(0.0)).sum())
    })
}

fn area(rows: &[Row], cluster: &dyn Cluster) -> f64 {
    let (mut area, mut negatives, mut positives) = (0.0, 0.0, 0.0);
    for (positive, negative) in ties(&sorted(rows, cluster)) {
        area += positive * (negatives + negative / 2.0);
        negatives += negative;
        positives += positive;
    }
    if negatives * positives > 0.0 { area / (negatives * positives) } else { 0.5 }
}

pub(super) fn auc(scores: &[f64], targets: Targets) -> f64 {
    area(&two_classes(scores, targets), targets.cluster)
}

pub(super) fn average_precision(scores: &[f64], targets: Targets) -> f64 {
    let (mut area, mut negatives, mut positives) = (0.0, 0.0, 0.0);
    for (positive, negative) in ties(&sorted(&two_classes(scores, targets), targets.cluster)).rev()
    {
        negatives += negative;
        positives += positive;
        if positive > 0.0 {
            area += positive * positives / (positives + negatives);
        }
    }
    if positives > 0.0 { area / positives } else { 1.0 }
}

/// Kleiman and Page (2019): each pair of classes is told apart by the difference of its scores.
pub(super) fn auc_mu(classes: usize, scores: &[f64], targets: Targets) -> f64 {
    let Targets { labels, weights, cluster, .. } = targets;
    let mut members = vec![Vec::new(); classes];
    labels.iter().enumerate().for_each(|(at, &label)| members[label as usize].push(at));
    let mut total = 0.0;
    for first in 0..classes {
        for second in first + 1..classes {
            let of_row = |&at: &usize| {
                let lead = scores[first * labels.len() + at] - scores[second * labels.len() + at];
                row(lead, labels[at] == first as f64, weights.at(at))
            };
            let rows: Vec<_> = members[first].iter().chain(&members[second]).map(of_row).collect();
            total += area(&rows, cluster);
        }
    }
    total / (classes * (classes - 1) / 2) as f64
}
