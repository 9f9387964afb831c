//! Chooses each column's store. Only what all ranks share decides, as they add their bands' cells.

use serde::{Deserialize, Serialize};

use super::dense::Block;
use super::kernel::DenseBin;
use super::sparse::Rows;
use super::stage::ROW_BYTES;
use super::{Band, Feature, Store};
use crate::vector::MAX_LANES;
use crate::{BinMapper, BinnedTable, OrderedColumn, parallel};

/// How the engine stores sparse columns. All give the same trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SparseLayout {
    /// Whichever is fastest for the table; with the dense columns, if
    /// the sparse ones are too few to repay a store of their own.
    #[default]
    Auto,
    /// Row by row: a leaf's histogram reads its rows' entries, and a split moves nothing.
    Rows,
    /// As [`OrderedColumn`]s: a leaf's entries are adjacent, but a split moves all of its parent's.
    Ordered,
}

/// Costs in a sparse band, in dense cell updates: of visiting a row, and of each entry.
const ROW_COST: f64 = 10.0;
const ENTRY_COST: f64 = 3.0;
/// What the two children of a split cost besides their rows: for each feature, and each of its bins.
const FEATURE_COST: usize = 300;
const DENSE_CELL_COST: usize = 4;
const SPARSE_CELL_COST: usize = 10;
const CATEGORY_COST: usize = 60;
/// A sparse band ends once its cells fill the second-level cache...
const BAND_CELLS: usize = 1 << 15;
/// ...and its rows hold enough entries to repay visiting them...
const BAND_DENSITY: f64 = 2.0;
/// ...or before its cells could outgrow a `u32`.
const MAX_BAND_CELLS: usize = 1 << 24;
/// Ordered columns win where most rows have no entry, and so are not worth visiting...
const ORDERED_ENTRIES_A_ROW: f64 = 0.5;
/// ...but columns have enough entries to be worth it at every split.
const ORDERED_ENTRIES_A_COLUMN: f64 = 300.0;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bytes,
    Words,
    Rows,
    Ordered,
}

pub(crate) fn lay_out(
    table: &BinnedTable,
    layout: SparseLayout,
    all_rows: usize,
    threads: usize,
) -> Vec<Band<'_>> {
    let mappers = table.mappers();
    let useful = || (0..mappers.len()).filter(|&column| !mappers[column].is_trivial());
    let is_sparse = |column: usize| table.columns()[column].storage().sparse;
    let sparse = || useful().filter(|&column| is_sparse(column));
    let columns = sparse().count() as f64;
    let entries_a_row: f64 = sparse().map(|column| density(&mappers[column])).sum();
    let suits_ordered = entries_a_row <= ORDERED_ENTRIES_A_ROW
        && entries_a_row * all_rows as f64 >= ORDERED_ENTRIES_A_COLUMN * columns;
    let sparse_kind = match layout {
        SparseLayout::Auto if columns <= ROW_COST + ENTRY_COST * entries_a_row => None,
        SparseLayout::Auto if suits_ordered => Some(Kind::Ordered),
        SparseLayout::Auto | SparseLayout::Rows => Some(Kind::Rows),
        SparseLayout::Ordered => Some(Kind::Ordered),
    };
    let kind_of = |column: usize| match (sparse_kind, mappers[column].bin_count()) {
        (Some(kind), _) if is_sparse(column) => kind,
        (_, ..=u8::LIMIT) => Kind::Bytes,
        (_, ..=u16::LIMIT) => Kind::Words,
        _ => Kind::Rows,
    };
    // A sparse band's cells are one task, so with threads it must not have too many of them.
    let all_cells: usize = useful().map(|column| mappers[column].bin_count()).sum();
    let most_cells = match threads {
        1 => MAX_BAND_CELLS,
        _ => (all_cells / (4 * threads)).clamp(BAND_CELLS / 8, MAX_BAND_CELLS),
    };
    let mut groups = Vec::new();
    for kind in [Kind::Bytes, Kind::Words, Kind::Rows, Kind::Ordered] {
        let (mut columns, mut cells, mut entries) = (Vec::new(), 0, 0.0);
        for column in useful().filter(|&column| kind_of(column) == kind) {
            columns.push(column);
            cells += mappers[column].bin_count();
            entries += density(&mappers[column]);
            let is_full = match kind {
                Kind::Bytes => columns.len() == ROW_BYTES,
                Kind::Words => columns.len() == ROW_BYTES / 2,
                Kind::Rows => {
                    (cells >= BAND_CELLS && entries >= BAND_DENSITY) || cells >= most_cells
                }
                Kind::Ordered => cells >= BAND_CELLS,
            };
            if is_full {
                groups.push((kind, std::mem::take(&mut columns)));
                (cells, entries) = (0, 0.0);
            }
        }
        if !columns.is_empty() {
            groups.push((kind, columns));
        }
    }
    // A dense band shares its own rows between the threads.
    let dense = groups.partition_point(|(kind, _)| matches!(kind, Kind::Bytes | Kind::Words));
    let band = |(kind, columns): &(Kind, Vec<usize>)| band(table, *kind, columns);
    let mut bands: Vec<_> = groups[..dense].iter().map(band).collect();
    bands.extend(parallel::map(&groups[dense..], table.rows().saturating_mul(mappers.len()), band));
    bands
}

fn density(mapper: &BinMapper) -> f64 {
    1.0 - mapper.sparse_rate()
}

fn band<'a>(table: &'a BinnedTable, kind: Kind, members: &[usize]) -> Band<'a> {
    let is_dense = matches!(kind, Kind::Bytes | Kind::Words);
    let mut cells = 0;
    let place = |&column: &usize| {
        let (mapper, start) = (&table.mappers()[column], cells);
        cells += mapper.bin_count().next_multiple_of(if is_dense { MAX_LANES } else { 1 });
        Feature {
            column,
            start,
            end: cells,
            bins: mapper.bin_count(),
            common_bin: mapper.common_bin() as usize,
            has_missing_bin: mapper.missing_bin().is_some(),
            is_categorical: mapper.is_categorical(),
        }
    };
    let features: Vec<_> = members.iter().map(place).collect();
    let columns: Vec<_> = members.iter().map(|&column| &table.columns()[column]).collect();
    let store = match kind {
        Kind::Bytes => Store::Bytes(Block::new(&columns, table.rows())),
        Kind::Words => Store::Words(Block::new(&columns, table.rows())),
        Kind::Rows => Store::Rows(Rows::new(&features, &columns, table.rows())),
        Kind::Ordered => {
            let order =
                |column| OrderedColumn::new(column).expect("only sparse columns are ordered");
            Store::Ordered(columns.into_iter().map(order).collect())
        }
    };
    let entries: f64 = members.iter().map(|&column| density(&table.mappers()[column])).sum();
    let row_work =
        if is_dense { members.len() + 2 } else { (ROW_COST + ENTRY_COST * entries) as usize };
    let search_work = |feature: &Feature| {
        let of_cell = match (feature.is_categorical, is_dense) {
            (true, _) => CATEGORY_COST,
            (false, true) => DENSE_CELL_COST,
            (false, false) => SPARSE_CELL_COST,
        };
        FEATURE_COST + of_cell * feature.bins
    };
    Band { leaf_work: features.iter().map(search_work).sum(), features, cells, row_work, store }
}
