//! Explains one row, with the points of the quadrature across a vector.
//!
//! It does the arithmetic of [`super::group`] in the same order, and so gives the same bits.

use fearless_simd::{f64x8, prelude::*};

use super::plan::{Route, Split};
use super::points::{POINTS, Points};

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Vector([f64; POINTS]);

/// A split on the path.
#[derive(Clone, Copy, Default)]
struct Frame {
    /// The chances to take each way, from the root on.
    onward: [Vector; 2],
    /// The chance to reach it, times its rate.
    weight: Vector,
    /// The chance to take the first way from here.
    chance: Vector,
    /// The expected value of each way.
    means: [Vector; 2],
    pull: f64,
    /// Whether the row passes its feature's tests, down to each way.
    passes: [bool; 2],
    /// The way that the path takes.
    way: usize,
    split: usize,
}

#[derive(Default)]
pub(super) struct RowWalk {
    /// By depth. The first stands above the root.
    frames: Vec<Frame>,
}

impl RowWalk {
    /// Adds one pass over a tree onto `values`, which has a place for each tested feature.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        route: &Route,
        points: &Points,
        goes_left: impl Fn(usize) -> bool,
        values: &mut [f64],
    ) {
        if self.frames.len() <= route.depth {
            let onward = [Vector([1.0; POINTS]); 2];
            self.frames
                .resize(route.depth + 1, Frame { onward, passes: [true; 2], ..Frame::default() });
        }
        for (index, split) in route.splits.iter().enumerate() {
            let goes_first = goes_left(split.node as usize) == split.is_first_way_left;
            self.enter(simd, index, split, points, goes_first);
            let next_depth = route.splits.get(index + 1).map_or(1, |next| next.depth);
            for depth in (next_depth as usize..split.depth as usize + 1).rev() {
                let split = &route.splits[self.frames[depth].split];
                values[split.feature as usize] += self.leave(simd, split);
            }
        }
    }

    #[inline(always)]
    fn enter<S: Simd>(
        &mut self,
        simd: S,
        index: usize,
        split: &Split,
        points: &Points,
        goes_first: bool,
    ) {
        let (depth, way) = (split.depth as usize, usize::from(split.is_second));
        self.frames[depth - 1].way = way;
        let reach = f64x8::from_slice(simd, &self.frames[depth - 1].onward[way].0);
        let earlier = &self.frames[split.earlier as usize];
        let passes = earlier.passes[earlier.way];
        // A table, since the processor cannot foresee a row's tests.
        let pulls = [[0.0; 2], [-split.share, 1.0 - split.share]];
        let pull = pulls[usize::from(passes)][usize::from(goes_first)];
        let (known, rate) = points.knowledge(simd, split.cover);
        let chance = known * pull + split.share;
        let first = reach * chance;
        self.frames[depth] = Frame {
            onward: [Vector(first.to_array()), Vector((reach - first).to_array())],
            weight: Vector((reach * rate).to_array()),
            chance: Vector(chance.to_array()),
            means: [Vector([split.leaves[0]; POINTS]), Vector([split.leaves[1]; POINTS])],
            pull,
            passes: [passes & goes_first, passes & !goes_first],
            way: 0,
            split: index,
        };
    }

    /// Hands the split's expected value up, and returns what it gives its feature.
    #[inline(always)]
    fn leave<S: Simd>(&mut self, simd: S, split: &Split) -> f64 {
        let depth = split.depth as usize;
        let frame = &self.frames[depth];
        let second = f64x8::from_slice(simd, &frame.means[1].0);
        let gap = f64x8::from_slice(simd, &frame.means[0].0) - second;
        let mean = f64x8::from_slice(simd, &frame.chance.0) * gap + second;
        let terms = f64x8::from_slice(simd, &frame.weight.0) * gap;
        let value = terms.to_array().iter().fold(0.0, |sum, term| sum + term) * frame.pull;
        self.frames[depth - 1].means[usize::from(split.is_second)] = Vector(mean.to_array());
        value
    }
}
