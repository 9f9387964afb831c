//! A fingerprint of a hypothesis's text, by which its alignments find each other.

/// A hash of the words so far. Runs of spaces count once, and those at the start not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Text(u64);

/// This bit of the hash says that a word is under way.
const IN_WORD: u64 = 1;

impl Text {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn then(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |Self(hash), &byte| {
            let is_space = byte.is_ascii_whitespace();
            if is_space && hash & IN_WORD == 0 {
                return Self(hash);
            }
            // Folding the whole product mixes every bit into every other.
            let byte = u64::from(if is_space { b' ' } else { byte });
            let product =
                u128::from(hash ^ 0x243F_6A88_85A3_08D3 ^ byte << 8) * 0x9E37_79B9_7F4A_7C15;
            let mixed = (product >> 64) as u64 ^ product as u64;
            Self(mixed & !IN_WORD | u64::from(!is_space))
        })
    }
}
