//! Scripts that put no spaces between words.

use unicode_normalization::char::is_combining_mark;

/// Whether a character is Han, kana or Bopomofo.
fn is_han_or_kana(letter: char) -> bool {
    matches!(letter,
        '\u{2e80}'..='\u{2fdf}' // radicals
        | '\u{3005}'..='\u{3007}' // 々, 〆 and 〇
        | '\u{3021}'..='\u{3029}' // Suzhou numerals
        | '\u{3038}'..='\u{312f}' // kana and Bopomofo
        | '\u{31a0}'..='\u{31ff}'
        | '\u{3400}'..='\u{4dbf}'
        | '\u{4e00}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' // half-width katakana
        | '\u{1aff0}'..='\u{1b16f}' // old and small kana
        | '\u{20000}'..='\u{3ffff}'
    )
}

/// Whether a character is punctuation as wide as Han, which needs no space beside it.
fn is_wide_punctuation(letter: char) -> bool {
    matches!(letter,
        '\u{3001}'..='\u{3003}'
        | '\u{3008}'..='\u{301f}'
        | '！' | '（' | '）' | '，' | '．' | '：' | '；' | '？' | '［' | '］' | '｛' | '｝'
        | '\u{ff5f}'..='\u{ff65}'
    )
}

/// Whether a character belongs to a script without spaces between its words.
pub fn is_unspaced(letter: char) -> bool {
    let (thai_and_lao, myanmar, khmer) =
        ('\u{e00}'..='\u{eff}', '\u{1000}'..='\u{109f}', '\u{1780}'..='\u{17ff}');
    is_han_or_kana(letter) || [thai_and_lao, myanmar, khmer].iter().any(|set| set.contains(&letter))
}

/// Makes a word of each Han or kana character and each wide stop, in text with single spaces.
pub(super) fn split_han(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len() * 4 / 3);
    let (mut last, mut last_stands_alone) = (' ', false);
    for letter in text.chars() {
        // A variation selector or a voicing mark belongs to the character before it.
        let is_attached = is_combining_mark(letter) || matches!(letter, 'ﾞ' | 'ﾟ');
        if !is_attached {
            let stands_alone = is_han_or_kana(letter) || is_wide_punctuation(letter);
            if (stands_alone || last_stands_alone) && last != ' ' && letter != ' ' {
                spaced.push(' ');
            }
            last_stands_alone = stands_alone;
        }
        spaced.push(letter);
        last = letter;
    }
    spaced
}
