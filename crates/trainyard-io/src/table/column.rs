//! What reading a table gives.

use std::borrow::Cow;
use std::mem;

use foldhash::HashMap;
use rayon::prelude::*;
use trainyard_base::spelling::{is_truth, trim};

use super::{Rows, Spelling};

/// The requested columns of a table, or of a chunk of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The columns, in the order of the request.
    pub columns: Vec<Column>,
    /// The rows' count and places.
    pub rows: Rows,
    /// How its text was read.
    pub spelling: Spelling,
}

/// How much a table says of a column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// Nothing: it is plain text.
    Plain,
    /// Its cells have a type, and a missing one is null.
    Typed,
    /// The same, and they are categories.
    Categorical,
}

/// What a column's cells are in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// All are missing.
    Empty,
    /// Numbers.
    Number,
    /// Truth values, in a typed table.
    Truth,
    /// Dates, perhaps with a time.
    Instant,
    /// Durations or times of day.
    Duration,
    /// Text.
    Text,
}

impl Kind {
    /// Whether these are instants or durations.
    pub fn is_time(self) -> bool {
        matches!(self, Self::Instant | Self::Duration)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Empty => "nothing",
            Self::Number => "numbers",
            Self::Truth => "truth values",
            Self::Instant => "dates",
            Self::Duration => "times",
            Self::Text => "text",
        })
    }
}

/// A column of numbers or of categories.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// The name in the table, without padding.
    pub name: String,
    /// The numbers, or positions in `categories`. NaN is a missing value.
    pub values: Numbers,
    /// The names of the categories, or `None` for numbers.
    pub categories: Option<Vec<String>>,
    /// What the cells were.
    pub kind: Kind,
    /// Who said so.
    pub typing: Typing,
    /// For a [`Type::Label`](super::Type::Label), the rows whose whole number `values` may have
    /// rounded, with that number.
    pub long_integers: Vec<(usize, i128)>,
}

impl Column {
    /// A column of numbers.
    pub fn new(name: impl Into<String>, values: Numbers) -> Self {
        let kind = if values.has_any() { Kind::Number } else { Kind::Empty };
        let (name, long_integers) = (name.into(), Vec::new());
        Self { name, values, categories: None, kind, typing: Typing::Typed, long_integers }
    }

    /// Makes this a column of the categories `names`. Values that are not among them go missing.
    ///
    /// Shards of one table get the codes of the joined table if each is recoded to the union of
    /// their names.
    pub fn recode(&mut self, names: &[String]) {
        let codes: HashMap<&str, f32> =
            names.iter().enumerate().map(|(code, name)| (name.as_str(), code as f32)).collect();
        let code = |name: &str| codes.get(name).copied().unwrap_or(f32::NAN);
        if let Some(old) = self.categories.replace(names.to_vec()) {
            self.replace_codes(&old.iter().map(|name| code(name)).collect::<Vec<_>>());
        } else {
            let values = mem::take(&mut self.values).into_f64().into_iter();
            let named = |value: f64| match value.is_nan() {
                true => f32::NAN,
                false => code(&(value + 0.0).to_string()),
            };
            self.values = Numbers::F32(values.map(named).collect());
        }
    }

    /// Each row's position in `categories`, unless it is missing. A column of numbers has none.
    pub fn codes(&self) -> impl Iterator<Item = Option<usize>> + Clone {
        let codes = match (&self.categories, &self.values) {
            (Some(_), Numbers::F32(codes)) => &codes[..],
            _ => &[],
        };
        codes.iter().map(|code| (!code.is_nan()).then_some(*code as usize))
    }

