//! The leaves of a growing tree: their rows, sums and best splits.

mod examine;
mod nodes;
mod params;
mod visit;

pub(crate) use nodes::Look;
pub use nodes::{NodeParams, NodeSeeds};
pub use params::{Subset, TreeParams};

use self::examine::{Examination, Newcomer, sum_over_ranks};
use self::nodes::Nodes;
use self::visit::Memory;
use crate::bands::{Band, Context, PlanesPool, Request, Scratch, lay_out};
use crate::partition::Partition;
use crate::pool::Pool;
use crate::route::Route;
use crate::search::{Candidate, Criteria, Limits, Ranking};
use crate::sides::Sides;
use crate::{
    Alone, BinnedTable, Cluster, Error, Gradients, Histogram, Monotone, Rule, Shard, Split, Sum,
    Totals, parallel,
};

/// The smaller child's usual share of a leaf's rows.
const SMALLER_SHARE: f64 = 0.25;

#[derive(Debug)]
struct Leaf {
    total: Sum,
    value: f64,
    limits: Limits,
    depth: usize,
    best: Option<Candidate>,
    has_histogram: bool,
}

/// The engine of a tree learner. It keeps each leaf's rows and best split; the caller decides which
/// leaf to split and records the tree. One engine grows any number of trees on its table.
///
/// The root is leaf 0. A split leaves the left child its number, and gives the right child the next
/// free one. See the [crate's front page](crate) for an example.
#[derive(Debug)]
pub struct Leaves<'a> {
    table: &'a BinnedTable,
    params: TreeParams,
    constraints: Vec<Option<Monotone>>,
    nodes: Nodes,
    cluster: &'a dyn Cluster,
    shard: Shard,
    bands: Vec<Band<'a>>,
    /// All bands' cells, and all their work for a row.
    cells: usize,
    row_work: usize,

    gradients: Gradients,
    leaves: Vec<Leaf>,
    /// By band, then by leaf.
    memories: Vec<Vec<Memory>>,
    kept_histograms: usize,
    partition: Partition,
    /// The row flags of the tree's [`Subset`], if it has any.
    row_flags: Vec<bool>,
    /// Each split leaf with its rule, in order.
    splits: Vec<(usize, Rule)>,

    sides: Sides,
    /// For ordered columns: 1 on the rows that are moving right.
    marks: Vec<u8>,
    planes: PlanesPool,
    scratch: Pool<Scratch>,
    rankings: Pool<Ranking>,
}

impl<'a> Leaves<'a> {
    /// Lays the table out for growing trees.
    pub fn new(table: &'a BinnedTable, params: &TreeParams) -> Result<Self, Error> {
        Self::on_shard(table, params, &Alone)
    }

    /// The same for one rank's rows. Sums and splits are those of all ranks' rows, so every rank
    /// must have the same mappers and make the same calls.
    pub fn on_shard(
        table: &'a BinnedTable,
        params: &TreeParams,
        cluster: &'a dyn Cluster,
    ) -> Result<Self, Error> {
        let constraints = cluster
            .agree(params.check().and_then(|()| params.split.constraints(table.mappers())))?;
        let shard = cluster.shard(table.rows());
        Error::check_limit("rows", shard.total, crate::MAX_ROWS)?;
        if shard.total == 0 {
            return Err(Error::NoRows);
        }
        let bands = lay_out(table, params.sparse_layout, shard.total);
        let cells = bands.iter().map(|band| band.cells).sum();
        cluster.agree_on_count("bins", cells)?;
        Ok(Self {
            table,
            params: params.clone(),
            constraints,
            nodes: Nodes::default(),
            cluster,
            shard,
            cells,
            row_work: bands.iter().map(|band| band.row_work).sum(),
            memories: bands.iter().map(|_| Vec::new()).collect(),
            bands,
            gradients: Gradients::empty(),
            leaves: Vec::new(),
            kept_histograms: 0,
            partition: Partition::new(table.rows()),
            row_flags: Vec::new(),
            splits: Vec::new(),
            sides: Sides::default(),
            marks: Vec::new(),
            planes: PlanesPool::default(),
            scratch: Pool::default(),
            rankings: Pool::default(),
        })
    }

