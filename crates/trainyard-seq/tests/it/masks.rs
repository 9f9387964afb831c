//! SpecAugment.

use std::collections::HashSet;

use ndarray::{Array2, ShapeBuilder};
use trainyard_seq::{Masks, SpecAugment};

/// The rows and the columns that are masked whole, once nothing else is seen to be.
fn masked(masks: &SpecAugment, shape: (usize, usize), seed: u64) -> [Vec<usize>; 2] {
    let (mut frames, mut by_columns) = (Array2::<u8>::ones(shape), Array2::<u8>::ones(shape.f()));
    masks.apply(frames.view_mut(), seed);
    masks.apply(by_columns.view_mut(), seed);
    assert_eq!(frames, by_columns);
    let rows = Vec::from_iter((0..shape.0).filter(|&at| frames.row(at).sum() == 0));
    let columns = Vec::from_iter((0..shape.1).filter(|&at| frames.column(at).sum() == 0));
    for ((row, column), &value) in frames.indexed_iter() {
        assert_eq!(value == 0, rows.contains(&row) || columns.contains(&column));
    }
    [rows, columns]
}

#[test]
fn a_mask_takes_every_width_and_place_within_its_limits() {
    let (time, frequency) = (Masks::new(1, 3, 100).unwrap(), Masks::new(1, 9, 40).unwrap());
    let draws = (0..500).map(|seed| masked(&SpecAugment { time, frequency }, (6, 5), seed));
    let (rows, columns): (HashSet<_>, HashSet<_>) = draws.map(|[a, b]| (a, b)).unzip();
    let runs = |length: usize, widest: usize| {
        let of_width = |width| (0..=length - width).map(move |at| Vec::from_iter(at..at + width));
        HashSet::from_iter((0..=widest).flat_map(of_width))
    };
    assert_eq!((rows, columns), (runs(6, 3), runs(5, 2)));
}

#[test]
fn the_masks_of_a_seed_never_change() {
    assert_eq!(masked(&SpecAugment::default(), (20, 13), 1), [[1, 2, 4, 5], [0, 1, 2, 3]]);
}

#[test]
fn the_defaults_leave_some_of_any_sequence() {
    for (seed, shape) in (0..200).zip([(1, 1), (2, 3), (12, 13), (90, 80)].into_iter().cycle()) {
        let [rows, columns] = masked(&SpecAugment::default(), shape, seed);
        assert!(rows.len() < shape.0 && columns.len() < shape.1);
    }
    SpecAugment::default().apply(Array2::<f32>::zeros((0, 0)).view_mut(), 0);
    assert!(Masks::new(1001, 1, 1).is_err() && Masks::new(1, 1, 101).is_err());
}
