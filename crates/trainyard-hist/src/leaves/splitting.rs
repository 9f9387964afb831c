//! Splits leaves. A split is first prepared, which is nearly all of its work, and then made.
//!
//! With many threads or ranks, several leaves are prepared together. Each step then has more work to
//! share and there are fewer messages, while the tree stays what single splits would make it.

use super::examine::{Examination, Examined, Family, Histograms, Newcomer};
use super::{Leaf, Leaves};
use crate::bands::Band;
use crate::partition::{Half, Place};
use crate::{Error, OrderedColumn, Rule, Sum, parallel};

/// The smaller child's usual share of a leaf's rows.
const SMALLER_SHARE: f64 = 0.25;
/// Leaves are prepared together until each thread has this much work, in cell updates...
const BATCH_WORK: usize = 1_000_000;
/// ...or their children's histograms take one in so many of the bytes that may be kept.
const BATCH_BYTES_SHARE: usize = 8;
/// A leaf that gains less than this share of what the next one does may well never be split.
const LIKELY_GAIN: f64 = 0.5;
/// Fewer threads or ranks lose as much on splits that never come as they gain.
const MIN_WORKERS: usize = 3;

impl Leaves<'_> {
    /// Sends the rows of `leaf` that fail `rule` to a new leaf, and returns its number. The rule is
    /// usually that of the leaf's [best split](Self::best_split), but may be any.
    pub fn split(&mut self, leaf: usize, rule: &Rule) -> Result<usize, Error> {
        self.leaf(leaf)?;
        let right = self.leaves.len();
        Error::check_limit("leaves", right + 1, self.params.max_leaves)?;
        rule.check(self.table.mappers())?;
        if self.leaves[leaf].best.as_ref().is_none_or(|best| best.split.rule != *rule) {
            self.unprepare(leaf);
            self.leaves[leaf].best = None;
        }
        if self.leaves[leaf].children.is_none() {
            self.prepare(&[(leaf, rule.clone())])?;
        }
        let [first, second] = *self.leaves[leaf].children.take().expect("the leaf is prepared");
        self.leaves[leaf] = first;
        self.leaves.push(second);
        self.partition.part_halves(leaf);
        self.splits.push((leaf, rule.clone()));
        Ok(right)
    }

    /// Says that these leaves will probably be given their best splits, in this order, unless
    /// better ones appear. Many threads or ranks then work on several at once, which changes no
    /// result. Every rank must give the same leaves.
    pub fn expect_splits(&mut self, leaves: impl IntoIterator<Item = usize>) -> Result<(), Error> {
        let workers = match self.cluster.size() {
            1 => rayon::current_num_threads(),
            ranks => ranks,
        };
        // Draws and ordered columns go by the numbers of the leaves, which are not known yet.
        if workers < MIN_WORKERS || !self.nodes.is_plain() || self.has_ordered_columns() {
            return Ok(());
        }
        let most = self.params.histogram_bytes / BATCH_BYTES_SHARE / (2 * self.histogram_size());
        let likely = (self.params.max_leaves - self.leaves.len()).div_ceil(2);
        let (mut batch, mut work, mut first_gain) = (Vec::new(), 0, None);
        for leaf in leaves.into_iter().take(likely) {
            let Leaf { best: Some(best), children, .. } = self.leaf(leaf)? else { break };
            let is_likely =
                best.split.gain >= LIKELY_GAIN * *first_gain.get_or_insert(best.split.gain);
            let is_full = batch.len() >= most || work >= workers * BATCH_WORK;
            if !is_likely || is_full || (children.is_some() && batch.is_empty()) {
                break;
            }
            if children.is_none() && batch.iter().all(|(other, _)| *other != leaf) {
                let rows = best.split.left.count.min(best.split.right.count);
                work += self.bands.iter().map(|band| band.work(rows)).sum::<usize>();
                batch.push((leaf, best.split.rule.clone()));
            }
        }
        if batch.is_empty() { Ok(()) } else { self.prepare(&batch) }
    }

    /// Gives each leaf its children. A leaf that has a best split must be given that.
    fn prepare(&mut self, batch: &[(usize, Rule)]) -> Result<(), Error> {
        let right = self.leaves.len();
        self.partition.halve(self.table, batch);
        let mut families = Vec::with_capacity(batch.len());
        let mut pairs = Vec::with_capacity(batch.len());
        for &(leaf, Rule { feature, .. }) in batch {
            let places = [Half::Left, Half::Right(right)].map(|half| Place { leaf, half });
            self.split_ordered_columns(places)?;
            self.nodes.split(leaf, feature);
            let children = self.children(places[0], feature);
            let parent = &mut self.leaves[leaf];
            let histograms = std::mem::take(&mut parent.memory.histograms);
            self.kept_histograms -= usize::from(!histograms.is_empty());
            let [first, second] =
                [0, 1].map(|side| self.admit(&children[side], places[side], right + 1));
            let looks = [first, second].map(|child| {
                if child.is_searched {
                    self.nodes.looks(child.place.number(), child.place != places[0])
                } else {
                    Vec::new()
                }
            });
            let mut family = Family { parent: leaf, leaves: [Some(first), Some(second)], looks };
            if self.rows_in(&children[0]) > self.rows_in(&children[1]) {
                family.leaves.reverse();
                family.looks.reverse();
            }
            families.push((family, histograms));
            pairs.push(children);
        }
        let mut examined = self.examine(families).into_iter();
        for (&(leaf, _), mut children) in batch.iter().zip(pairs) {
            for (newcomer, best, memory) in examined.by_ref().take(2) {
                let child = &mut children[usize::from(newcomer.place.half != Half::Left)];
                (child.best, child.memory) = (best, memory);
            }
            self.leaves[leaf].children = Some(Box::new(children));
        }
        Ok(())
    }

    /// Searches the root, whose memory lists the tree's features.
    pub(super) fn examine_root(&mut self, root: Leaf) {
        let newcomer = self.admit(&root, Place::whole(0), 1);
        self.leaves.push(root);
        let looks = [self.nodes.looks(0, false), Vec::new()];
        let family = Family { parent: 0, leaves: [Some(newcomer), None], looks };
        for (_, best, memory) in self.examine(vec![(family, Vec::new())]) {
            (self.leaves[0].best, self.leaves[0].memory) = (best, memory);
        }
    }

    /// Forgets the children of a leaf that is to be split in another way.
    fn unprepare(&mut self, leaf: usize) {
        if let Some(children) = self.leaves[leaf].children.take() {
            children.into_iter().for_each(|child| self.forget(child));
            self.partition.join_halves(leaf);
        }
    }

    /// The two children of a halved leaf, not yet examined.
    fn children(&self, left: Place, feature: usize) -> [Leaf; 2] {
        let Leaf { total, limits, depth, ref best, .. } = self.leaves[left.leaf];
        let (left, values) = match best {
            Some(best) => (best.left, best.values),
            None => {
                let ours = self.partition.rows(left).map(|row| self.gradients.at(row)).sum();
                let left: Sum = self.summed_over_ranks(ours);
                (left, [left, total - left].map(|side| self.criteria().fit(side, limits).0))
            }
        };
        let (totals, limits) =
            ([left, total - left], limits.divide(self.constraints[feature], values));
        [0, 1].map(|side| Leaf::new(totals[side], values[side], limits[side], depth + 1))
    }

    /// The outcome for each leaf of each family. A family comes with its parent's histograms.
    fn examine(&mut self, families: Vec<(Family, Histograms)>) -> Vec<Examined> {
        let examination = Examination {
            bands: &self.bands,
            context: self.context(),
            criteria: self.criteria(),
            constraints: &self.constraints,
            rankings: &self.rankings,
            cluster: self.cluster,
        };
        let mut examined = examination.run(families, |leaf| &self.leaves[leaf].memory.live);
        for (_, _, memory) in examined.iter_mut().filter(|(_, best, _)| best.is_none()) {
            self.forget_histograms(std::mem::take(&mut memory.histograms));
        }
        examined
    }

    /// Decides whether a new leaf is searched, and whether its histogram is kept. The tree will
    /// have at least `count` leaves when it appears.
    fn admit(&mut self, leaf: &Leaf, place: Place, count: usize) -> Newcomer {
        let (&Leaf { total, limits, depth, .. }, rows) = (leaf, self.rows_in(leaf));
        let has_room = |splits: usize| {
            count + splits <= self.params.max_leaves
                && self.params.max_depth.is_none_or(|most| depth + splits <= most)
        };
        let is_searched = has_room(1) && self.criteria().suffices(total, 2);
        // A small leaf's children are summed faster than a histogram is stored and read back.
        // Summed from their rows, they also need only their own sample of the features.
        let spared = (self.nodes.params.feature_fraction - SMALLER_SHARE) / (1.0 - SMALLER_SHARE);
        let spared_work = spared * (rows * self.row_work) as f64;
        let repays = self.cluster.size() > 1 || spared_work > (2 * self.cells) as f64;
        let is_kept = is_searched && has_room(2) && repays && self.make_room_for(rows);
        self.kept_histograms += usize::from(is_kept);
        Newcomer { place, total, limits, is_searched, is_kept }
    }

    /// Whether a leaf of so many rows may keep its histogram, perhaps at a smaller one's cost.
    fn make_room_for(&mut self, rows: usize) -> bool {
        if self.kept_histograms < self.params.histogram_bytes / self.histogram_size() {
            return true;
        }
        let scale = self.gradients.scale();
        let holders = self.leaves.iter_mut().filter(|leaf| !leaf.memory.histograms.is_empty());
        let least = holders.min_by_key(|leaf| scale.count(leaf.total));
        let Some(least) = least.filter(|least| scale.count(least.total) < rows) else {
            return false;
        };
        let histograms = std::mem::take(&mut least.memory.histograms);
        self.forget_histograms(histograms);
        true
    }

    fn histogram_size(&self) -> usize {
        (self.cells * size_of::<Sum>()).max(1)
    }

    /// Takes back the histograms of a leaf and of its prepared children.
    pub(super) fn forget(&mut self, leaf: Leaf) {
        self.forget_histograms(leaf.memory.histograms);
        leaf.children.into_iter().flat_map(|pair| *pair).for_each(|child| self.forget(child));
    }

    fn forget_histograms(&mut self, histograms: Histograms) {
        self.kept_histograms -= usize::from(!histograms.is_empty());
        histograms.into_iter().flatten().for_each(|planes| self.planes.give(planes));
    }

    fn rows_in(&self, leaf: &Leaf) -> usize {
        self.gradients.scale().count(leaf.total)
    }

    fn has_ordered_columns(&mut self) -> bool {
        self.bands.iter_mut().any(|band| !band.ordered_columns().is_empty())
    }

    fn split_ordered_columns(&mut self, [left, right]: [Place; 2]) -> Result<(), Error> {
        if !self.has_ordered_columns() {
            return Ok(());
        }
        let mut marks = std::mem::take(&mut self.marks);
        marks.resize(self.table.rows(), 0);
        self.partition.rows(right).for_each(|row| marks[row] = 1);
        self.for_ordered_columns(self.partition.count(left), |column| {
            column.split(left.number(), right.number(), &marks, 0)
        })?;
        self.partition.rows(right).for_each(|row| marks[row] = 0);
        self.marks = marks;
        Ok(())
    }

    pub(super) fn for_ordered_columns(
        &mut self,
        rows: usize,
        task: impl Fn(&mut OrderedColumn) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let bands =
            self.bands.iter_mut().map(Band::ordered_columns).filter(|columns| !columns.is_empty());
        parallel::map(bands, rows * self.row_work, |columns| columns.iter_mut().try_for_each(&task))
            .into_iter()
            .collect()
    }
}
