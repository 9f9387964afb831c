//! Plain decimal numbers, sixteen bytes at a time.
//!
//! With `fast_float2` alone, `predict` on a table of numbers takes 1.3 times as long.

const ONES: u128 = u128::MAX / 255;

/// Entry `n` selects the last `n` bytes.
const LAST: [u128; 17] = {
    let (mut masks, mut count) = ([0; 17], 1);
    while count <= 16 {
        masks[count] = u128::MAX << (8 * (16 - count));
        count += 1;
    }
    masks
};

/// What a mark at each of the sixteen places divides by.
const DIVISORS: [f64; 16] =
    [1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1e0];

/// `text[start..end]` as a number, if it is an optional minus and up to sixteen digits and `mark`s,
/// with at most one mark. `None` leaves the cell to a general parser.
///
/// Fifteen digits and a power of ten are both exact in `f64`, so their quotient rounds correctly.
#[inline(always)]
pub(super) fn plain_number(text: &[u8], start: usize, end: usize, mark: u8) -> Option<f64> {
    let window: &[u8; 16] = text.get(..end)?.last_chunk()?;
    let is_negative = *text.get(start)? == b'-';
    let length = end.wrapping_sub(start + usize::from(is_negative));
    if !(1..=16).contains(&length) {
        return None;
    }
    let digits = (u128::from_le_bytes(*window) ^ (ONES * 0x30)) & LAST[length];
    let others = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let magnitude = if others == 0 {
        whole(digits)
    } else {
        let place = (others.trailing_zeros() / 8) as usize % 16;
        if others & (others - 1) != 0 || window[place] != mark || length == 1 {
            return None;
        }
        let fraction = LAST[15 - place];
        whole((digits & fraction) | (digits << 8 & !fraction)) / DIVISORS[place]
    };
    Some(f64::from_bits(magnitude.to_bits() | u64::from(is_negative) << 63))
}

#[inline(always)]
fn whole(digits: u128) -> f64 {
    (eight(digits as u64) * 100_000_000 + eight((digits >> 64) as u64)) as i64 as f64
}

/// Joins eight digits, the first in the lowest byte: into pairs, then fours, then one number.
#[inline(always)]
fn eight(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}
