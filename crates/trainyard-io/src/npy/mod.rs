//! numpy's npy and npz files.
//!
//! Readers take booleans, integers and 16-, 32- and 64-bit floats, in either byte order and either
//! memory order, and return a row-major array of the [`Element`] type that the caller names.

mod archive;
mod header;
mod values;
mod writer;

use std::io;
use std::path::Path;

use ndarray::{ArrayD, ArrayView, Dimension};

pub use archive::Archive;
pub use writer::Writer;

use crate::error::Result;
use crate::{Element, IntoInput, Output};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// Reads an npy file.
pub fn read<T: Element>(input: impl IntoInput) -> Result<ArrayD<T>> {
    let mut input = input.into_input()?;
    let most_left = input.most_left();
    values::read_array(&mut input, most_left).map_err(|fault| input.place().error(fault))
}

/// Writes an npy file, row-major and little-endian.
pub fn write<T: Element, D: Dimension>(
    path: impl AsRef<Path>,
    array: ArrayView<T, D>,
) -> Result<()> {
    let mut writer = Writer::new(Output::create(path)?, array.shape())?;
    writer.write(array.as_standard_layout().as_slice().unwrap_or_default())?;
    writer.commit()
}

/// Whether an npy stream holds `f64`. A bad header is left for reading to report.
pub(crate) fn holds_doubles(mut start: impl io::Read) -> bool {
    header::Header::read(&mut start).is_ok_and(|header| (header.kind, header.width) == (b'f', 8))
}

/// Checks that nothing follows an array, which also makes a decompressor verify its checksum.
fn expect_end(reader: &mut impl io::Read) -> Result<(), crate::error::Fault> {
    match reader.read(&mut [0])? {
        0 => Ok(()),
        _ => Err("more data follows the array; were several saved to one file?".into()),
    }
}
