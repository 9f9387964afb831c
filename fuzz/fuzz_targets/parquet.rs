//! Parquet, whose pages we check and whose values we convert.

#![no_main]

use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DoubleType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use trainyard_fuzz::{Outcome, use_table, written};

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [Vec<u8>; 1] {
    [written(|path| {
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
    })]
}

fn run(bytes: &[u8]) -> Outcome {
    // The reader turns the parquet crate's panics into errors, and libFuzzer's hook would abort
    // first. A panic that escapes is still a finding.
    std::panic::set_hook(Box::new(|_| {}));
    use_table(bytes)
}
