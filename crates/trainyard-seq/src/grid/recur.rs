use rayon::prelude::*;

use super::{Direction, Point, SeqBuffer, Wavefront};
use crate::Result;

/// The fewest values of one wavefront that are worth handing to a thread.
const TASK_VALUES: usize = 256;

/// The frames that a recurrence has already computed next to the current point.
#[derive(Clone, Copy, Debug)]
pub struct Predecessors<'a, T> {
    point: Point<'a>,
    depth: usize,
    /// The buffer's values before and after the current frame.
    before: &'a [T],
    after: &'a [T],
}

impl<'a, T> Predecessors<'a, T> {
    /// The frame one step back along `axis`, or `None` on the edge where the scan enters.
    #[inline]
    pub fn along(&self, axis: usize) -> Option<&'a [T]> {
        let index = self.point.predecessor(axis)?;
        let values = match index.checked_sub(self.point.index() + 1) {
            Some(beyond) => &self.after[beyond * self.depth..],
            None => &self.before[index * self.depth..],
        };
        Some(&values[..self.depth])
    }

    /// The frame one step back along each axis in turn.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&'a [T]>> {
        (0..self.point.coords().len()).map(|axis| self.along(axis))
    }
}

impl<T> SeqBuffer<T> {
    /// Updates every frame from its predecessors along every axis, in the order of a scan.
    ///
    /// `cell` receives the point, the frames already updated next to it, and the frame to update.
    ///
    /// ```
    /// use trainyard_seq::SeqBuffer;
    ///
    /// // Count the paths from the top left corner that go only right or down.
    /// let mut paths = SeqBuffer::filled(&[3, 3], 1, 0)?;
    /// paths.recur(&[], |_, before, frame| {
    ///     frame[0] = before.iter().flatten().map(|frame| frame[0]).sum::<u32>().max(1);
    /// })?;
    /// assert_eq!(paths.as_slice(), [1, 1, 1, 1, 2, 3, 1, 3, 6]);
    /// # Ok::<(), trainyard_seq::Error>(())
    /// ```
    #[inline]
    pub fn recur(
        &mut self,
        directions: &[Direction],
        mut cell: impl FnMut(Point<'_>, Predecessors<'_, T>, &mut [T]),
    ) -> Result<()> {
        let (scan, depth) = (self.scan(directions)?, self.depth());
        let values = self.as_mut_slice();
        scan.for_each(
            #[inline(always)]
            |point| {
                let (before, rest) = values.split_at_mut(point.index() * depth);
                let (frame, after) = rest.split_at_mut(depth);
                cell(point, Predecessors { point, depth, before, after }, frame);
            },
        );
        Ok(())
    }

    /// Gives the same result as [`recur`](Self::recur), with the frames of each [`Wavefront`] side
    /// by side on the caller's rayon pool. It pays when a cell costs more than copying its frame
    /// twice, as a matrix product does.
    pub fn par_recur(
        &mut self,
        directions: &[Direction],
        cell: impl Fn(Point<'_>, Predecessors<'_, T>, &mut [T]) + Sync,
    ) -> Result<()>
    where
        T: Copy + Send + Sync,
    {
        let (scan, depth) = (self.scan(directions)?, self.depth());
        let mean_front = self.as_slice().len() / scan.wavefront_count().max(1);
        if mean_front < 2 * TASK_VALUES.max(depth) || rayon::current_num_threads() == 1 {
            return self.recur(directions, cell);
        }
        let values = self.as_mut_slice();
        let (mut front, mut updated) = (Wavefront::new(&scan), Vec::new());
        // Enter the pool once, not once for each wavefront.
        rayon::scope(|_| {
            for steps in 0..scan.wavefront_count() {
                front.move_to(&scan, steps);
                updated.resize(front.indices().len() * depth, values[0]);
                let cells = front.par_points().zip(updated.par_chunks_exact_mut(depth));
                cells.with_min_len(TASK_VALUES.div_ceil(depth)).for_each(|(point, frame)| {
                    let (before, rest) = values.split_at(point.index() * depth);
                    let (old, after) = rest.split_at(depth);
                    frame.copy_from_slice(old);
                    cell(point, Predecessors { point, depth, before, after }, frame);
                });
                for (index, frame) in front.indices().iter().zip(updated.chunks_exact(depth)) {
                    values[index * depth..][..depth].copy_from_slice(frame);
                }
            }
        });
        Ok(())
    }
}
