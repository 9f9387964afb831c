use std::fmt;
use std::path::PathBuf;

use rayon::prelude::*;

use super::builder::{Builder, Piece, Want};
use super::cell::Spelling;
use super::names::Names;
use super::{CHUNK_VALUES, Opened, Options, Rows, Table, Type, csv};
use crate::error::{Place, Result};
use crate::{Input, IntoInput};

/// What a file says before its rows.
pub(super) struct Header {
    pub names: Option<Vec<String>>,
    pub width: usize,
    pub spelling: Spelling,
    pub has_lines: bool,
}

/// The rows of a file.
pub(super) trait Source: Send {
    /// Adds the next rows to `rows`, and returns their cells in blocks of one piece for each of
    /// `wanted`. There are no blocks at the end, and only one while any column is [`Want::Either`].
    fn next(&mut self, wanted: &[(usize, Want)], rows: &mut Rows) -> Result<Vec<Vec<Piece>>>;
}

/// A CSV, TSV or Parquet file whose columns are known and whose rows are still to be read.
pub struct Reader {
    path: PathBuf,
    names: Names,
    spelling: Spelling,
    has_lines: bool,
    source: Box<dyn Source>,
}

impl Reader {
    /// Like [`open`](super::open), for callers that take no LibSVM.
    pub fn open(input: impl IntoInput, options: &Options) -> Result<Self> {
        let input = input.into_input()?;
        let place = input.place();
        match super::open(input, options)? {
            Opened::Columns(reader) => Ok(reader),
            Opened::Sparse(_) => Err(place.malformed("expected CSV or Parquet, found LibSVM")),
        }
    }

    pub(super) fn csv(text: Input, options: &Options) -> Result<Self> {
        Ok(Self::new(text.path().to_owned(), csv::open(text, options)?))
    }

    #[cfg(feature = "parquet")]
    pub(super) fn parquet(input: Input, options: &Options) -> Result<Self> {
        Ok(Self::new(input.path().to_owned(), super::parquet::open(input, options)?))
    }

    #[cfg(not(feature = "parquet"))]
    pub(super) fn parquet(input: Input, _: &Options) -> Result<Self> {
        Err(input.place().malformed("reading Parquet needs a build with the feature `parquet`"))
    }

    fn new(path: PathBuf, (header, source): (Header, Box<dyn Source>)) -> Self {
        let Header { names, width, spelling, has_lines } = header;
        Self { path, names: Names::new(names, width), spelling, has_lines, source }
    }

    /// The file, for messages.
    pub fn place(&self) -> Place {
        Place::file(&self.path)
    }

    /// The columns' names. One that has none is `Column_N`, counted from 0.
    pub fn names(&self) -> &[String] {
        &self.names.all
    }

    /// Whether the file names its columns.
    pub fn has_names(&self) -> bool {
        self.names.are_given
    }

    /// The column in which pandas or R saved the rows' index, known by its lack of a name.
    pub fn row_index(&self) -> Option<usize> {
        self.names.row_index
    }

    /// The index of the column with this name. If none has it exactly, letter case is ignored and
    /// a space matches an underscore. Without a header, a column's index is a name for it too.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.names.find(name, || Place::file(&self.path))
    }

    /// Reads all rows of the columns with these indices. The others' cells are not looked at.
    pub fn read(self, columns: &[(usize, Type)]) -> Result<Table> {
        self.start(columns)?.read(usize::MAX)
    }

    /// Like [`read`](Self::read), a few megabytes or about `most_rows` at a time, whichever is
    /// less. It ends after its first error.
    ///
    /// Give the types where they are known: [`Type::Auto`] is settled within the first chunk, and
    /// each chunk of a [`Type::Text`] column has only its own categories.
    pub fn chunks(
        self,
        columns: &[(usize, Type)],
        most_rows: usize,
    ) -> Result<impl Iterator<Item = Result<Table>> + Send + use<>> {
        let rows = CHUNK_VALUES.div_ceil(columns.len().max(8)).min(most_rows.max(1));
        let read = move |reading: &mut Reading| reading.read(rows);
        Ok(super::until_empty(self.start(columns)?, read, |table| &table.rows))
    }

    fn start(self, columns: &[(usize, Type)]) -> Result<Reading> {
        let builder = |(index, kind): &(usize, Type)| {
            let (place, count) = (|| Place::file(&self.path), self.names().len());
            let name = self.names().get(*index).ok_or_else(|| {
                place().malformed(format!("there is no column {index}; the table has {count}"))
            })?;
            // A name that two columns share could not be found again.
            self.find(name)?;
            Builder::new(name, kind, &self.spelling).map_err(|fault| place().error(fault))
        };
        let builders = columns.iter().map(builder).collect::<Result<_>>()?;
        Ok(Reading {
            indices: columns.iter().map(|column| column.0).collect(),
            builders,
            file: self,
        })
    }
}

struct Reading {
    file: Reader,
    indices: Vec<usize>,
    builders: Vec<Builder>,
}

impl Reading {
    /// Reads until there are at least `enough` rows, or no more.
    fn read(&mut self, enough: usize) -> Result<Table> {
        let Reader { path, spelling, has_lines, source, .. } = &mut self.file;
        let mut rows = Rows::new(path, *has_lines);
        let mut columns: Vec<Vec<Piece>> = self.builders.iter().map(|_| Vec::new()).collect();
        while rows.len() < enough {
            let wants = self.builders.iter().map(Builder::want);
            let wanted: Vec<_> = self.indices.iter().copied().zip(wants).collect();
            let blocks = source.next(&wanted, &mut rows)?;
            let is_small = match blocks.len() {
                0 => break,
                count => count == 1,
            };
            for block in blocks {
                columns.iter_mut().zip(block).for_each(|(pieces, piece)| pieces.push(piece));
            }
            let push = |(builder, pieces): (&mut Builder, &mut Vec<Piece>)| {
                pieces.drain(..).try_for_each(|piece| builder.push(piece, spelling, &rows))
            };
            if is_small {
                self.builders.iter_mut().zip(&mut columns).try_for_each(push)?;
            } else {
                let results = self.builders.par_iter_mut().zip(&mut columns).map(push);
                results.collect::<Vec<_>>().into_iter().try_for_each(|result| result)?;
            }
        }
        let columns = self.builders.iter_mut().map(|builder| builder.take(spelling, &rows));
        Ok(Table { columns: columns.collect::<Result<_>>()?, rows })
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path).field("names", &self.names()).finish()
    }
}
