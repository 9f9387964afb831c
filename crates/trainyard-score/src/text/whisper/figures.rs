//! Digits and the signs around them.
//!
//! Where a step looks at a sign's neighbour, that neighbour is used up. So `1,2,3` keeps its
//! second comma, and of `..` only the first stop goes.

use memchr::memchr_iter;

use super::characters::{digit, ends_word, is_in_word, single_spaced};
use super::edit::{Edit, places};

/// The signs that have a hundredth called a cent.
const CURRENCIES: [char; 3] = ['$', '£', '€'];

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

/// The place and the length of each of these signs, which may be a stop or a currency's.
fn signs(text: &str, wanted: &[char]) -> impl Iterator<Item = (usize, usize)> {
    let may_begin_sign = |byte| (byte == b'.') | (byte == b'$') | (byte == 0xc2) | (byte == 0xe2);
    places(text, may_begin_sign).filter_map(|at| {
        let sign = text[at..].chars().next().filter(|sign| wanted.contains(sign))?;
        Some((at, sign.len_utf8()))
    })
}

pub(super) fn drop_commas(text: &str) -> Option<String> {
    let (mut edit, mut used) = (Edit::new(text), 0);
    for at in memchr_iter(b',', text.as_bytes()) {
        if text[used..at].chars().next_back().and_then(digit).is_some()
            && let Some(next) = text[at + 1..].chars().next().filter(|&next| digit(next).is_some())
        {
            edit.replace(at..at + 1, "");
            used = at + 1 + next.len_utf8();
        }
    }
    edit.finish()
}

pub(super) fn drop_stops(text: &str) -> Option<String> {
    blank_unless_before_digit(text, &['.'], true)
}

/// Drops the signs that were kept for numbers but stand by none, and tidies the spaces.
pub(super) fn drop_stray_signs(text: &str) -> Option<String> {
    let blanked = blank_unless_before_digit(text, &['.', '$', '¢', '£', '€'], false);
    let text = blanked.as_deref().unwrap_or(text);
    let mut edit = Edit::new(text);
    for at in memchr_iter(b'%', text.as_bytes()) {
        if text[edit.done..at].ends_with(|before| !is_digit(before)) {
            edit.replace(at..at + 1, " ");
        }
    }
    edit.finish().or(blanked).map(|text| single_spaced(&text, |_| false))
}

fn blank_unless_before_digit(text: &str, wanted: &[char], also_at_end: bool) -> Option<String> {
    let (mut edit, mut used) = (Edit::new(text), 0);
    for (at, length) in signs(text, wanted) {
        let next = text[at + length..].chars().next();
        if at >= used && next.map_or(also_at_end, |next| !is_digit(next)) {
            edit.replace(at..at + length, " ");
            used = at + length + next.map_or(0, char::len_utf8);
        }
    }
    edit.finish()
}

/// Puts a space between a letter and a digit, but none before the ending of `1st` or `1960s`.
pub(super) fn part_from_letters(text: &str) -> Option<String> {
    let is_letter = |letter: char| letter.is_ascii_lowercase();
    let mut edit = Edit::new(text);
    for at in places(text, |byte| byte.is_ascii_digit()) {
        if text[..at].ends_with(is_letter) {
            edit.replace(at..at, " ");
        }
        let rest = &text[at + 1..];
        let word = rest.strip_prefix(' ').unwrap_or(rest);
        if !word.starts_with(is_letter) {
            continue;
        }
        let (letters, after) =
            word.split_at(word.find(|next| !is_letter(next)).unwrap_or(word.len()));
        let is_ending = matches!(letters, "st" | "nd" | "rd" | "th" | "s")
            && (ends_word(after) || after.starts_with(is_digit));
        edit.replace(at + 1..text.len() - word.len(), if is_ending { "" } else { " " });
    }
    edit.finish()
}

/// `$2 and ¢7` becomes `$2.07`.
pub(super) fn join_cents(text: &str) -> Option<String> {
    let mut edit = Edit::new(text);
    for (at, length) in signs(text, &CURRENCIES) {
        let rest = text[at + length..].trim_start_matches(is_digit);
        let start = text.len() - rest.len();
        if start > at + length
            && let Some(rest) = rest.strip_prefix(" ¢").or_else(|| rest.strip_prefix(" and ¢"))
            && let Some((cents, rest)) = cents(rest)
        {
            edit.replace(start..text.len() - rest.len(), &format!(".{cents:02}"));
        }
    }
    edit.finish()
}

/// `$0.07` becomes `¢7`, whichever character stands for the stop.
pub(super) fn shorten_cents(text: &str) -> Option<String> {
    let mut edit = Edit::new(text);
    for (at, length) in signs(text, &CURRENCIES) {
        let mut rest = text[at + length..].chars();
        if at >= edit.done
            && rest.next() == Some('0')
            && rest.next().is_some()
            && let Some((cents, rest)) = cents(rest.as_str())
        {
            edit.replace(at..text.len() - rest.len(), &format!("¢{cents}"));
        }
    }
    edit.finish()
}

/// One or two digits that end a word, and what follows them.
fn cents(text: &str) -> Option<(u8, &str)> {
    let rest = text.trim_start_matches(is_digit);
    let digits = &text[..text.len() - rest.len()];
    digits.parse().ok().filter(|_| digits.len() <= 2 && ends_word(rest)).map(|cents| (cents, rest))
}

/// `1` becomes `one` and `1s` becomes `ones`, even in `$1` and `1.5`.
pub(super) fn spell_out_ones(text: &str) -> Option<String> {
    let mut edit = Edit::new(text);
    for at in memchr_iter(b'1', text.as_bytes()) {
        let rest = &text[at + 1..];
        if !text[..at].ends_with(is_in_word) && ends_word(rest.strip_prefix('s').unwrap_or(rest)) {
            edit.replace(at..at + 1, "one");
        }
    }
    edit.finish()
}
