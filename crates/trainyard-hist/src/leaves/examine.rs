//! Finds the histograms and best splits of new leaves, and shares that work between threads.
//!
//! Where there are bands enough, a task is a whole band. Otherwise a band is cut into slices of
//! features, and if the leaf is long it is first summed in parts of its rows.

use super::Look;
use super::visit::{Outcome, Visit};
use crate::bands::{Band, Context, Planes};
use crate::partition::Place;
use crate::pool::Pool;
use crate::search::{Candidate, Criteria, Limits, Ranking};
use crate::{Cluster, Monotone, Sum, parallel};

/// Visits differ in cost, so a thread is given several tasks.
const TASKS_A_THREAD: usize = 2;
/// A visit is not cut into tasks of much less work than this.
const TASK_WORK: usize = 8000;

/// By band; empty unless the leaf keeps its histogram.
pub(super) type Histograms = Vec<Option<Planes>>;

/// What a leaf hands down to its children.
#[derive(Debug, Default)]
pub(super) struct Memory {
    /// By band, the positions of the features that may still split it.
    pub live: Vec<Vec<u32>>,
    pub histograms: Histograms,
}

/// A leaf that has just appeared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Newcomer {
    pub place: Place,
    pub total: Sum,
    pub limits: Limits,
    pub is_searched: bool,
    /// Whether its histogram is kept for its own children.
    pub is_kept: bool,
}

/// Two siblings, or the root alone, which is then its own parent.
pub(super) struct Family {
    pub parent: usize,
    /// The smaller and the larger.
    pub leaves: [Option<Newcomer>; 2],
    /// Of those two, by column. Empty where every feature is searched in full.
    pub looks: [Vec<Look>; 2],
}

/// A leaf with its best split.
pub(super) type Examined = (Newcomer, Option<Candidate>, Memory);

/// What all families share.
pub(super) struct Examination<'a> {
    pub bands: &'a [Band<'a>],
    pub context: Context<'a>,
    pub criteria: Criteria<'a>,
    pub constraints: &'a [Option<Monotone>],
    pub rankings: &'a Pool<Ranking>,
    pub cluster: &'a dyn Cluster,
}

/// One family in one band, before its visit.
pub(super) struct Call<'a> {
    pub family: &'a Family,
    pub band: &'a Band<'a>,
    /// The parent's.
    pub live: &'a [u32],
    pub histogram: Option<Planes>,
    /// How many are summed on this rank.
    pub rows: usize,
}

impl Call<'_> {
    fn work(&self) -> usize {
        self.band.work(self.rows)
    }
}

impl<'a> Examination<'a> {
    /// Each family comes with its parent's histograms, and `live_of` gives that leaf's features.
    pub fn run(
        &self,
        families: Vec<(Family, Histograms)>,
        live_of: impl Fn(usize) -> &'a Vec<Vec<u32>>,
    ) -> Vec<Examined> {
        let (families, histograms): (Vec<_>, Vec<_>) = families.into_iter().unzip();
        let mut calls = Vec::with_capacity(families.len() * self.bands.len());
        for (family, histograms) in families.iter().zip(histograms) {
            let summed =
                family.leaves.iter().flatten().take(if histograms.is_empty() { 2 } else { 1 });
            let rows = summed.map(|leaf| self.context.partition.count(leaf.place)).sum();
            let mut histograms = histograms.into_iter();
            for (band, live) in self.bands.iter().zip(live_of(family.parent)) {
                calls.push(Call {
                    family,
                    band,
                    live,
                    histogram: histograms.next().flatten(),
                    rows,
                });
            }
        }
        let mut outcomes = self.visit_all(calls).into_iter();
        let mut examined = Vec::with_capacity(2 * families.len());
        for family in &families {
            let first = examined.len();
            examined.extend(
                family.leaves.iter().flatten().map(|&leaf| (leaf, None, Memory::default())),
            );
            for pair in outcomes.by_ref().take(self.bands.len()) {
                for ((leaf, best, memory), outcome) in examined[first..].iter_mut().zip(pair) {
                    Candidate::keep_better(best, outcome.best);
                    memory.live.push(outcome.live);
                    memory.histograms.extend(leaf.is_kept.then_some(outcome.histogram));
                }
            }
        }
        examined
    }

    fn visit_all(&self, calls: Vec<Call>) -> Vec<[Outcome; 2]> {
        let work = calls.iter().map(Call::work).sum();
        let threads = parallel::threads_for(work);
        let shares = |call: &Call| {
            let fair = (call.work() * TASKS_A_THREAD * threads).div_ceil(work);
            fair.min(threads).min(call.work().div_ceil(TASK_WORK))
        };
        if self.cluster.size() > 1 || (threads > 1 && calls.iter().any(|call| shares(call) > 1)) {
            let shares: Vec<_> = calls.iter().map(shares).collect();
            return self.visit_in_steps(calls, &shares);
        }
        // With nothing to wait for, a band is searched while it is still in the cache.
        parallel::map_uneven(calls, Call::work, |call| {
            let mut visit = Visit::new(self, call);
            let found: Vec<_> = visit.slices(1).into_iter().map(|slice| slice.examine()).collect();
            visit.finish(found)
        })
    }

    /// Cuts each call into about so many `shares`.
    fn visit_in_steps(&self, calls: Vec<Call>, shares: &[usize]) -> Vec<[Outcome; 2]> {
        let has_ranks = self.cluster.size() > 1;
        let mut visits: Vec<_> = calls.into_iter().map(|call| Visit::new(self, call)).collect();
        let mut parts = Vec::new();
        for (visit, &shares) in visits.iter_mut().zip(shares) {
            let count = visit.row_parts(shares);
            if count > 1 || has_ranks {
                visit.cut_rows(count, &mut parts);
            }
        }
        parallel::map_uneven(parts, |part| part.work(), |part| part.sum());
        if has_ranks {
            let joined = visits.iter_mut().collect();
            parallel::map_uneven(joined, |visit| visit.joining_work(), Visit::join_parts);
            sum_over_ranks(visits.iter_mut().flat_map(Visit::summed).collect(), self.cluster);
        }
        let (mut slices, mut counts) = (Vec::new(), Vec::new());
        for (visit, &shares) in visits.iter_mut().zip(shares) {
            let of_visit = visit.slices(shares);
            counts.push(of_visit.len());
            slices.extend(of_visit);
        }
        let found = parallel::map_uneven(slices, |slice| slice.work(), |slice| slice.examine());
        let mut found = found.into_iter();
        let finish = |(visit, count): (Visit, _)| visit.finish(found.by_ref().take(count));
        visits.into_iter().zip(counts).map(finish).collect()
    }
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
