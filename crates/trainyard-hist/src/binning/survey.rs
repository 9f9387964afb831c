//! The first of two passes over a table that comes in chunks.

use super::fit::{self, Sample, SampleRate};
use super::source::{Entries, Picks, Source};
use super::summary::Extremes;
use super::{BinMapper, BinParams};
use crate::{Alone, Error, Table, Value};

/// Fits mappers to a table that is never in memory whole. They equal those of
/// [`BinnedTable::fit`](crate::BinnedTable::fit), however the rows are chunked.
///
/// ```
/// use ndarray::array;
/// use trainyard_hist::{BinParams, BinnedTable, Survey};
///
/// let chunks = [array![[1.0, 5.0], [2.0, 5.0]], array![[3.0, f64::NAN]]];
/// let mut survey = Survey::new(2, BinParams::default())?;
/// for chunk in &chunks {
///     survey.add(chunk, None)?;
/// }
/// let mut binned = BinnedTable::new(survey.finish()?);
/// for chunk in &chunks {
///     binned.append(chunk)?;
/// }
/// assert_eq!(binned.rows(), 3);
/// # Ok::<(), trainyard_hist::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Survey {
    params: BinParams,
    rows: usize,
    weighted_rows: usize,
    extremes: Vec<Extremes>,
    /// The draw and weight of each sampled row.
    sampled: Vec<(u32, f64)>,
    /// Each column's values other than zero, by position in `sampled`.
    columns: Vec<Entries<'static, f64>>,
}

impl Survey {
    /// Starts a survey of a table with this many columns.
    pub fn new(columns: usize, params: BinParams) -> Result<Self, Error> {
        params.check(columns)?;
        Ok(Self {
            params,
            rows: 0,
            weighted_rows: 0,
            extremes: vec![Extremes::NONE; columns],
            sampled: Vec::new(),
            columns: vec![Entries::default(); columns],
        })
    }

    /// Takes the next rows, with their weights if the table has any.
    pub fn add<'a, T: Value>(
        &mut self,
        chunk: impl Into<Table<'a, T>>,
        weights: Option<&[f64]>,
    ) -> Result<(), Error> {
        let chunk = chunk.into();
        let rows = chunk.shape().rows;
        Error::check_length("columns", self.columns.len(), chunk.shape().columns)?;
        let counted = fit::weighted_rows(rows, weights, self.rows)?;
        let rate = SampleRate::new(self.weighted_rows + counted.len(), &self.params);
        if rate != SampleRate::new(self.weighted_rows, &self.params) {
            self.thin(rate);
        }
        let first_position = self.sampled.len() as u32;
        let mut picked = Vec::new();
        for (&row, draw) in counted.iter().zip(SampleRate::draws(&self.params, self.weighted_rows))
        {
            if rate.keeps(draw) {
                picked.push(row);
                self.sampled.push((draw, weights.map_or(1.0, |weights| weights[row as usize])));
            }
        }
        self.rows += rows;
        self.weighted_rows += counted.len();

        let source = Source::new(chunk);
        Extremes::observe(&mut self.extremes, &source, &source.pick(counted, rows));
        let picks = source.pick(picked, rows);
        source.for_groups(0, &mut self.columns, picks.len(), |group, kept| {
            source.read(group, &picks, |offset, run| {
                let values = run.values.iter().map(|&value| value.into());
                for (position, value) in run.positions.iter().zip(values).filter(|e| e.1 != 0.0) {
                    kept[offset].rows.to_mut().push(first_position + position);
                    kept[offset].values.to_mut().push(value);
                }
            });
        });
        Ok(())
    }

    /// Drops the rows that a lower rate would not have sampled.
    fn thin(&mut self, rate: SampleRate) {
        let mut next = 0..;
        let mut renumber =
            |&(draw, _): &(u32, f64)| rate.keeps(draw).then(|| next.next()).flatten();
        let moved: Vec<Option<u32>> = self.sampled.iter().map(&mut renumber).collect();
        self.sampled.retain(|&(draw, _)| rate.keeps(draw));
        for column in &mut self.columns {
            let entries = column.rows.iter().zip(column.values.iter());
            let (rows, values): (Vec<u32>, Vec<f64>) =
                entries.filter_map(|(&old, &value)| Some((moved[old as usize]?, value))).unzip();
            *column = Entries { rows: rows.into(), values: values.into() };
        }
    }

    /// One mapper for each column.
    pub fn finish(self) -> Result<Vec<BinMapper>, Error> {
        Error::check_not_empty(self.rows, self.weighted_rows)?;
        let weights: Vec<_> = self.sampled.iter().map(|&(_, weight)| weight).collect();
        let picks = Picks::All(weights.len());
        let sample = Sample::new(picks, self.params.weighted_quantiles.then_some(&weights), &Alone);
        fit::mappers(&Source::Sparse(self.columns), &sample, &self.extremes, &self.params, &Alone)
    }
}
