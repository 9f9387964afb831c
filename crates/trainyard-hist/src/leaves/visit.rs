//! One family in one band: summing, subtracting and searching its histograms.

use std::borrow::Cow;

use fearless_simd::dispatch;

use super::Look;
use super::examine::{Call, Examination, Family, Newcomer};
use crate::bands::{Band, Cells, Planes, Request};
use crate::parallel::share;
use crate::search::{Candidate, Search};
use crate::{Sum, vector_level};

/// What was learnt of one leaf.
#[derive(Default)]
pub(super) struct Outcome {
    pub best: Option<Candidate>,
    /// The features that are still of use.
    pub live: Vec<u32>,
    pub histogram: Option<Planes>,
}

/// The histogram of one of the two leaves.
#[derive(Default)]
struct Side<'a> {
    planes: Option<Planes>,
    /// The positions of the features that it must have.
    needed: Cow<'a, [u32]>,
    /// Sums of some of its rows, which are yet to be added.
    parts: Vec<Planes>,
}

/// What the tasks of a visit share.
struct Plan<'a> {
    examination: &'a Examination<'a>,
    band: &'a Band<'a>,
    family: &'a Family,
    /// The parent's live features.
    live: &'a [u32],
    /// How many are summed.
    rows: usize,
    /// Whether the larger leaf's histogram starts as its parent's.
    is_subtracted: bool,
    /// Whether the rows are summed before the slices are examined.
    is_summed: bool,
}

pub(super) struct Visit<'a> {
    plan: Plan<'a>,
    sides: [Side<'a>; 2],
}

impl<'a> Visit<'a> {
    pub fn new(examination: &'a Examination, call: Call<'a>) -> Self {
        let Call { family, band, live, histogram, rows } = call;
        let needs = |side: usize, position: u32| {
            let Some(leaf) = family.leaves[side] else { return false };
            let look = family.looks[side].get(band.features[position as usize].column);
            leaf.is_kept | (leaf.is_searched & look.is_none_or(|look| look.is_here()))
        };
        let mut sides = <[Side; 2]>::default();
        let is_subtracted = histogram.is_some();
        sides[1].planes = histogram;
        for (index, side) in sides.iter_mut().enumerate() {
            let is_needed = |at| needs(index, at) | (is_subtracted && needs(1, at));
            side.needed = if family.looks.iter().all(Vec::is_empty) {
                let are_needed = live.first().is_some_and(|&at| is_needed(at));
                Cow::Borrowed(if are_needed { live } else { &[] })
            } else {
                Cow::Owned(select(live, is_needed))
            };
            if !side.needed.is_empty() && side.planes.is_none() {
                side.planes = Some(examination.context.planes.take(band.cells));
            }
        }
        let plan = Plan { examination, band, family, live, rows, is_subtracted, is_summed: false };
        Self { plan, sides }
    }

    pub fn row_parts(&self, shares: usize) -> usize {
        self.plan.band.row_parts(self.plan.rows, shares)
    }

