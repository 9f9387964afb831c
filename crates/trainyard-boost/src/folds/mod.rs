//! Holding rows out, with classes balanced and groups kept whole.

mod part;

use std::collections::HashMap;

use trainyard_hist::{Alone, Cluster, Draws, Error as InputError};

pub use part::Part;
pub(crate) use part::flagged;

use crate::loss::Labels;
use crate::params::Purpose;
use crate::{Dataset, Error, Params};

const MAX_FOLDS: usize = 1000;

/// How rows are held out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scheme {
    /// One fold, with this share of the rows.
    Holdout(f64),
    /// So many folds, from 2 to 1,000, which share all rows.
    Folds(usize),
}

impl Scheme {
    /// Fails on a share or a count that no table allows.
    pub fn check(self) -> Result<(), Error> {
        match self {
            Self::Holdout(share) if !(share > 0.0 && share < 1.0) => {
                Err(Error::parameter("holdout", "between 0 and 1", share.to_string()))
            }
            Self::Folds(count) if !(2..=MAX_FOLDS).contains(&count) => {
                Err(Error::parameter("folds", format!("from 2 to {MAX_FOLDS}"), count.to_string()))
            }
            _ => Ok(()),
        }
    }

    /// The number of folds, and each part's share of the rows. A last part may be no fold.
    fn parts(self) -> (usize, Vec<f64>) {
        match self {
            Self::Holdout(share) => (1, vec![share, 1.0 - share]),
            Self::Folds(count) => (count, vec![1.0; count]),
        }
    }
}

/// The fold in which each row is held out.
///
/// ```
/// use trainyard_boost::{Dataset, Folds, Params, Scheme, Training};
///
/// let table = ndarray::Array2::from_shape_fn((300, 1), |(row, _)| row as f64);
/// let labels: Vec<f64> = table.iter().copied().collect();
/// let (params, data) = (Params::default(), Dataset::new(&table, &labels));
/// let folds = Folds::draw(Scheme::Folds(5), &params, data, None)?;
/// let found = Training::new(&params).cross_validate(data, &folds)?;
/// assert!((found.scores[150] - 150.0).abs() < 20.0);
/// # Ok::<(), trainyard_boost::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    count: usize,
    /// At least `count` for a row that is never held out.
    parts: Vec<u16>,
    /// Over all ranks.
    held_rows: usize,
    all_rows: usize,
}

impl Folds {
    /// Deals the rows out by [`Params::seed`]. If the objective has classes, each fold gets its share
    /// of each. Rows with the same number in `groups`, or without those in one query, stay together.
    pub fn draw(
        scheme: Scheme,
        params: &Params,
        data: Dataset,
        groups: Option<&[u64]>,
    ) -> Result<Self, Error> {
        Self::draw_on_shard(scheme, params, data, groups, &Alone)
    }

