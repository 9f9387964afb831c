//! Arrow record batches that the caller holds or streams.

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::SchemaRef;

use super::cell::Spelling;
use super::stream::{Opening, Stream, Want, block_rows};
use super::{Rows, fields};
use crate::error::{Place, Result};

/// What messages call such a table.
const NAME: &str = "the table";

struct Batches {
    batches: Box<dyn RecordBatchReader + Send>,
    schema: SchemaRef,
    /// The columns of the batch in hand, and its rows that are still to be given.
    columns: Vec<ArrayRef>,
    left: std::ops::Range<usize>,
    next_row: u64,
}

pub(super) fn open(batches: Box<dyn RecordBatchReader + Send>) -> Result<Opening> {
    let schema = batches.schema();
    let header = fields::header(NAME.into(), &schema);
    let header = header.map_err(|fault| Place::file(NAME.as_ref()).error(fault))?;
    let stream = Batches { batches, schema, columns: Vec::new(), left: 0..0, next_row: 1 };
    Ok((header, Box::new(stream)))
}

impl Stream for Batches {
    fn next(
        &mut self,
        wanted: &[(usize, Want)],
        _: &Spelling,
        rows: &mut Rows,
    ) -> Result<Vec<Vec<ArrayRef>>> {
        while self.left.is_empty() {
            let Some(batch) = self.batches.next() else { return Ok(Vec::new()) };
            let batch = batch.map_err(|cause| rows.file().malformed(cause.to_string()))?;
            if fields::columns(batch.schema_ref().fields()) != fields::columns(self.schema.fields())
            {
                let cause = format!("the batch at row {} has other columns", self.next_row);
                return Err(rows.file().malformed(cause));
            }
            (self.columns, self.left) = (fields::arrays(batch.columns()), 0..batch.num_rows());
        }
        let (first, count) = (self.left.start, self.left.len().min(block_rows(wanted.len())));
        rows.extend_run(self.next_row, count);
        self.next_row += count as u64;
        self.left.start += count;
        Ok(vec![wanted.iter().map(|&(at, _)| self.columns[at].slice(first, count)).collect()])
    }
}
