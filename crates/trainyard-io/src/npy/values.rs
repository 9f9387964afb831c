//! From stored numbers to the caller's type.

use std::io::Read;

use bytemuck::Pod;
use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::expect_end;
use super::header::Header;
use crate::Element;
use crate::element::reverse_bytes;
use crate::error::Fault;
use crate::input::read_values;

/// Reads a whole npy stream of at most `most_left` bytes.
pub(super) fn read_array<T: Element>(
    mut reader: &mut dyn Read,
    most_left: u64,
) -> Result<ArrayD<T>, Fault> {
    let header = Header::read(&mut reader)?;
    let mut stored = Stored { reader, count: header.count()?, most_left, header: &header };
    let values = match (header.kind, header.width) {
        (kind, width) if kind == T::KIND && usize::from(width) == size_of::<T>() => stored.read(),
        (b'f', 2) => stored.convert(|bits| T::from_float(half_to_double(bits))),
        (b'f', 4) => stored.convert(|value: f32| T::from_float(value.into())),
        (b'f', _) => stored.convert(T::from_float),
        (b'i', 1) => stored.integers::<i8, T>(),
        (b'i', 2) => stored.integers::<i16, T>(),
        (b'i', 4) => stored.integers::<i32, T>(),
        (b'i', _) => stored.integers::<i64, T>(),
        (_, 1) => stored.integers::<u8, T>(),
        (_, 2) => stored.integers::<u16, T>(),
        (_, 4) => stored.integers::<u32, T>(),
        (_, _) => stored.integers::<u64, T>(),
    }?;
    expect_end(&mut stored.reader)?;
    let shape = IxDyn(&header.shape).set_f(header.column_major);
    let array = ArrayD::from_shape_vec(shape, values).map_err(|cause| cause.to_string())?;
    Ok(if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() })
}

struct Stored<'a> {
    reader: &'a mut dyn Read,
    count: u64,
    most_left: u64,
    header: &'a Header,
}

impl Stored<'_> {
    fn read<S: Pod>(&mut self) -> Result<Vec<S>, Fault> {
        let mut values = read_values(&mut self.reader, self.count, self.most_left)?;
        if self.header.foreign_byte_order {
            reverse_bytes(&mut values);
        }
        Ok(values)
    }

    fn integers<S: Pod + Into<i128>, T: Element>(&mut self) -> Result<Vec<T>, Fault> {
        self.convert(|value: S| T::from_integer(value.into()))
    }

    fn convert<S: Pod, T: Element>(
        &mut self,
        to: impl Fn(S) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        let stored = self.read::<S>()?;
        if let Some(index) = stored.iter().position(|&value| to(value).is_none()) {
            let name = std::any::type_name::<T>();
            return Err(format!("value {index} is not a whole number that fits {name}").into());
        }
        Ok(stored.iter().map(|&value| to(value).unwrap_or(T::zeroed())).collect())
    }
}

fn half_to_double(bits: u16) -> f64 {
    let (sign, rest) = (u64::from(bits >> 15) << 63, u64::from(bits & 0x7fff));
    if rest >= 0x7c00 {
        return f64::from_bits(sign | f64::INFINITY.to_bits() | rest << 42);
    }
    if rest < 0x400 {
        return f64::from_bits(sign | (rest as f64 / f64::from(1 << 24)).to_bits());
    }
    f64::from_bits(sign | (rest + ((1023 - 15) << 10)) << 42)
}
