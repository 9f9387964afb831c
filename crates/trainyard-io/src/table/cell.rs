//! What one cell's text means: a number, a time, a missing value or a category.

use std::borrow::Cow;

use trainyard_base::spelling::{
    self, Conventions, DecimalMark, MISSING, is_digits, is_truth, trim,
};

use super::dates::{self, Instant};
use super::times::Times;
use super::{Options, Type};

/// Missing only among numbers, since each can be a category in its own right.
const MISSING_NUMBERS: [&str; 8] = ["none", "nil", "missing", "-", "--", "–", "—", "."];
const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Known(DecimalMark),
    /// No cell has shown it, but the separator makes a point likely: `1.234` is a fraction.
    LikelyPoint,
    Unknown,
}

/// What a cell is, taken alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Missing,
    Number(f64),
    /// Such as `1,234` while the decimal mark is not known.
    Ambiguous,
    /// A number with a unit, a currency or the wrong decimal mark.
    Dressed,
    Instant(Instant),
    /// In seconds.
    Duration(f64),
    Word,
}

/// One table's way of writing cells as text.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelling {
    pub(super) mark: Mark,
    pub(super) conventions: Conventions,
}

impl Spelling {
    /// What holds before any cell has been seen.
    pub fn new(options: &Options) -> Self {
        let known = options.known.as_ref().map(|known| &known.conventions);
        let conventions = Conventions {
            missing: options.missing.clone().or_else(|| known?.missing.clone()),
            decimal_mark: None,
            date_order: options.date_order.or_else(|| known?.date_order),
        };
        // After a table with decimal commas, a lone `1.250` may be either.
        let had_comma =
            matches!(known.and_then(|known| known.decimal_mark), Some((_, DecimalMark::Comma)));
        let unsettled = if had_comma { Mark::Unknown } else { Mark::LikelyPoint };
        Self { mark: options.decimal_mark.map_or(unsettled, Mark::Known), conventions }
    }

    /// What a model should keep, to read later tables in the same way.
    pub fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    /// A lone cell as a [`Type::Number`], [`Type::Instant`] or [`Type::Duration`]. It is NaN if it
    /// is missing, and `None` if it is something else or in doubt.
    pub fn value(&self, cell: &str, wanted: Type) -> Option<f64> {
        let cell = trim(cell);
        match (self.meaning_as(cell, wanted), wanted) {
            (Meaning::Missing, _) => Some(f64::NAN),
            (Meaning::Number(value), Type::Number) => Some(value),
            (Meaning::Duration(seconds), Type::Duration) => Some(seconds),
            (Meaning::Instant(instant), Type::Instant) => {
                let mut times = Times::new(self.conventions.date_order);
                times.push(instant, cell);
                times.take(None).ok()?.pop()
            }
            _ => None,
        }
    }

