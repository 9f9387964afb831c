//! The form in which text is compared: NFC, perhaps case-folded, with one space between words.

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::score::{Options, Syntax};

/// Which letters lose their case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::score) enum Folding {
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
pub(in crate::score) fn normalize(text: &str, folding: Folding) -> Cow<'_, str> {
    let text = text.trim();
    let ascii = text.is_ascii();
    let mut text = if is_single_spaced(text, ascii) {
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

fn is_single_spaced(text: &str, ascii: bool) -> bool {
    let bytes = text.as_bytes();
    let neighbours = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    !any(neighbours.map(|(&byte, &next)| (byte < b' ') | (byte == b' ') & (next == b' ')))
        && (ascii || !text.contains(|letter: char| !letter.is_ascii() && letter.is_whitespace()))
}

/// Unlike [`Iterator::any`] this never stops early, so it compiles to vector instructions.
fn any(flags: impl Iterator<Item = bool>) -> bool {
    flags.fold(false, |seen, flag| seen | flag)
}
