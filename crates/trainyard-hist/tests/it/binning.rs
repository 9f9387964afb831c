//! Binning gives one answer, however the values arrive.

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, s};
use proptest::prelude::*;
use trainyard_hist::{BinMapper, BinParams, BinnedTable, Shape, Survey, Table};

use crate::support::{KINDS, mixed_params, mixed_table, on_threads, seeded, uniform};

fn compress(lines: ArrayView2<f64>) -> (Vec<usize>, Vec<u32>, Vec<f64>) {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for line in lines.rows() {
        for (index, &value) in (0..).zip(line).filter(|(_, value)| **value != 0.0) {
            indices.push(index);
            values.push(value);
        }
        offsets.push(values.len());
    }
    (offsets, indices, values)
}

fn one_column(values: &[f64], weights: Option<&[f64]>, params: &BinParams) -> BinMapper {
    BinnedTable::fit(Table::from_columns(&[values]).unwrap(), weights, params).unwrap().mappers()[0]
        .clone()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_layout_and_chunking_gives_the_same_bins(
        rows in 1..2500usize, max_bins in 1..600usize, sample_rows in 20..4000usize, chunk in 1..900usize,
        weighting in 0..3, seed in 0..1000u64,
    ) {
        let columns = 2 * KINDS;
        let mut table = mixed_table(rows, columns, seed);
        // Sorted rows would fool a sample taken from the first chunks.
        let mut sorted = table.column(0).to_vec();
        sorted.sort_by(f64::total_cmp);
        table.column_mut(0).assign(&ndarray::aview1(&sorted));
        let mut next = uniform(seed);
        let weights: Vec<_> = (0..rows).map(|row| if row % 5 == 1 { 0.0 } else { next() + 0.01 }).collect();
        let weights = (weighting > 0).then_some(&weights[..]);
        let params = BinParams { max_bins, sample_rows, seed, weighted_quantiles: weighting == 2, ..mixed_params(columns) };
        let whole = BinnedTable::fit(&table, weights, &params).unwrap();
        for ((row, column), &value) in table.indexed_iter() {
            prop_assert_eq!(whole.columns()[column].get(row), Some(whole.mappers()[column].bin(value)));
        }
        prop_assert!(whole.mappers().iter().all(|mapper| mapper.bounds().len() <= max_bins));

        let mut by_column = Array2::zeros((rows, columns).f());
        by_column.assign(&table);
        let slices: Vec<_> = by_column.columns().into_iter().map(|column| column.to_slice().unwrap()).collect();
        let (csr, csc, shape) = (compress(table.view()), compress(table.t()), Shape { rows, columns });
        let flipped = table.slice(s![..;-1, ..]).as_standard_layout().into_owned();
        for other in [
            Table::from(&by_column),
            Table::from(flipped.slice(s![..;-1, ..])),
            Table::from_columns(&slices).unwrap(),
            Table::from_csr(shape, &csr.0, &csr.1, &csr.2).unwrap(),
            Table::from_csc(shape, &csc.0, &csc.1, &csc.2).unwrap(),
        ] {
            prop_assert!(on_threads(3, || BinnedTable::fit(other, weights, &params).unwrap()) == whole);
        }
        prop_assert!(BinnedTable::fit(&table.mapv(|value| value as f32), weights, &params).unwrap() == whole);

        let mut survey = Survey::new(columns, params).unwrap();
        for (index, part) in table.axis_chunks_iter(Axis(0), chunk).enumerate() {
            survey.add(part, weights.map(|weights| &weights[index * chunk..][..part.nrows()])).unwrap();
        }
        let mut chunked = BinnedTable::new(survey.finish().unwrap());
        table.axis_chunks_iter(Axis(0), chunk).for_each(|part| chunked.append(part).unwrap());
        prop_assert!(chunked == whole);
        prop_assert!(serde_json::from_str::<BinnedTable>(&serde_json::to_string(&whole).unwrap()).unwrap() == whole);
    }

    #[test]
    fn a_value_and_its_bin_are_on_the_same_side_of_every_bound(
        values in prop::collection::vec(prop::num::f64::ANY, 1..300), max_bins in 2..300usize,
    ) {
        let mapper = BinMapper::fit(&values, max_bins).unwrap();
        prop_assert!(mapper.bounds().is_sorted_by(|a, b| a < b));
        let near = |&bound: &f64| [(bound as f32).next_down(), bound as f32, (bound as f32).next_up()];
        let narrow: Vec<f32> = mapper.bounds().iter().flat_map(near).collect();
        let wide: Vec<f64> = mapper.bounds().iter().flat_map(|b| [b.next_down(), *b, b.next_up()]).collect();
        let mut binned = BinnedTable::new(vec![mapper.clone()]);
        binned.append(Table::from_columns(&[&narrow]).unwrap()).unwrap();
        binned.append(Table::from_columns(&[&wide]).unwrap()).unwrap();
        for (row, value) in narrow.iter().map(|&value| f64::from(value)).chain(wide).enumerate() {
            let bin = binned.columns()[0].get(row).unwrap() as usize;
            prop_assert!(mapper.bounds().iter().enumerate().all(|(at, &bound)| (value <= bound) == (bin <= at)));
        }
    }
}

#[test]
fn a_sample_never_hides_a_rare_value() {
    let params = BinParams { sample_rows: 50, ..BinParams::default() };
    for (usual, rare) in
        [(0.0, 1.0), (0.0, -1.0), (2.0, f64::NAN), (f64::NAN, 2.0), (f64::MAX, f64::INFINITY)]
    {
        let mut values = vec![usual; 10_000];
        values[4321] = rare;
        let mapper = one_column(&values, None, &params);
        assert_ne!(mapper.bin(usual), mapper.bin(rare), "{usual} and {rare}");
    }
    for (usual, rare) in [(0.0, 1.0), (5.0, 2.0), (2.0, f64::NAN), (f64::NAN, 2.0), (-1.0, 0.0)] {
        let mut values = vec![usual; 10_000];
        values[4321] = rare;
        let mapper =
            one_column(&values, None, &BinParams { categorical: vec![0], ..params.clone() });
        assert_ne!(mapper.bin(usual), mapper.bin(rare), "categories {usual} and {rare}");
    }
}

