//! Replaces categories by what they say of the label, and turns the trees back afterwards.
//!
//! A search among the sets of many categories finds one that fits the noise. A threshold on each
//! category's mean, learned from other rows, cannot; and it still is a set of categories.

use trainyard_hist::{BinMapper, BinParams, BinnedTable, Cluster, Column, Table};

use super::material::{Parts, bins_of};
use crate::loss::{Loss, OfOutput};
use crate::model::{Node, Rule, Tree};
use crate::training::Fitting;
use crate::{Dataset, Error, Parameter, Params, exact};

/// With fewer categories, the sets are few enough to search, and differ from leaf to leaf.
const MIN_CATEGORIES: usize = 20;
/// With more, a column's splits would make the model huge.
const WIDE_CATEGORIES: usize = 2048;
/// Each output needs a column of its own.
const MAX_OUTPUTS: usize = 8;
/// Each category is given so many rows of no effect.
const PRIOR_ROWS: f64 = 10.0;
const MAX_BINS: usize = 32;

/// A column of numbers that stands for a column of categories.
#[derive(Clone)]
pub(super) struct Encoded {
    pub source: usize,
    /// A source's first takes its place, and the others follow the table.
    pub place: usize,
    pub is_wide: bool,
    /// The value of each of the source's bins.
    values: Vec<f32>,
}

#[derive(Clone, Default)]
pub(super) struct Encoding {
    columns: Vec<Encoded>,
    mappers: Vec<BinMapper>,
}

/// An encoding, and the encoded columns of the rows that it was learned from.
#[derive(Default)]
pub(super) struct Lesson(Option<(Encoding, BinnedTable)>);

impl Lesson {
    /// A row's own values are learned from the other `parts`.
    pub fn learn(
        user: &Params,
        loss: &dyn Loss,
        data: Dataset,
        parts: &Parts,
        cluster: &dyn Cluster,
    ) -> Result<Self, Error> {
        let table = bins_of(data)?;
        let has_many = |&column: &usize| {
            let mapper = &table.mappers()[column];
            mapper.is_categorical() && mapper.bin_count() > MIN_CATEGORIES
        };
        let sources: Vec<_> = (0..table.mappers().len()).filter(has_many).collect();
        let mut of_sets = Parameter::ALL.iter().filter(|row| row.group == crate::Group::Categories);
        let wants_sets = of_sets.any(|row| row.name != "categorical" && user.is_fixed(row.name));
        if sources.is_empty()
            || wants_sets
            || parts.count < 2
            || loss.output().width() > MAX_OUTPUTS
        {
            return Ok(Self::default());
        }

        let pulls = first_pulls(user, loss, data, cluster)?;
        let (mut columns, mut of_rows, mut next_place) =
            (Vec::new(), Vec::new(), table.mappers().len());
        for source in sources {
            let column = &table.columns()[source];
            let tally =
                Tally { bins: every_bin(column), bin_count: column.bin_count(), parts, cluster };
            let all = pulls.iter().map(|pulls| tally.steps(pulls)).chain([tally.counts()]);
            for (index, (values, rows)) in all.enumerate() {
                let place = if index == 0 { source } else { next_place };
                next_place += usize::from(index > 0);
                columns.push(Encoded {
                    source,
                    place,
                    is_wide: values.len() > WIDE_CATEGORIES,
                    values,
                });
                of_rows.push(rows);
            }
        }
        let slices: Vec<_> = of_rows.iter().map(Vec::as_slice).collect();
        let params = BinParams { max_bins: MAX_BINS, ..BinParams::default() };
        let encoded =
            BinnedTable::fit_shard(Table::from_columns(&slices)?, None, &params, cluster)?;
        Ok(Self(Some((Encoding { columns, mappers: encoded.mappers().to_vec() }, encoded))))
    }

    /// Encodes a `table` of the same rows.
    pub fn teach(&self, table: &mut BinnedTable) -> Result<Encoding, Error> {
        let Some((encoding, encoded)) = &self.0 else { return Ok(Encoding::default()) };
        table.put_columns(&encoding.places(), encoded.clone())?;
        Ok(encoding.clone())
    }
}

impl Encoding {
    pub fn columns(&self) -> &[Encoded] {
        &self.columns
    }

    fn places(&self) -> Vec<usize> {
        self.columns.iter().map(|column| column.place).collect()
    }

    /// Encodes rows that it was not learned from.
    pub fn apply(&self, table: &mut BinnedTable) -> Result<(), Error> {
        if self.columns.is_empty() {
            return Ok(());
        }
        let encode = |Encoded { source, values, .. }: &Encoded| -> Vec<f32> {
            every_bin(&table.columns()[*source]).iter().map(|&bin| values[bin as usize]).collect()
        };
        let of_rows: Vec<_> = self.columns.iter().map(encode).collect();
        let slices: Vec<_> = of_rows.iter().map(Vec::as_slice).collect();
        let mut encoded = BinnedTable::new(self.mappers.clone());
        encoded.append(Table::from_columns(&slices)?)?;
        Ok(table.put_columns(&self.places(), encoded)?)
    }

