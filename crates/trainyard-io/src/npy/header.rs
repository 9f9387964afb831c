//! The Python dictionary that opens an npy file.
//!
//! Only the flat form that describes plain numbers is understood, so nesting cannot cost time.

use std::io::Read;

use super::MAGIC;
use crate::error::{Fault, excerpt};
use crate::{Element, limits};

/// numpy's own limit.
const MAX_AXES: usize = 64;

pub(super) struct Header {
    /// numpy's letter for the type.
    pub kind: u8,
    pub width: u8,
    pub foreign_byte_order: bool,
    pub column_major: bool,
    pub shape: Vec<usize>,
}

impl Header {
    pub fn read(reader: &mut impl Read) -> Result<Self, Fault> {
        let mut start = Vec::new();
        reader.take(8).read_to_end(&mut start)?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            Some([major, _]) => return Err(format!("npy version {major} is not known").into()),
            _ => return Err("not an npy file".into()),
        };
        let mut length = [0; 4];
        reader.read_exact(&mut length[..length_bytes])?;
        let length = u32::from_le_bytes(length);
        Fault::check(length.into(), limits::NPY_HEADER_BYTES as u64, "bytes in an npy header")?;
        let mut text = vec![0; length as usize];
        reader.read_exact(&mut text)?;
        text.retain(|byte| !byte.is_ascii_whitespace());
        Self::parse(&String::from_utf8_lossy(&text).replace('"', "'"))
    }

    fn parse(text: &str) -> Result<Self, Fault> {
        let unreadable = || format!("the npy header {:?} cannot be read", excerpt(text));
        let field = |opening, closing: &[char]| {
            let value = text.split_once(opening).and_then(|(_, rest)| rest.split_once(closing));
            value.map(|(value, _)| value).ok_or_else(unreadable)
        };
        if text.contains("'descr':[") {
            return Err("the array holds records; save its fields as plain arrays".into());
        }
        let description = field("'descr':'", &['\''])?;
        let (kind, width) = match description.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
            &[kind @ b'b', width @ b'1']
            | &[kind @ b'f', width @ (b'2' | b'4' | b'8')]
            | &[kind @ (b'i' | b'u'), width @ (b'1' | b'2' | b'4' | b'8')] => (kind, width - b'0'),
            [b'O', ..] => {
                return Err("the array holds pickled Python objects, which are never loaded; \
                            save arrays of different lengths as the members of an npz file"
                    .into());
            }
            _ => {
                return Err(format!("the dtype {:?} is not supported", excerpt(description)).into());
            }
        };
        let column_major = match field("'fortran_order':", &[',', '}'])? {
            "True" => true,
            "False" => false,
            _ => return Err(unreadable().into()),
        };
        // Python 2 wrote long integers with an L.
        let axes = field("'shape':(", &[')'])?.split_terminator(',');
        let shape = axes.map(|axis| axis.trim_end_matches('L').parse().map_err(|_| unreadable()));
        let foreign = if cfg!(target_endian = "little") { '>' } else { '<' };
        let foreign_byte_order = description.starts_with(foreign);
        let shape = shape.collect::<Result<_, _>>()?;
        Ok(Self { kind, width, foreign_byte_order, column_major, shape })
    }

    /// The number of values, if it is within the limits.
    pub fn count(&self) -> Result<u64, Fault> {
        check_axes(&self.shape)?;
        let extent =
            self.shape.iter().fold(1, |n: u64, &axis| n.saturating_mul(axis.max(1) as u64));
        if self.shape.contains(&0) {
            Fault::check(extent, limits::EMPTY_ARRAY_EXTENT, "along the axes of an empty array")?;
            return Ok(0);
        }
        Fault::check(extent, limits::ARRAY_VALUES, "values in an array")?;
        Ok(extent)
    }
}

fn check_axes(shape: &[usize]) -> Result<(), Fault> {
    Fault::check(shape.len() as u64, MAX_AXES as u64, "axes")
}

/// A version 1 header, padded so that the data is aligned to 64 bytes.
pub(super) fn encode<T: Element>(shape: &[usize]) -> Result<Vec<u8>, Fault> {
    check_axes(shape)?;
    let order = if size_of::<T>() == 1 { '|' } else { '<' };
    let axes = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let text = format!(
        "{{'descr': '{order}{}{}', 'fortran_order': False, 'shape': ({axes}{}), }}",
        char::from(T::KIND),
        size_of::<T>(),
        if shape.len() == 1 { "," } else { "" },
    );
    let before = MAGIC.len() + 4;
    let length = (before + text.len() + 1).next_multiple_of(64) - before;
    let text = format!("{text:<0$}\n", length - 1);
    Ok([MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat())
}