    /// Grows its trees with these settings too. A tree that was started is forgotten.
    pub fn with_nodes(mut self, params: &NodeParams, seeds: NodeSeeds) -> Result<Self, Error> {
        self.nodes = self.cluster.agree(Nodes::new(params, seeds, self.table.mappers().len()))?;
        (0..self.leaves.len()).for_each(|leaf| self.forget_histogram(leaf));
        self.leaves.clear();
        Ok(self)
    }

    /// Starts a tree from each row's gradient and hessian. Without hessians, each counts as 1.
    pub fn start(
        &mut self,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        subset: Subset,
    ) -> Result<(), Error> {
        let (rows, columns) = (self.table.rows(), self.table.columns().len());
        let flags = |what, count, flags: Option<&[bool]>| {
            Error::check_length(what, count, flags.map_or(count, <[_]>::len))
        };
        self.cluster.agree(flags("row flags", rows, subset.rows).and(flags(
            "feature flags",
            columns,
            subset.features,
        )))?;
        self.gradients.assign(
            gradients,
            hessians,
            subset.tree as u32,
            &self.shard,
            self.cluster,
        )?;

        (0..self.leaves.len()).for_each(|leaf| self.forget_histogram(leaf));
        self.partition.reset(subset.rows.map(|flags| (flags, true)));
        subset.rows.unwrap_or_default().clone_into(&mut self.row_flags);
        self.splits.clear();
        for (band, memories) in self.bands.iter().zip(&mut self.memories) {
            let is_used = |&position: &u32| {
                subset.features.is_none_or(|flags| flags[band.features[position as usize].column])
            };
            let live = (0..band.features.len() as u32).filter(is_used).collect();
            *memories = vec![Memory { live, histogram: None }];
        }
        let is_usable = |(column, mapper): (usize, &crate::BinMapper)| {
            !mapper.is_trivial() && subset.features.is_none_or(|flags| flags[column])
        };
        self.nodes.start(subset.tree, self.table.mappers().iter().enumerate().map(is_usable));
        let max_leaves = self.params.max_leaves;
        self.for_ordered_columns(rows, |column| column.start(max_leaves, subset.rows))?;

        let total = self.summed_over_ranks(self.gradients.total(subset.rows));
        let (value, limits) = self.criteria().root(total);
        self.leaves.clear();
        self.leaves.push(Leaf { total, value, limits, depth: 0, best: None, has_histogram: false });
        self.examine(0, 0, None, false);
        Ok(())
    }

    /// Sends the rows of `leaf` that fail `rule` to a new leaf, and returns its number. The rule is
    /// usually that of the leaf's [best split](Self::best_split), but may be any.
    pub fn split(&mut self, leaf: usize, rule: &Rule) -> Result<usize, Error> {
        self.leaf(leaf)?;
        let right = self.leaves.len();
        Error::check_limit("leaves", right + 1, self.params.max_leaves)?;
        rule.check(self.table.mappers())?;
        self.sides.assign(rule, self.table.mappers());
        self.move_rows(leaf, right, rule.feature)?;
        self.nodes.split(leaf, rule.feature);
        self.splits.push((leaf, rule.clone()));

        let Leaf { total, limits, depth, .. } = self.leaves[leaf];
        let (left, values) =
            match self.leaves[leaf].best.take().filter(|best| best.split.rule == *rule) {
                Some(best) => (best.left, best.values),
                None => {
                    let left = self.summed_over_ranks(self.sum_rows(leaf));
                    (left, [left, total - left].map(|side| self.criteria().fit(side, limits).0))
                }
            };
        let limits = limits.divide(self.constraints[rule.feature], values);
        let child = |side: usize, total| Leaf {
            total,
            value: values[side],
            limits: limits[side],
            depth: depth + 1,
            best: None,
            has_histogram: false,
        };
        let parent = std::mem::replace(&mut self.leaves[leaf], child(0, left));
        self.kept_histograms -= usize::from(parent.has_histogram);
        self.leaves.push(child(1, total - left));
        self.memories.iter_mut().for_each(|memories| memories.push(Memory::default()));
        let (smaller, larger) =
            if self.rows_in(leaf) <= self.rows_in(right) { (leaf, right) } else { (right, leaf) };
        self.examine(leaf, smaller, Some(larger), parent.has_histogram);
        Ok(right)
    }

