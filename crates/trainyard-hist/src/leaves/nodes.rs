//! What differs from leaf to leaf in the search: its features, and perhaps their thresholds.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::random::Stream;
use crate::{Draws, Error};

/// Ways to make each split less sure of itself. The default uses none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NodeParams {
    /// The share of its tree's features that each leaf searches. Default 1.
    pub feature_fraction: f64,
    /// Whether each feature offers one threshold, drawn at random: extremely randomised trees.
    pub random_thresholds: bool,
    /// A leaf's value is the mean of its own and its parent's, which counts as so many rows.
    pub path_smoothing: f64,
    /// If there are any groups, the features on a path must all be in one of them.
    pub interactions: Vec<Vec<usize>>,
}

impl Default for NodeParams {
    fn default() -> Self {
        Self {
            feature_fraction: 1.0,
            random_thresholds: false,
            path_smoothing: 0.0,
            interactions: Vec::new(),
        }
    }
}

/// The seeds of [`NodeParams`]' draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeSeeds {
    /// Of each leaf's features.
    pub features: u64,
    /// Of random thresholds.
    pub thresholds: u64,
}

/// The streams of the two seeds, above those that callers number by round or tree.
const FEATURE_STREAMS: u64 = 0xf0 << 56;
const THRESHOLD_STREAMS: u64 = 0xf1 << 56;

/// How one leaf searches one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    /// Not here, and nowhere below.
    Never,
    NotHere,
    Everywhere,
    /// At the threshold that this draw picks.
    At(u32),
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    pub params: NodeParams,
    seeds: NodeSeeds,
    /// By column, whether the tree may use it.
    of_tree: Vec<bool>,
    /// By leaf, the groups that hold all features on its path.
    groups: Vec<Vec<usize>>,
    /// Of features and of thresholds, where they are drawn. Each leaf reads a stretch of both.
    streams: [Option<Stream>; 2],
}

impl Nodes {
    pub fn new(params: &NodeParams, seeds: NodeSeeds, columns: usize) -> Result<Self, Error> {
        let NodeParams { feature_fraction: share, path_smoothing: rows, .. } = *params;
        Error::check_parameter(
            "feature_fraction",
            share,
            "above 0 and at most 1",
            share > 0.0 && share <= 1.0,
        )?;
        Error::check_parameter(
            "path_smoothing",
            rows,
            "between 0 and 1e100",
            (0.0..=1e100).contains(&rows),
        )?;
        let mut params = params.clone();
        for group in &mut params.interactions {
            group.sort_unstable();
            group.iter().try_for_each(|&column| {
                Error::check_index("interacting column", column, columns)
            })?;
        }
        Ok(Self { params, seeds, ..Self::default() })
    }

    pub fn is_plain(&self) -> bool {
        let NodeParams { feature_fraction, random_thresholds, interactions, .. } = &self.params;
        *feature_fraction == 1.0 && !random_thresholds && interactions.is_empty()
    }

    pub fn start(&mut self, tree: usize, usable: impl Iterator<Item = bool>) {
        if !self.is_plain() {
            self.of_tree = usable.collect();
            let stream = |seed, streams: u64| Draws { seed, stream: streams | tree as u64 }.open();
            let NodeParams { feature_fraction, random_thresholds, .. } = self.params;
            self.streams = [
                (feature_fraction < 1.0).then(|| stream(self.seeds.features, FEATURE_STREAMS)),
                random_thresholds.then(|| stream(self.seeds.thresholds, THRESHOLD_STREAMS)),
            ];
            self.groups = vec![(0..self.params.interactions.len()).collect()];
        }
    }

    pub fn split(&mut self, leaf: usize, feature: usize) {
        if !self.is_plain() {
            let interactions = &self.params.interactions;
            self.groups[leaf].retain(|&group| interactions[group].binary_search(&feature).is_ok());
            self.groups.push(self.groups[leaf].clone());
        }
    }

    /// By column; empty if every one is searched in full. `is_second` tells two siblings apart.
    pub fn looks(&mut self, leaf: usize, is_second: bool) -> Vec<Look> {
        if self.is_plain() {
            return Vec::new();
        }
        let of_tree = |&is_used: &bool| if is_used { Look::Everywhere } else { Look::Never };
        let mut looks: Vec<_> = self.of_tree.iter().map(of_tree).collect();
        if !self.params.interactions.is_empty() {
            looks.fill(Look::Never);
            for &column in
                self.groups[leaf].iter().flat_map(|&group| &self.params.interactions[group])
            {
                looks[column] = of_tree(&self.of_tree[column]);
            }
        }
        let position = (2 * self.groups.len() + usize::from(is_second)) * looks.len();
        if let Some(stream) = &mut self.streams[0] {
            let used = self.of_tree.iter().filter(|&&flag| flag).count();
            let mut wanted = ((self.params.feature_fraction * used as f64).round() as u64).max(1);
            let mut left = looks.iter().filter(|look| look.is_here()).count() as u64;
            for (look, draw) in looks.iter_mut().zip(stream.from(position)) {
                if look.is_here() {
                    // Each is taken with the chance that leaves exactly the wanted number.
                    let is_taken = (u64::from(draw) * left) >> 32 < wanted;
                    (wanted, left) = (wanted - u64::from(is_taken), left - 1);
                    *look = select_unpredictable(is_taken, Look::Everywhere, Look::NotHere);
                }
            }
        }
        if let Some(stream) = &mut self.streams[1] {
            let drawn = looks.iter_mut().zip(stream.from(position));
            drawn
                .filter(|(look, _)| look.is_here())
                .for_each(|(look, draw)| *look = Look::At(draw));
        }
        looks
    }
}

impl Look {
    pub(crate) fn is_here(self) -> bool {
        matches!(self, Self::Everywhere | Self::At(_))
    }

    /// The places among `count` that are tried.
    pub(crate) fn places(self, count: usize) -> std::ops::Range<usize> {
        let Self::At(draw) = self else { return 0..count };
        let place = ((u64::from(draw) * count as u64) >> 32) as usize;
        place..count.min(place + 1)
    }
}
