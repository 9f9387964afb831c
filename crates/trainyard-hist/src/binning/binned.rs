//! A whole table as bins.

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};

use super::lookup::Lookup;
use super::source::{Picks, RUN, Source};
use super::{BinMapper, BinParams, fit};
use crate::parallel::share;
use crate::partition::Partition;
use crate::route::Route;
use crate::{Alone, Cluster, Column, Error, Rule, Storage, Table, Value, parallel};

/// A table's mappers and its columns of bins.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "V1")]
pub struct BinnedTable {
    rows: usize,
    mappers: Vec<BinMapper>,
    columns: Vec<Column>,
}

impl BinnedTable {
    /// Fits a mapper to each column and bins the table.
    pub fn fit<'a, T: Value>(
        table: impl Into<Table<'a, T>>,
        weights: Option<&[f64]>,
        params: &BinParams,
    ) -> Result<Self, Error> {
        Self::fit_shard(table, weights, params, &Alone)
    }

    /// Bins this rank's rows with the mappers of all ranks' rows.
    pub fn fit_shard<'a, T: Value>(
        table: impl Into<Table<'a, T>>,
        weights: Option<&[f64]>,
        params: &BinParams,
        cluster: &dyn Cluster,
    ) -> Result<Self, Error> {
        let table = table.into();
        let shape = table.shape();
        cluster.agree_on_count("columns", shape.columns)?;
        cluster.agree_on_count("weight columns", weights.iter().len())?;
        let checked = params.check(shape.columns);
        let counted =
            cluster.agree(checked.and_then(|()| fit::weighted_rows(shape.rows, weights, 0)))?;
        let source = Source::new(table);
        let mappers = fit::whole_table(&source, shape.rows, counted, weights, params, cluster)?;
        let mut binned = Self::new(mappers);
        binned.append_source(&source, shape.rows);
        Ok(binned)
    }

    /// A table with no rows yet; [`append`](Self::append) bins them with these mappers.
    pub fn new(mappers: Vec<BinMapper>) -> Self {
        let column = |mapper: &BinMapper| {
            let storage = Storage::choose(mapper.bin_count(), mapper.sparse_rate(), true);
            Column::empty(mapper.bin_count(), storage.sparse.then_some(mapper.common_bin()))
        };
        Self { rows: 0, columns: mappers.iter().map(column).collect(), mappers }
    }

    /// Bins more rows.
    pub fn append<'a, T: Value>(&mut self, chunk: impl Into<Table<'a, T>>) -> Result<(), Error> {
        let chunk = chunk.into();
        let shape = chunk.shape();
        Error::check_length("columns", self.columns.len(), shape.columns)?;
        Error::check_limit("rows", self.rows.saturating_add(shape.rows), crate::MAX_ROWS)?;
        self.append_source(&Source::new(chunk), shape.rows);
        Ok(())
    }

    fn append_source<T: Value>(&mut self, source: &Source<T>, rows: usize) {
        self.rows += rows;
        let parts = source.row_parts(rows);
        if parts == 1 {
            return bin_rows(source, rows, &self.mappers, &mut self.columns);
        }
        let work = rows.saturating_mul(self.columns.len());
        let pieces = parallel::map(0..parts, work, |part| {
            let rows = share(0..rows, part, parts);
            let empty = |column: &Column| Column::empty(column.bin_count(), column.omitted_bin());
            let mut columns: Vec<_> = self.columns.iter().map(empty).collect();
            source.with_rows(rows.clone(), |part| {
                bin_rows(part, rows.len(), &self.mappers, &mut columns)
            });
            columns
        });
        parallel::map(self.columns.iter_mut().enumerate(), work, |(index, column)| {
            column.reserve(rows);
            pieces.iter().for_each(|piece| column.append(&piece[index]));
        });
    }

    /// Sends the rows down a tree, and adds `values[leaf]` to the score of each. `splits` are the
    /// leaves and rules that [`Leaves::split`](crate::Leaves::split) was given, in order, on a
    /// table with the same mappers.
    pub fn add_to_scores(
        &self,
        splits: &[(usize, Rule)],
        values: &[f64],
        scores: &mut [f64],
    ) -> Result<(), Error> {
        self.add_to_each(splits, [(values, scores)])
    }

    /// As [`add_to_scores`](Self::add_to_scores) for several pairs of values and scores.
    pub fn add_to_each<const N: usize>(
        &self,
        splits: &[(usize, Rule)],
        additions: [(&[f64], &mut [f64]); N],
    ) -> Result<(), Error> {
        for (values, scores) in &additions {
            Error::check_length("leaf values", splits.len() + 1, values.len())?;
            Error::check_length("scores", self.rows, scores.len())?;
        }
        for (leaves, (leaf, rule)) in (1..).zip(splits) {
            Error::check_index("leaf", *leaf, leaves)?;
            rule.check(&self.mappers)?;
        }
        if let Some(route) = Route::new(self, splits) {
            additions.into_iter().for_each(|(values, scores)| route.add_to_scores(values, scores));
            return Ok(());
        }
        let partition = self.partition(splits, None);
        additions.into_iter().for_each(|(values, scores)| partition.add_to_scores(values, scores));
        Ok(())
    }

    /// The rows of each leaf of a valid tree: all, or `only` those whose flag has a value.
    pub(crate) fn partition(
        &self,
        splits: &[(usize, Rule)],
        only: Option<(&[bool], bool)>,
    ) -> Partition {
        let mut partition = Partition::new(self.rows);
        partition.reset(only);
        for split in splits {
            partition.halve(self, std::slice::from_ref(split));
            partition.part_halves(split.0);
        }
        partition
    }

    /// The rows whose flag is set, with the same mappers.
    pub fn select(&self, flags: &[bool]) -> Result<Self, Error> {
        Error::check_length("row flags", self.rows, flags.len())?;
        let mut rows = 0;
        let mut count = |&flag: &bool| {
            rows += u32::from(flag);
            rows
        };
        let counts: Vec<_> = flags.iter().map(&mut count).collect();
        let select = |column: &Column| column.select(flags, &counts);
        let columns = parallel::map(&self.columns, self.rows * self.columns.len(), select);
        Ok(Self { rows: rows as usize, mappers: self.mappers.clone(), columns })
    }

    /// The same rows with about `max_bins` for each column of numbers, which is quicker to search.
    /// Each `phase` keeps other bounds, so that several such tables have them all.
    pub fn coarser(&self, max_bins: usize, phase: usize) -> Self {
        let coarsen = |(index, (mapper, column)): (usize, (&BinMapper, &Column))| {
            let coarse = mapper.coarser(max_bins, phase + index);
            if coarse.bin_count() == mapper.bin_count() {
                return (coarse, column.clone());
            }
            let numbers = mapper.bounds().iter().map(|&bound| coarse.bin(bound));
            let new_bins: Vec<_> = numbers.chain(coarse.missing_bin()).collect();
            let column = column.recoded(&new_bins, coarse.bin_count());
            (coarse, column)
        };
        let all = self.mappers.iter().zip(&self.columns).enumerate();
        let coarse = crate::parallel::map(all, self.rows * self.columns.len(), coarsen);
        let (mappers, columns) = coarse.into_iter().unzip();
        Self { rows: self.rows, mappers, columns }
    }

    /// Puts each column of `other`, which has the same rows, at one of the `places`: instead of the
    /// column that is there, or just after the last.
    pub fn put_columns(&mut self, places: &[usize], other: Self) -> Result<(), Error> {
        Error::check_length("rows", self.rows, other.rows)?;
        Error::check_length("places", other.columns.len(), places.len())?;
        for ((&place, mapper), column) in places.iter().zip(other.mappers).zip(other.columns) {
            Error::check_index("place", place, self.columns.len() + 1)?;
            if place == self.columns.len() {
                self.mappers.push(mapper);
                self.columns.push(column);
            } else {
                (self.mappers[place], self.columns[place]) = (mapper, column);
            }
        }
        Ok(())
    }

    /// Number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Each column's mapper.
    pub fn mappers(&self) -> &[BinMapper] {
        &self.mappers
    }

    /// Each column's bins.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }
}

