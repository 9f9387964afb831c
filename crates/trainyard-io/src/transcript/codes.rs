//! What the spelling of words says about their being ids.

/// So many lines show a file's habits.
pub(super) const SAMPLE_LINES: usize = 1000;
/// Fewer numbered words than this could be names, such as `U2` and `MP3`.
const FEWEST_OF_A_SERIES: usize = 3;
/// Years have four digits, and longer numbers are seldom spoken.
const DIGITS_OF_AN_ID: usize = 5;

/// Whether a word could be an id: it has a digit, an underscore or an extension.
pub(super) fn is_code(word: &str) -> bool {
    // A script without spaces puts a whole sentence, digits and all, into one word.
    let has_digit = word.ends_with(is_digit) || word.is_ascii() && word.contains(is_digit);
    // Recognisers write tags such as <unk_1> and [background_noise].
    let is_tag = word.starts_with(['<', '[']);
    !is_tag && (has_digit || word.contains('_') || has_extension(word))
}

/// Whether nobody would say a code: `spk_a`, `cat.wav`, `ann-001`, `4320211`.
pub(super) fn is_unspoken(code: &str) -> bool {
    if code.contains('_') || has_extension(code) {
        return true;
    }
    // Amounts, times and dates, such as 12,000 and 10:05, are spoken however long they are.
    let is_date = code.split('-').map(str::len).eq([4, 2, 2]);
    if !code.starts_with(char::is_alphabetic) && (is_date || code.contains([',', '.', ':'])) {
        return false;
    }
    let is_padded = |number: &str| number.len() > 1 && number.starts_with('0');
    code.bytes().filter(u8::is_ascii_digit).count() >= DIGITS_OF_AN_ID
        || code.split(|letter| !is_digit(letter)).any(is_padded)
}

/// Whether half of the words, one from each line of a file, are codes.
pub(super) fn are_mostly_codes(words: &[&str]) -> bool {
    let sample = &words[..words.len().min(SAMPLE_LINES)];
    sample.iter().filter(|word| is_code(word)).count() * 2 >= sample.len()
}

/// Whether the words, one from each line of a file, are surely ids.
pub(super) fn are_ids(words: &[&str]) -> bool {
    words.iter().all(|word| is_code(word)) && codes_are_ids(words)
}

/// The same, for words that are known to be codes.
pub(super) fn codes_are_ids(codes: &[&str]) -> bool {
    // One sentence may well begin with 007 or 90210.
    if matches!(codes, [code] if code.chars().all(is_digit)) {
        return false;
    }
    let sample = &codes[..codes.len().min(SAMPLE_LINES)];
    let unspoken = sample.iter().filter(|code| is_unspoken(code)).count();
    unspoken * 2 > sample.len() || are_numbered(codes)
}

/// Whether the words end in numbers, each after the same letters or after a hyphen.
fn are_numbered(words: &[&str]) -> bool {
    let Some(first) = words.first() else { return false };
    let common_prefix = first.trim_end_matches(is_digit);
    let number_of = |word: &&str| {
        let prefix = word.trim_end_matches(is_digit);
        let fits = prefix.eq_ignore_ascii_case(common_prefix) || prefix.ends_with('-');
        word[prefix.len()..].parse::<usize>().ok().filter(|_| fits)
    };
    let Some(numbers) = words.iter().map(number_of).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let count_the_lines = numbers.iter().all(|&number| number <= words.len());
    let are_a_series = words.len() >= FEWEST_OF_A_SERIES;
    if common_prefix.contains(char::is_alphabetic) {
        count_the_lines || are_a_series
    } else {
        count_the_lines && are_a_series
    }
}

fn has_extension(word: &str) -> bool {
    let Some((stem, extension)) = word.rsplit_once('.') else { return false };
    stem.ends_with(char::is_alphanumeric)
        && (3..=4).contains(&extension.len())
        && extension.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}
