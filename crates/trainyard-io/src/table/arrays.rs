//! Arrow's types as numbers, times or texts.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, DecimalType, Float16Type, Float32Type,
    Float64Type,
};
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array, downcast_temporal_array};
use arrow_schema::{DataType, TimeUnit};
use chrono::{DateTime, NaiveTime};
use foldhash::{HashMap, HashMapExt};

use super::dates::{DAY_SECONDS, Moment};
use super::{Kind, Numbers};
use crate::error::Fault;
use crate::lines::as_text;

/// The code of a null cell among the codes of texts.
pub(super) const NULL: u32 = u32::MAX;
/// From here on, `f64` skips whole numbers.
pub(super) const LONG_INTEGER: f64 = (1u64 << 53) as f64;

const UUID_BYTES: i32 = 16;

/// What an array's cells are. Only arrays that have a kind may be given to the other functions.
pub(super) fn kind(array: &dyn Array) -> Result<Kind, Fault> {
    use DataType::*;
    if array.logical_null_count() == array.len() {
        return Ok(Kind::Empty);
    }
    Ok(match values_of(array).data_type() {
        Boolean => Kind::Truth,
        Decimal32(..) | Decimal64(..) | Decimal128(..) => Kind::Number,
        number if number.is_integer() || number.is_floating() => Kind::Number,
        Timestamp(..) | Date32 | Date64 => Kind::Instant,
        Duration(_) | Time32(_) | Time64(_) => Kind::Duration,
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => Kind::Text,
        FixedSizeBinary(UUID_BYTES) => Kind::Text,
        nested if nested.is_nested() => return Err("lists and maps cannot be read".into()),
        other => return Err(format!("its type, {other}, is no number, time or text").into()),
    })
}

/// A dictionary's entries, or else the array itself.
fn values_of(array: &dyn Array) -> &dyn Array {
    array.as_any_dictionary_opt().map_or(array, |dictionary| dictionary.values())
}

/// Gives each row what `convert` makes of its entry in a dictionary or of its own value, and each
/// null `null`.
fn by_row<T: Copy>(array: &dyn Array, null: T, convert: impl Fn(&dyn Array) -> Vec<T>) -> Vec<T> {
    let mut values = convert(values_of(array));
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        values = dictionary.normalized_keys().into_iter().map(|key| values[key]).collect();
    }
    if let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| values[row] = null);
    }
    values
}

fn each<A: ArrowPrimitiveType, T>(array: &dyn Array, convert: impl Fn(A::Native) -> T) -> Vec<T> {
    array.as_primitive::<A>().values().iter().map(|&value| convert(value)).collect()
}

/// Appends an array of any kind but text. A date or time is its stored integer.
pub(super) fn extend_numbers(array: &dyn Array, numbers: &mut Numbers) {
    match array.data_type() {
        DataType::Float64 if array.null_count() == 0 => {
            numbers.extend(array.as_primitive::<Float64Type>().values());
        }
        DataType::Float32 if array.null_count() == 0 => {
            numbers.extend_f32(array.as_primitive::<Float32Type>().values());
        }
        DataType::Float32 => {
            numbers.extend_f32(&by_row(array, f32::NAN, |all| each::<Float32Type, _>(all, |x| x)));
        }
        _ => numbers.extend(&by_row(array, f64::NAN, floats)),
    }
}

fn floats(array: &dyn Array) -> Vec<f64> {
    downcast_integer_array!(
        array => array.values().iter().map(|&value| value as f64).collect(),
        DataType::Float16 => each::<Float16Type, _>(array, f64::from),
        DataType::Float32 => each::<Float32Type, _>(array, f64::from),
        DataType::Float64 => each::<Float64Type, _>(array, |value| value),
        DataType::Boolean => array.as_boolean().values().iter().map(f64::from).collect(),
        _ => {
            let (digits, scale) = integers(array);
            digits.into_iter().map(|digits| decimal(digits, scale)).collect()
        }
    )
}

/// The stored integers of an array, and how many of their digits stand after the point. There are
/// none for floats and truth values.
fn integers(array: &dyn Array) -> (Vec<i128>, i8) {
    fn decimals<D: DecimalType<Native: Into<i128>>>(array: &dyn Array) -> (Vec<i128>, i8) {
        (each::<D, _>(array, Into::into), array.as_primitive::<D>().scale())
    }
    downcast_integer_array!(
        array => (array.values().iter().map(|&value| value.into()).collect(), 0),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array),
        temporal if temporal.is_temporal() => (ticks(array).into_iter().map(i128::from).collect(), 0),
        _ => (Vec::new(), 0)
    )
}

