//! What one cell's text means: a number, a missing value or a category.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::{DecimalMark, Options};

/// Missing in any column, in any letter case.
const MISSING: [&str; 18] = [
    "na", "n/a", "n.a.", "nan", "-nan", "null", "(null)", "<na>", "nat", "\\n", "?", "#n/a", "#na",
    "#div/0!", "#value!", "#num!", "#null!", "#ref!",
];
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

/// What a cell is to a column of numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Missing,
    Number(f64),
    /// Such as `1,234` while the decimal mark is not known.
    Ambiguous,
    /// A number with a unit, a currency or the wrong decimal mark.
    Dressed,
    Word,
}

/// One file's way of writing cells.
#[derive(Clone, Debug)]
pub(super) struct Spelling {
    pub mark: Mark,
    missing: Option<Vec<String>>,
}

impl Spelling {
    pub fn new(mark: Mark, options: &Options) -> Self {
        Self { mark, missing: options.missing.clone() }
    }

    /// The decimal mark that a fast parser may trust, unless some number is to mean "missing".
    pub fn plain_mark(&self) -> Option<u8> {
        let mut missing = self.missing.iter().flatten();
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

    fn is_missing(&self, cell: &str, usual: impl FnOnce() -> bool) -> bool {
        let listed = |own: &Vec<String>| own.iter().any(|missing| missing == cell);
        cell.is_empty() || self.missing.as_ref().map_or_else(usual, listed)
    }

    /// `cell` is trimmed.
    pub fn meaning(&self, cell: &str) -> Meaning {
        if self.is_missing(cell, || is_any(cell, &MISSING) || is_any(cell, &MISSING_NUMBERS)) {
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
        match reading {
            Some(value) => Meaning::Number(value),
            None if readings(undressed(cell)) != [None, None] => Meaning::Dressed,
            None => Meaning::Word,
        }
    }

    /// The category that a trimmed cell names, or `None` if it is missing.
    pub fn category<'a>(&self, cell: &'a str) -> Option<Cow<'a, str>> {
        // "Na", "Nan" and "Nat" are also an element and people, so case matters here.
        let is_name = || matches!(cell, "Na" | "Nan" | "Nat" | "nat");
        let usual = || cell == "None" || (is_any(cell, &MISSING) && !is_name());
        (!self.is_missing(cell, usual)).then(|| self.canonical(cell))
    }

    /// One spelling for texts that differ only in how a program saved them.
    pub fn canonical<'a>(&self, cell: &'a str) -> Cow<'a, str> {
        if !cell.is_ascii() {
            return cell.nfc().collect();
        }
        if is_truth(cell.as_bytes()) {
            return cell.to_ascii_lowercase().into();
        }
        let mark = if self.mark == Mark::Known(DecimalMark::Comma) { ',' } else { '.' };
        match cell.split_once(mark) {
            Some((whole, fraction)) if is_digits(whole.strip_prefix('-').unwrap_or(whole)) => {
                match fraction {
                    "0" => whole.into(),
                    _ if is_digits(fraction) => format!("{whole}.{fraction}").into(),
                    _ => cell.into(),
                }
            }
            _ => cell.into(),
        }
    }
}

pub(super) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0'))
}

/// A number as the name of a category.
pub(super) fn spell(value: f64) -> String {
    (value + 0.0).to_string()
}

/// The cell's value with a decimal point, and with a decimal comma.
pub(super) fn readings(cell: &str) -> [Option<f64>; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| number(cell, mark))
}

pub(super) fn is_truth(cell: &[u8]) -> bool {
    cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false")
}

fn is_any(cell: &str, spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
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
