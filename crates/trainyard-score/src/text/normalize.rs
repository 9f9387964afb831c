//! The form in which text is compared: NFC, perhaps case-folded, with one space between words.

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::{Options, Syntax};

/// Which letters lose their case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Folding {
    None,
    Ascii,
    Unicode,
}

impl Folding {
    pub fn of_text(options: &Options) -> Self {
        match (options.ignore_case, options.rules.folds_ascii_case) {
            (true, _) => Self::Unicode,
            (false, true) => Self::Ascii,
            (false, false) => Self::None,
        }
    }

    pub fn of_ids(options: &Options) -> Self {
        let trn = [options.reference_syntax, options.hypothesis_syntax].contains(&Syntax::Trn);
        match Self::of_text(options) {
            Self::None if trn => Self::Ascii,
            folding => folding,
        }
    }
}

/// Borrows text that is already in the form, as nearly all is.
pub(crate) fn normalize(text: &str, folding: Folding) -> Cow<'_, str> {
    let text = text.trim();
    let is_plain = is_plain(text.as_bytes());
    let ascii = is_plain || text.is_ascii();
    let mut text = if is_plain || (!ascii && is_single_spaced(text)) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    if !ascii && folding == Folding::Unicode {
        // Unicode defines caseless matching on decomposed text.
        return Cow::Owned(text.nfd().default_case_fold().nfc().collect());
    }
    if !ascii && is_nfc_quick(text.chars()) != IsNormalized::Yes {
        text = Cow::Owned(text.nfc().collect());
    }
    if folding != Folding::None && any(text.bytes().map(|byte| byte.is_ascii_uppercase())) {
        text.to_mut().make_ascii_lowercase();
    }
    text
}

/// Whether trimmed text is ASCII with single spaces and no control characters.
pub(crate) fn is_plain(text: &[u8]) -> bool {
    const LANES: usize = 16;
    let is_odd = |byte: u8| byte.cast_signed() < b' '.cast_signed();
    let has_odd = |bytes: &[u8]| {
        let neighbours = bytes.iter().zip(&bytes[1..]);
        any(neighbours.map(|(&byte, &next)| is_odd(next) | (byte == b' ') & (next == b' ')))
    };
    let Some(&first) = text.first() else { return true };
    // Whole vectors, the last of which overlaps, leave no bytes to take one at a time.
    let has_odd = match text.last_chunk::<{ LANES + 1 }>() {
        Some(last) => {
            text.array_windows::<{ LANES + 1 }>().step_by(LANES).any(|part| has_odd(part))
                || has_odd(last)
        }
        None => has_odd(text),
    };
    !is_odd(first) && !has_odd
}

fn is_single_spaced(text: &str) -> bool {
    !text.contains("  ") && !text.contains(|letter: char| letter != ' ' && letter.is_whitespace())
}

/// Unlike [`Iterator::any`] this never stops early, so it compiles to vector instructions.
fn any(flags: impl Iterator<Item = bool>) -> bool {
    flags.fold(false, |seen, flag| seen | flag)
}
