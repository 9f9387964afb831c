//! When two texts are the same name. Readers of tables and models must agree on this.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The text without the padding that programs and people leave around a cell.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0'))
}

/// Whether the text is `true` or `false`, in any letter case.
pub fn is_truth(text: &[u8]) -> bool {
    text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false")
}

/// Whether the text is one or more ASCII digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// One spelling for the texts that differ only in how a program saved them: in padding, in
/// Unicode's composition, in the letter case of a truth value, or in a whole number's `.0`.
pub fn category(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    if !text.is_ascii() {
        return text.nfc().collect();
    }
    if is_truth(text.as_bytes()) {
        return text.to_ascii_lowercase().into();
    }
    let is_whole = |number: &&str| is_digits(number.strip_prefix('-').unwrap_or(number));
    text.strip_suffix(".0").filter(is_whole).unwrap_or(text).into()
}

/// One spelling for the column names that differ only in padding, letter case or composition.
/// LightGBM saves a name's spaces as underscores, so those two are one as well.
pub fn column(name: &str) -> String {
    let name = trim(name).replace(char::is_whitespace, "_");
    let words: Vec<&str> = name.split('_').filter(|word| !word.is_empty()).collect();
    words.join("_").to_lowercase().nfc().collect()
}
