use std::collections::HashSet;

use proptest::prelude::*;
use rayon::prelude::*;
use serde::Deserialize;
use trainyard_seq::Direction::{self, Backward, Forward};
use trainyard_seq::{Error, Point, Predecessors, Scan, SeqBuffer};

use crate::support::{on_threads, seeded};

#[derive(Deserialize)]
struct Vectors {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    shape: Vec<usize>,
    directions: Vec<i8>,
    reverse: bool,
    expected: Visits,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
struct Visits {
    order: Vec<Vec<usize>>,
    offsets: Vec<usize>,
}

impl Visits {
    fn push(&mut self, point: Point<'_>) {
        self.order.push(point.coords().to_vec());
        self.offsets.push(point.index());
    }
}

#[test]
fn every_way_to_walk_gives_the_pinned_order() {
    let vectors: Vectors =
        serde_json::from_str(include_str!("../vectors/scan_order.json")).unwrap();
    assert!(vectors.cases.len() > 200);
    for Case { name, shape, directions, reverse, expected } in vectors.cases {
        let directions: Vec<_> =
            directions.iter().map(|&sign| if sign > 0 { Forward } else { Backward }).collect();
        let scan = Scan::new(&shape, &directions).unwrap();
        let scan = if reverse { scan.reversed() } else { scan };

        let mut visits = Visits::default();
        scan.for_each(|point| visits.push(point));
        assert_eq!(visits, expected, "{name}");
        assert_eq!(scan.indices().collect::<Vec<_>>(), expected.offsets, "{name}");
        assert_eq!(scan.len(), expected.offsets.len(), "{name}");
        assert_eq!(scan.first(), expected.offsets.first().copied(), "{name}");
        assert_eq!(scan.last(), expected.offsets.last().copied(), "{name}");

        let mut cursor = scan.cursor();
        cursor.advance();
        cursor.restart();
        let mut visits = Visits::default();
        while let Some(point) = cursor.current() {
            assert!(!cursor.is_finished());
            visits.push(point);
            cursor.advance();
        }
        assert_eq!(visits, expected, "{name}");
        cursor.advance();
        assert!(cursor.is_finished(), "{name}");
    }
}

#[test]
fn surplus_directions_and_overflowing_shapes_are_refused() {
    let surplus = Error::SurplusDirections { directions: 2, axes: 1 };
    assert_eq!(Scan::new(&[3], &[Forward, Forward]), Err(surplus));
    for shape in [[usize::MAX, 2, 1], [0, usize::MAX / 2, 3]] {
        assert_eq!(Scan::new(&shape, &[]), Err(Error::TooLarge { shape: shape.to_vec() }));
    }
}

#[test]
fn all_directions_start_from_every_corner() {
    for axes in 0..6 {
        let start = |directions: Vec<_>| Scan::new(&vec![2; axes], &directions).unwrap().first();
        assert!(Direction::all(axes).map(start).eq((0..1 << axes).map(Some)));
    }
}

fn grids() -> impl Strategy<Value = (Vec<usize>, Vec<Direction>)> {
    let direction = prop_oneof![Just(Forward), Just(Backward)];
    prop::collection::vec((0..5_usize, direction), 0..6).prop_map(|axes| axes.into_iter().unzip())
}

/// Depends on the point, the old frame and each predecessor's axis.
fn mix(point: Point<'_>, predecessors: Predecessors<'_, u64>, frame: &mut [u64]) {
    for (at, value) in frame.iter_mut().enumerate() {
        *value += point.coords().iter().sum::<usize>() as u64;
        for before in predecessors.iter() {
            *value = (*value * 31 + before.map_or(7, |before| before[at])) % 1_000_003;
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn predecessors_are_one_step_back((shape, directions) in grids()) {
        let mut grid = SeqBuffer::filled(&shape, 2, usize::MAX).unwrap();
        let lookup = grid.clone();
        grid.recur(&directions, |point, frames, frame| {
            assert_eq!(lookup.index_of(point.coords()), Some(point.index()));
            for (axis, found) in point.predecessors().enumerate() {
                let mut coords = point.coords().to_vec();
                let back = if directions[axis] == Forward { -1 } else { 1 };
                coords[axis] = coords[axis].wrapping_add_signed(back);
                assert_eq!(found, lookup.index_of(&coords));
                assert_eq!(frames.along(axis).map(<[_]>::to_vec), found.map(|at| vec![at; 2]));
            }
            assert_eq!(point.predecessor(shape.len()), None);
            frame.fill(point.index());
        }).unwrap();
        prop_assert!(grid.frames().map(|frame| frame[1]).eq(0..grid.len()));
    }

    #[test]
    fn wavefronts_cover_the_grid_after_their_predecessors((shape, directions) in grids()) {
        let grid = SeqBuffer::filled(&shape, 1, ()).unwrap();
        let scan = grid.scan(&directions).unwrap();
        let (mut seen, mut previous) = (HashSet::new(), Vec::new());
        for front in scan.wavefronts() {
            for point in front.points() {
                prop_assert_eq!(grid.index_of(point.coords()), Some(point.index()));
                prop_assert!(point.predecessors().flatten().all(|at| previous.contains(&at)));
                prop_assert!(seen.insert(point.index()));
            }
            previous = front.par_points().map(Point::index).collect();
            prop_assert!(!previous.is_empty() && previous == front.indices());
        }
        prop_assert_eq!(seen.len(), grid.len());
    }
}

#[test]
fn a_parallel_recurrence_equals_the_serial_one() {
    for (shape, depth) in [(&[40, 50][..], 32), (&[12, 1, 9, 14], 16), (&[3, 0], 1), (&[], 900)] {
        for directions in Direction::all(shape.len()) {
            let len = shape.iter().product::<usize>() * depth;
            let mut serial = SeqBuffer::from_vec(shape, depth, (0..len as u64).collect()).unwrap();
            let mut parallel = serial.clone();
            serial.recur(&directions, mix).unwrap();
            on_threads(3, || parallel.par_recur(&directions, mix)).unwrap();
            assert_eq!(parallel, serial);
        }
    }
}
