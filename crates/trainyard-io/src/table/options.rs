//! What a caller says about a table.

use trainyard_base::spelling::{Conventions, DateOrder, DecimalMark};

/// A kind of table file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Fields between commas, tabs, semicolons or another separator.
    Csv,
    /// Lines of `label index:value ...`.
    LibSvm,
    /// Apache Parquet, which needs the feature `parquet`.
    Parquet,
}

/// How to read a table. Whatever is `None` is learned from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The kind of file.
    pub format: Option<Format>,
    /// Whether a CSV file has a row of names.
    pub header: Option<bool>,
    /// The ASCII character between fields.
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal_mark: Option<DecimalMark>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
    /// What marks a missing value besides an empty cell, in place of the usual spellings.
    pub missing: Option<Vec<String>>,
    /// What a row of bare separators is, or a blank line in a table of one column.
    pub empty_rows: EmptyRows,
    /// Whether a last row that looks like totals is data.
    pub keep_totals: bool,
    /// Whether a LibSVM file counts its columns from 1. The reader leaves indices as they stand;
    /// this is for whoever lines them up with a model.
    pub counts_from_one: Option<bool>,
    /// Names that the caller expects. A full row that holds them all is the header.
    pub known_names: Vec<String>,
    /// What else the caller knows, if it can do without names. A header must then prove itself.
    pub known: Option<Known>,
}

/// What is known of a table before it is read, as by a model that was trained on one like it.
#[derive(Clone, Debug, Default)]
pub struct Known {
    /// Texts that are data. A row that holds one is no header, title or row of totals.
    pub categories: Vec<String>,
    /// What holds where neither the [`Options`] nor the file's own cells say otherwise.
    pub conventions: Conventions,
}

/// A row of bare separators may be a spreadsheet's spacing, or a row whose values are all missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EmptyRows {
    /// It is no row.
    #[default]
    Skip,
    /// It is a row of missing values.
    Keep,
    /// It is [`Error::EmptyRow`](crate::Error::EmptyRow) if data follows, whose position would be
    /// in doubt. Otherwise it is no row.
    Refuse,
}

/// How a column's cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// What a typed table says. Plain text is numbers, dates or times if all its cells are, and
    /// categories if most are words. Between the two lies an error, so that one stray word never
    /// makes categories.
    Auto,
    /// Like `Auto`, but `true` and `false` stay words, and long integers keep their digits in
    /// [`Column::long_integers`](super::Column::long_integers).
    Label,
    /// Like `Label`, but dates and times are words too.
    Class,
    /// Numbers; any word is an error. A typed date or time is its stored integer.
    Number,
    /// Dates, perhaps with a time, as days since the start of 1970 in UTC.
    Instant,
    /// Durations and times of day, as seconds.
    Duration,
    /// Categories, whose names are the column's different texts.
    Text,
    /// Like `Text`, but a typed date or time is named by its stored integer.
    Code,
}

impl Type {
    pub(super) fn is_label(self) -> bool {
        matches!(self, Self::Label | Self::Class)
    }
}
