use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use arrow_array::ArrayRef;
use rayon::prelude::*;

use super::builder::Builder;
use super::names::Names;
use super::periods::Period;
use super::source::Origin;
use super::stream::{Header, Opening, Sample, Stream};
use super::{
    CHUNK_VALUES, Format, Options, Rows, SAMPLE_BYTES, Source, Spelling, Table, Type, Typing, csv,
    guess, libsvm, memory,
};
use crate::Input;
use crate::error::{Place, Result};

/// With up to this many cells in hand, threads cost more than they save.
const FEW_CELLS: usize = 1 << 15;

/// A table of either shape.
#[derive(Debug)]
pub enum Opened {
    /// CSV, TSV, Parquet or Arrow batches.
    Columns(Reader),
    /// LibSVM.
    Sparse(libsvm::Reader),
}

/// Opens a table of any [`Format`], which is known by content.
pub fn open(source: impl Into<Source>, options: &Options) -> Result<Opened> {
    let columns = |opening| Opened::Columns(Reader::new(opening, options));
    let mut input = match source.into().0 {
        Origin::Batches(batches) => return memory::open(batches).map(columns),
        Origin::Path(path) if path.is_dir() => return parquet::open_folder(&path).map(columns),
        Origin::Path(path) => Input::open(path)?,
        Origin::Input(input) => input,
    };
    let is_parquet = match options.format {
        Some(format) => format == Format::Parquet,
        None => input.is_parquet()?,
    };
    if is_parquet {
        return parquet::open(input).map(columns);
    }
    let mut text = super::as_text(input)?;
    let is_sparse = match options.format {
        Some(format) => format == Format::LibSvm,
        None => libsvm::is_libsvm(text.peek(SAMPLE_BYTES)?),
    };
    if is_sparse {
        Ok(Opened::Sparse(libsvm::Reader::from_text(text)))
    } else {
        csv::open(text, options).map(columns)
    }
}

#[cfg(feature = "parquet")]
use super::parquet;

#[cfg(not(feature = "parquet"))]
mod parquet {
    use super::{Input, Opening, Path, Place, Result};

    pub fn open(input: Input) -> Result<Opening> {
        open_folder(input.path())
    }

    pub fn open_folder(path: &Path) -> Result<Opening> {
        Err(Place::file(path).malformed("reading Parquet needs a build with the feature `parquet`"))
    }
}

/// A table whose columns are known and whose rows are still to be read.
pub struct Reader {
    path: PathBuf,
    names: Names,
    typings: Vec<Typing>,
    periods: BTreeMap<usize, Period>,
    sample: Option<Sample>,
    options: Box<Options>,
    is_verbatim: bool,
    stream: Box<dyn Stream>,
}

impl Reader {
    /// Like [`open`], for callers that take no LibSVM.
    pub fn open(source: impl Into<Source>, options: &Options) -> Result<Self> {
        match open(source, options)? {
            Opened::Columns(reader) => Ok(reader),
            Opened::Sparse(reader) => {
                Err(reader.place().malformed("expected CSV or Parquet, found LibSVM"))
            }
        }
    }

    fn new((header, stream): Opening, options: &Options) -> Self {
        let Header { path, names, typings, periods, index, sample } = header;
        let (names, options) = (Names::new(names, typings.len(), &index), options.clone().into());
        Self { path, names, typings, periods, sample, options, is_verbatim: false, stream }
    }

    /// Leaves texts as they stand, in the order in which they first appear. Only an empty cell or
    /// a null is missing then. [`Column::tidy`](super::Column::tidy) does the rest.
    pub fn verbatim(self) -> Self {
        Self { is_verbatim: true, ..self }
    }

    /// The file, for messages.
    pub fn place(&self) -> Place {
        Place::file(self.path())
    }

    fn path(&self) -> &Path {
        &self.path
    }

    /// The columns' names. One that has none is `Column_N`, counted from 0.
    pub fn names(&self) -> &[String] {
        &self.names.all
    }

    /// Whether the table names its columns.
    pub fn has_names(&self) -> bool {
        self.names.are_given
    }

    /// How much the table says of each column's type.
    pub fn typings(&self) -> &[Typing] {
        &self.typings
    }

