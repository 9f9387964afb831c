//! Tables: CSV, TSV, LibSVM, Parquet and Arrow batches in, CSV out.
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
//! Every format but LibSVM is read as Arrow arrays, and one piece of code makes [`Column`]s of
//! those. Only the columns of plain text are guessed at.
//!
//! Reading and writing use the caller's rayon pool. No result depends on its size.

mod arrays;
mod blocks;
mod builder;
mod cell;
mod column;
mod csv;
mod dates;
mod digits;
mod fields;
mod guess;
pub mod libsvm;
mod memory;
mod names;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod periods;
mod reader;
mod rows;
mod source;
mod stream;
mod times;
mod writer;

pub use cell::Spelling;
pub use column::{Column, Kind, Matrix, Numbers, Table, Typing};
pub use dates::date_of;
pub use options::{EmptyRows, Format, Known, Options, Type};
pub use reader::{Opened, Reader, open};
pub use rows::Rows;
pub use source::Source;
pub use trainyard_base::spelling::{Conventions, DateOrder, DecimalMark};
pub use writer::{Cells, Writer};

use crate::Input;
use crate::error::Result;

/// A chunk ends once it holds this many values.
const CHUNK_VALUES: usize = 1 << 19;
/// How much of a text is examined to learn its layout.
const SAMPLE_BYTES: usize = 64 << 10;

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
