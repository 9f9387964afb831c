//! Tables: CSV, TSV, LibSVM and Parquet in, CSV out.
//!
//! ```
//! use trainyard_io::Input;
//! use trainyard_io::table::{Numbers, Options, Reader, Type};
//!
//! let file = Input::from_bytes("sales.csv", "City;Price\nOslo;1,5\nKyoto;2\n")?;
//! let reader = Reader::open(file, &Options::default())?;
//! let wanted = [(reader.find("city")?, Type::Auto), (reader.find("price")?, Type::Number)];
//! let table = reader.read(&wanted)?;
//! assert_eq!(table.columns[0].categories, Some(vec!["Kyoto".into(), "Oslo".into()]));
//! assert_eq!(table.columns[0].values, Numbers::F32(vec![1.0, 0.0]));
//! assert_eq!(table.columns[1].values, Numbers::F32(vec![1.5, 2.0]));
//! assert_eq!(table.rows.place(1).to_string(), "sales.csv, line 3");
//! # Ok::<(), trainyard_io::Error>(())
//! ```
//!
//! Reading and writing use the caller's rayon pool. No result depends on its size.

mod blocks;
mod builder;
mod cell;
mod column;
mod csv;
mod digits;
pub mod libsvm;
mod names;
#[cfg(feature = "parquet")]
mod parquet;
mod reader;
mod rows;
mod writer;

pub use column::{Column, Matrix, Numbers, Table};
pub use reader::Reader;
pub use rows::Rows;
pub use writer::{Cells, Writer};

use crate::error::Result;
use crate::{Input, IntoInput};

/// A chunk ends once it holds this many values.
const CHUNK_VALUES: usize = 1 << 20;
/// How much of a text is examined to learn its layout.
const SAMPLE_BYTES: usize = 64 << 10;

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

/// The sign before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// How to read a table. Whatever is `None` is learned from the start of the file.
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
    /// What marks a missing value besides an empty cell, in place of the usual spellings.
    pub missing: Option<Vec<String>>,
    /// Names that the caller expects. A full row that holds them all is the header.
    pub known_names: Vec<String>,
    /// What a row of bare separators is, or a blank line in a table of one column.
    pub empty_rows: EmptyRows,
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// Numbers if all cells are numbers, text if most are words. Between the two lies
    /// [`Error::NotANumber`](crate::Error::NotANumber), so one stray word never makes categories.
    Auto,
    /// Like `Auto`, but `true` and `false` stay words, where `Auto` makes them 1 and 0.
    Label,
    /// Numbers; any word is an error.
    Number,
    /// Numbers that stand for categories; a word is an unknown category, and so missing.
    Code,
    /// Categories, whose names are the column's different texts, sorted.
    Text,
    /// Categories with these names, such as a model's. A text that differs from just one of them
    /// in letter case is that one. Any other is unknown, and so missing.
    Known(Vec<String>),
}

/// A table file of either shape.
#[derive(Debug)]
pub enum Opened {
    /// CSV, TSV or Parquet.
    Columns(Reader),
    /// LibSVM.
    Sparse(libsvm::Reader),
}

/// Opens a table of any [`Format`], which is known by content.
pub fn open(input: impl IntoInput, options: &Options) -> Result<Opened> {
    let mut input = input.into_input()?;
    let is_parquet = match options.format {
        Some(format) => format == Format::Parquet,
        None => matches!(input.peek(5)?, [b'P', b'A', b'R', b'1', ..0x20]),
    };
    if is_parquet {
        return Reader::parquet(input, options).map(Opened::Columns);
    }
    let mut text = as_text(input)?;
    let is_sparse = match options.format {
        Some(format) => format == Format::LibSvm,
        None => libsvm::is_libsvm(text.peek(SAMPLE_BYTES)?),
    };
    if is_sparse {
        Ok(Opened::Sparse(libsvm::Reader::from_text(text)))
    } else {
        Reader::csv(text, options).map(Opened::Columns)
    }
}

fn as_text(mut input: Input) -> Result<Input> {
    if matches!(input.peek(4)?, b"PK\x03\x04" | b"\xd0\xcf\x11\xe0") {
        return Err(input.place().malformed("this is a workbook or a zip file; save it as CSV"));
    }
    Ok(input.into_text())
}

/// The chunks that `read` gives, up to the first that is empty or fails.
fn until_empty<R: Send, T>(
    reader: R,
    read: impl Fn(&mut R) -> Result<T> + Send,
    rows: fn(&T) -> &Rows,
) -> impl Iterator<Item = Result<T>> + Send {
    let mut reader = Some(reader);
    std::iter::from_fn(move || match read(reader.as_mut()?) {
        Ok(chunk) if !rows(&chunk).is_empty() => Some(Ok(chunk)),
        last => {
            reader = None;
            last.err().map(Err)
        }
    })
}
