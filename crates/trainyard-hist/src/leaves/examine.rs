//! Finds the histograms and best splits of new leaves, and shares that work between threads.
//!
//! Where there are bands enough, a task is a whole band. Otherwise a band is cut into slices of
//! features, and if the leaf is long it is first summed in parts of its rows.

use super::Look;
use super::visit::{Memory, Visit};
use crate::bands::{Band, Context, Planes};
use crate::pool::Pool;
use crate::search::{Candidate, Criteria, Limits, Ranking};
use crate::{Cluster, Monotone, Sum, parallel};

/// What clearing, subtracting and searching a cell cost, in cell updates.
pub(super) const CELL_WORK: usize = 4;
/// Bands differ in cost, so a thread is given several.
const TASKS_A_THREAD: usize = 3;

/// A leaf that has just appeared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Newcomer {
    pub leaf: usize,
    pub total: Sum,
    pub limits: Limits,
    pub is_searched: bool,
    /// Whether its histogram is kept for its own children.
    pub is_kept: bool,
}

/// The root alone, or two siblings. Their live features, and their parent's histogram if it was
/// kept, are in the memory of `parent`.
pub(super) struct Examination<'a> {
    pub parent: usize,
    /// The smaller and the larger.
    pub leaves: [Option<Newcomer>; 2],
    /// Of those two, by column. Empty where every feature is searched in full.
    pub looks: [Vec<Look>; 2],
    pub context: Context<'a>,
    pub criteria: Criteria<'a>,
    pub constraints: &'a [Option<Monotone>],
    pub rankings: &'a Pool<Ranking>,
    pub cluster: &'a dyn Cluster,
}

/// The best splits of the smaller and the larger leaf.
pub(super) type Best = [Option<Candidate>; 2];

impl Examination<'_> {
    /// `memories` is by band, then by leaf. About so many `rows` are summed on this rank.
    pub fn run(&self, bands: &[Band], memories: &mut [Vec<Memory>], rows: usize) -> Best {
        let work_of = |band: &Band| rows * band.row_work + CELL_WORK * band.cells;
        let work: usize = bands.iter().map(work_of).sum();
        let threads = parallel::threads_for(work);
        let tasks =
            if bands.len() == 1 || threads == 1 { threads } else { TASKS_A_THREAD * threads };
        let shares = |band: &Band| (work_of(band) * tasks).div_ceil(work);
        let is_alone = self.cluster.size() == 1;
        if is_alone && bands.iter().all(|band| shares(band) == 1) {
            // With nothing to wait for, a band is searched while it is still in the cache.
            return best_of(parallel::map(bands.iter().zip(memories), work, |(band, memories)| {
                let mut visit = Visit::new(self, band, memories);
                let found = visit.slices(1).into_iter().map(|slice| slice.examine());
                let found: Vec<_> = found.collect();
                visit.finish(found)
            }));
        }

        let visit = |(band, memories)| Visit::new(self, band, memories);
        let mut visits: Vec<_> =
            bands.iter().zip(memories.iter_mut().map(Vec::as_mut_slice)).map(visit).collect();
        let mut parts = Vec::new();
        let mut slice_work = 0;
        for (band, visit) in bands.iter().zip(&mut visits) {
            let count = band.row_parts(rows, shares(band));
            if count > 1 || !is_alone {
                visit.cut_rows(count, &mut parts);
                slice_work += (CELL_WORK + count) * band.cells;
            } else {
                slice_work += work_of(band);
            }
        }
        parallel::map(parts, work, |part| part.sum());
        if !is_alone {
            parallel::map(&mut visits, slice_work, Visit::join_parts);
            sum_over_ranks(visits.iter_mut().flat_map(Visit::summed).collect(), self.cluster);
        }
        let (mut slices, mut counts) = (Vec::new(), Vec::new());
        for (band, visit) in bands.iter().zip(&mut visits) {
            let of_band = visit.slices(shares(band));
            counts.push(of_band.len());
            slices.extend(of_band);
        }
        let mut found = parallel::map(slices, slice_work, |slice| slice.examine()).into_iter();
        let finish = |(visit, count): (Visit, _)| visit.finish(found.by_ref().take(count));
        best_of(visits.into_iter().zip(counts).map(finish))
    }
}

pub(super) fn best_of(found: impl IntoIterator<Item = Best>) -> Best {
    let mut best = [None, None];
    for pair in found {
        for (best, other) in best.iter_mut().zip(pair) {
            *best = best.take().into_iter().chain(other).reduce(Candidate::better);
        }
    }
    best
}

/// Sums the live cells of some histograms over all ranks, in one message.
pub(super) fn sum_over_ranks(
    mut histograms: Vec<(&Band, &[u32], &mut Planes)>,
    cluster: &dyn Cluster,
) {
    let mut for_each_run = |visit: &mut dyn FnMut(&mut [i64])| {
        for (band, live, planes) in &mut histograms {
            let (gradient, weight) = planes.both_mut();
            for cells in band.live_cells(live) {
                visit(&mut gradient[cells.clone()]);
                visit(&mut weight[cells]);
            }
        }
    };
    let mut length = 0;
    for_each_run(&mut |words| length += words.len());
    let mut message = Vec::with_capacity(length);
    for_each_run(&mut |words| message.extend_from_slice(words));
    cluster.sum(&mut message);
    let mut read = 0;
    for_each_run(&mut |words| {
        words.copy_from_slice(&message[read..read + words.len()]);
        read += words.len();
    });
}
