//! Keys and objects, binary and text.

use std::io::{BufRead, Read};

use ndarray::{Array2, ArrayView2};

use super::compressed::{self, Form};
use super::object::{Object, matrix, size, value_count};
use crate::element::{Float, little_endian};
use crate::error::{Fault, excerpt};
use crate::lines::read_line;
use crate::{Input, limits};

/// The next key, with the space after it consumed; `None` at the end of the archive.
pub(super) fn key(input: &mut Input) -> Result<Option<String>, Fault> {
    loop {
        match input.ahead(1)? {
            [] => return Ok(None),
            [byte] if byte.is_ascii_whitespace() => input.consume(1),
            _ => break,
        }
    }
    let mut window = 64;
    loop {
        let bytes = input.ahead(window)?;
        let end = bytes.iter().position(|&byte| byte <= b' ');
        if end.is_none() && bytes.len() == window {
            Fault::check(window as u64, limits::KEY_BYTES as u64, "bytes in a key")?;
            window = limits::KEY_BYTES + 1;
            continue;
        }
        let (key, rest) = bytes.split_at(end.ok_or_else(Fault::truncated)?);
        let key = match std::str::from_utf8(key) {
            Ok(key) if rest[0].is_ascii_whitespace() => key.to_owned(),
            _ => return Err("expected a key and a space; is this a Kaldi archive?".into()),
        };
        // A line end stays: it closes an empty vector of integers.
        let taken = key.len() + usize::from(matches!(rest[0], b' ' | b'\t'));
        input.consume(taken);
        return Ok(Some(key));
    }
}

pub(super) fn object(input: &mut Input) -> Result<Object, Fault> {
    match input.ahead(2)? {
        b"\0B" => {
            input.consume(2);
            binary(input)
        }
        b"" | b"\0" => Err(Fault::truncated()),
        _ => text(input),
    }
}

/// The rows and the bytes of the next object, if it is a binary matrix that is not empty and
/// that the input has room for. Nothing is consumed.
pub(super) fn matrix_size(input: &mut Input) -> Result<Option<(usize, u64)>, Fault> {
    const LONGEST_HEADER: usize = 22;
    let left = input.most_left();
    let head = input.ahead(LONGEST_HEADER)?;
    // Where the rows and the columns stand, and the bytes of each value and of each column.
    let (rows, columns, value_bytes, column_bytes) = match head {
        [0, b'B', b'F', b'M', b' ', ..] => (6, 11, 4, 0),
        [0, b'B', b'D', b'M', b' ', ..] => (6, 11, 8, 0),
        [0, b'B', b'C', b'M', b' ', ..] => (13, 17, 1, 8),
        [0, b'B', b'C', b'M', b'2', b' ', ..] => (14, 18, 2, 0),
        [0, b'B', b'C', b'M', b'3', b' ', ..] => (14, 18, 1, 0),
        _ => return Ok(None),
    };
    let header = columns as u64 + 4;
    let number = |at: usize| Some(i32::from_le_bytes(*head.get(at..)?.first_chunk()?));
    let (Some(rows @ 1..), Some(columns @ 1..)) = (number(rows), number(columns)) else {
        return Ok(None);
    };
    let values = value_count(rows as usize, columns as usize)?;
    let bytes = header + values * value_bytes + columns as u64 * column_bytes;
    Ok((bytes <= left).then_some((rows as usize, bytes)))
}

/// Reads the object at the start of an input.
pub(super) type Parser = fn(&mut Input) -> Result<Object, Fault>;

/// Like [`object`], for an archive of single integers, which become vectors of one.
///
/// A binary integer is written just as the length of a vector is. No value follows it.
pub(super) fn integer(input: &mut Input) -> Result<Object, Fault> {
    match *input.ahead(8)? {
        [0, b'B', 4, a, b, c, d, ref next @ ..] if next != [4] => {
            input.consume(7);
            Ok(Object::Ints(vec![i32::from_le_bytes([a, b, c, d])]))
        }
        _ => object(input),
    }
}

fn binary(input: &mut Input) -> Result<Object, Fault> {
    if input.ahead(1)? == [4] {
        return ints(input);
    }
    match &input.array::<3>()? {
        b"FM " => floats(input).map(Object::Matrix),
        b"DM " => floats(input).map(Object::DoubleMatrix),
        b"FV " => vector(input).map(Object::Vector),
        b"DV " => vector(input).map(Object::DoubleVector),
        b"CM " => compressed::read(input, Form::Quantiles).map(Object::Matrix),
        b"CM2" if input.array()? == *b" " => {
            compressed::read(input, Form::TwoBytes).map(Object::Matrix)
        }
        b"CM3" if input.array()? == *b" " => {
            compressed::read(input, Form::OneByte).map(Object::Matrix)
        }
        other => Err(format!(
            "the object begins {:?}, so it is no matrix, vector or integer vector",
            excerpt(other)
        )
        .into()),
    }
}

