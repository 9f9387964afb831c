//! One Parquet file, whose columns are decoded side by side a block at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{ArrowError, DataType, Field, Fields};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema};
use parquet::errors::ParquetError;
use rayon::prelude::*;

use super::pages::Pages;
use crate::Input;
use crate::error::{Fault, Place, Position, Result};
use crate::table::fields;
use crate::table::stream::{Header, block_rows};

pub(super) struct File {
    pub header: Header,
    place: Place,
    pages: Pages,
    /// The types to decode to.
    fields: Fields,
    /// The columns in use in rising order, and a reader for each run of them.
    columns: Vec<usize>,
    readers: Vec<ParquetRecordBatchReader>,
    rows_left: usize,
}

impl File {
    pub fn open(input: Input) -> Result<Self> {
        let place = input.place();
        let file = input.into_file()?;
        let open = || {
            let pages = Pages::open(file)?;
            let metadata = pages.metadata.file_metadata();
            let schema =
                parquet_to_arrow_schema(metadata.schema_descr(), metadata.key_value_metadata())?;
            Ok(Self {
                header: fields::header(place.path.clone(), &schema)?,
                place: place.clone(),
                fields: as_decoded(schema.fields()),
                rows_left: pages.rows,
                pages,
                columns: Vec::new(),
                readers: Vec::new(),
            })
        };
        guarded(open).map_err(|fault| place.clone().error(fault))
    }

    /// The next rows' count, and an array for each of `wanted`, which is the same in every call.
    pub fn next(&mut self, wanted: &[usize]) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        if self.rows_left == 0 {
            return Ok(None);
        }
        if self.readers.is_empty() {
            self.start(wanted)?;
        }
        let count = self.rows_left.min(block_rows(wanted.len()));
        let read = |reader: &mut ParquetRecordBatchReader| {
            guarded(|| match reader.next().transpose()? {
                Some(batch) if batch.num_rows() == count => Ok(fields::arrays(batch.columns())),
                _ => Err(Fault::truncated()),
            })
        };
        let runs: Vec<_> = self.readers.par_iter_mut().map(read).collect();
        let runs = runs.into_iter().collect::<Result<Vec<_>, Fault>>();
        let arrays = runs.map_err(|fault| self.place.clone().error(fault))?.concat();
        self.rows_left -= count;
        let array = |column| arrays[self.columns.partition_point(|at| at < column)].clone();
        Ok(Some((count, wanted.iter().map(array).collect())))
    }

    fn start(&mut self, wanted: &[usize]) -> Result<()> {
        const RUNS_PER_THREAD: usize = 4;
        self.columns = wanted.to_vec();
        self.columns.sort_unstable();
        self.columns.dedup();
        let all = fields::columns(&self.fields);
        if let Some(&nested) = self.columns.iter().find(|&&column| all[column].1.is_nested()) {
            let place = Place::new(&self.place.path, Position::Column(all[nested].0.clone()));
            return Err(place.malformed("lists and maps cannot be read"));
        }
        // A list or map before a column may take several of the file's own columns.
        let mut leaves = vec![0];
        all.iter().for_each(|column| leaves.push(leaves[leaves.len() - 1] + leaf_count(column.1)));

        let schema = self.pages.metadata.file_metadata().schema_descr();
        let rows = self.rows_left.min(block_rows(wanted.len()));
        let reader = |run: &[usize]| {
            let mask = ProjectionMask::leaves(schema, run.iter().map(|&column| leaves[column]));
            let levels = parquet_to_arrow_field_levels(schema, mask, Some(&self.fields))?;
            Ok(ParquetRecordBatchReader::try_new_with_row_groups(&levels, &self.pages, rows, None)?)
        };
        let length = self.columns.len().div_ceil(RUNS_PER_THREAD * rayon::current_num_threads());
        let readers = guarded(|| self.columns.chunks(length.max(1)).map(reader).collect());
        self.readers = readers.map_err(|fault| self.place.clone().error(fault))?;
        Ok(())
    }
}

/// Text is decoded as a dictionary, which spares a look-up for each cell, and nothing else is.
fn as_decoded(fields: &Fields) -> Fields {
    fn decoded(data_type: &DataType) -> DataType {
        match data_type {
            DataType::Dictionary(_, values) => decoded(values),
            DataType::Struct(members) => DataType::Struct(as_decoded(members)),
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into())
            }
            other => other.clone(),
        }
    }
    let field = |field: &Arc<Field>| Field::clone(field).with_data_type(decoded(field.data_type()));
    fields.iter().map(field).collect()
}

fn leaf_count(data_type: &DataType) -> usize {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, Struct};
    match data_type {
        Struct(members) => members.iter().map(|member| leaf_count(member.data_type())).sum(),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            leaf_count(item.data_type())
        }
        FixedSizeList(item, _) | Map(item, _) => leaf_count(item.data_type()),
        _ => 1,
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

impl From<ArrowError> for Fault {
    fn from(cause: ArrowError) -> Self {
        Self::Malformed(cause.to_string())
    }
}