    fn move_rows(&mut self, leaf: usize, right: usize, feature: usize) -> Result<(), Error> {
        let column = &self.table.columns()[feature];
        self.partition.split(leaf, column, &self.sides);
        if self.bands.iter_mut().all(|band| band.ordered_columns().is_empty()) {
            return Ok(());
        }
        let mut marks = std::mem::take(&mut self.marks);
        marks.resize(self.table.rows(), 0);
        self.partition.rows(right).for_each(|row| marks[row] = 1);
        self.for_ordered_columns(self.partition.count(leaf), |column| {
            column.split(leaf, right, &marks, 0)
        })?;
        self.partition.rows(right).for_each(|row| marks[row] = 0);
        self.marks = marks;
        Ok(())
    }

    fn for_ordered_columns(
        &mut self,
        rows: usize,
        task: impl Fn(&mut crate::OrderedColumn) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let bands =
            self.bands.iter_mut().map(Band::ordered_columns).filter(|columns| !columns.is_empty());
        parallel::map(bands, rows * self.row_work, |columns| columns.iter_mut().try_for_each(&task))
            .into_iter()
            .collect()
    }

    fn examine(&mut self, parent: usize, smaller: usize, larger: Option<usize>, subtracts: bool) {
        let summed = larger.filter(|_| !subtracts).into_iter().chain([smaller]);
        let rows = summed.map(|leaf| self.partition.count(leaf)).sum();
        let larger = larger.map(|leaf| self.admit(leaf));
        let leaves = [Some(self.admit(smaller)), larger];
        let mut memories = std::mem::take(&mut self.memories);
        let mut looks = [Vec::new(), Vec::new()];
        // The left child first, since its draws come first.
        for side in if smaller == parent { [0, 1] } else { [1, 0] } {
            if let Some(Newcomer { leaf, is_searched: true, .. }) = leaves[side] {
                looks[side] = self.nodes.looks(leaf, leaf != parent);
            }
        }
        let examination = Examination {
            looks,
            parent,
            leaves,
            context: self.context(),
            criteria: self.criteria(),
            constraints: &self.constraints,
            rankings: &self.rankings,
            cluster: self.cluster,
        };
        let found = examination.run(&self.bands, &mut memories, rows);
        self.memories = memories;
        for (newcomer, best) in leaves.into_iter().flatten().zip(found) {
            self.leaves[newcomer.leaf].has_histogram = newcomer.is_kept;
            if best.is_none() {
                self.forget_histogram(newcomer.leaf);
            }
            self.leaves[newcomer.leaf].best = best;
        }
    }

    /// Decides whether a new leaf is searched, and whether its histogram is kept.
    fn admit(&mut self, leaf: usize) -> Newcomer {
        let Leaf { total, limits, depth, .. } = self.leaves[leaf];
        let has_room = |splits: usize| {
            self.leaves.len() + splits <= self.params.max_leaves
                && self.params.max_depth.is_none_or(|most| depth + splits <= most)
        };
        let is_searched = has_room(1) && self.criteria().suffices(total, 2);
        // A small leaf's children are summed faster than a histogram is stored and read back.
        // Summed from their rows, they also need only their own sample of the features.
        let spared = (self.nodes.params.feature_fraction - SMALLER_SHARE) / (1.0 - SMALLER_SHARE);
        let spared_work = spared * (self.rows_in(leaf) * self.row_work) as f64;
        let repays = self.cluster.size() > 1 || spared_work > (2 * self.cells) as f64;
        let mut is_kept = is_searched && has_room(2) && repays;
        let capacity = self.params.histogram_bytes / (self.cells * size_of::<Sum>()).max(1);
        if is_kept && self.kept_histograms >= capacity {
            let holders = (0..self.leaves.len()).filter(|&other| self.leaves[other].has_histogram);
            match holders.min_by_key(|&other| self.rows_in(other)) {
                Some(least) if self.rows_in(least) < self.rows_in(leaf) => {
                    self.forget_histogram(least)
                }
                _ => is_kept = false,
            }
        }
        self.kept_histograms += usize::from(is_kept);
        Newcomer { leaf, total, limits, is_searched, is_kept }
    }

    fn forget_histogram(&mut self, leaf: usize) {
        if std::mem::take(&mut self.leaves[leaf].has_histogram) {
            self.kept_histograms -= 1;
            let held =
                self.memories.iter_mut().filter_map(|memories| memories[leaf].histogram.take());
            held.for_each(|planes| self.planes.give(planes));
        }
    }