    /// The columns in which pandas or R saved the rows' index, known by pandas' metadata or by
    /// their lack of a name.
    pub fn index_columns(&self) -> &[usize] {
        &self.names.index
    }

    /// The index of the column with this name. If none has it exactly, letter case is ignored and
    /// a space matches an underscore. Without a header, a column's index is a name for it too.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.names.find(name, || self.place())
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
        let mut spelling = Spelling::new(&self.options);
        let builder = |&(index, wanted): &(usize, Type)| {
            let count = self.names().len();
            let name = self.names().get(index).ok_or_else(|| {
                self.place().malformed(format!("there is no column {index}; the table has {count}"))
            })?;
            // A name that two columns share could not be found again.
            self.find(name)?;
            let (typing, period) = (self.typings[index], self.periods.get(&index).cloned());
            Ok(Builder::new(name, typing, period, wanted, spelling.conventions.date_order))
        };
        let builders = columns.iter().map(builder).collect::<Result<_>>()?;
        if let Some(sample) = &self.sample {
            guess::settle_mark(&mut spelling, sample, columns, &self.options);
        }
        Ok(Reading {
            no_rows: Rows::new(&self.path, self.sample.is_some()),
            columns: columns.to_vec(),
            builders,
            spelling,
            is_verbatim: self.is_verbatim,
            shares_order: columns.iter().any(|&(_, wanted)| wanted == Type::Auto),
            stream: self.stream,
        })
    }
}

struct Reading {
    no_rows: Rows,
    columns: Vec<(usize, Type)>,
    builders: Vec<Builder>,
    spelling: Spelling,
    is_verbatim: bool,
    /// Whether one column may show the order of day and month for another. It may not once their
    /// types are known, since a model that records no order may have had columns that disagree.
    shares_order: bool,
    stream: Box<dyn Stream>,
}

impl Reading {
    /// Reads until there are at least `enough` rows, or no more.
    fn read(&mut self, enough: usize) -> Result<Table> {
        let mut rows = self.no_rows.clone();
        while rows.len() < enough {
            let wants = self.builders.iter().map(Builder::want);
            let wanted: Vec<_> = self.columns.iter().map(|column| column.0).zip(wants).collect();
            let before = rows.len();
            let blocks = self.stream.next(&wanted, &self.spelling, &mut rows)?;
            if blocks.is_empty() {
                break;
            }
            self.push(&blocks, &rows, rows.len() - before)?;
        }
        self.take(rows)
    }

    fn push(&mut self, blocks: &[Vec<ArrayRef>], rows: &Rows, added: usize) -> Result<()> {
        let (cells, spelling) = (added * self.builders.len(), &self.spelling);
        let push = |(at, builder): (usize, &mut Builder)| {
            blocks.iter().try_for_each(|block| builder.push(&block[at], spelling, rows))
        };
        if cells <= FEW_CELLS || rayon::current_num_threads() == 1 {
            return self.builders.iter_mut().enumerate().try_for_each(push);
        }
        // All results are gathered, so that the error is the first column's on any threads.
        let results: Vec<_> = self.builders.par_iter_mut().enumerate().map(push).collect();
        results.into_iter().collect()
    }

    fn take(&mut self, rows: Rows) -> Result<Table> {
        self.builders.iter_mut().try_for_each(|builder| builder.settle(&self.spelling, &rows))?;
        let shown: Vec<_> = self.builders.iter().filter_map(Builder::date_order).collect();
        let agreed =
            shown.first().copied().filter(|first| shown.iter().all(|order| order == first));
        self.spelling.conventions.date_order = self.spelling.conventions.date_order.or(agreed);
        let likely = agreed.filter(|_| self.shares_order);
        let spelling = self.spelling.clone();
        let column = |(builder, &(_, wanted)): (&mut Builder, &(usize, Type))| {
            let mut column = builder.take(&spelling, likely, &rows)?;
            if !self.is_verbatim {
                column.tidy(&spelling, wanted.is_label());
            }
            Ok(column)
        };
        let columns = self.builders.iter_mut().zip(&self.columns).map(column);
        Ok(Table { columns: columns.collect::<Result<_>>()?, rows, spelling })
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path).field("names", &self.names()).finish()
    }
}