/// Rounds as the same digits in a CSV file would.
fn decimal(digits: i128, scale: i8) -> f64 {
    match scale {
        0 => digits as f64,
        // Both are exact, so their quotient is rounded once.
        1..=18 if (digits as f64).abs() < LONG_INTEGER => {
            digits as f64 / 10_u64.pow(scale as u32) as f64
        }
        _ => format!("{digits}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN),
    }
}

/// The rows whose whole number `f64` may round, with that number.
pub(super) fn long_integers(array: &dyn Array) -> Vec<(usize, i128)> {
    if !matches!(
        values_of(array).data_type(),
        DataType::Int64 | DataType::UInt64 | DataType::Decimal64(_, 0) | DataType::Decimal128(_, 0)
    ) {
        return Vec::new();
    }
    let rows = by_row(array, 0, |all| integers(all).0).into_iter().enumerate();
    rows.filter(|(_, value)| value.unsigned_abs() >= LONG_INTEGER as u128).collect()
}

/// The integers that Parquet stores for dates and times. It has every date in days.
fn ticks(array: &dyn Array) -> Vec<i64> {
    use arrow_array::types::{
        Date64Type, DurationMicrosecondType, DurationMillisecondType, DurationNanosecondType,
        DurationSecondType,
    };
    use {DataType::Duration, TimeUnit::*};
    match array.data_type() {
        DataType::Date64 => each::<Date64Type, _>(array, |ms| ms.div_euclid(1000 * DAY_SECONDS)),
        Duration(Second) => each::<DurationSecondType, _>(array, |ticks| ticks),
        Duration(Millisecond) => each::<DurationMillisecondType, _>(array, |ticks| ticks),
        Duration(Microsecond) => each::<DurationMicrosecondType, _>(array, |ticks| ticks),
        Duration(Nanosecond) => each::<DurationNanosecondType, _>(array, |ticks| ticks),
        _ => downcast_temporal_array!(
            array => array.values().iter().map(|&ticks| as_i64(ticks)).collect(),
            _ => Vec::new()
        ),
    }
}

fn as_i64(ticks: impl Into<i64>) -> i64 {
    ticks.into()
}

fn moments(array: &dyn Array) -> Vec<Moment> {
    use DataType::{Duration, Time32, Time64, Timestamp};
    let ticks = ticks(array).into_iter();
    let per_second = match array.data_type() {
        Timestamp(unit, _) | Duration(unit) | Time32(unit) | Time64(unit) => match unit {
            TimeUnit::Second => 1,
            TimeUnit::Millisecond => 1_000,
            TimeUnit::Microsecond => 1_000_000,
            TimeUnit::Nanosecond => 1_000_000_000,
        },
        _ => return ticks.map(|days| Moment::new(days * DAY_SECONDS, 0)).collect(),
    };
    let moment = |ticks: i64| {
        let nanos = ticks.rem_euclid(per_second) * (1_000_000_000 / per_second);
        Moment::new(ticks.div_euclid(per_second), nanos as u32)
    };
    ticks.map(moment).collect()
}

/// Instants as days, or durations as seconds.
pub(super) fn times(array: &dyn Array, kind: Kind) -> Vec<f64> {
    let number = if kind == Kind::Instant { Moment::as_days } else { Moment::as_seconds };
    by_row(array, f64::NAN, |all| moments(all).into_iter().map(number).collect())
}

/// Appends each cell's code, which `code_of` gives for its text. Cells that are no text are spelled
/// as a CSV file would hold them, and times as their stored integers if `are_times_stored`.
pub(super) fn extend_codes(
    array: &dyn Array,
    kind: Kind,
    are_times_stored: bool,
    mut code_of: impl FnMut(&str) -> u32,
    codes: &mut Vec<u32>,
) -> Result<(), (usize, Fault)> {
    if kind == Kind::Empty {
        codes.resize(codes.len() + array.len(), NULL);
        return Ok(());
    }
    let entries = values_of(array);
    let spell = speller(entries, kind, are_times_stored);
    let positions = match array.as_any_dictionary_opt() {
        Some(dictionary) => dictionary.normalized_keys(),
        None if kind == Kind::Text => (0..array.len()).collect(),
        None => first_of_each_value(array),
    };
    let (nulls, mut known) = (array.logical_nulls(), vec![None; entries.len()]);
    for (row, position) in positions.into_iter().enumerate() {
        codes.push(match known[position] {
            _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => NULL,
            Some(code) => code,
            None => {
                let text = spell(position).map_err(|fault| (row, fault))?;
                *known[position].insert(text.map_or(NULL, |text| code_of(&text)))
            }
        });
    }
    Ok(())
}

/// For each row an earlier or the same one with its value, so that a value is spelled once.
fn first_of_each_value(array: &dyn Array) -> Vec<usize> {
    // Decimals that differ may be one `f64`.
    if array.data_type().is_decimal() {
        return (0..array.len()).collect();
    }
    let mut firsts = HashMap::new();
    let first = |(row, value): (usize, f64)| match value.abs() < LONG_INTEGER {
        true => *firsts.entry(value.to_bits()).or_insert(row),
        false => row,
    };
    by_row(array, f64::NAN, floats).into_iter().enumerate().map(first).collect()
}

/// From a position in an array to its text; NaN has none.
type Speller<'a> = Box<dyn Fn(usize) -> Result<Option<Cow<'a, str>>, Fault> + 'a>;

fn speller(array: &dyn Array, kind: Kind, are_times_stored: bool) -> Speller<'_> {
    fn text<'a>(cell: impl Fn(usize) -> &'a str + 'a) -> Speller<'a> {
        Box::new(move |at| Ok(Some(cell(at).into())))
    }
    fn bytes<'a>(cell: impl Fn(usize) -> &'a [u8] + 'a) -> Speller<'a> {
        Box::new(move |at| Ok(Some(as_text(cell(at))?.into())))
    }
    fn spelled<'a>(cell: impl Fn(usize) -> Option<String> + 'a) -> Speller<'a> {
        Box::new(move |at| Ok(cell(at).map(Cow::Owned)))
    }
    match array.data_type() {
        DataType::Utf8 => text(|at| array.as_string::<i32>().value(at)),
        DataType::LargeUtf8 => text(|at| array.as_string::<i64>().value(at)),
        DataType::Utf8View => text(|at| array.as_string_view().value(at)),
        DataType::Binary => bytes(|at| array.as_binary::<i32>().value(at)),
        DataType::LargeBinary => bytes(|at| array.as_binary::<i64>().value(at)),
        DataType::BinaryView => bytes(|at| array.as_binary_view().value(at)),
        DataType::FixedSizeBinary(_) => spelled(|at| {
            let bytes = array.as_fixed_size_binary().value(at).try_into().ok()?;
            let hex = format!("{:032x}", u128::from_be_bytes(bytes));
            Some([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
        }),
        DataType::Boolean => spelled(|at| Some(array.as_boolean().value(at).to_string())),
        // As `f64`, 0.1 would be spelled 0.10000000149011612.
        DataType::Float32 => spelled(|at| {
            let value = array.as_primitive::<Float32Type>().value(at);
            (!value.is_nan()).then(|| (value + 0.0).to_string())
        }),
        data_type if kind != Kind::Number && !are_times_stored => {
            let moments = moments(array);
            spelled(move |at| Some(spell_time(moments[at], data_type)))
        }
        _ => match integers(array) {
            (digits, scale @ 0..) if !digits.is_empty() => {
                spelled(move |at| Some(spell_decimal(digits[at], scale as usize)))
            }
            _ => {
                let values = floats(array);
                spelled(move |at| (!values[at].is_nan()).then(|| (values[at] + 0.0).to_string()))
            }
        },
    }
}

/// With all its digits, less the zeros that end its fraction.
fn spell_decimal(digits: i128, scale: usize) -> String {
    let (sign, digits) = (if digits < 0 { "-" } else { "" }, digits.unsigned_abs());
    let digits = format!("{digits:0>0$}", scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let fraction = fraction.trim_end_matches('0');
    if fraction.is_empty() { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") }
}

fn spell_time(Moment { seconds, nanos }: Moment, data_type: &DataType) -> String {
    let of_day = seconds.rem_euclid(DAY_SECONDS) as u32;
    let clock = NaiveTime::from_num_seconds_from_midnight_opt(of_day, nanos).unwrap_or_default();
    let date = DateTime::from_timestamp(seconds, 0).map(|instant| instant.date_naive());
    match (data_type, date) {
        (DataType::Time32(_) | DataType::Time64(_), _) => clock.to_string(),
        (DataType::Date32 | DataType::Date64, Some(date)) => date.to_string(),
        (DataType::Timestamp(_, None), Some(date)) => format!("{date} {clock}"),
        (DataType::Timestamp(_, Some(_)), Some(date)) => format!("{date} {clock}+00:00"),
        _ => format!("{} days {clock}", seconds.div_euclid(DAY_SECONDS)),
    }
}
