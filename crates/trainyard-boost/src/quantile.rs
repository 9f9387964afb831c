//! The value that minimises the absolute or quantile loss of some rows.

/// The `alpha` quantile of values with positive weights; 0 if there are none. With equal weights
/// it interpolates at position `alpha * (n - 1)`.
pub(crate) fn quantile(rows: &mut [(f64, f64)], alpha: f64) -> f64 {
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

/// The share of the least gap between two labels within which a score ties with its label. At the
/// default learning rate, a score that sets out from the next label is there in 40 rounds.
const TIE_SHARE: f64 = 1.0 / 64.0;

/// How near its label a score must be for the row to pull neither way.
///
/// A row that is right must look different from one whose score is too high or too low. Otherwise
/// labels such as ratings can give all rows one gradient, and nothing splits. Equality is not
/// enough, since each round closes only a share of the distance.
pub(crate) fn tie_distance(labels: &[f64], weights: Option<&[f64]>) -> f64 {
    let counts = |row: &usize| weights.is_none_or(|weights| weights[*row] > 0.0);
    let mut sorted: Vec<f64> = (0..labels.len()).filter(counts).map(|row| labels[row]).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    // Where no label repeats, too few rows can tie to matter.
    if gaps.clone().all(|gap| gap > 0.0) {
        return 0.0;
    }
    gaps.filter(|&gap| gap > 0.0).reduce(f64::min).unwrap_or(0.0) * TIE_SHARE
}
