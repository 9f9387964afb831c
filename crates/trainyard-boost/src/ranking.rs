//! What ranking's losses and metrics share: queries, gains and discounts.

use std::collections::HashSet;
use std::ops::Range;

use crate::{CHUNK, Error, Metric, Params};

/// Labels from 0 to 30 have a gain unless others are given.
pub(crate) const USUAL_GRADES: usize = 31;

/// The sizes for [`Dataset::with_queries`](crate::Dataset::with_queries), from each row's query.
/// The rows of a query must follow one another.
pub fn query_sizes(queries: &[u64]) -> Result<Vec<usize>, Error> {
    let (mut seen, mut sizes, mut row) = (HashSet::new(), Vec::new(), 0);
    for run in queries.chunk_by(|a, b| a == b) {
        if !seen.insert(run[0]) {
            return Err(Error::SplitQuery { row });
        }
        sizes.push(run.len());
        row += run.len();
    }
    Ok(sizes)
}

impl Params {
    /// Whether the objective, the bags or a metric go by query.
    pub fn needs_queries(&self) -> bool {
        let ranks = |metric: &Metric| matches!(metric, Metric::Ndcg { .. } | Metric::Map { .. });
        self.objective.is_ranking() || self.sampling.by_query || self.metrics.iter().any(ranks)
    }
}

/// Runs of rows that are ranked among themselves. None is empty.
#[derive(Clone, Debug)]
pub(crate) struct Queries {
    /// Each query's first row, and then the number of rows.
    bounds: Vec<usize>,
}

impl Queries {
    pub fn new(sizes: &[usize], rows: usize) -> Result<Self, Error> {
        let (mut bounds, mut end) = (vec![0], 0_usize);
        for &size in sizes.iter().filter(|&&size| size > 0) {
            end = end.saturating_add(size);
            bounds.push(end);
        }
        if end == rows {
            Ok(Self { bounds })
        } else {
            Err(Error::QuerySizes { covered: end, rows })
        }
    }

    pub fn each(&self) -> impl Iterator<Item = Range<usize>> {
        self.bounds.windows(2).map(|ends| ends[0]..ends[1])
    }

    pub fn longest(&self) -> usize {
        self.each().map(|rows| rows.len()).max().unwrap_or(0)
    }

    /// The bounds of runs of queries that are each worth a task.
    pub fn batches(&self) -> Vec<&[usize]> {
        let (mut batches, mut rest) = (Vec::new(), &self.bounds[..]);
        while rest.len() > 1 {
            let last = rest.partition_point(|&row| row < rest[0] + CHUNK).min(rest.len() - 1);
            batches.push(&rest[..=last]);
            rest = &rest[last..];
        }
        batches
    }
}

/// What a row of each label is worth at the top of its query.
pub(crate) struct Gains(Vec<f64>);

impl Gains {
    /// With none given, a label's gain is 2^label - 1.
    pub fn new(given: &[f64]) -> Self {
        let usual = (0..USUAL_GRADES).map(|label| f64::from((1_u32 << label) - 1));
        Self(if given.is_empty() { usual.collect() } else { given.to_vec() })
    }

    pub fn grades(&self) -> usize {
        self.0.len()
    }

    pub fn of(&self, label: f64) -> f64 {
        self.0[label as usize]
    }

    /// The DCG of the best order, over as many places as there are `discounts`.
    pub fn ideal(&self, labels: &[f64], discounts: &[f64]) -> f64 {
        let mut grades: Vec<_> = labels.iter().map(|&label| label as u32).collect();
        grades.sort_unstable_by_key(|&grade| std::cmp::Reverse(grade));
        grades
            .iter()
            .zip(discounts)
            .map(|(&grade, discount)| self.0[grade as usize] * discount)
            .sum()
    }
}

/// The share of its gain that a row keeps at each of the first `places`.
pub(crate) fn discounts(places: usize) -> Vec<f64> {
    (0..places).map(|place| libm::log2(place as f64 + 2.0).recip()).collect()
}
