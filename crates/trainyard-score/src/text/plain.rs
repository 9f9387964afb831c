//! The normaliser that folds case, punctuation and kinds of quotes, and harms no script.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::Folding;
use super::scripts::is_unspaced;

pub(super) fn normalize(text: &str) -> Cow<'_, str> {
    let text = if text.is_ascii() {
        super::normalize(text, Folding::Ascii)
    } else {
        let unified: String = text.nfc().filter_map(unify).collect();
        Cow::Owned(super::normalize(&unified, Folding::Unicode).into_owned())
    };
    let is_bare = |bare, byte: u8| bare & (byte.is_ascii_alphanumeric() | (byte == b' '));
    if text.bytes().fold(true, is_bare) { text } else { Cow::Owned(without_punctuation(&text)) }
}

/// One character for all that differ only in their shape, and none for those that are not seen.
fn unify(letter: char) -> Option<char> {
    Some(match letter {
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '´' | '′' | '׳' => '\'',
        '“' | '”' | '„' | '‟' | '″' | '״' => '"',
        '−' => '-',
        // Full-width ASCII and half-width katakana each decompose to one character.
        '！'..='ﾟ' => letter.nfkd().next()?,
        // Folding would leave a second dot on the i.
        'İ' => 'i',
        // Arabic's tatweel only stretches a word, and Armenian writes these stops inside one.
        'ـ' | '՛' | '՜' | '՞' => return None,
        // Joiners are a part of Persian and Indic spelling.
        '\u{200c}' | '\u{200d}' => letter,
        _ if !letter.is_ascii() && letter.general_category() == GeneralCategory::Format => {
            return None;
        }
        _ => letter,
    })
}

fn without_punctuation(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut letters =
        text.chars().map(|letter| if letter == '`' { '\'' } else { letter }).peekable();
    let (mut before, mut last_kept) = (' ', ' ');
    let (mut after_space, mut after_stop) = (false, false);
    while let Some(letter) = letters.next() {
        let after = letters.peek().copied().unwrap_or(' ');
        if letter == ' ' {
            after_space = true;
        } else if is_punctuation(letter) && !is_part_of_word([before, letter, after]) {
            after_stop = true;
        } else {
            // A space in place of a Chinese comma would be one more character to get wrong.
            let parts_words = after_stop && !is_unspaced(last_kept) && !is_unspaced(letter);
            if (after_space || parts_words) && !kept.is_empty() {
                kept.push(' ');
            }
            // Uzbek and Hawaiian have this letter, for which most people type an apostrophe.
            let is_apostrophe = letter == 'ʻ' && is_part_of_word([before, '\'', after]);
            kept.push(if is_apostrophe { '\'' } else { letter });
            (last_kept, after_space, after_stop) = (letter, false, false);
        }
        before = letter;
    }
    kept
}

/// Signs that are read aloud, such as `%` and `$`, are none.
fn is_punctuation(letter: char) -> bool {
    match letter {
        '%' | '‰' | '‱' | '٪' | '&' | '@' | '#' | '§' => false,
        '$' | '+' | '<' | '=' | '>' | '^' | '|' | '~' => false,
        _ if letter.is_ascii() => letter.is_ascii_punctuation(),
        _ => letter.general_category_group() == GeneralCategoryGroup::Punctuation,
    }
}

/// Whether dropping the sign in the middle would make another word or another number.
fn is_part_of_word([before, sign, after]: [char; 3]) -> bool {
    let is_hebrew = |letter| ('א'..='ת').contains(&letter);
    match sign {
        '\'' => is_spaced_letter(before) && is_spaced_letter(after),
        '"' => is_hebrew(before) && is_hebrew(after),
        '·' => before == 'l' && after == 'l',
        '-' => matches!(before, ' ' | '(') && after.is_numeric(),
        '.' if before == ' ' => after.is_numeric(),
        '.' | ',' | ':' | '/' | '٫' | '٬' => is_digit(before) && is_digit(after),
        _ => false,
    }
}

fn is_digit(letter: char) -> bool {
    letter.is_numeric() && !is_unspaced(letter)
}

fn is_spaced_letter(letter: char) -> bool {
    let is_mark = || letter.general_category_group() == GeneralCategoryGroup::Mark;
    (letter.is_alphanumeric() || is_mark()) && !is_unspaced(letter)
}
