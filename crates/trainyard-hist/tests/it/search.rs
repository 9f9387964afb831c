//! The split search against trying every split in floating point.

use proptest::prelude::*;
use trainyard_hist::{
    BinMapper, BinParams, BinnedTable, Leaves, Monotone, Rule, Split, SplitParams, Subset, Table,
    Test, Totals, TreeParams,
};

use crate::support::{KINDS, derivatives, grow, mixed_params, mixed_table, seeded};

fn total<'a>(bins: impl IntoIterator<Item = &'a Totals>) -> Totals {
    bins.into_iter().fold(Totals::default(), |a, b| Totals {
        gradient: a.gradient + b.gradient,
        hessian: a.hessian + b.hessian,
        count: a.count + b.count,
    })
}

fn value_and_score(totals: Totals, l1: f64, l2: f64) -> (f64, f64) {
    let shrunk = totals.gradient.signum() * (totals.gradient.abs() - l1).max(0.0);
    (-shrunk / (totals.hessian + l2), shrunk * shrunk / (totals.hessian + l2))
}

/// Every set of bins that may go left, with its L2 penalty.
fn candidates(bins: &[Totals], mapper: &BinMapper, params: &SplitParams) -> Vec<(Vec<usize>, f64)> {
    if !mapper.is_categorical() {
        let with_missing = |left: Vec<usize>| {
            [
                left.clone(),
                left.into_iter().chain(mapper.missing_bin().map(|bin| bin as usize)).collect(),
            ]
        };
        let lefts = (0..mapper.bounds().len()).flat_map(|last| with_missing((0..=last).collect()));
        return lefts.map(|left| (left, params.l2)).collect();
    }
    if bins.len() <= params.max_one_hot_bins {
        return (0..bins.len() - 1).map(|bin| (vec![bin], params.l2)).collect();
    }
    let mut ranked: Vec<_> =
        (0..bins.len() - 1).filter(|&bin| bins[bin].count >= params.min_category_rows).collect();
    let ratio = |bin: usize| bins[bin].gradient / (bins[bin].hessian + params.category_smoothing);
    ranked.sort_by(|&a, &b| ratio(a).total_cmp(&ratio(b)));
    let mut sets = Vec::new();
    for _ in 0..2 {
        let mut tried = 0;
        for size in 1..=params.max_category_set.min(ranked.len().div_ceil(2)) {
            let left = total(ranked[..size].iter().map(|&bin| &bins[bin]));
            let is_large = left.count >= params.min_rows && left.hessian >= params.min_hessian;
            if is_large
                && (left.count - tried).min(total(bins).count - left.count)
                    >= params.min_category_group
            {
                tried = left.count;
                sets.push((ranked[..size].to_vec(), params.l2 + params.category_l2));
            }
        }
        ranked.reverse();
    }
    sets
}

