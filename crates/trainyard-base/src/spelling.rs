//! How tables spell their cells and names. Readers of tables and models must agree on this.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// Missing in any column, in any letter case.
pub const MISSING: [&str; 18] = [
    "na", "n/a", "n.a.", "nan", "-nan", "null", "(null)", "<na>", "nat", "\\n", "?", "#n/a", "#na",
    "#div/0!", "#value!", "#num!", "#null!", "#ref!",
];

/// The sign before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of the numbers in a date that does not begin with a year of four digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    /// `31/01/2024`
    DayFirst,
    /// `1/31/2024`
    MonthFirst,
    /// `24/01/31`
    YearFirst,
}

/// What one table showed of its spelling, which a shorter one from the same source may not show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conventions {
    /// The words for a missing value, if they are not the usual ones.
    pub missing: Option<Vec<String>>,
    /// The separator of fields, and the decimal mark that went with it.
    pub decimal_mark: Option<(char, DecimalMark)>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
}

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

/// Whether a trimmed text is one of the usual words for a missing value among categories.
pub fn is_missing_category(text: &str) -> bool {
    // "Na", "Nan" and "Nat" are also an element and people, so case matters here.
    let is_name = matches!(text, "Na" | "Nan" | "Nat" | "nat");
    text == "None" || (MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)) && !is_name)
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
/// LightGBM saves a name's spaces as underscores, and numpy puts `# ` before the first name.
pub fn column(name: &str) -> String {
    let name = trim(name);
    let name = name.strip_prefix("# ").unwrap_or(name).replace(char::is_whitespace, "_");
    let mut letters: Vec<char> = name.to_lowercase().nfc().collect();
    letters.dedup_by(|letter, before| (*letter, *before) == ('_', '_'));
    letters.into_iter().collect()
}

/// One spelling for the categories that people may have meant as one, and typed with another
/// letter case, width, spacing or closing mark.
pub fn likeness(text: &str) -> String {
    let text = trim(text).nfkc().collect::<String>().to_lowercase();
    let words = text.trim_end_matches(['.', ',', ';', ':', '!']).split_whitespace();
    words.collect::<Vec<_>>().join(" ")
}
