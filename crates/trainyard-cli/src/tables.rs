//! What the commands on tables share: their flags, and the advice that goes with their errors.

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use trainyard_boost::model::{Content, Error as ModelError};
use trainyard_io::Error as IoError;
use trainyard_io::table::{DateOrder, DecimalMark, EmptyRows, Format, Options};
use trainyard_tabular::{Error, Note, Notes, Roles};

use crate::output;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Columns (by name, or by number from 0 if there is no header)")]
pub struct RoleFlags {
    /// The column to predict; a LibSVM file has its own
    #[arg(long, value_name = "COL")]
    label: Option<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// A column to add to the raw scores, such as the logarithm of an exposure; the model records it
    #[arg(long, value_name = "COL")]
    offset: Option<String>,
    /// The column whose equal cells make a query to rank, or a group that is held out whole
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns that are categories, though they hold numbers, dates or ids
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    categorical: Vec<String>,
}

impl RoleFlags {
    pub fn roles(self) -> Roles {
        let Self { label, weight, offset, group, ignore, categorical } = self;
        Roles { label, weight, offset, group, ignore, categorical, ..Roles::default() }
    }
}

#[derive(Debug, clap::Args)]
#[command(
    next_help_heading = "Reading (unless given, as the file shows or as the model's table was read)"
)]
pub struct ReadFlags {
    /// The kind of file
    #[arg(long)]
    format: Option<FormatName>,
    /// Whether there is a row of names
    #[arg(long)]
    header: Option<Answer>,
    /// The character between fields, `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark
    #[arg(long)]
    decimal: Option<MarkName>,
    /// The order of day, month and year in dates such as 03/04/2024
    #[arg(long, value_name = "ORDER")]
    dates: Option<OrderName>,
    /// The words that mean a missing value, in place of the usual ones; "" for none
    #[arg(long, value_name = "WORDS", value_delimiter = ',', value_parser = missing_word)]
    missing: Option<Vec<String>>,
    /// Whether a row of bare separators is spacing to skip, or missing values to keep
    #[arg(long)]
    empty_rows: Option<EmptyName>,
    /// Take a last row that looks like totals for data
    #[arg(long)]
    keep_totals: bool,
    /// The index from which a LibSVM file counts its columns
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(0..=1))]
    first_index: Option<u8>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FormatName {
    #[value(alias = "tsv")]
    Csv,
    Libsvm,
    Parquet,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Answer {
    Yes,
    No,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum MarkName {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum OrderName {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum EmptyName {
    Skip,
    Keep,
}

fn separator(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        [byte] => Ok(*byte),
        _ => Err(anyhow!("give one ASCII character, `tab` or `space`")),
    }
}

/// A typed table, and LightGBM with an export, would take such a number at its value.
fn missing_word(word: &str) -> Result<String> {
    let is_number = word.parse().is_ok_and(|value: f64| !value.is_nan());
    ensure!(!is_number, "a number cannot mean a missing value; trees can split it off as it is");
    Ok(word.trim().to_owned())
}

impl ReadFlags {
    /// `empty_rows` holds unless the flag is given.
    pub fn options(self, empty_rows: EmptyRows) -> Options {
        Options {
            format: self.format.map(|name| match name {
                FormatName::Csv => Format::Csv,
                FormatName::Libsvm => Format::LibSvm,
                FormatName::Parquet => Format::Parquet,
            }),
            header: self.header.map(|answer| answer == Answer::Yes),
            separator: self.separator,
            decimal_mark: self.decimal.map(|name| match name {
                MarkName::Point => DecimalMark::Point,
                MarkName::Comma => DecimalMark::Comma,
            }),
            date_order: self.dates.map(|name| match name {
                OrderName::Dmy => DateOrder::DayFirst,
                OrderName::Mdy => DateOrder::MonthFirst,
                OrderName::Ymd => DateOrder::YearFirst,
            }),
            missing: self.missing,
            keep_totals: self.keep_totals,
            counts_from_one: self.first_index.map(|index| index == 1),
            empty_rows: self.empty_rows.map_or(empty_rows, |name| match name {
                EmptyName::Skip => EmptyRows::Skip,
                EmptyName::Keep => EmptyRows::Keep,
            }),
            ..Options::default()
        }
    }
}

/// Adds the flags that would settle an error, where there are any.
pub fn advise(error: Error) -> anyhow::Error {
    let advice = match error {
        Error::Io(IoError::AmbiguousTable { .. }) => "see --header and --decimal",
        Error::Io(IoError::EmptyRow { .. }) => "give --empty-rows skip or --empty-rows keep",
        Error::Io(IoError::AmbiguousDate { .. }) => "give --dates dmy, --dates mdy or --dates ymd",
        Error::Io(IoError::DateOutOfOrder { .. }) => {
            "correct the cell, or give the order with --dates"
        }
        Error::Io(IoError::UnitsRow { .. }) => "remove it, or give --empty-rows keep if it is data",
        Error::Io(IoError::Totals { .. }) => "remove it, or give --keep-totals if it is data",
        Error::Io(IoError::NotANumber { .. } | IoError::NotATime { .. }) => {
            "correct the cell or list it with --missing; \
             for training there are also --categorical and --ignore"
        }
        Error::Io(IoError::NoSuchColumn { has_names: false, .. }) => {
            "if the first row holds names, give --header yes"
        }
        Error::MissingLabel { .. } => {
            "remove such rows; if a word such as None is a class, give --missing \"\""
        }
        // Left as it is, so that a closed pipe is still known as one.
        Error::Io(error) => return error.into(),
        Error::NoLabel { .. } => "give --label",
        Error::NoObjective { .. } => "give --objective, and --alpha for a quantile",
        Error::NoQueries { .. } => "give --group",
        Error::OnlyIds { .. } => "--categorical keeps it",
        Error::AmbiguousIndices { .. } => "give --first-index 0 or --first-index 1",
        Error::AmbiguousLists { .. } => {
            "give --categorical with all the columns that had pandas' category type in training"
        }
        Error::AmbiguousLabels { .. } => "if all are classes, give --objective multiclass",
        Error::Model { cause: ModelError::ColumnCount { .. }, .. } => {
            "without names on both sides, columns go by position; --ignore leaves some out"
        }
        other => return other.into(),
    };
    anyhow!("{error}\nhint: {advice}")
}

/// Prints notes, each with the flag that bears on it.
pub fn tell(notes: &Notes) {
    for note in notes.iter() {
        match note {
            Note::LeftOut { .. } => output::note(format!("{note}; --categorical keeps it")),
            _ => output::note(note),
        }
    }
}

/// A feature's type in a word.
pub fn type_name(is_categorical: bool, content: Option<Content>) -> &'static str {
    match content {
        _ if is_categorical => "category",
        Some(Content::Instant) => "date",
        Some(Content::Duration) => "time",
        Some(Content::LeftOut) => "ignored",
        _ => "number",
    }
}
