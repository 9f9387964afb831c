//! Fits every column's mapper from a sample of the rows.

use std::ops::Range;

use super::source::{Picks, Source};
use super::summary::{Collector, Distinct, Extremes, Summary};
use super::{BinMapper, BinParams};
use crate::{Cluster, Draws, Error, Value, parallel};

/// Sampled values that ranks exchange at a time, few enough to stay in the processor's cache.
const EXCHANGE_VALUES: usize = 1 << 17;
/// Rows that one task draws for.
const DRAWS: usize = 1 << 14;

/// The sampled rows of this rank.
pub(super) struct Sample {
    picks: Picks,
    /// Integer weights by position, so that they sum to the same in any order.
    masses: Option<Vec<u64>>,
}

impl Sample {
    pub fn all(rows: usize) -> Self {
        Self { picks: Picks::All(rows), masses: None }
    }

    /// `weights` is indexed by row, and is given only for weighted quantiles.
    pub fn new(picks: Picks, weights: Option<&[f64]>, cluster: &dyn Cluster) -> Self {
        let masses = weights.map(|weights| {
            let picked = (0..picks.len()).map(|position| weights[picks.row(position)]);
            let heaviest = picked.clone().fold(0.0, f64::max);
            let heaviest =
                cluster.gather_values(&[heaviest]).concat().into_iter().fold(0.0, f64::max);
            picked.map(|w| ((w / heaviest * f64::from(u32::MAX)) as u64).max(1)).collect()
        });
        Self { picks, masses }
    }
}

/// Decides which rows are sampled. The rate halves each time the table doubles, so a stream of
/// unknown length can thin what it has kept and end with the whole table's sample.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SampleRate {
    halvings: u32,
}

impl SampleRate {
    pub fn new(rows: usize, params: &BinParams) -> Self {
        Self { halvings: rows.div_ceil(params.sample_rows).next_power_of_two().ilog2() }
    }

    /// One draw for each row of positive weight, from the `first` such row on.
    pub fn draws(params: &BinParams, first: usize) -> impl Iterator<Item = u32> {
        Draws { seed: params.seed, stream: 0 }.starting_at(first)
    }

    pub fn keeps(self, draw: u32) -> bool {
        draw.leading_zeros() >= self.halvings
    }
}

/// The rows of positive weight. `first_row` numbers them in messages.
pub(super) fn weighted_rows(
    rows: usize,
    weights: Option<&[f64]>,
    first_row: usize,
) -> Result<Vec<u32>, Error> {
    Error::check_limit("rows", first_row.saturating_add(rows), crate::MAX_ROWS)?;
    let Some(weights) = weights else { return Ok((0..rows as u32).collect()) };
    Error::check_weights(rows, weights, first_row)?;
    Ok((0..rows as u32).filter(|&row| weights[row as usize] > 0.0).collect())
}

/// The mappers of a table that is in memory, whole or in shards. `counted` lists this rank's rows
/// of positive weight.
pub(super) fn whole_table<T: Value>(
    source: &Source<T>,
    rows: usize,
    counted: Vec<u32>,
    weights: Option<&[f64]>,
    params: &BinParams,
    cluster: &dyn Cluster,
) -> Result<Vec<BinMapper>, Error> {
    let (all_rows, shard) = (cluster.shard(rows).total, cluster.shard(counted.len()));
    Error::check_limit("rows", all_rows, crate::MAX_ROWS)?;
    Error::check_not_empty(all_rows, shard.total)?;
    let rate = SampleRate::new(shard.total, params);
    let mut extremes = vec![Extremes::NONE; source.columns()];
    let mut sampled = counted;
    if rate.halvings > 0 {
        let kept = parallel::map(sampled.chunks(DRAWS).enumerate(), 4 * rows, |(index, rows)| {
            let draws =
                rows.iter().zip(SampleRate::draws(params, shard.rows.start + index * DRAWS));
            draws.filter(|(_, draw)| rate.keeps(*draw)).map(|(&row, _)| row).collect::<Vec<_>>()
        });
        let kept = kept.concat();
        let counted = source.pick(std::mem::replace(&mut sampled, kept), rows);
        Extremes::observe(&mut extremes, source, &counted);
        for theirs in cluster.gather_values(&extremes) {
            extremes.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.merge(theirs));
        }
    }
    let weights = weights.filter(|_| params.weighted_quantiles);
    let sample = Sample::new(source.pick(sampled, rows), weights, cluster);
    mappers(source, &sample, &extremes, params, cluster)
}

