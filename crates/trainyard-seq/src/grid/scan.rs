use std::iter;

use crate::size::volume;
use crate::{Error, Result};

/// The way a scan runs along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From coordinate 0 upward.
    #[default]
    Forward,
    /// From the last coordinate down to 0.
    Backward,
}

impl Direction {
    /// The other direction.
    pub fn flipped(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
        }
    }

    /// All 2^`axes` choices of directions, one for each corner of a grid; all forward comes first.
    pub fn all(axes: usize) -> impl Iterator<Item = Vec<Self>> {
        iter::successors(Some(vec![Self::Forward; axes]), |previous| {
            let axis = previous.iter().rposition(|&direction| direction == Self::Forward)?;
            let mut next = previous.clone();
            next[axis..].iter_mut().for_each(|direction| *direction = direction.flipped());
            Some(next)
        })
    }
}

/// One axis as a scan meets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub len: usize,
    /// The coordinate at which the scan enters.
    pub first: usize,
    /// What one step adds to the coordinate: 1 or -1.
    pub step: isize,
    /// What one step adds to the flat index.
    pub jump: isize,
}

impl Axis {
    fn flip(&mut self) {
        *self = Self { first: self.last(), step: -self.step, jump: -self.jump, len: self.len };
    }

    #[inline]
    pub fn coord_after(&self, steps: usize) -> usize {
        self.first.wrapping_add_signed(self.step * steps as isize)
    }

    #[inline]
    fn last(&self) -> usize {
        self.coord_after(self.len.saturating_sub(1))
    }
}

/// Moves `coords` and `index` on by one point. Returns false, back at the start, after the last.
#[inline(always)]
fn step(axes: &[Axis], coords: &mut [usize], index: &mut usize) -> bool {
    for (axis, coord) in axes.iter().zip(coords).rev() {
        if *coord != axis.last() {
            *coord = coord.wrapping_add_signed(axis.step);
            *index = index.wrapping_add_signed(axis.jump);
            return true;
        }
        *coord = axis.first;
        *index = index.wrapping_add_signed(-axis.jump * (axis.len as isize - 1));
    }
    false
}

/// An order in which to visit every point of a grid once: last axis fastest, each axis forward or
/// backward.
///
/// A grid without axes has one point; a grid with an empty axis has none.
///
/// ```
/// use trainyard_seq::{Direction, Scan};
///
/// let scan = Scan::new(&[2, 2], &[Direction::Backward])?;
/// assert_eq!(scan.indices().collect::<Vec<_>>(), [2, 3, 0, 1]);
/// scan.for_each(|point| println!("{:?} follows {:?}", point.coords(), point.predecessor(0)));
/// # Ok::<(), trainyard_seq::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    pub(super) axes: Vec<Axis>,
    len: usize,
}

impl Scan {
    /// A scan of `shape`. Axes beyond `directions` run forward; surplus directions are an error.
    pub fn new(shape: &[usize], directions: &[Direction]) -> Result<Self> {
        if directions.len() > shape.len() {
            let (directions, axes) = (directions.len(), shape.len());
            return Err(Error::SurplusDirections { directions, axes });
        }
        let len = volume(shape)?;
        let mut axes: Vec<_> =
            shape.iter().map(|&len| Axis { len, first: 0, step: 1, jump: 1 }).collect();
        for inner in (1..axes.len()).rev() {
            axes[inner - 1].jump = axes[inner].jump * axes[inner].len as isize;
        }
        for (axis, &direction) in axes.iter_mut().zip(directions) {
            if direction == Direction::Backward {
                axis.flip();
            }
        }
        Ok(Self { axes, len })
    }

    /// The same points in exactly the opposite order.
    #[must_use]
    pub fn reversed(mut self) -> Self {
        self.axes.iter_mut().for_each(Axis::flip);
        self
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether an axis is empty.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The flat index of the point visited first.
    pub fn first(&self) -> Option<usize> {
        let offset = |axis: &Axis| axis.first * axis.jump.unsigned_abs();
        (!self.is_empty()).then(|| self.axes.iter().map(offset).sum())
    }

    /// The flat index of the point visited last.
    pub fn last(&self) -> Option<usize> {
        self.first().map(|first| self.len - 1 - first)
    }

    /// Calls `visit` on every point in order. This is the fastest way through a grid.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Point<'_>)) {
        let Some(index) = self.first() else { return };
        // With a known number of axes the coordinates live in registers.
        match *self.axes {
            [] => visit(Point { axes: &[], coords: &[], index }),
            [a] => walk(&[a], &mut [a.first], index, visit),
            [a, b] => walk(&[a, b], &mut [a.first, b.first], index, visit),
            [a, b, c] => walk(&[a, b, c], &mut [a.first, b.first, c.first], index, visit),
            _ => walk(&self.axes, &mut self.cursor().coords, index, visit),
        }
    }

