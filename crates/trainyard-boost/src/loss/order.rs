//! What the losses share that look only at the order of scores and labels.

use super::Targets;
use super::derivatives::Formula;

/// The `alpha` quantile of values with positive weights; 0 if there are none. With equal weights
/// it interpolates at position `alpha * (n - 1)`.
pub(crate) fn weighted_quantile(rows: &mut [(f64, f64)], alpha: f64) -> f64 {
    let Some(&(_, first_weight)) = rows.first() else { return 0.0 };
    if rows.iter().all(|&(_, weight)| weight == first_weight) {
        let position = alpha * (rows.len() - 1) as f64;
        let (_, &mut (low, _), above) =
            rows.select_nth_unstable_by(position as usize, |a, b| a.0.total_cmp(&b.0));
        let high = above.iter().map(|row| row.0).reduce(f64::min).unwrap_or(low);
        return low + position.fract() * (high - low);
    }
    let total = |rows: &[(f64, f64)]| rows.iter().map(|row| row.1).sum::<f64>();
    let (mut wanted, mut rows) = (alpha * total(rows), rows);
    while rows.len() > 1 {
        let middle = rows.len() / 2;
        rows.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        let (below, above) = rows.split_at_mut(middle);
        let weight = total(below);
        (wanted, rows) = if weight >= wanted { (wanted, below) } else { (wanted - weight, above) };
    }
    rows[0].0
}

pub(super) fn quantile_of_labels(Targets { labels, weights, .. }: Targets, alpha: f64) -> f64 {
    let rows = labels.iter().enumerate().map(|(row, &label)| (label, weights.at(row)));
    let mut counted: Vec<_> = rows.filter(|&(_, weight)| weight > 0.0).collect();
    weighted_quantile(&mut counted, alpha)
}

/// A loss that rises in a straight line on either side of the label.
#[derive(Clone, Copy)]
pub(super) struct Slopes {
    below: f64,
    above: f64,
    tie: f64,
}

impl Slopes {
    pub fn new(below: f64, above: f64, targets: Targets) -> Self {
        Self { below, above, tie: tie_distance(targets) }
    }

    /// The slopes of the `alpha` quantile, on the same labels.
    pub fn tilted(self, alpha: f64) -> Self {
        Self { below: alpha, above: 1.0 - alpha, ..self }
    }
}

impl Formula for Slopes {
    const IS_FLAT: bool = true;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        let (is_above, is_below) = (score - label > self.tie, label - score > self.tie);
        (f64::from(is_above) * self.above - f64::from(is_below) * self.below, 1.0)
    }
}

/// The share of the least gap between two labels within which a score ties with its label. At the
/// default learning rate, a score that sets out from the next label is there in 40 rounds.
const TIE_SHARE: f64 = 1.0 / 64.0;

/// How near its label a score must be for the row to pull neither way.
///
/// A row that is right must look different from one whose score is too high or too low. Otherwise
/// labels such as ratings can give all rows one gradient, and nothing splits. Equality is not
/// enough, since each round closes only a share of the distance.
fn tie_distance(Targets { labels, weights, .. }: Targets) -> f64 {
    let counts = |row: &usize| weights.at(*row) > 0.0;
    let mut sorted: Vec<f64> = (0..labels.len()).filter(counts).map(|row| labels[row]).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    // Where no label repeats, too few rows can tie to matter.
    if gaps.clone().all(|gap| gap > 0.0) {
        return 0.0;
    }
    gaps.filter(|&gap| gap > 0.0).reduce(f64::min).unwrap_or(0.0) * TIE_SHARE
}
