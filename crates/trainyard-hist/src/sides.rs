//! Which side of a rule each bin is on, in the forms that the loops over rows want.

use fearless_simd::{prelude::*, u8x16};

use crate::{BinMapper, Rule, Test};

/// A rule on bins that fit a byte, which tests a vector of them at once.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ByteRule {
    /// The bins above the first go right, but for the second.
    Above(u8, u8),
    /// The bins whose bit is clear go right.
    Outside([u8; 32]),
}

impl ByteRule {
    /// `test` must suit `mapper`.
    pub fn new(test: &Test, mapper: &BinMapper) -> Option<Self> {
        u8::try_from(mapper.bin_count() - 1).ok()?;
        Some(match *test {
            Test::AtMost { bin, missing_left } => {
                let spared = mapper.missing_bin().filter(|_| missing_left);
                Self::Above(bin as u8, spared.unwrap_or(0) as u8)
            }
            Test::OneOf(ref bins) => Self::one_of(bins),
        })
    }

    /// Only these go left.
    pub fn one_of(bins: &[u32]) -> Self {
        let mut bits = [0; 32];
        bins.iter().for_each(|&bin| bits[bin as usize / 8] |= 1 << (bin % 8));
        Self::Outside(bits)
    }

    #[inline(always)]
    pub fn goes_right<S: Simd>(&self, simd: S, bins: S::u8s) -> S::mask8s {
        match self {
            &Self::Above(last, spared) => bins.simd_gt(last) & !bins.simd_eq(spared),
            Self::Outside(bits) => {
                let byte = (bins >> 3) & 15;
                let (low, high) =
                    (look_up(simd, &bits[..16], byte), look_up(simd, &bits[16..], byte));
                (bins.simd_lt(128).select(low, high) & bit_within_byte(simd, bins)).simd_eq(0)
            }
        }
    }
}

/// For each number, the bit that stands for it within its byte of a set.
#[inline(always)]
pub(crate) fn bit_within_byte<S: Simd>(simd: S, numbers: S::u8s) -> S::u8s {
    look_up(simd, &[1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0], numbers & 7)
}

/// The entries at `places` of a table of 16 bytes.
#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[u8], places: S::u8s) -> S::u8s {
    S::u8s::block_splat(u8x16::from_slice(simd, table)).swizzle_dyn_within_blocks(places)
}

/// A rule on any bins.
#[derive(Debug, Default)]
pub(crate) struct Sides {
    /// 1 for the bins that go left, else 0. It has at least 256 entries.
    pub goes_left: Vec<u16>,
    pub of_bytes: Option<ByteRule>,
}

impl Sides {
    /// `rule` must have passed its check.
    pub fn assign(&mut self, rule: &Rule, mappers: &[BinMapper]) {
        let (mapper, goes_left) = (&mappers[rule.feature], &mut self.goes_left);
        self.of_bytes = ByteRule::new(&rule.test, mapper);
        goes_left.clear();
        goes_left.resize(mapper.bin_count().max(256), 0);
        match &rule.test {
            &Test::AtMost { bin, missing_left } => {
                goes_left[..=bin as usize].fill(1);
                if let Some(missing) = mapper.missing_bin() {
                    goes_left[missing as usize] = missing_left.into();
                }
            }
            Test::OneOf(bins) => bins.iter().for_each(|&bin| goes_left[bin as usize] = 1),
        }
    }
}
