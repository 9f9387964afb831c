//! Explains a group of rows, with the rows across vectors.

use fearless_simd::prelude::*;

use super::plan::{Route, Split};
use super::points::{POINTS, Points};
use crate::model::predict::blocks::Coded;

/// Rows in a group: one for each bit of a mask.
pub(super) const GROUP: usize = u32::BITS as usize;
/// Vectors of rows that share a point's constants while they are in registers.
const HELD: usize = 4;

/// One value for each row of a group.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Rows(pub [f64; GROUP]);

impl Rows {
    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, vector: usize) -> S::f64s {
        S::f64s::from_slice(simd, &self.0[vector * S::f64s::LEN..][..S::f64s::LEN])
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, vector: usize, values: S::f64s) {
        values.store_slice(&mut self.0[vector * S::f64s::LEN..][..S::f64s::LEN]);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self) {
        for vector in 0..GROUP / S::f64s::LEN {
            self.set::<S>(vector, self.get(simd, vector) + other.get(simd, vector));
        }
    }
}

#[inline(always)]
fn mask<S: Simd>(simd: S, rows: u32, vector: usize) -> S::mask64s {
    S::mask64s::from_bitmask(simd, u64::from(rows >> (vector * S::f64s::LEN)))
}

/// Takes what each split gives to its feature together with each other feature above it.
pub(super) trait Pairs {
    /// Without it, the walk does none of that work.
    const ARE_WANTED: bool = true;

    fn add<S: Simd>(&mut self, simd: S, features: [usize; 2], values: &Rows);
}

impl Pairs for () {
    const ARE_WANTED: bool = false;

    fn add<S: Simd>(&mut self, _: S, _: [usize; 2], _: &Rows) {}
}

/// A split on the path.
#[derive(Clone, Default)]
struct Frame {
    /// At each point, the chance to reach it.
    reach: [Rows; POINTS],
    pull: Rows,
    /// The two parts of [`Points::knowledge`].
    known: [f64; POINTS],
    rate: [f64; POINTS],
    /// For pairs: [`Points::growth`] for the rows that pass, along the way that the path takes.
    growth: [f64; POINTS],
    share: f64,
    /// The rows that pass its feature's tests, down to each way.
    passes: [u32; 2],
    /// The way that the path takes.
    way: usize,
    split: usize,
    /// For pairs: whether the path tests its feature again further down.
    is_superseded: bool,
}

#[derive(Default)]
pub(super) struct GroupWalk {
    /// By depth. The first stands above the root.
    frames: Vec<Frame>,
    /// A stack of the expected values, at each point, of the splits that wait for their parents.
    means: Vec<[Rows; POINTS]>,
    waiting: usize,
    /// For pairs: what the split that was left last gives at each point.
    terms: [Rows; POINTS],
}