pub(super) fn mappers<T: Value>(
    source: &Source<T>,
    sample: &Sample,
    extremes: &[Extremes],
    params: &BinParams,
    cluster: &dyn Cluster,
) -> Result<Vec<BinMapper>, Error> {
    let mut is_categorical = vec![false; source.columns()];
    params.categorical.iter().for_each(|&column| is_categorical[column] = true);
    let fit = |column: usize, mut summary: Summary| {
        if is_categorical[column] {
            summary.missing_rows = summary.missing_rows.max(extremes[column].missing);
            BinMapper::categorical(column, &summary, extremes[column].max, params)
        } else {
            summary.widen(extremes[column]);
            Ok(BinMapper::numeric(&summary, params))
        }
    };
    if cluster.size() == 1 {
        return summarise(source, 0..source.columns(), sample, fit).into_iter().collect();
    }
    let column_values = cluster.shard(source.stored_values(&sample.picks)).total;
    let batch = (EXCHANGE_VALUES * source.columns() / column_values.max(1)).max(1);
    let mut mappers = Vec::new();
    for first in (0..source.columns()).step_by(batch) {
        let columns = first..source.columns().min(first + batch);
        let merged = exchange(&summarise(source, columns.clone(), sample, |_, s| s), cluster);
        let fit_one = |(column, summary)| fit(column, summary);
        mappers.extend(parallel::map(columns.zip(merged), EXCHANGE_VALUES, fit_one));
    }
    mappers.into_iter().collect()
}

/// Summarises each of `columns`, and hands it to `finish` at once so that few are in memory.
pub(super) fn summarise<T: Value, R: Send>(
    source: &Source<T>,
    columns: Range<usize>,
    sample: &Sample,
    finish: impl Fn(usize, Summary) -> R + Sync,
) -> Vec<R> {
    let (rows, masses) = (sample.picks.len(), sample.masses.as_deref());
    let mass = masses.map(|masses| masses.iter().sum());
    let mut results: Vec<Option<R>> = columns.clone().map(|_| None).collect();
    source.for_groups(columns.start, &mut results, rows, |group, results| {
        let room = if matches!(source, Source::Sparse(_)) { 0 } else { rows };
        let mut collectors: Vec<_> =
            group.clone().map(|_| Collector::with_capacity(room)).collect();
        source
            .read(group.clone(), &sample.picks, |offset, run| collectors[offset].push(run, masses));
        for ((column, collector), result) in group.zip(collectors).zip(results) {
            *result = Some(finish(column, collector.finish(rows as u64, mass)));
        }
    });
    results.into_iter().flatten().collect()
}

/// Merges every rank's summaries of the same columns.
fn exchange(ours: &[Summary], cluster: &dyn Cluster) -> Vec<Summary> {
    let sizes: Vec<_> = ours.iter().map(|s| [s.distinct.len() as u64, s.missing_rows]).collect();
    let values = ours.iter().map(|s| &s.distinct[..]).collect::<Vec<_>>().concat();
    let (sizes, values) = (cluster.gather_values(&sizes), cluster.gather_values(&values));
    let mut columns = vec![(Vec::new(), 0); ours.len()];
    for (values, sizes) in values.iter().zip(&sizes) {
        let mut rest: &[Distinct] = values;
        for ((parts, missing_rows), &[length, missing]) in columns.iter_mut().zip(sizes) {
            parts.extend(rest.split_off(..length as usize));
            *missing_rows += missing;
        }
    }
    parallel::map(columns, EXCHANGE_VALUES, |(parts, missing)| Summary::merged(&parts, missing))
}
