//! The engine's histograms and rows against plain loops.

use trainyard_base::testing::at_every_level;
use trainyard_hist::{
    BinParams, BinnedTable, Gradients, Leaves, Rule, SparseLayout, Subset, Sum, Test, TreeParams,
};

use crate::support::{KINDS, derivatives, grow, mixed_params, mixed_table, on_threads, uniform};

fn assert_plain_histogram(
    leaves: &Leaves,
    leaf: usize,
    binned: &BinnedTable,
    gradients: &Gradients,
) {
    let rows: Vec<_> = leaves.rows(leaf).unwrap().map(|row| row as u32).collect();
    assert!(rows.is_sorted());
    assert_eq!(
        leaves.totals(leaf).unwrap(),
        gradients.scale().totals(gradients.sum(&rows).unwrap())
    );
    let histogram = leaves.histogram(leaf).unwrap();
    for (feature, column) in binned.columns().iter().enumerate() {
        let mut plain = vec![Sum::default(); column.bin_count()];
        column.add_histogram(&rows, gradients, &mut plain).unwrap();
        assert!(histogram.sums(feature) == plain, "leaf {leaf}, feature {feature}");
    }
}

#[test]
fn every_store_and_cell_matches_a_plain_loop() {
    // Narrow cells, wide cells and no hessians; u8, u16 and u32 bins; one block and several.
    for (rows, columns, max_bins, has_hessians) in [
        (20_000, KINDS, 255, true),
        (700, 90, 255, true),
        (9000, KINDS, 1000, false),
        (70_000, 4, 70_000, true),
    ] {
        let table = mixed_table(rows, columns, 1);
        let params = BinParams { max_bins, min_rows_per_bin: 1, ..mixed_params(columns) };
        let binned = BinnedTable::fit(&table, None, &params).unwrap();
        let (gradients, hessians) = derivatives(&table, 1);
        let hessians = has_hessians.then_some(&hessians[..]);
        let rounded = Gradients::new(&gradients, hessians).unwrap();
        let bag: Vec<_> = (0..rows).map(|row| row % 7 != 0).collect();
        for (sparse_layout, threads) in
            [(SparseLayout::Auto, 1), (SparseLayout::Rows, 3), (SparseLayout::Ordered, 2)]
        {
            on_threads(threads, || {
                let params = TreeParams { max_leaves: 3, sparse_layout, ..TreeParams::default() };
                let mut leaves = Leaves::new(&binned, &params).unwrap();
                leaves
                    .start(&gradients, hessians, Subset { rows: Some(&bag), ..Subset::default() })
                    .unwrap();
                let root = leaves.histogram(0).unwrap();
                assert_eq!(grow(&mut leaves, |_, _| {}).len(), 2);
                (0..3).for_each(|leaf| assert_plain_histogram(&leaves, leaf, &binned, &rounded));
                let [a, b, c] = [0, 1, 2].map(|leaf| leaves.histogram(leaf).unwrap());
                assert!(root - &c == a + &b, "the children add up to the parent");
            });
        }
    }
}

#[test]
fn threads_layouts_and_the_memory_limit_change_no_split() {
    let (rows, columns) = (30_000, 3 * KINDS);
    let table = mixed_table(rows, columns, 2);
    let binned = BinnedTable::fit(&table, None, &mixed_params(columns)).unwrap();
    let (gradients, hessians) = derivatives(&table, 2);
    let features: Vec<_> = (0..columns).map(|column| column % 4 != 1).collect();
    let run = |threads, sparse_layout, histogram_bytes| {
        on_threads(threads, || {
            let params = TreeParams {
                max_leaves: 60,
                max_depth: Some(7),
                sparse_layout,
                histogram_bytes,
                ..TreeParams::default()
            };
            let mut leaves = Leaves::new(&binned, &params).unwrap();
            [None, Some(&features[..])].map(|features| {
                leaves
                    .start(&gradients, Some(&hessians), Subset { features, ..Subset::default() })
                    .unwrap();
                grow(&mut leaves, |_, _| {})
            })
        })
    };
    let expected = run(1, SparseLayout::Auto, 1 << 30);
    assert_eq!(expected[0].len(), 59);
    assert!(expected[1].iter().all(|(_, split)| features[split.rule.feature]));
    assert!(run(7, SparseLayout::Rows, 0) == expected);
    assert!(run(2, SparseLayout::Ordered, 100_000) == expected);
}

#[test]
fn expected_splits_change_nothing_even_when_they_do_not_come() {
    let (rows, columns) = (20_000, 2 * KINDS);
    let table = mixed_table(rows, columns, 4);
    let binned = BinnedTable::fit(&table, None, &mixed_params(columns)).unwrap();
    let (gradients, hessians) = derivatives(&table, 4);
    let rounded = Gradients::new(&gradients, Some(&hessians)).unwrap();
    let run = |threads, histogram_bytes| {
        on_threads(threads, || {
            let params = TreeParams { max_leaves: 24, histogram_bytes, ..TreeParams::default() };
            let mut leaves = Leaves::new(&binned, &params).unwrap();
            leaves.start(&gradients, Some(&hessians), Subset::default()).unwrap();
            let mut offers = Vec::new();
            while leaves.count() < params.max_leaves {
                let best = |leaf| Some((leaf, leaves.best_split(leaf)?.clone()));
                let mut ranked: Vec<_> = (0..leaves.count()).filter_map(best).collect();
                ranked.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
                leaves.expect_splits(ranked.iter().map(|offer| offer.0)).unwrap();
                let (leaf, best) = &ranked[leaves.count() % 2 % ranked.len()];
                let other = Rule { feature: 0, test: Test::AtMost { bin: 99, missing_left: true } };
                if leaves.count().is_multiple_of(5) {
                    assert_plain_histogram(&leaves, *leaf, &binned, &rounded);
                    leaves.split(*leaf, &other).unwrap();
                } else {
                    leaves.split(*leaf, &best.rule).unwrap();
                }
                offers.push(ranked);
            }
            let numbers: Vec<_> = (0..leaves.count()).map(|leaf| leaf as f64).collect();
            let mut scores = vec![0.0; rows];
            leaves.add_to_scores(&numbers, &mut scores).unwrap();
            (offers, scores)
        })
    };
    let expected = run(1, 1 << 30);
    assert!(run(3, 1 << 30) == expected);
    assert!(run(5, 1 << 20) == expected);
}