    /// The category that a cell names, or `None` if it is missing. Texts that differ only in how a
    /// program saved them name the same one.
    pub fn category<'a>(&self, cell: &'a str) -> Option<Cow<'a, str>> {
        let cell = trim(cell);
        if self.is_missing(cell, || spelling::is_missing_category(cell)) {
            return None;
        }
        let is_fraction = |(whole, fraction): (&str, &str)| {
            is_digits(whole.strip_prefix('-').unwrap_or(whole)) && is_digits(fraction)
        };
        let may_be_comma = matches!(self.mark, Mark::Known(DecimalMark::Comma) | Mark::Unknown);
        if may_be_comma && cell.split_once(',').is_some_and(is_fraction) {
            return Some(spelling::category(&cell.replace(',', ".")).into_owned().into());
        }
        Some(spelling::category(cell))
    }

    /// Whether the caller named this text as a missing value.
    pub fn is_named_missing(&self, cell: &str) -> bool {
        self.conventions.missing.iter().flatten().any(|missing| missing == cell)
    }

    /// The decimal mark that a fast parser may trust, unless some number is to mean "missing".
    pub(super) fn plain_mark(&self) -> Option<u8> {
        let mut missing = self.conventions.missing.iter().flatten();
        if missing.any(|cell| cell.bytes().any(|byte| byte.is_ascii_digit())) {
            return None;
        }
        Some(match self.mark {
            Mark::Known(DecimalMark::Point) | Mark::LikelyPoint => b'.',
            Mark::Known(DecimalMark::Comma) => b',',
            // A digit is never taken for the mark, so only whole numbers pass.
            Mark::Unknown => b'0',
        })
    }

    fn is_missing(&self, cell: &str, is_usual: impl FnOnce() -> bool) -> bool {
        match self.conventions.missing {
            _ if cell.is_empty() => true,
            Some(_) => self.is_named_missing(cell),
            None => is_usual(),
        }
    }

    fn is_missing_value(&self, cell: &str) -> bool {
        self.is_missing(cell, || is_any(cell, &MISSING) || is_any(cell, &MISSING_NUMBERS))
    }

    /// Like [`meaning`](Self::meaning), in a column whose type is known.
    pub(super) fn meaning_as(&self, cell: &str, wanted: Type) -> Meaning {
        let is_date = wanted == Type::Instant && !self.is_missing_value(cell);
        let date = is_date.then(|| {
            dates::instant(cell, self.conventions.date_order).or_else(|| dates::compact_date(cell))
        });
        date.flatten().map_or_else(|| self.meaning(cell), Meaning::Instant)
    }

    /// `cell` is trimmed.
    pub(super) fn meaning(&self, cell: &str) -> Meaning {
        if self.is_missing_value(cell) {
            return Meaning::Missing;
        }
        if is_truth(cell.as_bytes()) {
            return Meaning::Number(if cell.len() == 4 { 1.0 } else { 0.0 });
        }
        let reading = match self.mark {
            Mark::Known(mark) => number(cell, mark),
            _ => match readings(cell) {
                [Some(point), Some(comma)]
                    if point != comma && (self.mark == Mark::Unknown || cell.contains(',')) =>
                {
                    return Meaning::Ambiguous;
                }
                [point, comma] => point.or(comma),
            },
        };
        if let Some(value) = reading {
            Meaning::Number(value)
        } else if !cell.contains(|c: char| c.is_ascii_digit()) {
            Meaning::Word
        } else if let Some(instant) = dates::instant(cell, self.conventions.date_order) {
            Meaning::Instant(instant)
        } else if let Some(seconds) = dates::duration(cell) {
            Meaning::Duration(seconds)
        } else if readings(undressed(cell)) != [None, None] {
            Meaning::Dressed
        } else {
            Meaning::Word
        }
    }
}

/// The cell's value with a decimal point, and with a decimal comma.
pub(super) fn readings(cell: &str) -> [Option<f64>; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| number(cell, mark))
}

fn is_any(cell: &str, spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
}

/// A number whose thousands may be grouped.
fn number(cell: &str, mark: DecimalMark) -> Option<f64> {
    let (mark, grouper) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (sign, body) = match cell.strip_prefix(['-', '−']) {
        Some(body) => (-1.0, body),
        None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !body.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return is_any(body, &["inf", "infinity"]).then_some(sign * f64::INFINITY);
    }
    let (whole, fraction) = body.split_once(mark).unwrap_or((body, ""));
    let mut groups = whole.split([grouper, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let mut plain = groups.next()?.to_owned();
    let may_group = plain.len() <= 3 && is_digits(&plain) && !plain.starts_with('0');
    for group in groups {
        if !may_group || group.len() != 3 || !is_digits(group) {
            return None;
        }
        plain.push_str(group);
    }
    if whole.len() < body.len() {
        plain.extend([".", fraction]);
    }
    fast_float2::parse(plain).ok().map(|value: f64| sign * value)
}

/// The cell less the brackets, currency, percent sign or short unit around it.
fn undressed(cell: &str) -> &str {
    let is_unit = |word: &str| word.len() <= 6 && !word.contains(|c: char| c.is_ascii_digit());
    let bare = cell.rsplit_once(' ').filter(|(_, unit)| is_unit(unit)).map_or(cell, |pair| pair.0);
    bare.trim_matches(|c: char| c.is_whitespace() || "()%-".contains(c) || CURRENCIES.contains(&c))
}
