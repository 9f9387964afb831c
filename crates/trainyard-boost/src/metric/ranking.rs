//! The metrics of queries. A query weighs the mean of its rows' weights.

use rayon::prelude::*;

use crate::exact;
use crate::loss::Targets;
use crate::ranking::{Gains, Queries, discounts};

pub(super) fn ndcg(at: usize, gains: &Gains, scores: &[f64], targets: Targets) -> f64 {
    let discounts = discounts(at.min(targets.queries.map_or(0, Queries::longest)));
    mean_of_queries(at, scores, targets, |labels, first| {
        let ideal = gains.ideal(labels, &discounts);
        let gained =
            first.iter().zip(&discounts).map(|(&row, discount)| gains.of(labels[row]) * discount);
        if ideal > 0.0 { gained.sum::<f64>() / ideal } else { 1.0 }
    })
}

pub(super) fn mean_average_precision(at: usize, scores: &[f64], targets: Targets) -> f64 {
    let is_relevant = |label: f64| label > 0.5;
    mean_of_queries(at, scores, targets, |labels, first| {
        let relevant = labels.iter().filter(|&&label| is_relevant(label)).count().min(at);
        let places = (1_u32..).zip(first).filter(|&(_, &row)| is_relevant(labels[row]));
        let precisions =
            (1_u32..).zip(places).map(|(hits, (place, _))| f64::from(hits) / f64::from(place));
        if relevant > 0 { precisions.sum::<f64>() / relevant as f64 } else { 1.0 }
    })
}

/// `of_query` gets a query's labels, and its first `at` rows by falling score. Ties keep their order.
fn mean_of_queries(
    at: usize,
    scores: &[f64],
    Targets { labels, weights, queries, cluster }: Targets,
    of_query: impl Fn(&[f64], &[usize]) -> f64 + Sync,
) -> f64 {
    let of_batch = |bounds: &[usize]| {
        let mut order = Vec::new();
        let measure = |ends: &[usize]| {
            let (rows, scores) = (ends[0]..ends[1], &scores[ends[0]..ends[1]]);
            let by_score = |&a: &usize, &b: &usize| {
                (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0)).then(a.cmp(&b))
            };
            order.clear();
            order.extend(0..rows.len());
            if at < order.len() {
                order.select_nth_unstable_by(at, by_score);
                order.truncate(at);
            }
            order.sort_unstable_by(by_score);
            let weight = rows.clone().map(|row| weights.at(row)).sum::<f64>() / rows.len() as f64;
            (weight * of_query(&labels[rows], &order), weight)
        };
        bounds.windows(2).map(measure).collect::<Vec<_>>()
    };
    let batches = queries.map(Queries::batches).unwrap_or_default();
    let (values, weights): (Vec<_>, Vec<_>) =
        batches.into_par_iter().flat_map_iter(of_batch).unzip();
    exact::sum(&values, cluster) / exact::sum(&weights, cluster)
}
