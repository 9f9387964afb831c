//! jiwer's ties at any length: it cuts a large table in two, and breaks ties within each half.

use std::borrow::Cow;
use std::hash::Hash;

use crate::order::Order;
use crate::{Aligner, Counts, Error, Op, Rules, Stop};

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

/// Appends a pair's steps. The aligner has jiwer's rules.
///
/// A half of a larger pair comes with its part of that pair's highest alignment.
pub(super) fn align<T: Eq + Hash>(
    aligner: &mut Aligner,
    [reference, hypothesis]: [&[T]; 2],
    highest: Option<&[Op]>,
    ops: &mut Vec<Op>,
    stop: Stop,
) -> Result<(), Error> {
    let (prefix, suffix) = Rules::JIWER.common_ends(reference, hypothesis);
    let [rows, columns] = [reference, hypothesis].map(|side| &side[prefix..side.len() - suffix]);
    let errors = highest.map_or(usize::MAX, |path| Counts::of(path).errors() as usize);
    ops.resize(ops.len() + prefix, Op::Match);
    if is_cut(rows.len(), columns.len(), errors) {
        let highest: Cow<[Op]> = match highest.and_then(|path| between_ends(path, prefix, suffix)) {
            Some(known) => known.into(),
            None => Aligner::new(HIGHEST).align_until(rows, columns, stop)?.ops().to_vec().into(),
        };
        // The cut is in the first row where a cheapest alignment meets the middle column.
        let middle = columns.len() / 2;
        let (before, after) = highest.split_at(steps_to_column(&highest, middle));
        let row = before.iter().filter(|op| op.takes_reference()).count();
        align(aligner, [&rows[..row], &columns[..middle]], Some(before), ops, stop)?;
        align(aligner, [&rows[row..], &columns[middle..]], Some(after), ops, stop)?;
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

/// The rest of a path that matches both common ends, as nearly all do.
fn between_ends(path: &[Op], prefix: usize, suffix: usize) -> Option<&[Op]> {
    let inner = prefix..path.len() - suffix;
    let mut ends = path[..inner.start].iter().chain(&path[inner.end..]);
    ends.all(|&op| op == Op::Match).then(|| &path[inner])
}

fn steps_to_column(path: &[Op], column: usize) -> usize {
    let moves_right = (1..).zip(path).filter(|(_, op)| op.takes_hypothesis());
    moves_right.take(column).last().map_or(0, |(steps, _)| steps)
}
