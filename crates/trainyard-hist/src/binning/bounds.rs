//! Where to cut a column of numbers.

use std::cmp::Reverse;

use super::summary::Distinct;

/// Strictly increasing upper bounds, ending in infinity, for at most `max_bins` bins.
pub(super) fn find(distinct: &[Distinct], max_bins: usize, min_rows: u64) -> Vec<f64> {
    let one_bin_each = distinct.len() <= max_bins;
    let Plan { alone, mut runs } = isolate_heavy(distinct, max_bins, min_rows);
    let light = || distinct.iter().zip(&alone).filter(|(_, alone)| !**alone);
    let mut open_mass: u64 = light().map(|(value, _)| value.mass).sum();
    let mut open_bins = max_bins - (distinct.len() - light().count());
    let (mut rows, mut mass) = (0, 0);
    let mut bounds = Vec::new();
    for (index, pair) in distinct.windows(2).enumerate() {
        if !alone[index] {
            rows += pair[0].rows;
            mass += pair[0].mass;
            let is_full = one_bin_each || reaches_share(mass, open_mass, open_bins);
            if alone[index + 1] {
                runs -= 1;
            } else if !is_full || rows < min_rows || open_bins <= runs {
                continue;
            }
            open_mass -= mass;
            open_bins -= 1;
            (rows, mass) = (0, 0);
        }
        bounds.push(between(pair[0].value, pair[1].value));
    }
    if bounds.is_empty() && distinct.len() > 1 && max_bins > 1 {
        let middle = distinct.len() / 2;
        bounds.push(between(distinct[middle - 1].value, distinct[middle].value));
    }
    bounds.push(f64::INFINITY);
    bounds
}

struct Plan {
    /// The values that get a bin of their own.
    alone: Vec<bool>,
    /// Stretches of other values between them; each needs at least one bin.
    runs: usize,
}

/// Gives values with a mean bin's share their own bins, heaviest first, while the limit allows.
fn isolate_heavy(distinct: &[Distinct], max_bins: usize, min_rows: u64) -> Plan {
    let total = distinct.iter().map(|value| value.mass).sum();
    let is_heavy = |v: &Distinct| v.rows >= min_rows && reaches_share(v.mass, total, max_bins);
    let mut heavy: Vec<_> = (0..distinct.len()).filter(|&i| is_heavy(&distinct[i])).collect();
    heavy.sort_by_key(|&index| Reverse(distinct[index].mass));
    let mut plan = Plan { alone: vec![false; distinct.len()], runs: 1 };
    let mut bins = 1;
    for index in heavy {
        let is_light = |neighbour: usize| usize::from(plan.alone.get(neighbour) == Some(&false));
        let sides = is_light(index.wrapping_sub(1)) + is_light(index + 1);
        if bins + sides <= max_bins {
            plan.alone[index] = true;
            plan.runs = plan.runs + sides - 1;
            bins += sides;
        }
    }
    plan
}

fn reaches_share(mass: u64, total: u64, bins: usize) -> bool {
    u128::from(mass) * bins as u128 >= u128::from(total)
}

/// A bound that `low` is within and `high` is not.
fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}