    /// The same tree for the table that has these `mappers`.
    pub fn restore(&self, tree: &Tree, mappers: &[BinMapper]) -> Result<Tree, Error> {
        let restore = |node: &Node| {
            let column = self.columns.iter().find(|column| column.place == node.feature);
            let (Some(Encoded { source, values, .. }), &Rule::Threshold { threshold, .. }) =
                (column, &node.rule)
            else {
                return node.clone();
            };
            let is_low = |bin: usize| f64::from(values[bin]) <= threshold;
            // Missing and unseen categories have the last bin, and always go right.
            let others = values.len() - 1;
            let listed = (0..others).filter(|&bin| is_low(bin) != is_low(others));
            let codes = listed.filter_map(|bin| mappers[*source].category(bin as u32)).collect();
            let (left, right) =
                if is_low(others) { (node.right, node.left) } else { (node.left, node.right) };
            Node { feature: *source, rule: Rule::Categories(codes), left, right, ..*node }
        };
        Ok(Tree::new(tree.nodes().iter().map(restore).collect(), tree.leaves().to_vec())?)
    }
}

/// A gradient and a hessian, as integers that add up alike on any ranks.
type Pull = [i64; 2];

/// By output, each row's derivatives before the first round.
fn first_pulls(
    params: &Params,
    loss: &dyn Loss,
    data: Dataset,
    cluster: &dyn Cluster,
) -> Result<Vec<Vec<Pull>>, Error> {
    let checked = data.check(loss, cluster)?;
    let targets = checked.targets(data.labels, cluster);
    let fitting = Fitting::new(params, loss, targets)?;
    let mut derivatives = cluster.agree(loss.derivatives(fitting.apply(targets)))?;
    let (scores, rows) = (data.starting_scores(loss.output().width())?, data.labels.len());
    derivatives.start_round(0, &scores)?;
    let in_steps = |values: &[f32]| -> Vec<i64> {
        let values: Vec<_> = values.iter().map(|&value| f64::from(value)).collect();
        let step =
            exact::largest(&values, cluster).max(f32::MIN_POSITIVE.into()) / f64::from(1 << 30);
        values.iter().map(|value| (value / step) as i64).collect()
    };
    let of_output = |output: usize| {
        let (gradients, hessians): OfOutput =
            derivatives.of_output(output, &scores[output * rows..][..rows]);
        let hessians = hessians.map_or_else(|| vec![1; rows], in_steps);
        in_steps(gradients).into_iter().zip(hessians).map(Pull::from).collect()
    };
    Ok((0..loss.output().width()).map(of_output).collect())
}

/// Sums over the categories of one column. Its methods give each bin's value and each row's.
struct Tally<'a> {
    bins: Vec<u32>,
    bin_count: usize,
    parts: &'a Parts,
    cluster: &'a dyn Cluster,
}

impl Tally<'_> {
    /// Newton's step, shrunk. A row's is without the rows of its own part.
    fn steps(&self, pulls: &[Pull]) -> (Vec<f32>, Vec<f32>) {
        let rows = || self.bins.iter().zip(&self.parts.of_rows);
        let cell = |bin: u32, part: u16| bin as usize * self.parts.count + usize::from(part);
        let mut cells = vec![Pull::default(); self.bin_count * self.parts.count];
        for ((&bin, &part), &pull) in rows().zip(pulls) {
            add(&mut cells[cell(bin, part)], pull);
        }
        self.cluster.sum(cells.as_flattened_mut());
        let totals: Vec<_> = cells.chunks(self.parts.count).map(total).collect();
        let all_rows = self.cluster.shard(self.bins.len()).total as f64;
        let prior = PRIOR_ROWS * total(&totals)[1].max(1) as f64 / all_rows;
        let step = |[gradient, hessian]: Pull| (-gradient as f64 / (hessian as f64 + prior)) as f32;
        let of_row = |(&bin, &part): (&u32, &u16)| {
            let (all, own) = (totals[bin as usize], cells[cell(bin, part)]);
            step([all[0] - own[0], all[1] - own[1]])
        };
        (totals.iter().copied().map(step).collect(), rows().map(of_row).collect())
    }

    fn counts(&self) -> (Vec<f32>, Vec<f32>) {
        let mut counts = vec![0; self.bin_count];
        self.bins.iter().for_each(|&bin| counts[bin as usize] += 1);
        self.cluster.sum(&mut counts);
        // That bin is many categories, each of them rare.
        counts[self.bin_count - 1] = 0;
        let of_rows = self.bins.iter().map(|&bin| counts[bin as usize] as f32).collect();
        (counts.into_iter().map(|count| count as f32).collect(), of_rows)
    }
}

fn add(sum: &mut Pull, term: Pull) {
    *sum = [sum[0] + term[0], sum[1] + term[1]];
}

fn total(cells: &[Pull]) -> Pull {
    let mut sum = [0; 2];
    cells.iter().for_each(|&cell| add(&mut sum, cell));
    sum
}

fn every_bin(column: &Column) -> Vec<u32> {
    let mut bins = vec![column.omitted_bin().unwrap_or(0); column.rows()];
    column.for_each_entry(|row, bin| bins[row] = bin);
    bins
}
