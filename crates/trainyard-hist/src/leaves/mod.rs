//! The leaves of a growing tree: their rows, sums and best splits.

mod examine;
mod nodes;
mod params;
mod splitting;
mod visit;

pub(crate) use nodes::Look;
pub use nodes::{NodeParams, NodeSeeds};
pub use params::{Subset, TreeParams};

use self::examine::{Memory, sum_over_ranks};
use self::nodes::Nodes;
use crate::bands::{Band, Context, PlanesPool, Request, Scratch, lay_out};
use crate::gradients::Input;
use crate::partition::{Partition, Place};
use crate::pool::Pool;
use crate::route::Route;
use crate::search::{Candidate, Criteria, Limits, Ranking};
use crate::{
    Alone, BinnedTable, Cluster, Error, GradientSource, Gradients, Histogram, Monotone, Rule,
    Shard, Split, Sum, Totals, parallel,
};

/// With more leaves, following the rows that they hold is faster than routing all rows again.
const ROUTED_LEAVES: usize = 16;

#[derive(Debug)]
struct Leaf {
    total: Sum,
    value: f64,
    limits: Limits,
    depth: usize,
    best: Option<Candidate>,
    memory: Memory,
    /// The left and the right, once its split is prepared.
    children: Option<Box<[Leaf; 2]>>,
}

impl Leaf {
    fn new(total: Sum, value: f64, limits: Limits, depth: usize) -> Self {
        Self { total, value, limits, depth, best: None, memory: Memory::default(), children: None }
    }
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
    kept_histograms: usize,
    partition: Partition,
    /// The row flags of the tree's [`Subset`], if it has any.
    row_flags: Vec<bool>,
    /// Each split leaf with its rule, in order.
    splits: Vec<(usize, Rule)>,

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
        let threads = cluster.gather_values(&[rayon::current_num_threads() as u64]);
        let most_threads = threads.concat().into_iter().max().unwrap_or(1) as usize;
        let bands = lay_out(table, params.sparse_layout, shard.total, most_threads);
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
            bands,
            gradients: Gradients::empty(),
            leaves: Vec::new(),
            kept_histograms: 0,
            partition: Partition::new(table.rows()),
            row_flags: Vec::new(),
            splits: Vec::new(),
            marks: Vec::new(),
            planes: PlanesPool::default(),
            scratch: Pool::default(),
            rankings: Pool::default(),
        })
    }

    /// Grows its trees with these settings too. A tree that was started is forgotten.
    pub fn with_nodes(mut self, params: &NodeParams, seeds: NodeSeeds) -> Result<Self, Error> {
        self.nodes = self.cluster.agree(Nodes::new(params, seeds, self.table.mappers().len()))?;
        self.forget_tree();
        Ok(self)
    }

    /// Starts a tree from each row's gradient and hessian. Without hessians, each counts as 1.
    ///
    /// The tree before is forgotten, even if this fails.
    pub fn start(
        &mut self,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        subset: Subset,
    ) -> Result<(), Error> {
        self.start_with(Input::Stored { gradients, hessians }, subset)
    }

    /// The same with gradients and hessians that are computed as they are needed.
    pub fn start_from(&mut self, source: &dyn GradientSource, subset: Subset) -> Result<(), Error> {
        self.start_with(Input::Computed { source, room: &Pool::default() }, subset)
    }

    fn start_with(&mut self, input: Input, subset: Subset) -> Result<(), Error> {
        self.forget_tree();
        let (rows, columns) = (self.table.rows(), self.table.columns().len());
        let flags = |what, count, flags: Option<&[bool]>| {
            Error::check_length(what, count, flags.map_or(count, <[_]>::len))
        };
        let of_rows = flags("row flags", rows, subset.rows);
        self.cluster.agree(of_rows.and(flags("feature flags", columns, subset.features)))?;
        self.gradients.assign(input, subset.tree as u32, &self.shard, self.cluster)?;

        self.partition.reset(subset.rows.map(|flags| (flags, true)));
        subset.rows.unwrap_or_default().clone_into(&mut self.row_flags);
        self.splits.clear();
        let live_in = |band: &Band| {
            let is_used = |&position: &u32| {
                subset.features.is_none_or(|flags| flags[band.features[position as usize].column])
            };
            (0..band.features.len() as u32).filter(is_used).collect()
        };
        let memory = Memory { live: self.bands.iter().map(live_in).collect(), ..Memory::default() };
        let is_usable = |(column, mapper): (usize, &crate::BinMapper)| {
            !mapper.is_trivial() && subset.features.is_none_or(|flags| flags[column])
        };
        self.nodes.start(subset.tree, self.table.mappers().iter().enumerate().map(is_usable));
        let max_leaves = self.params.max_leaves;
        self.for_ordered_columns(rows, |column| column.start(max_leaves, subset.rows))?;

        let total = self.summed_over_ranks(self.gradients.total(subset.rows));
        let (value, limits) = self.criteria().root(total);
        self.examine_root(Leaf { memory, ..Leaf::new(total, value, limits, 0) });
        Ok(())
    }

    fn forget_tree(&mut self) {
        while let Some(leaf) = self.leaves.pop() {
            self.forget(leaf);
        }
    }

    fn criteria(&self) -> Criteria<'_> {
        Criteria::new(&self.params.split, self.nodes.params.path_smoothing, &self.gradients)
    }

    fn context(&self) -> Context<'_> {
        let Self { partition, gradients, scratch, planes, .. } = self;
        Context { partition, gradients, scratch, planes }
    }

    fn summed_over_ranks(&self, mut sum: Sum) -> Sum {
        self.cluster.sum(bytemuck::cast_slice_mut(std::slice::from_mut(&mut sum)));
        sum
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
        self.leaf(leaf).map(|_| self.partition.rows(Place::whole(leaf)))
    }

    /// Adds `values[leaf]` to the score of each row in each leaf, in the [`Subset`] or not.
    pub fn add_to_scores(&self, values: &[f64], scores: &mut [f64]) -> Result<(), Error> {
        self.leaf(0)?;
        Error::check_length("leaf values", self.leaves.len(), values.len())?;
        Error::check_length("scores", self.table.rows(), scores.len())?;
        let repays_route = !self.row_flags.is_empty() || self.leaves.len() <= ROUTED_LEAVES;
        if repays_route && let Some(route) = Route::new(self.table, &self.splits) {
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
        let (context, place) = (self.context(), Place::whole(leaf));
        let rows = self.partition.count(place);
        let total = if self.cluster.rank() == 0 { total } else { Sum::default() };
        let built = parallel::map(&self.bands, rows * self.row_work, |band| {
            let live: Vec<_> = (0..band.features.len() as u32).collect();
            let (mut planes, positions) = (self.planes.take(band.cells), 0..rows);
            band.sum(
                context,
                Request { place, positions, total, live: &live, min_rows: 0 },
                &mut planes.cells(),
                None,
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
