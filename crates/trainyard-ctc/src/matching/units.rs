//! What gets a time of its own: a word, or a character of a script without spaces.

use unicode_normalization::char::is_combining_mark;

/// Signs that are read aloud.
const SPOKEN_SIGNS: &str = "%‰&+=±×÷@#§°$€£¥₹¢％＆＋＝";
/// Punctuation that belongs to what follows it.
const OPENING: &str = "([<{«‹“„‘¿¡（［【「『《〈";

/// Whether a character stands for a sound, whether or not a vocabulary has it.
pub(super) fn is_voiced(character: char) -> bool {
    character.is_alphanumeric() || SPOKEN_SIGNS.contains(character)
}

pub(super) fn is_opening(character: char) -> bool {
    OPENING.contains(character)
}

/// Whether a character is of a script that puts no spaces between words.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{109f}' // Thai, Lao, Tibetan and Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{3007}' // 々, 〆 and 〇
        | '\u{3040}'..='\u{312f}' | '\u{31a0}'..='\u{31ff}' // kana and Bopomofo
        | '\u{3400}'..='\u{a4cf}' // Han and Yi
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // rarer Han
        | '\u{ff66}'..='\u{ff9d}' // half-width kana
    )
}

/// Cuts a text without spaces into units. Marks and punctuation stay with their letters.
pub(super) fn split(text: &str) -> Vec<&str> {
    let (mut units, mut start, mut previous) = (Vec::new(), 0, None);
    for (place, character) in text.char_indices() {
        if !is_voiced(character) || is_combining_mark(character) {
            continue;
        }
        if previous.is_some_and(|previous| is_unspaced(previous) || is_unspaced(character)) {
            let unit = text[start..place].trim_end_matches(is_opening);
            units.push(unit);
            start += unit.len();
        }
        previous = Some(character);
    }
    units.push(&text[start..]);
    units
}
