//! Snapshots whose payload has a layout of its own, and is too large to hold twice.

use std::io::{self, Read, Write};

use crc32fast::Hasher;

use super::{Kind, check_end, check_length, check_version, header, read_header};
use crate::IntoInput;
use crate::error::{Fault, Result};

/// Passes bytes on, and keeps their count and checksum.
struct Checked<T> {
    inner: T,
    hasher: Hasher,
    bytes: u64,
}

impl<T> Checked<T> {
    fn new(inner: T) -> Self {
        Self { inner, hasher: Hasher::new(), bytes: 0 }
    }

    fn note(&mut self, bytes: &[u8]) -> usize {
        self.hasher.update(bytes);
        self.bytes += bytes.len() as u64;
        bytes.len()
    }
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(out)?;
        Ok(self.note(&out[..read]))
    }
}

impl<W: Write> Write for Checked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        Ok(self.note(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

/// Writes a snapshot whose payload is the `length` bytes that `write` gives.
pub fn write_with(
    mut writer: impl Write,
    kind: Kind,
    length: u64,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if let Err(Fault::TooLarge { what, limit }) = check_length(length) {
        return Err(io::Error::other(format!("over the limit of {limit} {what}")));
    }
    writer.write_all(&header(kind, length))?;
    let mut payload = Checked::new(writer);
    write(&mut payload)?;
    if payload.bytes != length {
        return Err(io::Error::other("the snapshot's payload is not as long as was announced"));
    }
    payload.inner.write_all(&payload.hasher.finalize().to_le_bytes())
}

/// Gives `read` the payload of a snapshot, and its length. The checksum comes last, so `read` must
/// bear any bytes; its result is returned only if they were right.
pub fn read_with<T>(
    input: impl IntoInput,
    kind: Kind,
    read: impl FnOnce(&mut dyn Read, u64) -> T,
) -> Result<T> {
    let mut input = input.into_input()?;
    let place = input.place();
    let (version, length) = read_header(&mut input, kind)?;
    check_version(&place, version, kind)?;
    if length > input.most_left() {
        return Err(place.error(Fault::truncated()));
    }
    let mut payload = Checked::new(input.by_ref().take(length));
    let value = read(&mut payload, length);
    io::copy(&mut payload, &mut io::sink()).map_err(|cause| place.error(cause))?;
    let checksum = payload.hasher.finalize().to_le_bytes();
    check_end(&mut input, checksum)?;
    Ok(value)
}
