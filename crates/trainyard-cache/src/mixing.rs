//! How well batches are mixed.

use std::collections::HashMap;
use std::hash::Hash;

/// Compares batches with a full shuffle, by any label: a class, a speaker or a segment.
///
/// The score is the chance that two frames of one batch have different labels, divided by that
/// chance for two frames of the whole epoch. A full shuffle scores 1 on average, and batches that
/// each hold one label score 0.
///
/// ```
/// let mut mixing = trainyard_cache::Mixing::default();
/// mixing.add_batch([0, 0, 0]);
/// mixing.add_batch([1, 1, 1]);
/// assert_eq!(mixing.score(), Some(0.0));
/// ```
#[derive(Clone, Debug)]
pub struct Mixing<L> {
    labels: HashMap<L, Count>,
    batches: u64,
    within_batches: Pairs,
    overall: Pairs,
    frames: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    overall: u64,
    /// The last batch that held the label, and how often.
    batch: u64,
    in_batch: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Pairs {
    all: u128,
    different: u128,
}

impl Pairs {
    /// Pairs a frame with the `earlier` ones, of which `alike` share its label.
    fn add(&mut self, earlier: u64, alike: u64) {
        self.all += u128::from(earlier);
        self.different += u128::from(earlier - alike);
    }

    fn share(self) -> f64 {
        self.different as f64 / self.all as f64
    }
}

impl<L> Default for Mixing<L> {
    fn default() -> Self {
        let (labels, within_batches, overall) = Default::default();
        Self { labels, batches: 0, within_batches, overall, frames: 0 }
    }
}

impl<L: Hash + Eq> Mixing<L> {
    /// Counts one batch, given as the label of each frame.
    pub fn add_batch(&mut self, labels: impl IntoIterator<Item = L>) {
        self.batches += 1;
        for (earlier, label) in (0..).zip(labels) {
            let count = self.labels.entry(label).or_default();
            if count.batch != self.batches {
                (count.batch, count.in_batch) = (self.batches, 0);
            }
            self.within_batches.add(earlier, count.in_batch);
            self.overall.add(self.frames, count.overall);
            count.in_batch += 1;
            count.overall += 1;
            self.frames += 1;
        }
    }

    /// The score, unless no batch had two frames or all labels were the same.
    pub fn score(&self) -> Option<f64> {
        (self.within_batches.all > 0 && self.overall.different > 0)
            .then(|| self.within_batches.share() / self.overall.share())
    }
}