    /// The same for one rank's rows, which get the folds that they have in the joined table.
    pub fn draw_on_shard(
        scheme: Scheme,
        params: &Params,
        data: Dataset,
        groups: Option<&[u64]>,
        cluster: &dyn Cluster,
    ) -> Result<Self, Error> {
        cluster.agree(scheme.check().and_then(|()| params.check()))?;
        let (loss, rows) = (params.make_loss(), data.labels.len());
        cluster.agree(loss.output().check().map_err(Error::from))?;
        let queries = data.check(&*loss, cluster)?.queries;
        cluster.agree_on_count("lists of groups", groups.iter().len())?;
        cluster.agree(InputError::check_length("groups", rows, groups.map_or(rows, <[_]>::len)))?;
        let shard = cluster.shard(rows).rows;
        let of_queries: Option<Vec<u64>> = queries.map(|queries| {
            let named = |rows: std::ops::Range<usize>| {
                std::iter::repeat_n((shard.start + rows.start) as u64, rows.len())
            };
            queries.each().flat_map(named).collect()
        });
        let groups =
            groups.or(of_queries.as_deref()).map(|ours| cluster.gather_values(ours).concat());
        let has_classes = matches!(loss.labels(), Labels::Classes(_));
        let classes: Vec<_> =
            data.labels.iter().map(|&label| if has_classes { label as u32 } else { 0 }).collect();
        let classes = cluster.gather_values(&classes).concat();

        let (count, shares) = scheme.parts();
        let units = number_units(groups.as_deref(), classes.len());
        let parts = deal(&units, &classes, &shares, params.seed)?;
        let held_rows = parts.iter().filter(|&&part| usize::from(part) < count).count();
        Ok(Self { count, parts: parts[shard].to_vec(), held_rows, all_rows: parts.len() })
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The share of all ranks' rows that is ever held out. Whole groups can put it far from that of
    /// [`Scheme::Holdout`].
    pub fn held_share(&self) -> f64 {
        self.held_rows as f64 / self.all_rows as f64
    }

    /// Each row's fold, if it is ever held out.
    pub fn of_rows(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.parts.iter().map(|&part| Some(usize::from(part)).filter(|&fold| fold < self.count))
    }

    /// The rows to train on and those held out, for one fold. `data` must be binned.
    pub fn split(&self, fold: usize, data: Dataset) -> Result<[Part; 2], Error> {
        let flags =
            |is_held| self.of_rows().map(|of| (of == Some(fold)) == is_held).collect::<Vec<_>>();
        Ok([data.select(&flags(false))?, data.select(&flags(true))?])
    }
}

/// Each row's unit: its group, numbered in the order of first appearance, or itself.
fn number_units(groups: Option<&[u64]>, rows: usize) -> Vec<u32> {
    let Some(groups) = groups else { return (0..rows as u32).collect() };
    let mut numbers = HashMap::new();
    let number = |group| {
        let next = numbers.len() as u32;
        *numbers.entry(group).or_insert(next)
    };
    groups.iter().map(number).collect()
}

/// Each row's part. Units go, the largest first and else at random, to the part that they leave
/// least over its share of their classes and of all rows.
fn deal(units: &[u32], classes: &[u32], shares: &[f64], seed: u64) -> Result<Vec<u16>, Error> {
    let mut sizes = vec![0_u32; units.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut totals = vec![0.0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
    for (&unit, &class) in units.iter().zip(classes) {
        sizes[unit as usize] += 1;
        totals[class as usize] += 1.0;
    }
    if sizes.len() < shares.len() {
        return Err(Error::TooFewToSplit { units: sizes.len(), parts: shares.len() });
    }
    let draws: Vec<_> =
        Draws { seed, stream: Purpose::Folds.stream(0) }.starting_at(0).take(sizes.len()).collect();
    let key =
        |(&unit, &class): (&u32, &u32)| (!sizes[unit as usize], draws[unit as usize], unit, class);
    let mut order: Vec<_> = units.iter().zip(classes).map(key).collect();
    order.sort_unstable();

    let mut held = HashMap::<u32, Vec<f64>>::new();
    let (mut rows, mut costs) = (vec![0.0; shares.len()], vec![0.0; shares.len()]);
    let mut of_unit = vec![0; sizes.len()];
    for (dealt, members) in order.chunk_by(|a, b| a.2 == b.2).enumerate() {
        let growth = |had: f64, more: usize, total: f64| {
            (had + more as f64 / 2.0) * more as f64 / (total * total)
        };
        for (cost, &had) in costs.iter_mut().zip(&rows) {
            *cost = growth(had, members.len(), units.len() as f64) / TIE_BREAKING;
        }
        let by_class =
            || members.chunk_by(|a, b| a.3 == b.3).map(|alike| (alike[0].3, alike.len()));
        for (class, count) in by_class() {
            let had = held.entry(class).or_insert_with(|| vec![0.0; shares.len()]);
            for (cost, &had) in costs.iter_mut().zip(&*had) {
                *cost += growth(had, count, totals[class as usize]);
            }
        }
        // No part may be left empty.
        let left = sizes.len() - dealt;
        let is_short =
            left <= shares.len() && left <= rows.iter().filter(|&&had| had == 0.0).count();
        let open = (0..shares.len()).filter(|&part| !is_short || rows[part] == 0.0);
        let best = open
            .min_by(|&a, &b| (costs[a] / shares[a]).total_cmp(&(costs[b] / shares[b])))
            .unwrap_or(0);
        rows[best] += members.len() as f64;
        for (class, count) in by_class() {
            held.entry(class).and_modify(|had| had[best] += count as f64);
        }
        of_unit[members[0].2 as usize] = best as u16;
    }
    Ok(units.iter().map(|&unit| of_unit[unit as usize]).collect())
}

/// The parts' sizes count this many times less than each class's balance.
const TIE_BREAKING: f64 = 1024.0;
