//! Parquet, whose pages we check and whose values we convert.

#![no_main]

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, Date32Array, DictionaryArray, Float64Array, Int8Array, Int64Array, RecordBatch,
    StructArray, TimestampMillisecondArray, TimestampNanosecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::data_type::{ByteArrayType, DoubleType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use trainyard_fuzz::{Outcome, use_table, written};

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [Vec<u8>; 4] {
    let numbers: ArrayRef = Arc::new(Float64Array::from(vec![Some(0.5), None, Some(2.0)]));
    let words: ArrayRef =
        Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("Oslo"), None, Some("Rome")]));
    let codes = Arc::new(Int64Array::from(vec![10, 20]));
    let codes = Arc::new(DictionaryArray::new(Int8Array::from(vec![1, 0, 1]), codes));
    let zoned = TimestampMillisecondArray::from(vec![Some(0), None, Some(1_700_000_000_000)]);
    let zoned = Arc::new(zoned.with_timezone("+01:00"));
    let local = Arc::new(TimestampNanosecondArray::from(vec![-1, 0, i64::MAX]));
    let days = Arc::new(Date32Array::from(vec![-1, 0, 19_782]));
    let place = StructArray::try_from(vec![("size", numbers), ("city", words.clone())]).unwrap();
    [
        without_arrow_schema(),
        from_arrow(vec![("city", words), ("code", codes)]),
        from_arrow(vec![("zoned", zoned), ("local", local), ("day", days)]),
        from_arrow(vec![("place", Arc::new(place))]),
    ]
}

/// A file of these columns, each of three rows, and then a label.
fn from_arrow(mut columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    columns.push(("y", Arc::new(Int64Array::from(vec![0, 1, 0]))));
    written(|path| {
        let batch = RecordBatch::try_from_iter(columns)?;
        let mut writer = ArrowWriter::try_new(std::fs::File::create(path)?, batch.schema(), None)?;
        writer.write(&batch)?;
        writer.close()?;
        Ok(())
    })
}

fn without_arrow_schema() -> Vec<u8> {
    written(|path| {
        let schema = "message table { optional double x; required binary y (UTF8); }";
        let (file, schema) = (std::fs::File::create(path)?, Arc::new(parse_message_type(schema)?));
        let mut writer = SerializedFileWriter::new(file, schema, Arc::default())?;
        let mut group = writer.next_row_group()?;
        let mut x = group.next_column()?.expect("there are two columns");
        x.typed::<DoubleType>().write_batch(&[0.5, 2.0], Some(&[1, 0, 1]), None)?;
        x.close()?;
        let mut y = group.next_column()?.expect("there are two columns");
        y.typed::<ByteArrayType>().write_batch(&["no", "yes", "no"].map(Into::into), None, None)?;
        y.close()?;
        group.close()?;
        writer.close()?;
        Ok(())
    })
}

fn run(bytes: &[u8]) -> Outcome {
    // The reader turns the parquet crate's panics into errors, and libFuzzer's hook would abort
    // first. A panic that escapes is still a finding.
    std::panic::set_hook(Box::new(|_| {}));
    use_table(bytes)
}
