//! What Python takes for a letter, a digit or a space, and the characters that Whisper drops.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u8x64};
use trainyard_base::vector::level;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup as Group, UnicodeGeneralCategory};

const BLOCK: usize = 64;

/// Python counts ASCII's four separators too.
pub(crate) fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&letter)
}

/// Combining marks are no part of a word here.
pub(super) fn is_in_word(letter: char) -> bool {
    match letter.is_ascii() {
        true => letter.is_ascii_alphanumeric() || letter == '_',
        false => matches!(letter.general_category_group(), Group::Letter | Group::Number),
    }
}

/// The value of a decimal digit of any script.
pub(super) fn digit(letter: char) -> Option<u8> {
    if letter.is_ascii() {
        return letter.to_digit(10).map(|digit| digit as u8);
    }
    // Unicode lays out each set of digits in order from zero.
    let is_digit = |letter: &char| letter.general_category() == GeneralCategory::DecimalNumber;
    let run = ('\0'..=letter).rev().take_while(is_digit).count();
    run.checked_sub(1).map(|before| (before % 10) as u8)
}

/// Whether a word that ends before this text ends there.
pub(super) fn ends_word(rest: &str) -> bool {
    !rest.starts_with(is_in_word)
}

/// Visits each run of characters that are [in a word](is_in_word).
#[inline(always)]
pub(super) fn for_each_word(text: &str, mut visit: impl FnMut(Range<usize>)) {
    let is_ascii = text.is_ascii();
    dispatch!(level(), simd => for_each_run(simd, text.as_bytes(), #[inline(always)] |run| {
        if is_ascii || text[run.clone()].is_ascii() {
            return visit(run);
        }
        let mut start = run.start;
        let gaps = text[run.clone()].match_indices(|letter| !is_in_word(letter));
        for (offset, gap) in gaps.chain([(run.len(), "")]) {
            if start < run.start + offset {
                visit(start..run.start + offset);
            }
            start = run.start + offset + gap.len();
        }
    }));
}

/// Visits each run of bytes that are not ASCII, or are in a word. The text has no capitals.
#[inline(always)]
fn for_each_run(simd: impl Simd, text: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    let mut last = [0; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let (mut start, mut was_inside) = (0, 0);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let bytes = u8x64::load_array_ref(simd, block);
        let (letters, digits) = ((bytes - b'a').simd_lt(26), (bytes - b'0').simd_lt(10));
        let inside = (letters | digits | bytes.simd_eq(b'_') | bytes.simd_gt(127)).to_bitmask();
        let follows_inside = inside << 1 | was_inside;
        let (mut starts, mut ends) = (inside & !follows_inside, !inside & follows_inside);
        let take_lowest = |bits: &mut u64| {
            let place = index * BLOCK + bits.trailing_zeros() as usize;
            *bits &= bits.wrapping_sub(1);
            place
        };
        if was_inside == 0 {
            start = take_lowest(&mut starts);
        }
        while ends != 0 {
            visit(start..take_lowest(&mut ends));
            start = take_lowest(&mut starts);
        }
        was_inside = inside >> 63;
    }
}

/// Lower case with single spaces, in which marks, symbols and punctuation have become spaces.
pub(super) fn without_symbols(text: &str) -> String {
    if text.is_ascii() {
        return single_spaced(text, |byte| byte.is_ascii_punctuation());
    }
    let spaced: String =
        text.nfkc().map(|letter| if is_symbol(letter) { ' ' } else { letter }).collect();
    single_spaced(&spaced.to_lowercase(), |_| false)
}

/// Like [`without_symbols`], but accents vanish, and the signs of numbers and any capitals stay.
pub(super) fn without_accents_or_symbols(text: &str) -> String {
    let is_dropped = |byte: u8| byte.is_ascii_punctuation() & !matches!(byte, b'.' | b'%' | b'$');
    if text.is_ascii() {
        return single_spaced(text, is_dropped);
    }
    let mut bare = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        // Nothing decomposes or is reordered across an ASCII character.
        let ascii = rest.bytes().position(|byte| !byte.is_ascii()).unwrap_or(rest.len());
        bare.push_str(&rest[..ascii]);
        rest = &rest[ascii..];
        let other = rest.bytes().position(|byte| byte.is_ascii()).unwrap_or(rest.len());
        rest[..other].nfkd().for_each(|letter| push_bare(&mut bare, letter));
        rest = &rest[other..];
    }
    single_spaced(&bare, is_dropped)
}

fn push_bare(text: &mut String, letter: char) {
    text.push_str(match letter {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ð' | 'đ' => "d",
        'þ' => "th",
        'ł' => "l",
        // The only such capital that a character without case decomposes to.
        'Æ' => "AE",
        '.' | '%' | '$' | '¢' | '£' | '€' => return text.push(letter),
        _ if letter.general_category() == GeneralCategory::NonspacingMark => "",
        _ if is_symbol(letter) => " ",
        _ => return text.push(letter),
    });
}

/// Spaces count too, so that only ASCII's are left.
fn is_symbol(letter: char) -> bool {
    match letter.is_ascii() {
        true => letter.is_ascii_punctuation(),
        false => {
            let group = letter.general_category_group();
            matches!(group, Group::Mark | Group::Symbol | Group::Punctuation) || is_space(letter)
        }
    }
}

/// One space for each run of ASCII spaces and dropped ASCII bytes, and none at the ends.
pub(super) fn single_spaced(text: &str, is_dropped: impl Fn(u8) -> bool) -> String {
    let is_gap = |byte: u8| matches!(byte, b'\t'..=b'\r' | 0x1c..=b' ') | is_dropped(byte);
    let mut bytes: Vec<u8> =
        text.bytes().map(|byte| if is_gap(byte) { b' ' } else { byte }).collect();
    let (mut length, mut before) = (0, b' ');
    for index in 0..bytes.len() {
        let byte = bytes[index];
        bytes[length] = byte;
        length += usize::from((byte != b' ') | (before != b' '));
        before = byte;
    }
    bytes.truncate(length);
    bytes.pop_if(|byte| *byte == b' ');
    String::from_utf8(bytes).expect("only ASCII was changed")
}