    /// Adds to `tasks` those that sum each leaf in `count` parts.
    pub fn cut_rows<'b>(&'b mut self, count: usize, tasks: &mut Vec<Part<'b>>) {
        self.plan.is_summed = true;
        let plan = &self.plan;
        for (side, Side { planes, needed, parts }) in self.sides.iter_mut().enumerate() {
            let Some(planes) = planes.as_mut().filter(|_| plan.is_from_rows(side)) else {
                continue;
            };
            parts.resize_with(count - 1, Planes::default);
            let all = std::iter::once(planes).chain(parts).enumerate();
            tasks.extend(all.map(|(part, planes)| Part {
                plan,
                side,
                needed,
                part,
                count,
                planes,
            }));
        }
    }

    pub fn joining_work(&self) -> usize {
        self.sides.iter().map(|side| side.parts.len() * self.plan.band.cells).sum()
    }

    pub fn join_parts(&mut self) {
        let Plan { examination, band, .. } = self.plan;
        for Side { planes, needed, parts } in &mut self.sides {
            let Some(planes) = planes else { continue };
            for part in parts.drain(..) {
                planes.cells().add(&part, band.live_cells(needed));
                examination.context.planes.give(part);
            }
        }
    }

    /// The histograms that come from this rank's rows.
    pub fn summed(&mut self) -> impl Iterator<Item = (&'a Band<'a>, &[u32], &mut Planes)> {
        let plan = &self.plan;
        let sides = self.sides.iter_mut().enumerate().filter(|(side, _)| plan.is_from_rows(*side));
        sides.filter_map(|(_, side)| Some((plan.band, &side.needed[..], side.planes.as_mut()?)))
    }

    /// Cuts the live features into at most `count` runs, which can be examined side by side.
    pub fn slices(&mut self, count: usize) -> Vec<Slice<'_>> {
        let plan = &self.plan;
        let count = count.min(plan.band.most_slices()).min(plan.live.len());
        let mut rest = self.sides.each_mut().map(|Side { planes, needed, parts }| {
            Some(SideSlice { cells: planes.as_mut()?.cells(), needed, parts })
        });
        let slice = |index| {
            let live = &plan.live[share(0..plan.live.len(), index, count)];
            let start = plan.band.features[live[0] as usize].start;
            let sides = rest.each_mut().map(|rest| {
                let SideSlice { cells, needed, parts } = rest.as_mut()?;
                let (before, ours) = needed.split_at(needed.partition_point(|&at| at < live[0]));
                *needed = before;
                Some(SideSlice { cells: cells.split_off(start), needed: ours, parts })
            });
            Slice { plan, live, sides }
        };
        let mut slices: Vec<_> = (0..count).rev().map(slice).collect();
        slices.reverse();
        slices
    }

    /// Joins what the slices `found`, which are in order.
    pub fn finish(self, found: impl IntoIterator<Item = [Outcome; 2]>) -> [Outcome; 2] {
        let mut found = found.into_iter();
        let mut outcomes = found.next().unwrap_or_default();
        for pair in found {
            for (all, more) in outcomes.iter_mut().zip(pair) {
                Candidate::keep_better(&mut all.best, more.best);
                all.live.extend(more.live);
            }
        }
        let pool = self.plan.examination.context.planes;
        for ((outcome, side), leaf) in
            outcomes.iter_mut().zip(self.sides).zip(&self.plan.family.leaves)
        {
            let Side { mut planes, parts, .. } = side;
            let is_kept = leaf.is_some_and(|leaf| leaf.is_kept) && !outcome.live.is_empty();
            outcome.histogram = planes.take_if(|_| is_kept);
            planes.into_iter().chain(parts).for_each(|spare| pool.give(spare));
        }
        outcomes
    }
}

/// Filters without a branch, since a sample of the features follows no pattern.
fn select(positions: &[u32], is_kept: impl Fn(u32) -> bool) -> Vec<u32> {
    let (mut kept, mut count) = (positions.to_vec(), 0);
    for &position in positions {
        kept[count] = position;
        count += usize::from(is_kept(position));
    }
    kept.truncate(count);
    kept
}

impl Plan<'_> {
    fn is_from_rows(&self, side: usize) -> bool {
        side == 0 || !self.is_subtracted
    }

    /// For one of `count` parts of a leaf's rows.
    fn request<'a>(&self, side: usize, live: &'a [u32], part: usize, count: usize) -> Request<'a> {
        let Examination { context, cluster, criteria, .. } = self.examination;
        let Newcomer { place, total, .. } =
            self.family.leaves[side].expect("only a leaf has cells");
        let total = if cluster.rank() == 0 && part == 0 { total } else { Sum::default() };
        let positions = share(0..context.partition.count(place), part, count);
        let has_all_rows = cluster.size() == 1 && count == 1;
        let min_rows = if has_all_rows { criteria.min_rows } else { 0 };
        Request { place, positions, total, live, min_rows }
    }

    fn sum(&self, request: Request, cells: &mut Cells, parent: Option<&mut Cells>) {
        self.band.sum(self.examination.context, request, cells, parent);
    }
}

