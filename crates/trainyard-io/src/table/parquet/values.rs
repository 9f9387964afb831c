//! Parquet's types as numbers or texts.

use std::hash::Hash;

use foldhash::HashMap;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use crate::error::Fault;
use crate::lines::as_text;
use crate::table::builder::{Piece, Texts, Want};
use crate::table::cell;

/// The next `rows` cells of a column.
pub(super) fn read(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
    want: Want,
) -> Result<Piece, Fault> {
    use ConvertedType::{DECIMAL, UINT_32, UINT_64};
    let kind = column.converted_type();
    let scale = if kind == DECIMAL { column.type_scale() } else { 0 };
    let cells = Cells { rows, present: column.max_def_level(), want };
    match reader {
        _ if column.max_rep_level() > 0 => Err("lists and maps cannot be read".into()),
        ColumnReader::BoolColumnReader(reader) => {
            let cells =
                Cells { want: if want == Want::Either { Want::Texts } else { want }, ..cells };
            cells.numbers(reader, |&value| value.into(), bool::to_string)
        }
        ColumnReader::Int32ColumnReader(reader) if kind == UINT_32 => {
            cells.decimals(reader, 0, |&value| (value as u32).into())
        }
        ColumnReader::Int64ColumnReader(reader) if kind == UINT_64 => {
            cells.decimals(reader, 0, |&value| (value as u64).into())
        }
        ColumnReader::Int32ColumnReader(reader) => cells.decimals(reader, scale, |&v| v.into()),
        ColumnReader::Int64ColumnReader(reader) => cells.decimals(reader, scale, |&v| v.into()),
        ColumnReader::Int96ColumnReader(reader) => {
            cells.decimals(reader, 0, |time| time.to_nanos().into())
        }
        ColumnReader::FloatColumnReader(reader) => {
            cells.numbers(reader, |&value| value.into(), |value| (value + 0.0).to_string())
        }
        ColumnReader::DoubleColumnReader(reader) => {
            cells.numbers(reader, |&value| value, |&value| cell::spell(value))
        }
        ColumnReader::ByteArrayColumnReader(reader) if kind != DECIMAL => {
            let (values, levels) = cells.fetch(reader)?;
            let text = |bytes: &&[u8]| as_text(bytes).map(|text| cell::trim(text).to_owned());
            cells.texts(values.iter().map(|value| value.data()), &levels, text)
        }
        _ if kind != DECIMAL || column.type_precision() > 38 => {
            Err("its type is neither a number nor text".into())
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            cells.decimals(reader, scale, |value| big_endian(value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            cells.decimals(reader, scale, |value| big_endian(value.data()))
        }
    }
}

fn big_endian(bytes: &[u8]) -> i128 {
    let sign = if bytes.first().is_some_and(|&first| first >= 0x80) { -1 } else { 0 };
    bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte))
}

struct Cells {
    rows: usize,
    /// The definition level of a cell that is not null.
    present: i16,
    want: Want,
}

impl Cells {
    /// The values that are not null, and every row's level.
    fn fetch<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
    ) -> Result<(Vec<T::T>, Vec<i16>), Fault> {
        let (mut values, mut levels) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.rows, Some(&mut levels), None, &mut values)?;
        if rows < self.rows {
            return Err(Fault::truncated());
        }
        // A column that cannot be null stores no levels.
        levels.resize(rows, self.present);
        Ok((values, levels))
    }

    fn spread<V: Copy>(&self, values: Vec<V>, levels: &[i16], null: V) -> Vec<V> {
        if values.len() == levels.len() {
            return values;
        }
        let mut values = values.into_iter();
        let cell =
            |&level| if level == self.present { values.next().unwrap_or(null) } else { null };
        levels.iter().map(cell).collect()
    }

    fn decimals<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        scale: i32,
        unscaled: impl Fn(&T::T) -> i128,
    ) -> Result<Piece, Fault> {
        if scale == 0 {
            let number = |value: &T::T| match i64::try_from(unscaled(value)) {
                Ok(small) => small as f64,
                Err(_) => unscaled(value) as f64,
            };
            return self.numbers(reader, number, |value| unscaled(value).to_string());
        }
        // Through text, so that the value rounds as the same digits in a CSV file would.
        let number =
            |value: &T::T| format!("{}e{}", unscaled(value), -scale).parse().unwrap_or(f64::NAN);
        self.numbers(reader, number, |value| cell::spell(number(value)))
    }

    fn numbers<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        number: impl Fn(&T::T) -> f64,
        text: impl Fn(&T::T) -> String,
    ) -> Result<Piece, Fault> {
        let (values, levels) = self.fetch(reader)?;
        if self.want == Want::Texts {
            return self.texts(values.iter().map(text), &levels, |text| Ok(text.clone()));
        }
        Ok(Piece::Numbers(self.spread(values.iter().map(number).collect(), &levels, f64::NAN)))
    }

    fn texts<K: Hash + Eq>(
        &self,
        keys: impl Iterator<Item = K>,
        levels: &[i16],
        text: impl Fn(&K) -> Result<String, Fault>,
    ) -> Result<Piece, Fault> {
        let (mut codes, mut known) = (Vec::with_capacity(self.rows), HashMap::default());
        let mut different = vec![String::new()];
        for key in keys {
            codes.push(match known.get(&key) {
                Some(&code) => code,
                None => {
                    different.push(text(&key)?);
                    *known.entry(key).or_insert(different.len() as u32 - 1)
                }
            });
        }
        Ok(Piece::Texts(Texts { codes: self.spread(codes, levels, 0), different }))
    }
}
