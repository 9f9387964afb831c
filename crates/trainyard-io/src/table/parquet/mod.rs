//! Parquet: each row group's columns, read side by side a batch at a time.

mod pages;
mod values;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

use self::pages::{Checked, Shared};
use super::builder::{Piece, Want};
use super::cell::{self, Mark, Spelling};
use super::reader::{Header, Source};
use super::{CHUNK_VALUES, Options, Rows};
use crate::Input;
use crate::error::{Fault, Place, Position, Result};

struct Parquet {
    path: PathBuf,
    file: SerializedFileReader<Shared>,
    next_group: usize,
    columns: Vec<ColumnReader>,
    left_in_group: usize,
    next_row: u64,
}

pub(super) fn open(input: Input, options: &Options) -> Result<(Header, Box<dyn Source>)> {
    let path = input.path().to_owned();
    let file = input.into_file()?;
    let file = guarded(|| Ok(SerializedFileReader::new(Shared::new(file)?)?))
        .map_err(|fault| Place::file(&path).error(fault))?;
    let columns = file.metadata().file_metadata().schema_descr().columns().iter();
    let names: Vec<_> = columns.map(|column| cell::trim(&column.path().string()).into()).collect();
    let mark = options.decimal_mark.map_or(Mark::LikelyPoint, Mark::Known);
    let (width, spelling) = (names.len(), Spelling::new(mark, options));
    let header = Header { names: Some(names), width, spelling, has_lines: false };
    let columns = Vec::new();
    let source = Parquet { path, file, next_group: 0, columns, left_in_group: 0, next_row: 1 };
    Ok((header, Box::new(source)))
}

impl Source for Parquet {
    fn next(&mut self, wanted: &[(usize, Want)], rows: &mut Rows) -> Result<Vec<Vec<Piece>>> {
        while self.left_in_group == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(Vec::new());
            }
            guarded(|| self.open_group(wanted))
                .map_err(|fault| Place::file(&self.path).error(fault))?;
        }
        let count = self.left_in_group.min((CHUNK_VALUES / wanted.len().max(64)).max(1024));
        let schema = self.file.metadata().file_metadata().schema_descr();
        let piece = |(reader, &(index, want)): (&mut ColumnReader, &(usize, Want))| {
            let column = schema.column(index);
            guarded(|| values::read(reader, &column, count, want)).map_err(|fault| {
                Place::new(&self.path, Position::Column(column.path().string())).error(fault)
            })
        };
        let pieces: Vec<_> = self.columns.par_iter_mut().zip(wanted).map(piece).collect();
        rows.extend((self.next_row..).take(count));
        self.next_row += count as u64;
        self.left_in_group -= count;
        Ok(vec![pieces.into_iter().collect::<Result<_>>()?])
    }
}

impl Parquet {
    fn open_group(&mut self, wanted: &[(usize, Want)]) -> Result<(), Fault> {
        let group = self.file.get_row_group(self.next_group)?;
        let reader = |&(index, _): &(usize, Want)| {
            let pages = Box::new(Checked(group.get_column_page_reader(index)?));
            Ok(get_column_reader(group.metadata().column(index).column_descr_ptr(), pages))
        };
        self.columns = wanted.iter().map(reader).collect::<Result<_, Fault>>()?;
        self.left_in_group =
            group.metadata().num_rows().try_into().map_err(|_| "a row count is negative")?;
        self.next_group += 1;
        Ok(())
    }
}

/// The library meets some damage with a panic.
fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the file is damaged".into()))
}

impl From<ParquetError> for Fault {
    fn from(cause: ParquetError) -> Self {
        Self::Malformed(cause.to_string())
    }
}
