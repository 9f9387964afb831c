//! A spreadsheet's last row of sums, known by its numbers where it has no caption.

use trainyard_io::Error;
use trainyard_io::table::{Numbers, Options, Table};

use crate::Result;

/// Fails if the last row holds the sums of at least two columns, and half of those that it fills.
pub(crate) fn refuse(Table { columns, rows, .. }: &Table, options: &Options) -> Result<()> {
    if options.keep_totals {
        return Ok(());
    }
    let numbers =
        columns.iter().filter(|column| column.categories.is_none() && !column.kind.is_time());
    let verdicts = numbers.filter_map(|column| match &column.values {
        Numbers::F32(values) => ends_in_sum(values),
        Numbers::F64(values) => ends_in_sum(values),
    });
    let (filled, sums) =
        verdicts.fold((0, 0), |(all, sums), is_sum| (all + 1, sums + usize::from(is_sum)));
    if sums >= 2 && 2 * sums >= filled {
        return Err(Error::Totals { place: rows.place(rows.len() - 1) }.into());
    }
    Ok(())
}

/// `None` if the last cell is zero or missing.
fn ends_in_sum<T: Copy + Into<f64>>(values: &[T]) -> Option<bool> {
    /// Fewer terms may add up by chance.
    const FEWEST_TERMS: usize = 8;
    let is_filled = |value: &f64| value.abs() > 0.0;
    let (&last, above) = values.split_last()?;
    let last = Some(last.into()).filter(is_filled)?;
    let (mut sum, mut terms) = (0.0, 0);
    for value in above.iter().map(|&value| value.into()).filter(is_filled) {
        if value.abs() >= last.abs() {
            return Some(false);
        }
        (sum, terms) = (sum + value, terms + 1);
    }
    Some(terms >= FEWEST_TERMS && (sum - last).abs() <= 1e-4 * last.abs())
}
