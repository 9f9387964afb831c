use std::io::Write;
use std::path::Path;

use ndarray::ArrayView2;

use super::compressed::{self, Form};
use crate::element::{Float, little_endian_bytes, push_float};
use crate::error::{Fault, Place, Result};
use crate::{Output, check_not_replacing, limits};

/// How a [`Writer`] stores its objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Exact and fast.
    #[default]
    Binary,
    /// Readable, with as many digits as it takes to read each value back.
    Text,
    /// Binary, with matrices stored at reduced precision.
    Compressed(Compression),
}

/// Kaldi's lossy forms of a matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Kaldi's default: `Quantiles` above 8 rows, otherwise `TwoBytes`.
    #[default]
    Auto,
    /// `CM`: a byte a value, scaled between each column's quartiles.
    Quantiles,
    /// `CM2`: two bytes a value, scaled over the whole matrix.
    TwoBytes,
    /// `CM3`: a byte a value, scaled over the whole matrix.
    OneByte,
}

/// Writes an ark, which appears on [`commit`](Self::commit).
#[derive(Debug)]
pub struct Writer {
    archive: Output,
    script: Option<Output>,
    encoding: Encoding,
    offset: u64,
    object: Vec<u8>,
}

impl Writer {
    /// Starts an ark at `path`; see [`Output`] for `-` and `.gz`.
    pub fn create(path: impl AsRef<Path>, encoding: Encoding) -> Result<Self> {
        let archive = Output::create(path)?;
        Ok(Self { archive, script: None, encoding, offset: 0, object: Vec::new() })
    }

    /// Starts an ark and an scp that points into it by the path `archive` as given.
    pub fn with_script(
        archive: impl AsRef<Path>,
        script: impl AsRef<Path>,
        encoding: Encoding,
    ) -> Result<Self> {
        let (archive, script) = (archive.as_ref(), script.as_ref());
        let is_plain =
            |name: &str| name != "-" && name.trim() == name && !name.contains(['\n', '\r']);
        if !archive.to_str().is_some_and(is_plain) {
            return Err(Place::file(archive).malformed("an scp cannot point to this path"));
        }
        check_not_replacing(archive, [script])?;
        Ok(Self { script: Some(Output::create(script)?), ..Self::create(archive, encoding)? })
    }

    /// Adds a matrix of `f32` or `f64`.
    pub fn write_matrix<T: Float>(&mut self, key: &str, matrix: ArrayView2<T>) -> Result<()> {
        // Kaldi refuses an empty matrix of any other shape.
        let (rows, columns) = if matrix.is_empty() { (0, 0) } else { matrix.dim() };
        let plain = (self.encoding == Encoding::Binary).then(|| matrix.as_standard_layout());
        let values = plain.as_ref().and_then(|matrix| matrix.as_slice()).unwrap_or_default();
        self.write_with_tail(key, &little_endian_bytes(values), |out, encoding| {
            let sizes = [length(rows)?, length(columns)?];
            match encoding {
                Encoding::Text => {
                    out.extend(b" [");
                    for row in matrix.rows().into_iter().take(rows) {
                        out.extend(b"\n ");
                        push_floats(out, row);
                    }
                    out.extend(b" ]\n");
                }
                Encoding::Compressed(compression) if rows > 0 => {
                    let form = match compression {
                        Compression::Auto if rows > 8 => Form::Quantiles,
                        Compression::Quantiles => Form::Quantiles,
                        Compression::Auto | Compression::TwoBytes => Form::TwoBytes,
                        Compression::OneByte => Form::OneByte,
                    };
                    out.extend(b"\0B");
                    compressed::write(out, matrix.mapv(|value| value.into() as f32).view(), form)?;
                }
                Encoding::Binary | Encoding::Compressed(_) => {
                    push_binary::<T>(out, b'M', &sizes, &[])
                }
            }
            Ok(())
        })
    }

    /// Adds a vector of `f32` or `f64`.
    pub fn write_vector<T: Float>(&mut self, key: &str, values: &[T]) -> Result<()> {
        self.write(key, |out, encoding| {
            if encoding == Encoding::Text {
                out.extend(b" [");
                push_floats(out, values);
                out.extend(b" ]\n");
            } else {
                push_binary(out, b'V', &[length(values.len())?], values);
            }
            Ok(())
        })
    }

    /// Adds a vector of integers, such as an alignment.
    pub fn write_ints(&mut self, key: &str, values: &[i32]) -> Result<()> {
        self.write(key, |out, encoding| {
            if encoding == Encoding::Text {
                values.iter().try_for_each(|value| write!(out, "{value} "))?;
                out.push(b'\n');
            } else {
                out.extend(b"\0B");
                push_ints(out, &[length(values.len())?]);
                push_ints(out, values);
            }
            Ok(())
        })
    }

    /// Puts the ark in place, and then the scp.
    pub fn commit(mut self) -> Result<()> {
        // A full disk should show before either file is replaced.
        if let Some(script) = &mut self.script {
            script.flush().map_err(|cause| script.error(cause))?;
        }
        self.archive.commit()?;
        self.script.map_or(Ok(()), Output::commit)
    }

    fn write(
        &mut self,
        key: &str,
        encode: impl FnOnce(&mut Vec<u8>, Encoding) -> Result<(), Fault>,
    ) -> Result<()> {
        self.write_with_tail(key, &[], encode)
    }

    /// `tail` ends the object, and is written without a copy.
    fn write_with_tail(
        &mut self,
        key: &str,
        tail: &[u8],
        encode: impl FnOnce(&mut Vec<u8>, Encoding) -> Result<(), Fault>,
    ) -> Result<()> {
        let place = || Place::entry(self.archive.path(), key);
        if key.is_empty()
            || key.len() > limits::KEY_BYTES
            || key.contains(|c: char| c.is_whitespace() || c.is_control())
        {
            let cause = format!("a key is one word of at most {} bytes", limits::KEY_BYTES);
            return Err(place().malformed(cause));
        }
        self.object.clear();
        self.object.extend(key.bytes().chain(*b" "));
        encode(&mut self.object, self.encoding).map_err(|fault| place().error(fault))?;
        self.archive.put(&self.object)?;
        self.archive.put(tail)?;
        if let Some(script) = &mut self.script {
            let (path, offset) =
                (self.archive.path().display(), self.offset + key.len() as u64 + 1);
            writeln!(script, "{key} {path}:{offset}").map_err(|cause| script.error(cause))?;
        }
        self.offset += (self.object.len() + tail.len()) as u64;
        Ok(())
    }
}

fn length(length: usize) -> Result<i32, Fault> {
    Fault::check(length as u64, i32::MAX as u64, "values along an axis")?;
    Ok(length as i32)
}

fn push_ints(out: &mut Vec<u8>, values: &[i32]) {
    for value in values {
        out.push(4);
        out.extend_from_slice(&value.to_le_bytes());
    }
}

fn push_binary<T: Float>(out: &mut Vec<u8>, shape: u8, sizes: &[i32], values: &[T]) {
    out.extend([0, b'B', if size_of::<T>() == 4 { b'F' } else { b'D' }, shape, b' ']);
    push_ints(out, sizes);
    out.extend_from_slice(&little_endian_bytes(values));
}

fn push_floats<'a, T: Float>(out: &mut Vec<u8>, values: impl IntoIterator<Item = &'a T>) {
    for &value in values {
        out.push(b' ');
        push_float(out, value);
    }
}
