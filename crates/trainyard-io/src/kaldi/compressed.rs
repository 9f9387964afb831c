//! The three lossy forms of a matrix.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u8x16};
use ndarray::{Array2, ArrayView2};
use trainyard_base::vector::level;

use super::object::{matrix, size, value_count};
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
            let mut bytes = input.values::<u8>(columns as u64 * 8 + count)?;
            bytes.reserve_exact(SIDE);
            bytes.extend([0; SIDE]);
            let (quantiles, codes) = bytes.split_at(columns * 8);
            let bands = quantiles.as_chunks().0.chunks(SIDE);
            let bands: Vec<_> = bands.map(|band| Pieces::new(span, band)).collect();
            dispatch!(level(), simd => decode_columns(simd, &bands, codes, rows, columns))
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

/// The side of the squares in which codes are turned from columns into rows.
const SIDE: usize = 16;

/// For `SIDE` columns, the value at the start of each of the three pieces, and each piece's slope.
struct Pieces {
    starts: [[f32; SIDE]; 3],
    slopes: [[f32; SIDE]; 3],
}

impl Pieces {
    fn new(span: Span, quantiles: &[[u8; 8]]) -> Self {
        let mut pieces = Self { starts: [[0.0; SIDE]; 3], slopes: [[0.0; SIDE]; 3] };
        for (lane, stored) in quantiles.iter().enumerate() {
            let ends = span.quantiles(bytemuck::cast::<_, [u16; 4]>(*stored).map(u16::from_le));
            for piece in 0..3 {
                pieces.starts[piece][lane] = ends[piece];
                pieces.slopes[piece][lane] =
                    (ends[piece + 1] - ends[piece]) / (KNOTS[piece + 1] - KNOTS[piece]);
            }
        }
        pieces
    }

    #[inline(always)]
    fn decode<S: Simd>(&self, simd: S, codes: [u8; SIDE]) -> [f32; SIDE] {
        let mut widened = [0.0; SIDE];
        for lane in 0..SIDE {
            widened[lane] = f32::from(codes[lane]);
        }
        let codes = f32x16::load_array_ref(simd, &widened);
        let mut values = codes;
        for (piece, &knot) in KNOTS[..3].iter().enumerate() {
            let knot = f32x16::splat(simd, knot);
            let on_piece = f32x16::load_array_ref(simd, &self.starts[piece])
                + f32x16::load_array_ref(simd, &self.slopes[piece]) * (codes - knot);
            values =
                if piece == 0 { on_piece } else { codes.simd_gt(knot).select(on_piece, values) };
        }
        values.into()
    }
}

#[inline(always)]
fn transposed<S: Simd>(mut square: [u8x16<S>; SIDE]) -> [u8x16<S>; SIDE] {
    for _ in 0..SIDE.ilog2() {
        let old = square;
        for pair in 0..SIDE / 2 {
            square[2 * pair] = old[pair].zip_low(old[pair + SIDE / 2]);
            square[2 * pair + 1] = old[pair].zip_high(old[pair + SIDE / 2]);
        }
    }
    square
}

/// `codes` ends in `SIDE` spare bytes. Squares are loaded and stored whole; going through the
/// columns backwards, what a row spills into the next is overwritten.
#[inline(always)]
fn decode_columns<S: Simd>(
    simd: S,
    bands: &[Pieces],
    codes: &[u8],
    rows: usize,
    columns: usize,
) -> Vec<f32> {
    let mut values = vec![0.0; rows * columns + SIDE];
    for top in (0..rows).step_by(SIDE) {
        for (band, pieces) in bands.iter().enumerate().rev() {
            let mut square = [u8x16::splat(simd, 0); SIDE];
            for (lane, line) in square.iter_mut().enumerate() {
                let column = (band * SIDE + lane).min(columns - 1);
                *line = u8x16::from_slice(simd, &codes[column * rows + top..][..SIDE]);
            }
            for (row, line) in (top..rows).zip(transposed(square)) {
                let decoded = pieces.decode(simd, line.into());
                values[row * columns + band * SIDE..][..SIDE].copy_from_slice(&decoded);
            }
        }
    }
    values.truncate(rows * columns);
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