    /// How many rows each category has.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.categories.as_ref().map_or(0, Vec::len)];
        self.codes().flatten().for_each(|code| counts[code] += 1);
        counts
    }

    /// Turns texts that were read [verbatim](super::Reader::verbatim) into sorted categories, and
    /// returns each text with its category.
    ///
    /// In plain text, the words for a missing value have none, and spellings of one category are
    /// joined. In a label, a truth value keeps its first spelling.
    pub fn tidy(&mut self, spelling: &Spelling, is_label: bool) -> Vec<(String, Option<usize>)> {
        let Some(texts) = self.categories.take() else { return Vec::new() };
        let truths = texts.iter().map(|text| trim(text)).filter(|text| is_truth(text.as_bytes()));
        let truths: Vec<&str> = truths.filter(|_| is_label).collect();
        let name = |text| {
            if self.typing != Typing::Plain {
                return (!spelling.is_named_missing(text)).then_some(Cow::Borrowed(text));
            }
            let name = spelling.category(text)?;
            let first = truths.iter().find(|truth| truth.eq_ignore_ascii_case(&name));
            Some(first.map_or(name, |&truth| truth.into()))
        };
        let named = texts.iter().enumerate().filter_map(|(at, text)| Some((name(text)?, at)));
        let mut order: Vec<_> = named.collect();
        order.sort_unstable();
        let (mut codes, mut names) = (vec![None; texts.len()], Vec::new());
        for same in order.chunk_by(|a, b| a.0 == b.0) {
            same.iter().for_each(|&(_, at)| codes[at] = Some(names.len()));
            names.push(same[0].0.to_string());
        }
        let number = |code: &Option<usize>| code.map_or(f32::NAN, |code| code as f32);
        self.replace_codes(&codes.iter().map(number).collect::<Vec<_>>());
        self.categories = Some(names);
        texts.into_iter().zip(codes).collect()
    }

    fn replace_codes(&mut self, new: &[f32]) {
        if let Numbers::F32(codes) = &mut self.values {
            let present = codes.iter_mut().filter(|code| !code.is_nan());
            present.for_each(|code| *code = *new.get(*code as usize).unwrap_or(&f32::NAN));
        }
    }
}

/// Numbers, held as `f32` only if that changes none of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// Every value is exactly an `f32`.
    F32(Vec<f32>),
    /// Some value needs an `f64`.
    F64(Vec<f64>),
}

impl Default for Numbers {
    fn default() -> Self {
        Self::F32(Vec::new())
    }
}

impl Numbers {
    /// Whether some value is not NaN.
    pub fn has_any(&self) -> bool {
        match self {
            Self::F32(values) => values.iter().any(|value| !value.is_nan()),
            Self::F64(values) => values.iter().any(|value| !value.is_nan()),
        }
    }

    /// The same values as `f64`.
    pub fn into_f64(self) -> Vec<f64> {
        match self {
            Self::F32(values) => values.into_iter().map(f64::from).collect(),
            Self::F64(values) => values,
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    pub(super) fn extend_f32(&mut self, more: &[f32]) {
        match self {
            Self::F32(values) => values.extend_from_slice(more),
            Self::F64(values) => values.extend(more.iter().copied().map(f64::from)),
        }
    }

    pub(super) fn extend(&mut self, more: &[f64]) {
        let fits = |value: f64| (f64::from(value as f32) == value) | value.is_nan();
        match self {
            Self::F64(values) => values.extend_from_slice(more),
            Self::F32(values) if more.iter().fold(true, |all, &value| all & fits(value)) => {
                values.extend(more.iter().map(|&value| value as f32));
            }
            Self::F32(_) => {
                *self = Self::F64(mem::take(self).into_f64());
                self.extend(more);
            }
        }
    }
}

/// Columns of one number type: `f32` if all of them are.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Columns of `f32`.
    F32(Vec<Vec<f32>>),
    /// Columns of `f64`.
    F64(Vec<Vec<f64>>),
}

impl Matrix {
    /// Brings columns to one type, copying only those that must be widened.
    pub fn new(columns: impl IntoIterator<Item = Numbers>) -> Self {
        let columns: Vec<Numbers> = columns.into_iter().collect();
        if columns.iter().any(|column| matches!(column, Numbers::F64(_))) {
            return Self::F64(columns.into_par_iter().map(Numbers::into_f64).collect());
        }
        let narrow = |column| if let Numbers::F32(values) = column { Some(values) } else { None };
        Self::F32(columns.into_iter().filter_map(narrow).collect())
    }
}