/// Appends the bins of the `rows` rows of `source` to `columns`.
fn bin_rows<T: Value>(
    source: &Source<T>,
    rows: usize,
    mappers: &[BinMapper],
    columns: &mut [Column],
) {
    let first_row = columns.first().map_or(0, Column::rows);
    source.for_groups(0, columns, rows, |group, columns| {
        let mappers = &mappers[group.clone()];
        let lookups: Vec<_> = mappers.iter().map(Lookup::new).collect();
        let zero_bins: Vec<_> = mappers.iter().map(|mapper| mapper.bin(0.0)).collect();
        columns.iter_mut().for_each(|column| column.reserve(rows));
        let mut bins = [0; RUN];
        source.read(group, &Picks::All(rows), |offset, run| {
            let (column, bins) = (&mut columns[offset], &mut bins[..run.values.len()]);
            lookups[offset].bin_all(run.values, bins);
            column.extend_at(first_row, run.positions, bins, zero_bins[offset]);
        });
        for (column, zero_bin) in columns.iter_mut().zip(zero_bins) {
            column.fill_to(first_row + rows, zero_bin);
        }
    });
}

/// The saved layout. Never change it: users' files hold its fields by position.
#[derive(Serialize, Deserialize)]
#[serde(rename = "BinnedTable")]
struct V1<'a> {
    rows: usize,
    mappers: Cow<'a, [BinMapper]>,
    columns: Cow<'a, [Column]>,
}

impl Serialize for BinnedTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { rows, mappers, columns } = self;
        V1 { rows: *rows, mappers: mappers.into(), columns: columns.into() }.serialize(serializer)
    }
}

impl TryFrom<V1<'_>> for BinnedTable {
    type Error = Error;

    fn try_from(V1 { rows, mappers, columns }: V1) -> Result<Self, Error> {
        let (mappers, columns) = (mappers.into_owned(), columns.into_owned());
        Error::check_limit("rows", rows, crate::MAX_ROWS)?;
        Error::check_length("columns", mappers.len(), columns.len())?;
        let empty = Self::new(mappers);
        let fits = |(column, empty): (&Column, &Column)| {
            column.rows() == rows
                && column.bin_count() == empty.bin_count()
                && column.omitted_bin() == empty.omitted_bin()
        };
        if !columns.iter().zip(&empty.columns).all(fits) {
            return Err(Error::Corrupt("a column does not match its table or its mapper"));
        }
        Ok(Self { rows, columns, ..empty })
    }
}