fn int([width, bytes @ ..]: [u8; 5]) -> Result<i32, Fault> {
    if width != 4 {
        return Err("expected a 4-byte integer".into());
    }
    Ok(i32::from_le_bytes(bytes))
}

fn length(input: &mut Input) -> Result<usize, Fault> {
    size(int(input.array()?)?)
}

fn floats<T: Float>(input: &mut Input) -> Result<Array2<T>, Fault> {
    let (rows, columns) = (length(input)?, length(input)?);
    matrix(rows, columns, little_endian(input.values(value_count(rows, columns)?)?))
}

/// The next object, if it is a binary matrix of `f32`, read into the start of `memory`.
pub(super) fn plain_matrix<'a>(
    input: &mut Input,
    memory: &'a mut Vec<f32>,
) -> Result<Option<ArrayView2<'a, f32>>, Fault> {
    const TOKEN: &[u8] = b"\0BFM ";
    if cfg!(target_endian = "big") || input.ahead(TOKEN.len())? != TOKEN {
        return Ok(None);
    }
    input.consume(TOKEN.len());
    let (rows, columns) = (length(input)?, length(input)?);
    let count = value_count(rows, columns)?;
    if count > memory.len() as u64 {
        *memory = input.values(count)?;
    } else {
        input.read_exact(bytemuck::cast_slice_mut(&mut memory[..count as usize]))?;
    }
    let shape = if count == 0 { (0, 0) } else { (rows, columns) };
    let view = ArrayView2::from_shape(shape, &memory[..count as usize]);
    view.map(Some).map_err(|cause| cause.to_string().into())
}

fn vector<T: Float>(input: &mut Input) -> Result<Vec<T>, Fault> {
    let count = length(input)?;
    input.values(count as u64).map(little_endian)
}

fn ints(input: &mut Input) -> Result<Object, Fault> {
    let count = length(input)?;
    let stored = input.values::<[u8; 5]>(count as u64)?;
    if stored.iter().fold(0, |wrong, int| wrong | (int[0] ^ 4)) != 0 {
        return Err("expected a vector of 4-byte integers".into());
    }
    Ok(Object::Ints(stored.iter().map(|&[_, bytes @ ..]| i32::from_le_bytes(bytes)).collect()))
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn text(input: &mut Input) -> Result<Object, Fault> {
    let mut line = Vec::new();
    read_line(input, &mut line)?;
    let Some(first_row) = line.trim_ascii_start().strip_prefix(b"[") else {
        let int = |word| {
            let value = std::str::from_utf8(word).ok().and_then(|word| word.parse().ok());
            value.ok_or_else(|| format!("expected an integer or [, found {:?}", excerpt(word)))
        };
        return Ok(Object::Ints(words(&line).map(int).collect::<Result<_, _>>()?));
    };
    let mut values = Vec::new();
    let mut closed = text_row(first_row, &mut values)?;
    if closed {
        return Ok(Object::DoubleVector(values));
    }
    let mut columns = values.len();
    let mut rows = columns.min(1);
    while !closed {
        if !read_line(input, &mut line)? {
            return Err(Fault::truncated());
        }
        closed = text_row(&line, &mut values)?;
        let found = values.len() - rows * columns;
        if found == 0 {
            continue;
        }
        rows += 1;
        if rows > 1 && found != columns {
            return Err(format!("row {rows} has {found} values, but row 1 has {columns}").into());
        }
        columns = found;
        value_count(rows, columns)?;
    }
    matrix(rows, columns, values).map(Object::DoubleMatrix)
}

/// Appends a line's numbers, and tells whether it ends with the closing bracket.
fn text_row(line: &[u8], values: &mut Vec<f64>) -> Result<bool, Fault> {
    let inside = line.trim_ascii_end().strip_suffix(b"]");
    for word in words(inside.unwrap_or(line)) {
        let value = fast_float2::parse(word);
        values.push(value.map_err(|_| format!("{:?} is not a number", excerpt(word)))?);
    }
    Ok(inside.is_some())
}
