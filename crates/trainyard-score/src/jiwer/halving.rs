//! jiwer's ties at any length: it cuts a large table in two, and breaks ties within each half.

use std::hash::Hash;

use crate::order::Order;
use crate::{Aligner, Error, Op, Rules, Stop};

/// A table is cut if the band that its errors allow has this many cells.
const CUT_CELLS: usize = 1 << 22;
/// A table with fewer rows or columns than these is never cut.
const CUT_ROWS: usize = 65;
const CUT_COLUMNS: usize = 10;

/// Of all cheapest alignments, this gives the one that is in the first row in every column.
const HIGHEST: Rules = Rules {
    order: Order::new([Op::Deletion, Op::Match, Op::Substitution, Op::Insertion]),
    ..Rules::KALDI
};

/// Appends the steps of a pair that has at most `errors`. The aligner has jiwer's rules.
pub(super) fn align<T: Eq + Hash>(
    aligner: &mut Aligner,
    [reference, hypothesis]: [&[T]; 2],
    errors: usize,
    ops: &mut Vec<Op>,
    stop: Stop,
) -> Result<(), Error> {
    let (prefix, suffix) = Rules::JIWER.common_ends(reference, hypothesis);
    let [rows, columns] = [reference, hypothesis].map(|side| &side[prefix..side.len() - suffix]);
    ops.resize(ops.len() + prefix, Op::Match);
    if is_cut(rows.len(), columns.len(), errors) {
        let middle = columns.len() / 2;
        let (row, [before, after]) = crossing(rows, columns, middle, stop)?;
        align(aligner, [&rows[..row], &columns[..middle]], before, ops, stop)?;
        align(aligner, [&rows[row..], &columns[middle..]], after, ops, stop)?;
    } else {
        ops.extend(aligner.align_until(rows, columns, stop)?.ops());
    }
    ops.resize(ops.len() + suffix, Op::Match);
    Ok(())
}

pub(super) fn is_cut(rows: usize, columns: usize, errors: usize) -> bool {
    let band = rows.min(errors.saturating_mul(2).saturating_add(1));
    band.saturating_mul(columns) >= CUT_CELLS && rows >= CUT_ROWS && columns >= CUT_COLUMNS
}

/// The first row in which a cheapest alignment meets a column, and the errors on either side.
fn crossing<T: Eq + Hash>(
    rows: &[T],
    columns: &[T],
    middle: usize,
    stop: Stop,
) -> Result<(usize, [usize; 2]), Error> {
    let mut aligner = Aligner::new(HIGHEST);
    let (mut row, mut column, mut errors) = (0, 0, [0, 0]);
    for op in aligner.align_until(rows, columns, stop)?.ops() {
        let is_past = column == middle;
        errors[usize::from(is_past)] += usize::from(op.is_error());
        if !is_past {
            row += usize::from(op.takes_reference());
            column += usize::from(op.takes_hypothesis());
        }
    }
    Ok((row, errors))
}