fn best_gain(
    leaves: &Leaves,
    leaf: usize,
    binned: &BinnedTable,
    params: &SplitParams,
) -> Option<f64> {
    let histogram = leaves.histogram(leaf).unwrap();
    let own = value_and_score(leaves.totals(leaf).unwrap(), params.l1, params.l2).1;
    let mut gains = Vec::new();
    for (feature, mapper) in binned.mappers().iter().enumerate() {
        let bins: Vec<_> = histogram.totals(feature).collect();
        for (left, l2) in candidates(&bins, mapper, params) {
            let sides = [true, false].map(|side| {
                total(
                    (0..bins.len()).filter(|bin| left.contains(bin) == side).map(|bin| &bins[bin]),
                )
            });
            let [left, right] = sides.map(|side| value_and_score(side, params.l1, l2));
            let breaks = if left.0 > right.0 { Monotone::Increasing } else { Monotone::Decreasing };
            if sides
                .iter()
                .all(|side| side.count >= params.min_rows && side.hessian >= params.min_hessian)
                && !params.monotone.contains(&(feature, breaks))
            {
                gains.push(left.1 + right.1 - own);
            }
        }
    }
    gains.into_iter().filter(|&gain| gain > params.min_gain).reduce(f64::max)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_best_split_is_the_best_of_all(
        rows in 30..900usize, seed in 0..1000u64, has_hessians: bool, constrained: bool,
        min_rows in 1..30usize, min_hessian in 0.0..8.0, min_gain in 0.01..1.0,
        l1 in prop_oneof![Just(0.0), 0.0..3.0], l2 in prop_oneof![Just(0.0), 0.0..30.0],
        max_category_set in 1..12usize, min_category_group in 1..40usize,
    ) {
        let table = mixed_table(rows, KINDS, seed);
        let binned = BinnedTable::fit(&table, None, &BinParams { max_bins: 37, ..mixed_params(KINDS) }).unwrap();
        let (gradients, hessians) = derivatives(&table, seed);
        let monotone = [(0, Monotone::Increasing), (1, Monotone::Decreasing), (2, Monotone::Increasing)];
        let monotone = if constrained { monotone.to_vec() } else { Vec::new() };
        let split = SplitParams { min_rows, min_hessian, min_gain, l1, l2, monotone, max_category_set, min_category_group, min_category_rows: 3, ..SplitParams::default() };
        // Below the root, constraints also bound the values, which this oracle does not follow.
        let params = TreeParams { max_leaves: if constrained { 2 } else { 10 }, split, ..TreeParams::default() };
        let mut leaves = Leaves::new(&binned, &params).unwrap();
        leaves.start(&gradients, has_hessians.then_some(&hessians), Subset::default()).unwrap();
        grow(&mut leaves, |leaves, leaf| {
            if leaves.count() < params.max_leaves {
                let (ours, plain) = (leaves.best_split(leaf), best_gain(leaves, leaf, &binned, &params.split));
                assert!((ours.map_or(0.0, |split| split.gain) - plain.unwrap_or(0.0)).abs() < 1e-9, "{ours:?} {plain:?}");
            }
        });
    }
}

#[test]
fn ties_go_to_the_lower_feature_and_the_higher_threshold() {
    let values: Vec<_> = (0..60).map(f64::from).collect();
    let binned = BinnedTable::fit(
        Table::from_columns(&[&values, &values]).unwrap(),
        None,
        &BinParams { min_rows_per_bin: 1, ..BinParams::default() },
    )
    .unwrap();
    let gradients: Vec<_> = (0..60).map(|row| if row < 30 { -1.0 } else { 1.0 }).collect();
    let bag: Vec<_> = (0..60).map(|row| !(20..40).contains(&row)).collect();
    let mut leaves = Leaves::new(&binned, &TreeParams::default()).unwrap();
    leaves.start(&gradients, None, Subset { rows: Some(&bag), ..Subset::default() }).unwrap();
    let split = leaves.best_split(0).unwrap();
    assert_eq!(
        (split.rule.feature, &split.rule.test),
        (0, &Test::AtMost { bin: 39, missing_left: false })
    );
    assert_eq!((split.gain, split.left.gradient, split.right.count), (40.0, -20.0, 20));
}

#[test]
fn equal_gradients_gain_nothing() {
    let table = mixed_table(500, KINDS, 5);
    let binned = BinnedTable::fit(&table, None, &mixed_params(KINDS)).unwrap();
    let mut leaves = Leaves::new(&binned, &TreeParams::default()).unwrap();
    leaves.start(&[0.1; 500], Some(&[0.3; 500]), Subset::default()).unwrap();
    assert_eq!(leaves.best_split(0), None);
}

/// The root's best split, where each row's gradient is -1 if it is among the first `low`, else 1.
fn root_split(
    columns: &[Vec<f64>],
    low: usize,
    bins: &BinParams,
    split: SplitParams,
) -> Option<Split> {
    let slices: Vec<_> = columns.iter().map(Vec::as_slice).collect();
    let binned = BinnedTable::fit(Table::from_columns(&slices).unwrap(), None, bins).unwrap();
    let gradients: Vec<_> =
        (0..binned.rows()).map(|row| if row < low { -1.0 } else { 1.0 }).collect();
    let mut leaves = Leaves::new(&binned, &TreeParams { split, ..TreeParams::default() }).unwrap();
    leaves.start(&gradients, None, Subset::default()).unwrap();
    leaves.best_split(0).cloned()
}

