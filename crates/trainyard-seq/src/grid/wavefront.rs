use rayon::prelude::*;

use super::scan::{Axis, Point, Scan};

/// The points that lie the same number of steps from a scan's first point.
///
/// Their predecessors are all in the wavefront before, so they can be computed side by side.
#[derive(Clone, Debug)]
pub struct Wavefront<'a> {
    axes: &'a [Axis],
    /// The coordinates of every point, end to end.
    coords: Vec<usize>,
    indices: Vec<usize>,
}

impl Scan {
    /// The grid as successive wavefronts, from this scan's first point to its last.
    pub fn wavefronts(&self) -> impl Iterator<Item = Wavefront<'_>> {
        let mut front = Wavefront::new(self);
        let mut steps = 0..self.wavefront_count();
        std::iter::from_fn(move || {
            front.move_to(self, steps.next()?);
            Some(front.clone())
        })
    }

    pub(super) fn wavefront_count(&self) -> usize {
        if self.is_empty() { 0 } else { steps_across(&self.axes) + 1 }
    }
}

fn steps_across(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.len - 1).sum()
}

impl<'a> Wavefront<'a> {
    pub(super) fn new(scan: &'a Scan) -> Self {
        Self { axes: &scan.axes, coords: Vec::new(), indices: Vec::new() }
    }

    /// Becomes the wavefront `steps` from the first point, keeping the allocations.
    pub(super) fn move_to(&mut self, scan: &Scan, steps: usize) {
        self.coords.clear();
        self.indices.clear();
        if let Some(first) = scan.first() {
            self.spread(steps, 0, &mut vec![0; self.axes.len()], first);
        }
    }

    /// Adds a point for each way to spend `steps` on the axes from `from` on.
    fn spread(&mut self, steps: usize, from: usize, coords: &mut [usize], index: usize) {
        // Axes of length 1 stay at coordinate 0. Skipping them bounds the recursion by 63.
        let Some(at) = (from..self.axes.len()).find(|&at| self.axes[at].len > 1) else {
            self.coords.extend_from_slice(coords);
            self.indices.push(index);
            return;
        };
        let axis = self.axes[at];
        let fewest = steps.saturating_sub(steps_across(&self.axes[at + 1..]));
        for taken in fewest..=steps.min(axis.len - 1) {
            coords[at] = axis.coord_after(taken);
            let index = index.wrapping_add_signed(axis.jump * taken as isize);
            self.spread(steps - taken, at + 1, coords, index);
        }
    }

    /// The flat index of each point.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// The points, in the scan's order.
    pub fn points(&self) -> impl ExactSizeIterator<Item = Point<'_>> {
        (0..self.indices.len()).map(|at| self.point(at))
    }

    /// The points, on the caller's rayon pool.
    pub fn par_points(&self) -> impl IndexedParallelIterator<Item = Point<'_>> {
        (0..self.indices.len()).into_par_iter().map(|at| self.point(at))
    }

    #[inline]
    fn point(&self, at: usize) -> Point<'_> {
        let axes = self.axes;
        let coords = &self.coords[at * axes.len()..][..axes.len()];
        Point { axes, coords, index: self.indices[at] }
    }
}