#[test]
fn weighted_quantiles_hold_equal_weight() {
    let values: Vec<_> = (0..100).map(f64::from).collect();
    let weights: Vec<_> = (0..100).map(|row| if row < 25 { 3.0 } else { 1.0 }).collect();
    let params = BinParams { max_bins: 2, ..BinParams::default() };
    assert_eq!(one_column(&values, Some(&weights), &params).bounds()[0], 49.5);
    let params = BinParams { weighted_quantiles: true, ..params };
    assert_eq!(one_column(&values, Some(&weights), &params).bounds()[0], 24.5);
}

#[test]
fn rare_and_unseen_categories_join_the_missing_ones() {
    let values =
        [[4.0; 9], [2e9; 9], [7.0, 7.0, 7.0, 7.0, 8.0, -1.0, -1.0, -1.0, f64::NAN]].concat();
    let mapper =
        one_column(&values, None, &BinParams { categorical: vec![0], ..BinParams::default() });
    assert_eq!(
        [0, 1, 2, 3].map(|bin| mapper.category(bin)),
        [Some(4), Some(7), Some(2_000_000_000), None]
    );
    assert_eq!(
        [4.0, 7.0, 2e9, 8.0, 5.0, -1.0, f64::NAN].map(|code| mapper.bin(code)),
        [0, 1, 2, 3, 3, 3, 3]
    );
}

#[test]
fn heavy_values_get_their_own_bins_and_the_others_share_the_rest() {
    let bounds = |counts: &[&[usize]], max_bins, min_rows_per_bin| {
        let repeat = |(count, value): (usize, u8)| vec![f64::from(value); count];
        let values: Vec<_> = counts.concat().into_iter().zip(0..).flat_map(repeat).collect();
        let params = BinParams { max_bins, min_rows_per_bin, ..BinParams::default() };
        one_column(&values, None, &params).bounds().split_last().unwrap().1.to_vec()
    };
    assert_eq!(bounds(&[&[1; 20], &[100], &[1; 20]], 5, 1), [9.5, 19.5, 20.5, 30.5]);
    // A bin is kept back for the two values above the heavy one.
    assert_eq!(bounds(&[&[1; 38], &[100], &[1; 2]], 4, 1), [13.5, 37.5, 38.5]);
    assert_eq!(bounds(&[&[1, 100, 1, 90, 1]], 5, 1), [0.5, 1.5, 2.5, 3.5]);
    assert_eq!(bounds(&[&[1, 100, 1, 90, 1]], 4, 1), [0.5, 1.5, 3.5]);
    assert_eq!(bounds(&[&[1, 100, 1, 90, 1]], 3, 1), [0.5, 1.5]);
    assert_eq!(bounds(&[&[1, 100, 1]], 2, 1), [1.5]);
    // Too few rows for two bins still do not make a column look constant.
    assert_eq!(bounds(&[&[1; 4]], 255, 5), [1.5]);
}

#[test]
fn threads_that_share_the_rows_give_the_same_bins() {
    let table = mixed_table(25_000, KINDS, 5);
    let params = BinParams { sample_rows: 3000, ..mixed_params(KINDS) };
    let (offsets, indices, values) = compress(table.view());
    let shape = Shape { rows: table.nrows(), columns: KINDS };
    let sparse = Table::from_csr(shape, &offsets, &indices, &values).unwrap();
    let expected = on_threads(1, || BinnedTable::fit(sparse, None, &params).unwrap());
    for layout in [Table::from(&table), sparse] {
        assert!(on_threads(3, || BinnedTable::fit(layout, None, &params).unwrap()) == expected);
    }
}

#[test]
fn a_coarser_table_is_its_own_mappers_binning() {
    let values = mixed_table(3000, KINDS, 5);
    let fine = BinnedTable::fit(Table::from(&values), None, &mixed_params(KINDS)).unwrap();
    for phase in 0..3 {
        let coarse = fine.coarser(20, phase);
        for (index, (mapper, column)) in coarse.mappers().iter().zip(coarse.columns()).enumerate() {
            assert!(mapper.is_categorical() || mapper.bin_count() <= 24);
            for (row, &value) in values.column(index).iter().enumerate() {
                assert_eq!(column.get(row), Some(mapper.bin(value)));
            }
        }
    }
    assert_ne!(fine.coarser(20, 0), fine.coarser(20, 1));
    assert_eq!(fine.coarser(usize::MAX, 1), fine);
}

#[test]
fn columns_are_replaced_or_added() {
    let (a, b, c) = ([1.0, 2.0, 3.0], [5.0, 5.0, 4.0], [0.0, 9.0, 0.0]);
    let params = BinParams { min_rows_per_bin: 1, ..BinParams::default() };
    let binned = |columns: &[&[f64]]| {
        BinnedTable::fit(Table::from_columns(columns).unwrap(), None, &params).unwrap()
    };
    let mut table = binned(&[&a, &b]);
    assert!(table.put_columns(&[0], binned(&[&a[..2]])).is_err());
    assert!(table.put_columns(&[3], binned(&[&a])).is_err());
    table.put_columns(&[0, 2], binned(&[&c, &a])).unwrap();
    assert_eq!(table, binned(&[&c, &b, &a]));
}