impl GroupWalk {
    /// Adds one pass over a tree onto `values`, which has a place for each tested feature.
    #[inline(always)]
    pub fn add<S: Simd, P: Pairs>(
        &mut self,
        simd: S,
        (route, points): (&Route, &Points),
        (coded, first_row): (Coded<'_>, usize),
        values: &mut [Rows],
        pairs: &mut P,
    ) {
        if self.frames.len() <= route.depth {
            self.frames
                .resize(route.depth + 1, Frame { passes: [u32::MAX; 2], ..Frame::default() });
            self.means.resize(route.depth + 1, Default::default());
        }
        self.waiting = 0;
        for (index, split) in route.splits.iter().enumerate() {
            let left = coded.go_left(simd, route.first_node + split.node as usize, first_row);
            let first = if split.is_first_way_left { left } else { !left };
            self.enter::<S, P>(simd, index, split, points, first);
            let next_depth = route.splits.get(index + 1).map_or(1, |next| next.depth);
            for depth in (next_depth as usize..split.depth as usize + 1).rev() {
                let split = &route.splits[self.frames[depth].split];
                let values = &mut values[split.feature as usize];
                match split.splits_below {
                    0 => self.leave::<S, P, 0>(simd, split, points.count, values),
                    1 => self.leave::<S, P, 1>(simd, split, points.count, values),
                    _ => self.leave::<S, P, 2>(simd, split, points.count, values),
                }
                if P::ARE_WANTED {
                    self.pair(simd, route, split, points, pairs);
                    self.frames[split.earlier as usize].is_superseded = false;
                }
            }
        }
    }

    #[inline(always)]
    fn enter<S: Simd, P: Pairs>(
        &mut self,
        simd: S,
        index: usize,
        split: &Split,
        points: &Points,
        go_first: u32,
    ) {
        let depth = split.depth as usize;
        self.frames[depth - 1].way = usize::from(split.is_second);
        let earlier = &mut self.frames[split.earlier as usize];
        let passes = earlier.passes[earlier.way];
        earlier.is_superseded = P::ARE_WANTED;
        let [parent, frame] = &mut self.frames[depth - 1..depth + 1] else { unreachable!() };
        let (known, rate) = points.knowledge(simd, split.cover);
        (frame.known, frame.rate) = (known.to_array(), rate.to_array());
        (frame.split, frame.share) = (index, split.share);
        frame.passes = [passes & go_first, passes & !go_first];
        for vector in 0..GROUP / S::f64s::LEN {
            let to_first = S::f64s::splat(simd, 1.0 - split.share);
            let to_second = S::f64s::splat(simd, -split.share);
            let pull = mask(simd, go_first, vector).select(to_first, to_second);
            frame.pull.set::<S>(
                vector,
                mask(simd, passes, vector).select(pull, S::f64s::splat(simd, 0.0)),
            );
        }
        if P::ARE_WANTED {
            parent.growth = points.growth(simd, 1.0, split.parent_cover).to_array();
        }
        let reach = &mut frame.reach[..points.count];
        match (depth, split.is_second) {
            (1, _) => reach.fill(Rows([1.0; GROUP])),
            (_, false) => descend::<S, false>(simd, parent, reach),
            (_, true) => descend::<S, true>(simd, parent, reach),
        }
    }

    /// Replaces the expected values of the splits below by this one's, and adds what it gives its
    /// feature.
    #[inline(always)]
    fn leave<S: Simd, P: Pairs, const SPLITS_BELOW: usize>(
        &mut self,
        simd: S,
        split: &Split,
        point_count: usize,
        values: &mut Rows,
    ) {
        let frame = &self.frames[split.depth as usize];
        let own = self.waiting - SPLITS_BELOW;
        self.waiting = own + 1;
        let [firsts, seconds] = &mut self.means[own..own + 2] else { unreachable!() };
        let zero = S::f64s::splat(simd, 0.0);
        let share = S::f64s::splat(simd, split.share);
        let first_leaf = S::f64s::splat(simd, split.leaves[0]);
        let second_leaf = S::f64s::splat(simd, split.leaves[1]);
        for start in (0..GROUP / S::f64s::LEN).step_by(HELD) {
            let mut sums = [zero; HELD];
            for point in 0..point_count.min(POINTS) {
                let known = S::f64s::splat(simd, frame.known[point]);
                let rate = S::f64s::splat(simd, frame.rate[point]);
                for (vector, sum) in (start..).zip(&mut sums) {
                    let first =
                        if SPLITS_BELOW > 0 { firsts[point].get(simd, vector) } else { first_leaf };
                    let second = if SPLITS_BELOW > 1 {
                        seconds[point].get(simd, vector)
                    } else {
                        second_leaf
                    };
                    let gap = first - second;
                    let chance = known * frame.pull.get(simd, vector) + share;
                    firsts[point].set::<S>(vector, chance * gap + second);
                    let term = frame.reach[point].get(simd, vector) * rate * gap;
                    *sum += term;
                    if P::ARE_WANTED {
                        self.terms[point].set::<S>(vector, term);
                    }
                }
            }
            for (vector, sum) in (start..).zip(sums) {
                let value = sum * frame.pull.get(simd, vector);
                values.set::<S>(vector, values.get(simd, vector) + value);
            }
        }
    }

    /// Hands over the split's terms, each times the growth of its reach with a feature above it.
    #[inline(always)]
    fn pair<S: Simd>(
        &self,
        simd: S,
        route: &Route,
        split: &Split,
        points: &Points,
        pairs: &mut impl Pairs,
    ) {
        let (above, frame) =
            (&self.frames[1..split.depth as usize], &self.frames[split.depth as usize]);
        let terms = &self.terms[..points.count];
        // For a row that fails a feature's tests, the cover cancels.
        let failing = weighted_sum(simd, terms, &points.growth(simd, 0.0, 1.0).to_array());
        for other in above {
            if other.is_superseded {
                continue;
            }
            let mut values = weighted_sum(simd, terms, &other.growth);
            for vector in 0..GROUP / S::f64s::LEN {
                let passes = mask(simd, other.passes[other.way], vector);
                let sum = passes.select(values.get(simd, vector), failing.get(simd, vector));
                values.set::<S>(vector, sum * frame.pull.get(simd, vector));
            }
            let features = [route.splits[other.split].feature as usize, split.feature as usize];
            pairs.add(simd, features, &values);
        }
    }
}

/// Writes the chances to get down one of the parent's ways.
#[inline(always)]
fn descend<S: Simd, const IS_SECOND: bool>(simd: S, parent: &Frame, reach: &mut [Rows]) {
    let share = S::f64s::splat(simd, parent.share);
    for ((reach, above), &known) in reach.iter_mut().zip(&parent.reach).zip(&parent.known) {
        let known = S::f64s::splat(simd, known);
        for vector in 0..GROUP / S::f64s::LEN {
            let above = above.get(simd, vector);
            let first = above * (known * parent.pull.get(simd, vector) + share);
            reach.set::<S>(vector, if IS_SECOND { above - first } else { first });
        }
    }
}

#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, terms: &[Rows], weights: &[f64; POINTS]) -> Rows {
    let mut total = Rows::default();
    for start in (0..GROUP / S::f64s::LEN).step_by(HELD) {
        let mut sums = [S::f64s::splat(simd, 0.0); HELD];
        for (term, &weight) in terms.iter().zip(weights) {
            for (vector, sum) in (start..).zip(&mut sums) {
                *sum += term.get(simd, vector) * weight;
            }
        }
        for (vector, sum) in (start..).zip(sums) {
            total.set::<S>(vector, sum);
        }
    }
    total
}
