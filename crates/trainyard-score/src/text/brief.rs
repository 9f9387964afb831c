//! A short cut for a command of a few words that was heard right, as millions in a corpus may be.

const PART: usize = 8;
const PARTS: usize = 4;
const ONES: u64 = u64::MAX / 255;
const TOPS: u64 = ONES << 7;

/// The number of words of two texts that are brief, equal, ASCII and singly spaced.
///
/// The parts overlap, so that no branch depends on the length.
#[inline(always)]
pub(super) fn equal_words(reference: &str, hypothesis: &str) -> Option<u32> {
    let length = reference.len();
    if hypothesis.len() != length || !(PART..=PART * PARTS).contains(&length) {
        return None;
    }
    let (mut faults, mut spaces) = (0, 0_u64);
    for part in 0..PARTS {
        let start = (part * PART).min(length - PART);
        let said = u64::from_le_bytes(*reference.as_bytes()[start..].first_chunk()?);
        let heard = u64::from_le_bytes(*hypothesis.as_bytes()[start..].first_chunk()?);
        // An ASCII byte's top bit is set by these sums if it is at least, or above, a space.
        let printable = said.wrapping_add(ONES * u64::from(0x80 - b' '));
        let visible = said.wrapping_add(ONES * u64::from(0x7f - b' '));
        faults |= (said ^ heard) | (said | !printable) & TOPS;
        spaces |= top_bits(!visible) << start;
    }
    let ends = 1 | 1 << (length - 1);
    (faults == 0 && spaces & (spaces << 1 | ends) == 0).then(|| spaces.count_ones() + 1)
}

/// Gathers the top bit of each byte.
#[inline(always)]
fn top_bits(bytes: u64) -> u64 {
    (bytes & TOPS).wrapping_mul(0x0002_0408_1020_4081) >> 56
}