/// So many rows of 0, then of 1, and so on.
fn runs(counts: &[usize]) -> Vec<f64> {
    counts.iter().zip(0..).flat_map(|(&count, value)| vec![f64::from(value); count]).collect()
}

#[test]
fn ties_go_to_the_lower_feature_however_columns_are_stored() {
    let bins = BinParams { max_bins: 1000, min_rows_per_bin: 1, ..BinParams::default() };
    let (narrow, wide) = (runs(&[300; 2]), runs(&[1; 600]));
    for columns in [[narrow.clone(), wide.clone()], [wide, narrow]] {
        let split = root_split(&columns, 300, &bins, SplitParams::default());
        assert_eq!(split.unwrap().rule.feature, 0);
    }
}

#[test]
fn the_least_numbers_of_rows_are_just_enough() {
    let split = |rare| {
        root_split(&[runs(&[rare, 100])], rare, &BinParams::default(), SplitParams::default())
    };
    assert!(split(20).is_some() && split(19).is_none());

    let bins = BinParams { categorical: vec![0], ..BinParams::default() };
    let params = SplitParams { min_category_group: 100, ..SplitParams::default() };
    let split = |counts: &[usize]| root_split(&[runs(counts)], counts[0], &bins, params.clone());
    assert!(split(&[100, 20, 20, 20, 20, 20]).is_some());
    assert!(split(&[100, 20, 20, 20, 20, 19]).is_none());
}

#[test]
fn missing_categories_stay_right() {
    let column = [vec![f64::NAN; 50], runs(&[50; 2])].concat();
    let bins = BinParams { categorical: vec![0], ..BinParams::default() };
    let split = root_split(&[column], 50, &bins, SplitParams::default()).unwrap();
    assert_eq!(split.rule.test, Test::OneOf(vec![0]));
}

#[test]
fn constraints_and_the_largest_step_bound_the_values_of_all_leaves() {
    let columns = [runs(&[50; 2]), runs(&[25; 2]).repeat(2)];
    let slices = [&columns[0][..], &columns[1]];
    let table = Table::from_columns(&slices).unwrap();
    let binned = BinnedTable::fit(table, None, &BinParams::default()).unwrap();
    let values = |split| {
        // Unconstrained, the four quarters would have the opposite values.
        let gradients: Vec<_> = [9.0, -1.0, 1.0, -9.0].iter().flat_map(|&one| [one; 25]).collect();
        let mut leaves =
            Leaves::new(&binned, &TreeParams { split, ..TreeParams::default() }).unwrap();
        leaves.start(&gradients, None, Subset::default()).unwrap();
        for (leaf, feature) in [(0, 0), (0, 1), (1, 1)] {
            let test = Test::AtMost { bin: 0, missing_left: false };
            leaves.split(leaf, &Rule { feature, test }).unwrap();
        }
        [0, 2, 1, 3].map(|leaf| leaves.value(leaf).unwrap())
    };
    let monotone = vec![(0, Monotone::Increasing)];
    assert_eq!(values(SplitParams { monotone, ..SplitParams::default() }), [-9.0, 0.0, 0.0, 9.0]);
    let max_step = Some(2.0);
    assert_eq!(values(SplitParams { max_step, ..SplitParams::default() }), [-2.0, 1.0, -1.0, 2.0]);
}

#[test]
fn a_leaf_without_curvature_takes_no_step() {
    let binned = BinnedTable::fit(&mixed_table(50, KINDS, 5), None, &mixed_params(KINDS)).unwrap();
    let mut leaves = Leaves::new(&binned, &TreeParams::default()).unwrap();
    leaves.start(&[1.0; 50], Some(&[0.0; 50]), Subset::default()).unwrap();
    assert_eq!(leaves.value(0), Ok(0.0));
}
