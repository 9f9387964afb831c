//! What each feature holds, and how it would be binned.

use std::cmp::Reverse;

use trainyard_boost::model::Content;
use trainyard_boost::{BinParams, Features, Table};
use trainyard_hist::{Alone, Storage, Value};

use crate::{Frame, Notes, Result, features};

/// Most bars in a histogram.
const BARS: usize = 16;

/// One feature of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// The column's name.
    pub name: String,
    /// Whether it holds categories.
    pub is_categorical: bool,
    /// What its numbers stand for, if they are more than numbers.
    pub content: Option<Content>,
    /// The share of its cells that are missing.
    pub missing: f64,
    /// Its bins, that of missing values included.
    pub bins: usize,
    /// How its bins are stored.
    pub storage: Storage,
    /// The least and the greatest finite number, if it holds any.
    pub range: Option<[f64; 2]>,
    /// The rows in each of 16 equal steps of `range`, or of up to 16 of the commonest categories.
    pub histogram: Vec<usize>,
    /// The names of those categories.
    pub commonest: Vec<String>,
}

/// Bins the features of `frame`, and describes each. The notes are those that training would give.
pub fn describe(mut frame: Frame, params: &BinParams) -> Result<(Vec<Description>, Notes)> {
    let (schema, values) = features::learn(&mut frame, &Alone);
    let categorical = schema.categorical.keys().copied().collect();
    let binned = values.bin(
        frame.weights.as_deref(),
        &BinParams { categorical, ..params.clone() },
        &Alone,
    )?;
    let spreads = match values.slices().features()? {
        Features::F32(table) => spreads(table),
        Features::F64(table) => spreads(table),
        Features::Binned(_) => unreachable!("a frame is never binned"),
    };
    let describe = |(feature, spread): (usize, Spread)| {
        let (mapper, column) = (&binned.mappers()[feature], &binned.columns()[feature]);
        let categories = schema.categorical.get(&feature);
        let range = spread.range.filter(|_| categories.is_none());
        let (commonest, histogram) = match categories {
            None => (Vec::new(), range.map_or(Vec::new(), |_| spread.bars.to_vec())),
            Some(categories) => {
                let coded = |(bin, rows)| Some((mapper.category(bin)?, rows));
                let mut counts: Vec<_> = (0..).zip(column.counts()).filter_map(coded).collect();
                counts.sort_by_key(|&(_, rows)| Reverse(rows));
                let name = |code: u32| {
                    categories
                        .list()
                        .map_or(code.to_string(), |list| list[code as usize].trim().to_owned())
                };
                counts.into_iter().take(BARS).map(|(code, rows)| (name(code), rows)).unzip()
            }
        };
        Description {
            name: frame.plan.name(feature),
            is_categorical: categories.is_some(),
            content: schema.content(feature),
            missing: spread.missing as f64 / binned.rows() as f64,
            bins: mapper.bin_count(),
            storage: column.storage(),
            range,
            histogram,
            commonest,
        }
    };
    Ok((spreads.into_iter().enumerate().map(describe).collect(), frame.notes))
}

#[derive(Clone, Default)]
struct Spread {
    missing: usize,
    range: Option<[f64; 2]>,
    bars: [usize; BARS],
}

fn spreads<T: Value>(table: Table<T>) -> Vec<Spread> {
    let mut spreads = vec![Spread::default(); table.shape().columns];
    for_each_value(table, |column, value, rows| {
        let spread = &mut spreads[column];
        if value.is_finite() {
            let [least, greatest] = spread.range.unwrap_or([value; 2]);
            spread.range = Some([least.min(value), greatest.max(value)]);
        } else if value.is_nan() {
            spread.missing += rows;
        }
    });
    for_each_value(table, |column, value, rows| {
        let spread = &mut spreads[column];
        if let Some([least, greatest]) = spread.range.filter(|_| !value.is_nan()) {
            // Halves keep the differences finite. The cast takes 0 / 0 to the first bar.
            let share = (value / 2.0 - least / 2.0) / (greatest / 2.0 - least / 2.0);
            spread.bars[((share * BARS as f64) as usize).min(BARS - 1)] += rows;
        }
    });
    spreads
}

/// Calls `visit` with a column, a value, and how many rows that call stands for.
fn for_each_value<T: Value>(table: Table<T>, mut visit: impl FnMut(usize, f64, usize)) {
    match table {
        Table::Columns(columns) => {
            for (column, values) in columns.slices().iter().enumerate() {
                values.iter().for_each(|&value| visit(column, value.into(), 1));
            }
        }
        Table::Csr(matrix) => {
            let mut zeros = vec![table.shape().rows; table.shape().columns];
            for (indices, values) in (0..table.shape().rows).map(|row| matrix.line(row)) {
                for (&column, &value) in indices.iter().zip(values) {
                    zeros[column as usize] -= 1;
                    visit(column as usize, value.into(), 1);
                }
            }
            let absent = zeros.into_iter().enumerate().filter(|&(_, rows)| rows > 0);
            absent.for_each(|(column, rows)| visit(column, 0.0, rows));
        }
        Table::Dense(_) | Table::Csc(_) => unreachable!("files are read as columns or as CSR"),
    }
}
