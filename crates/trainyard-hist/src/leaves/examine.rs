//! Finds the histograms and best splits of new leaves, band by band.

use fearless_simd::dispatch;

use super::Look;
use crate::bands::{Band, Context, Planes, Request};
use crate::pool::Pool;
use crate::search::{Candidate, Criteria, Limits, Ranking, Search};
use crate::{Cluster, Monotone, Sum, parallel, vector_level};

/// What one band remembers of one leaf.
#[derive(Debug, Default)]
pub(super) struct Memory {
    /// The positions of the features that may still split it.
    pub live: Vec<u32>,
    pub histogram: Option<Planes>,
}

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
    pub smaller: Newcomer,
    pub larger: Option<Newcomer>,
    /// Of those two, by column. Empty where every feature is searched in full.
    pub looks: [Vec<Look>; 2],
    pub context: Context<'a>,
    pub criteria: Criteria<'a>,
    pub constraints: &'a [Option<Monotone>],
    pub rankings: &'a Pool<Ranking>,
    pub cluster: &'a dyn Cluster,
}

/// A band between building its histograms and searching them.
struct Built<'a> {
    band: &'a Band<'a>,
    memories: &'a mut [Memory],
    parent: Memory,
    /// Of the smaller and the larger leaf, where they were summed from the rows.
    histograms: [Option<Planes>; 2],
}

impl Examination<'_> {
    /// The best splits of the smaller and the larger leaf. `memories` is by band, then by leaf.
    pub fn run(
        &self,
        bands: &[Band],
        memories: &mut [Vec<Memory>],
        work: usize,
    ) -> [Option<Candidate>; 2] {
        let bands = bands.iter().zip(memories);
        let found = if self.cluster.size() == 1 {
            // With nothing to wait for, a band is searched while it is still in the cache.
            parallel::map(bands, work, |(band, memories)| self.search(self.build(band, memories)))
        } else {
            let mut built =
                parallel::map(bands, work, |(band, memories)| self.build(band, memories));
            let histograms = built.iter_mut().flat_map(|built| {
                let (band, live) = (built.band, &built.parent.live[..]);
                built.histograms.iter_mut().flatten().map(move |planes| (band, live, planes))
            });
            sum_over_ranks(histograms.collect(), self.cluster);
            parallel::map(built, work, |built| self.search(built))
        };
        let (smaller, larger): (Vec<_>, Vec<_>) = found.into_iter().map(<(_, _)>::from).unzip();
        [smaller, larger].map(|found| found.into_iter().flatten().reduce(Candidate::better))
    }

    fn build<'a>(&self, band: &'a Band, memories: &'a mut [Memory]) -> Built<'a> {
        let parent = std::mem::take(&mut memories[self.parent]);
        let sum = |leaf: Newcomer| {
            let total = if self.cluster.rank() == 0 { leaf.total } else { Sum::default() };
            band.build(self.context, Request { leaf: leaf.leaf, total, live: &parent.live })
        };
        let mut histograms = [None, None];
        if !parent.live.is_empty() {
            let larger = self.larger.filter(|larger| larger.is_searched);
            let is_subtracted = larger.is_some() && parent.histogram.is_some();
            histograms[0] = (self.smaller.is_searched || is_subtracted).then(|| sum(self.smaller));
            histograms[1] = larger.filter(|_| !is_subtracted).map(sum);
        }
        Built { band, memories, parent, histograms }
    }

    fn search(&self, built: Built) -> [Option<Candidate>; 2] {
        let Built { band, memories, parent, histograms: [smaller, mut larger] } = built;
        if let Some(mut rest) = parent.histogram {
            if let (Some(smaller), Some(Newcomer { is_searched: true, .. })) =
                (&smaller, self.larger)
            {
                rest.combine(smaller, band.live_cells(&parent.live), i64::wrapping_sub);
            }
            larger = Some(rest);
        }
        let [first, second] = &self.looks;
        [(Some(self.smaller), smaller, first), (self.larger, larger, second)].map(
            |(leaf, histogram, looks)| {
                let (leaf, histogram) = leaf.zip(histogram)?;
                let (mut live, mut best) = (Vec::new(), None);
                if leaf.is_searched {
                    live.clone_from(&parent.live);
                    best = self.search_leaf(band, leaf, looks, &histogram, &mut live);
                }
                if leaf.is_kept && !live.is_empty() {
                    memories[leaf.leaf].histogram = Some(histogram);
                } else {
                    self.context.planes.give(histogram);
                }
                memories[leaf.leaf].live = live;
                best
            },
        )
    }

    /// Also drops from `live` the features that are of no more use.
    fn search_leaf(
        &self,
        band: &Band,
        leaf: Newcomer,
        looks: &[Look],
        histogram: &Planes,
        live: &mut Vec<u32>,
    ) -> Option<Candidate> {
        let mut search = Search::new(self.criteria, leaf.total, leaf.limits);
        let (mut ranking, mut kept) = (self.rankings.take(), 0);
        dispatch!(vector_level(), simd => {
            for index in 0..live.len() {
                let feature = &band.features[live[index] as usize];
                let (sums, direction) = (histogram.feature(feature), self.constraints[feature.column]);
                live[kept] = live[index];
                let look = looks.get(feature.column).copied().unwrap_or(Look::Everywhere);
                kept += usize::from(search.try_feature(simd, feature, sums, direction, look, &mut ranking));
            }
        });
        live.truncate(kept);
        self.rankings.give(ranking);
        search.finish()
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
