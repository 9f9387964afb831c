//! The three lossy forms of a matrix.

use ndarray::{Array2, ArrayView2};

use super::object::matrix;
use super::parse::{size, value_count};
use crate::Input;
use crate::element::little_endian;
use crate::error::Fault;

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// `CM`: a byte a value, column after column, between each column's quantiles.
    Quantiles,
    /// `CM2`.
    TwoBytes,
    /// `CM3`.
    OneByte,
}

/// The codes at a column's four quantiles.
const KNOTS: [f32; 4] = [0.0, 64.0, 192.0, 255.0];

/// The span of a whole matrix.
#[derive(Clone, Copy)]
struct Span {
    min: f32,
    range: f32,
}

impl Span {
    fn decoder(self, top_code: f64) -> impl Fn(f32) -> f32 {
        let step = (f64::from(self.range) / top_code) as f32;
        move |code| self.min + step * code
    }

    fn encode(self, value: f32, top_code: f32) -> u16 {
        let share = ((value - self.min) / self.range).clamp(0.0, 1.0);
        (f64::from(share * top_code) + 0.499) as u16
    }

    fn quantiles(self, codes: [u16; 4]) -> [f32; 4] {
        codes.map(|code| self.min + self.range * (1.0 / 65535.0) * f32::from(code))
    }
}

pub(super) fn read(input: &mut Input, form: Form) -> Result<Array2<f32>, Fault> {
    let min = f32::from_le_bytes(input.array()?);
    let span = Span { min, range: f32::from_le_bytes(input.array()?) };
    let rows = size(i32::from_le_bytes(input.array()?))?;
    let columns = size(i32::from_le_bytes(input.array()?))?;
    let count = value_count(rows, columns)?;
    let values = match form {
        Form::Quantiles if columns == 0 => {
            // Kaldi writes four bytes too many for an empty matrix. No key starts with a zero.
            if input.ahead(4)? == [0; 4] {
                input.array::<4>()?;
            }
            Vec::new()
        }
        Form::Quantiles => {
            let bytes = input.values::<u8>(columns as u64 * 8 + count)?;
            let (quantiles, codes) = bytes.split_at(columns * 8);
            decode_columns(span, quantiles.as_chunks().0, codes, rows)
        }
        Form::TwoBytes => {
            let (codes, decode) =
                (little_endian(input.values::<u16>(count)?), span.decoder(65535.0));
            codes.iter().map(|&code| decode(code.into())).collect()
        }
        Form::OneByte => {
            let (codes, decode) = (input.values::<u8>(count)?, span.decoder(255.0));
            codes.iter().map(|&code| decode(code.into())).collect()
        }
    };
    matrix(rows, columns, values)
}

fn decode_columns(span: Span, quantiles: &[[u8; 8]], codes: &[u8], rows: usize) -> Vec<f32> {
    // Tiles keep the strided stores of the transposition in the first-level cache.
    const TILE: usize = 64;
    let columns = quantiles.len();
    let mut values = vec![0.0; codes.len()];
    let mut decoded = [0.0; TILE];
    for (tile, out) in values.chunks_mut(TILE * columns).enumerate() {
        for (column, stored) in quantiles.iter().enumerate() {
            let stored = bytemuck::cast::<_, [u16; 4]>(*stored).map(u16::from_le);
            let [a, b, c, d] = span.quantiles(stored);
            let slopes = [(b - a) / 64.0, (c - b) / 128.0, (d - c) / 63.0];
            let codes = &codes[column * rows..][..rows][tile * TILE..];
            for (value, &code) in decoded.iter_mut().zip(codes) {
                let code = f32::from(code);
                let low = a + slopes[0] * code;
                let middle = b + slopes[1] * (code - KNOTS[1]);
                let high = c + slopes[2] * (code - KNOTS[2]);
                let upper = if code <= KNOTS[2] { middle } else { high };
                *value = if code <= KNOTS[1] { low } else { upper };
            }
            for (row, value) in out.chunks_exact_mut(columns).zip(decoded) {
                row[column] = value;
            }
        }
    }
    values
}

/// Appends the token, header and codes of a matrix that is not empty.
pub(super) fn write(out: &mut Vec<u8>, values: ArrayView2<f32>, form: Form) -> Result<(), Fault> {
    let min = values.fold(f32::INFINITY, |min, &value| min.min(value));
    let max = values.fold(min, |max, &value| max.max(value));
    let span = Span { min, range: if max > min { max - min } else { 1.0 + min.abs() } };
    if !span.range.is_finite() || values.iter().any(|value| value.is_nan()) {
        return Err("only finite values within the range of f32 can be compressed".into());
    }
    out.extend_from_slice(match form {
        Form::Quantiles => b"CM ",
        Form::TwoBytes => b"CM2 ",
        Form::OneByte => b"CM3 ",
    });
    out.extend([span.min, span.range].map(f32::to_le_bytes).as_flattened());
    out.extend([values.nrows(), values.ncols()].map(|n| (n as u32).to_le_bytes()).as_flattened());
    match form {
        Form::TwoBytes => {
            out.extend(values.iter().flat_map(|&value| span.encode(value, 65535.0).to_le_bytes()));
        }
        Form::OneByte => out.extend(values.iter().map(|&value| span.encode(value, 255.0) as u8)),
        Form::Quantiles => {
            let mut codes = Vec::with_capacity(values.len());
            for column in values.columns() {
                let stored = quantile_codes(span, column.to_vec());
                out.extend(stored.map(u16::to_le_bytes).as_flattened());
                let quantiles = span.quantiles(stored);
                codes.extend(column.iter().map(|&value| encode_between(quantiles, value)));
            }
            out.append(&mut codes);
        }
    }
    Ok(())
}

/// Strictly increasing codes for a column's least value, quartiles and greatest value.
fn quantile_codes(span: Span, mut column: Vec<f32>) -> [u16; 4] {
    let (last, quarter) = (column.len() - 1, column.len() / 4);
    let ranks = if last < 4 { [0, 1, 2, 3] } else { [0, quarter, 3 * quarter, last] };
    let (mut codes, mut floor, mut placed) = ([0; 4], 0, 0);
    for (index, rank) in ranks.into_iter().enumerate() {
        let rank = rank.min(last);
        let value = *column[placed..].select_nth_unstable_by(rank - placed, f32::total_cmp).1;
        codes[index] = span.encode(value, 65535.0).clamp(floor, 65532 + index as u16);
        (floor, placed) = (codes[index].saturating_add(1), rank);
    }
    codes
}

fn encode_between(quantiles: [f32; 4], value: f32) -> u8 {
    let piece = usize::from(value >= quantiles[1]) + usize::from(value >= quantiles[2]);
    let share = (value - quantiles[piece]) / (quantiles[piece + 1] - quantiles[piece]);
    let width = KNOTS[piece + 1] - KNOTS[piece];
    KNOTS[piece] as u8 + (share.clamp(0.0, 1.0) * width + 0.5) as u8
}