/// Some of a leaf's rows.
pub(super) struct Part<'a> {
    plan: &'a Plan<'a>,
    side: usize,
    needed: &'a [u32],
    part: usize,
    count: usize,
    planes: &'a mut Planes,
}

impl Part<'_> {
    pub fn work(&self) -> usize {
        let Plan { band, rows, .. } = self.plan;
        rows * band.row_work / self.count + band.cells
    }

    pub fn sum(self) {
        // Taken here, so that new memory is cleared on the part's own thread.
        if self.part > 0 {
            *self.planes = self.plan.examination.context.planes.take(self.plan.band.cells);
        }
        let request = self.plan.request(self.side, self.needed, self.part, self.count);
        self.plan.sum(request, &mut self.planes.cells(), None);
    }
}

/// Some of a band's live features.
pub(super) struct Slice<'a> {
    plan: &'a Plan<'a>,
    live: &'a [u32],
    sides: [Option<SideSlice<'a>>; 2],
}

struct SideSlice<'a> {
    cells: Cells<'a>,
    needed: &'a [u32],
    parts: &'a [Planes],
}

impl Slice<'_> {
    pub fn work(&self) -> usize {
        let Plan { band, rows, live, is_summed, .. } = *self.plan;
        let parts: usize = self.sides.iter().flatten().map(|side| side.parts.len()).sum();
        let whole = band.work(if is_summed { 0 } else { rows }) + parts * band.cells;
        whole * self.live.len() / live.len()
    }

    pub fn examine(mut self) -> [Outcome; 2] {
        [0, 1].map(|side| {
            self.complete(side);
            let leaf = self.plan.family.leaves[side].filter(|leaf| leaf.is_searched);
            let (best, live) = leaf.map(|leaf| self.search(side, leaf)).unwrap_or_default();
            Outcome { best, live, histogram: None }
        })
    }

    /// Completes a leaf's histogram, and that of its sibling if it comes from their parent's.
    fn complete(&mut self, side: usize) {
        let plan = self.plan;
        let [Some(SideSlice { cells, needed, parts }), later @ ..] = &mut self.sides[side..] else {
            return;
        };
        if needed.is_empty() || !plan.is_from_rows(side) {
            return;
        }
        let sibling = later.iter_mut().flatten().find(|_| plan.is_subtracted);
        if !plan.is_summed {
            let request = plan.request(side, needed, 0, 1);
            return plan.sum(request, cells, sibling.map(|sibling| &mut sibling.cells));
        }
        parts.iter().for_each(|part| cells.add(part, plan.band.live_cells(needed)));
        if let Some(sibling) = sibling {
            sibling.cells.subtract(cells, plan.band.live_cells(sibling.needed));
        }
    }

    fn search(&self, side: usize, leaf: Newcomer) -> (Option<Candidate>, Vec<u32>) {
        let Examination { criteria, constraints, rankings, .. } = self.plan.examination;
        let mut live = self.live.to_vec();
        let Some(SideSlice { cells, .. }) = &self.sides[side] else { return (None, live) };
        let mut search = Search::new(*criteria, leaf.total, leaf.limits);
        let mut kept = 0;
        rankings.with(|ranking| dispatch!(vector_level(), simd => {
            for &position in self.live {
                let feature = &self.plan.band.features[position as usize];
                let (sums, direction) = (cells.feature(feature), constraints[feature.column]);
                let look = self.plan.family.looks[side].get(feature.column).copied().unwrap_or(Look::Everywhere);
                live[kept] = position;
                kept += usize::from(search.try_feature(simd, feature, sums, direction, look, ranking));
            }
        }));
        live.truncate(kept);
        (search.finish(), live)
    }
}
