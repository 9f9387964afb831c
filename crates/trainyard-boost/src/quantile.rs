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
