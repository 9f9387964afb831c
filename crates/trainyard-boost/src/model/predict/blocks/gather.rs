//! Copies a block's values of the used columns out of a table in any layout.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut1, s};
use trainyard_hist::{Table, Value};

use super::Lane;

/// Rows of a row-major table that are read side by side, to fill a cache line of each column.
const STRIP: usize = 8;
const CACHE_LINE_BYTES: usize = 64;
/// How much of a row-major table is brought into the cache at a time.
const FETCHED_BYTES: usize = 32 << 10;

pub(super) struct Gatherer {
    /// The used columns, in increasing order.
    features: Vec<usize>,
    /// For each column up to the last used one, how far its lane is before the spare lane. Unused
    /// columns are zero, which costs no memory until it is written.
    lane_from_end: Vec<u32>,
}

impl Gatherer {
    pub fn new(features: Vec<usize>) -> Self {
        let mut lane_from_end = vec![0; features.last().map_or(0, |last| last + 1)];
        for (&feature, distance) in features.iter().rev().zip(1..) {
            lane_from_end[feature] = distance;
        }
        Self { features, lane_from_end }
    }

    /// Fills one lane for each used column. Past the last row, lanes keep what they held.
    pub fn gather<T: Value>(&self, table: &Table<T>, rows: Range<usize>, lanes: &mut Vec<Lane<T>>) {
        let spare = self.features.len();
        lanes.resize_with(spare + 1, Lane::default);
        let used = lanes.iter_mut().map(|lane| &mut lane.rows[..rows.len()]).zip(&self.features);
        match table {
            Table::Dense(view) => {
                let block = view.slice(s![rows.clone(), ..]);
                if block.strides()[1] == 1 {
                    return self.transpose(block, lanes);
                }
                for (lane, &feature) in used {
                    ArrayViewMut1::from(lane).assign(&block.column(feature));
                }
            }
            Table::Columns(columns) => {
                for (lane, &feature) in used {
                    lane.copy_from_slice(&columns.slices()[feature][rows.clone()]);
                }
            }
            Table::Csc(matrix) => {
                for (lane, &feature) in used {
                    lane.fill(T::default());
                    let (indices, values) = matrix.line(feature);
                    let start = indices.partition_point(|&row| (row as usize) < rows.start);
                    let entries = indices[start..].iter().zip(&values[start..]);
                    for (&row, &value) in entries.take_while(|(row, _)| (**row as usize) < rows.end)
                    {
                        lane[row as usize - rows.start] = value;
                    }
                }
            }
            Table::Csr(matrix) => {
                used.for_each(|(lane, _)| lane.fill(T::default()));
                for (at, row) in rows.enumerate() {
                    let (indices, values) = matrix.line(row);
                    for (&column, &value) in indices.iter().zip(values) {
                        let Some(&back) = self.lane_from_end.get(column as usize) else { break };
                        // Writing unused entries to the spare lane is faster than a branch.
                        lanes[spare - back as usize].rows[at] = value;
                    }
                }
            }
        }
    }

    fn transpose<T: Value>(&self, block: ArrayView2<T>, lanes: &mut [Lane<T>]) {
        let (rows, columns) = block.dim();
        let per_line = CACHE_LINE_BYTES / size_of::<T>();
        let is_mostly_read = 2 * self.features.len() * per_line >= columns;
        let ahead =
            (FETCHED_BYTES / size_of::<T>() / columns.max(1)).max(1).next_multiple_of(STRIP);
        for first in (0..rows).step_by(STRIP) {
            // Memory delivers far faster in its own order than to rows read side by side.
            if let Some(all) = block.as_slice().filter(|_| is_mostly_read && first % ahead == 0) {
                for &value in all[first * columns..].iter().take(ahead * columns).step_by(per_line)
                {
                    std::hint::black_box(value);
                }
            }
            let strip: [&[T]; STRIP] = std::array::from_fn(|offset| {
                let row = block.row((first + offset).min(rows - 1));
                &row.to_slice().expect("the columns' stride is 1")[..columns]
            });
            for (lane, &feature) in lanes.iter_mut().zip(&self.features) {
                for (value, row) in lane.rows[first..first + STRIP].iter_mut().zip(&strip) {
                    *value = row[feature];
                }
            }
        }
    }
}