    /// The row-major flat index of every point, in order.
    pub fn indices(&self) -> impl Iterator<Item = usize> + use<> {
        let mut outer = self.axes.clone();
        let Axis { len, jump, .. } =
            outer.pop().unwrap_or(Axis { len: 1, first: 0, step: 1, jump: 1 });
        let mut coords: Vec<_> = outer.iter().map(|axis| axis.first).collect();
        iter::successors(self.first(), move |&row| {
            let mut next = row;
            step(&outer, &mut coords, &mut next).then_some(next)
        })
        .flat_map(move |row| (0..len as isize).map(move |at| row.wrapping_add_signed(at * jump)))
    }

    /// A position in this scan that the caller moves, starting at the first point.
    pub fn cursor(&self) -> Cursor<'_> {
        let mut cursor =
            Cursor { scan: self, coords: vec![0; self.axes.len()], index: 0, finished: true };
        cursor.restart();
        cursor
    }
}

#[inline(always)]
fn walk(axes: &[Axis], coords: &mut [usize], mut row: usize, mut visit: impl FnMut(Point<'_>)) {
    let inner = axes.len() - 1;
    let axis = axes[inner];
    loop {
        // The last axis has a stride of 1. A loop for each direction lets the compiler know it.
        let start = row - axis.first;
        let mut visit = |at| {
            coords[inner] = at;
            visit(Point { axes, coords, index: start + at });
        };
        if axis.step > 0 {
            (0..axis.len).for_each(&mut visit);
        } else {
            (0..axis.len).rev().for_each(&mut visit);
        }
        if !step(&axes[..inner], &mut coords[..inner], &mut row) {
            return;
        }
    }
}

/// A point of a grid, as a [`Scan`] reaches it.
#[derive(Clone, Copy, Debug)]
pub struct Point<'a> {
    pub(super) axes: &'a [Axis],
    pub(super) coords: &'a [usize],
    pub(super) index: usize,
}

impl<'a> Point<'a> {
    /// One coordinate for each axis.
    #[inline]
    pub fn coords(self) -> &'a [usize] {
        self.coords
    }

    /// The row-major flat index.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    /// The flat index of the neighbour along `axis` that the scan has already visited. `None` on
    /// the edge where the scan enters, and for an axis that the grid lacks.
    #[inline]
    pub fn predecessor(self, axis: usize) -> Option<usize> {
        let (axis, &coord) = self.axes.get(axis).zip(self.coords.get(axis))?;
        (coord != axis.first).then(|| self.index.wrapping_add_signed(-axis.jump))
    }

    /// The [`predecessor`](Self::predecessor) along each axis in turn.
    #[inline]
    pub fn predecessors(self) -> impl ExactSizeIterator<Item = Option<usize>> + 'a {
        (0..self.axes.len()).map(move |axis| self.predecessor(axis))
    }
}

/// A position in a [`Scan`], for loops that pause, stop early or start again.
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    scan: &'a Scan,
    coords: Vec<usize>,
    index: usize,
    finished: bool,
}

impl Cursor<'_> {
    /// The point under the cursor, or `None` once the scan is finished.
    #[inline]
    pub fn current(&self) -> Option<Point<'_>> {
        let point = Point { axes: &self.scan.axes, coords: &self.coords, index: self.index };
        (!self.finished).then_some(point)
    }

    /// Moves to the next point. A finished cursor stays finished.
    #[inline]
    pub fn advance(&mut self) {
        self.finished = self.finished || !step(&self.scan.axes, &mut self.coords, &mut self.index);
    }

    /// Whether every point has been visited.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// Goes back to the first point.
    pub fn restart(&mut self) {
        for (coord, axis) in self.coords.iter_mut().zip(&self.scan.axes) {
            *coord = axis.first;
        }
        self.index = self.scan.first().unwrap_or(0);
        self.finished = self.scan.is_empty();
    }
}
