use std::marker::PhantomData;

use super::header;
use crate::element::little_endian_bytes;
use crate::error::Result;
use crate::{Element, Output};

/// Writes an npy file piece by piece, so the array need not fit in memory.
#[derive(Debug)]
pub struct Writer<T> {
    output: Output,
    expected: u64,
    written: u64,
    element: PhantomData<T>,
}

impl<T: Element> Writer<T> {
    /// Starts an array of this shape.
    pub fn new(mut output: Output, shape: &[usize]) -> Result<Self> {
        output.put(&header::encode::<T>(shape).map_err(|fault| output.error(fault))?)?;
        let expected = shape.iter().fold(1, |count: u64, &axis| count.saturating_mul(axis as u64));
        Ok(Self { output, expected, written: 0, element: PhantomData })
    }

    /// Appends values in row-major order.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.written += values.len() as u64;
        if self.written > self.expected {
            return self.check_count();
        }
        self.output.put(&little_endian_bytes(values))
    }

    /// Commits the output, provided that the values fill the shape exactly.
    pub fn commit(self) -> Result<()> {
        self.check_count()?;
        self.output.commit()
    }

    fn check_count(&self) -> Result<()> {
        let Self { expected, written, .. } = self;
        if written == expected {
            return Ok(());
        }
        Err(self
            .output
            .error(format!("the shape holds {expected} values, but {written} were given")))
    }
}