#[test]
fn any_rule_moves_the_rows_that_fail_it() {
    assert_rules_move_rows(70_001, 255);
    at_every_level(|| [255, 1000].into_iter().for_each(|bins| assert_rules_move_rows(4001, bins)));
}

fn assert_rules_move_rows(rows: usize, max_bins: usize) {
    let table = mixed_table(rows, KINDS, 3);
    let params = BinParams { max_bins, ..mixed_params(KINDS) };
    let binned = BinnedTable::fit(&table, None, &params).unwrap();
    let mut leaves = Leaves::new(&binned, &TreeParams::default()).unwrap();
    let bag: Vec<_> = (0..rows).map(|row| row % 3 != 0).collect();
    leaves
        .start(&derivatives(&table, 3).0, None, Subset { rows: Some(&bag), ..Subset::default() })
        .unwrap();
    let at_most =
        |feature, bin, missing_left| Rule { feature, test: Test::AtMost { bin, missing_left } };
    let splits = [
        (0, at_most(2, 100, true)),
        (1, at_most(5, 2, false)),
        (0, Rule { feature: 4, test: Test::OneOf(vec![0, 5, 9]) }),
        (3, at_most(6, 1, false)),
        (2, at_most(8, 0, false)),
        // Leaves whose rows lie far apart.
        (0, at_most(0, 200, false)),
        (6, at_most(2, 50, false)),
        (6, at_most(3, 9, true)),
    ];
    let mut expected = vec![0.0; rows];
    for (leaf, rule) in &splits {
        let right = leaves.split(*leaf, rule).unwrap();
        let missing = binned.mappers()[rule.feature].missing_bin();
        for (row, place) in
            expected.iter_mut().enumerate().filter(|(_, place)| **place == *leaf as f64)
        {
            let found = binned.columns()[rule.feature].get(row).unwrap();
            let is_left = match &rule.test {
                Test::AtMost { missing_left, .. } if missing == Some(found) => *missing_left,
                Test::AtMost { bin, .. } => found <= *bin,
                Test::OneOf(bins) => bins.contains(&found),
            };
            *place = if is_left { *leaf } else { right } as f64;
        }
    }
    let numbers = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let (mut grown, mut replayed) = (vec![0.0; rows], vec![0.0; rows]);
    leaves.add_to_scores(&numbers, &mut grown).unwrap();
    binned.add_to_scores(&splits, &numbers, &mut replayed).unwrap();
    assert!(grown == expected && replayed == expected);
    for (leaf, number) in numbers.into_iter().enumerate() {
        let members = || (0..rows).filter(|&row| bag[row] && expected[row] == number);
        assert!(leaves.rows(leaf).unwrap().eq(members()));
        assert_eq!(leaves.totals(leaf).unwrap().count, members().count());
    }
}

#[test]
fn rounding_keeps_small_values_beside_huge_ones() {
    let mut next = uniform(4);
    let mut values: Vec<_> = (0..50_000).map(|_| (0.5 + next()) as f32).collect();
    let rows: Vec<u32> = (1..100).collect();
    let exact: f64 = rows.iter().map(|&row| f64::from(values[row as usize])).sum();
    for (first, tolerance) in [(1.0, 1e-4), (1e3, 1e-9), (1e9, 1e-5)] {
        values[0] = first;
        let gradients = Gradients::new(&values, Some(&values)).unwrap();
        let totals = gradients.scale().totals(gradients.sum(&rows).unwrap());
        assert!((totals.gradient / exact - 1.0).abs() < tolerance, "{first}: {totals:?}");
        assert!((totals.hessian / exact - 1.0).abs() < tolerance, "{first}: {totals:?}");
    }
}

#[test]
fn extreme_values_in_one_bin_overflow_no_field() {
    let rows = 40_000;
    let table = ndarray::Array2::from_shape_fn((rows, 1), |(row, _)| f32::from(row >= 30_000));
    let binned = BinnedTable::fit(&table, None, &BinParams::default()).unwrap();
    let mut leaves = Leaves::new(&binned, &TreeParams::default()).unwrap();
    for gradient in [1.0, -1.0, f32::MAX, -f32::MIN_POSITIVE] {
        leaves.start(&vec![gradient; rows], Some(&vec![1.0; rows]), Subset::default()).unwrap();
        let bin = leaves.histogram(0).unwrap().totals(0).next().unwrap();
        assert_eq!((bin.count, bin.hessian), (30_000, 30_000.0));
        assert!((bin.gradient / f64::from(gradient) / 30_000.0 - 1.0).abs() < 1e-6);
    }
}