    fn criteria(&self) -> Criteria<'_> {
        Criteria::new(&self.params.split, self.nodes.params.path_smoothing, &self.gradients)
    }

    fn context(&self) -> Context<'_> {
        let Self { partition, gradients, scratch, planes, .. } = self;
        Context { partition, gradients, scratch, planes }
    }

    fn sum_rows(&self, leaf: usize) -> Sum {
        self.partition.rows(leaf).map(|row| self.gradients.at(row)).sum()
    }

    fn summed_over_ranks(&self, mut sum: Sum) -> Sum {
        self.cluster.sum(bytemuck::cast_slice_mut(std::slice::from_mut(&mut sum)));
        sum
    }

    fn rows_in(&self, leaf: usize) -> usize {
        self.gradients.scale().count(self.leaves[leaf].total)
    }

    fn leaf(&self, leaf: usize) -> Result<&Leaf, Error> {
        if self.leaves.is_empty() {
            return Err(Error::NotStarted);
        }
        Error::check_index("leaf", leaf, self.leaves.len())?;
        Ok(&self.leaves[leaf])
    }

    /// Number of leaves; 0 before the first tree.
    pub fn count(&self) -> usize {
        self.leaves.len()
    }

    /// The best allowed split of `leaf`, if it has one and the tree has room for it.
    pub fn best_split(&self, leaf: usize) -> Option<&Split> {
        let best = self.leaves.get(leaf)?.best.as_ref()?;
        (self.leaves.len() < self.params.max_leaves).then_some(&best.split)
    }

    /// The sums of the leaf's rows.
    pub fn totals(&self, leaf: usize) -> Result<Totals, Error> {
        Ok(self.gradients.scale().totals(self.leaf(leaf)?.total))
    }

    /// The leaf's Newton step, -gradient / hessian, after penalties and constraints.
    pub fn value(&self, leaf: usize) -> Result<f64, Error> {
        Ok(self.leaf(leaf)?.value * self.criteria().value_unit())
    }

    /// The leaf's rows on this rank, in order, without those outside the tree's [`Subset`].
    pub fn rows(&self, leaf: usize) -> Result<impl Iterator<Item = usize>, Error> {
        self.leaf(leaf).map(|_| self.partition.rows(leaf))
    }

    /// Adds `values[leaf]` to the score of each row in each leaf, in the [`Subset`] or not.
    pub fn add_to_scores(&self, values: &[f64], scores: &mut [f64]) -> Result<(), Error> {
        self.leaf(0)?;
        Error::check_length("leaf values", self.leaves.len(), values.len())?;
        Error::check_length("scores", self.table.rows(), scores.len())?;
        if let Some(route) = Route::new(self.table, &self.splits) {
            route.add_to_scores(values, scores);
            return Ok(());
        }
        self.partition.add_to_scores(values, scores);
        if !self.row_flags.is_empty() {
            let unused = Some((&self.row_flags[..], false));
            self.table.partition(&self.splits, unused).add_to_scores(values, scores);
        }
        Ok(())
    }

    /// Sums the leaf's rows into a histogram of every feature.
    pub fn histogram(&self, leaf: usize) -> Result<Histogram, Error> {
        let total = self.leaf(leaf)?.total;
        let mut starts = vec![0];
        for mapper in self.table.mappers() {
            starts.push(starts[starts.len() - 1] + mapper.bin_count());
        }
        // Trivial columns are in no band, and their one bin holds everything.
        let mut sums = vec![total; starts[starts.len() - 1]];
        let context = self.context();
        let total = if self.cluster.rank() == 0 { total } else { Sum::default() };
        let built =
            parallel::map(&self.bands, self.partition.count(leaf) * self.row_work, |band| {
                let live: Vec<_> = (0..band.features.len() as u32).collect();
                let (mut planes, positions) =
                    (self.planes.take(band.cells), 0..self.partition.count(leaf));
                band.sum(
                    context,
                    Request { leaf, positions, total, live: &live },
                    &mut planes.cells(),
                );
                (planes, live)
            });
        for (band, (mut planes, live)) in self.bands.iter().zip(built) {
            sum_over_ranks(vec![(band, &live, &mut planes)], self.cluster);
            let cells = planes.cells();
            for feature in &band.features {
                let running = cells.feature(feature);
                let bins = sums[starts[feature.column]..].iter_mut().zip(0..feature.bins);
                bins.for_each(|(sum, bin)| *sum = running.bin(bin));
            }
            self.planes.give(planes);
        }
        Ok(Histogram { scale: self.gradients.scale(), starts, sums })
    }
}
