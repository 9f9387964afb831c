//! What a single word says about being an id.

/// How much a word looks like an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    /// No digit and no underscore.
    Word,
    /// A number as sentences have them: `1984`, `3rd`, `2.5`, `10:30`, `$5`.
    Number,
    /// Letters and digits: `a1`, but also `mp3` and `covid-19`.
    Code,
    /// Nobody says this: `spk1_003`, `1089-134686-0004`, `utt7`.
    Id,
}

const ID_STEMS: &[&str] = &[
    "u",
    "ut",
    "utt",
    "utterance",
    "id",
    "s",
    "spk",
    "speaker",
    "seg",
    "segment",
    "sent",
    "sentence",
    "sample",
    "file",
    "rec",
    "recording",
    "audio",
    "clip",
    "call",
    "line",
    "test",
];

/// How the codes begin that people do say: `q3`, `fy21`, `mp3`.
const SPOKEN_STEMS: &[&str] = &["q", "h", "fy", "mp", "ps", "co", "covid", "gpt", "g"];

const AUDIO_EXTENSIONS: &[&str] = &["wav", "flac", "mp3", "ogg", "opus", "m4a", "sph"];

/// Words that often open a sentence and that nobody picks for an id.
const OPENERS: &[&str] = &[
    "add", "after", "all", "an", "and", "are", "as", "at", "because", "before", "but", "by",
    "call", "can", "check", "could", "das", "der", "did", "die", "do", "does", "don't", "ein",
    "eine", "el", "every", "find", "for", "from", "give", "good", "has", "have", "he", "hello",
    "her", "here", "hey", "hi", "his", "how", "i", "i'm", "ich", "if", "in", "is", "it", "it's",
    "je", "just", "la", "las", "le", "les", "let", "let's", "los", "make", "many", "maybe", "most",
    "my", "no", "not", "nous", "now", "of", "oh", "okay", "on", "open", "our", "play", "please",
    "put", "remind", "send", "set", "she", "should", "show", "since", "so", "some", "sorry",
    "take", "tell", "thank", "thanks", "that", "that's", "the", "their", "then", "there", "these",
    "they", "this", "those", "to", "today", "turn", "una", "was", "we", "well", "were", "what",
    "when", "where", "which", "while", "who", "why", "wie", "will", "wir", "with", "would", "yes",
    "you", "your",
];

pub(super) fn look(word: &str) -> Look {
    let bytes = word.as_bytes();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    // The commonest ids need none of the tests below.
    if digits >= 6 && bytes[0].is_ascii_alphabetic() && word.is_ascii() {
        return Look::Id;
    }
    // Scripts without spaces put a whole sentence, digits and all, into one "word".
    if !word.is_ascii() && !word.contains('_') {
        let other_letters = word.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).count();
        let ascii_letters = bytes.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
        if other_letters > ascii_letters.min(2) {
            let is_numbered = word.ends_with(|c: char| c.is_ascii_digit()) && !word.contains(',');
            return if is_numbered { Look::Code } else { Look::Word };
        }
    }
    // A tag, such as <unk_1>.
    if word.starts_with(['<', '[']) {
        return Look::Word;
    }
    if word.trim_matches('_').contains('_') {
        return if digits > 0 { Look::Id } else { Look::Code };
    }
    let extension = word.rsplit_once('.').and_then(|(_, rest)| rest.split([',', ';', '|']).next());
    if extension.is_some_and(|extension| is_among(AUDIO_EXTENSIONS, extension)) {
        return Look::Id;
    }
    if digits == 0 {
        let has_id_stem = word.split_once('-').is_some_and(|(stem, _)| is_id_stem(stem));
        return if has_id_stem { Look::Code } else { Look::Word };
    }
    if word.split('-').map(str::len).eq([4, 2, 2]) && digits == 8 {
        // A date.
        return Look::Number;
    }
    if word.len() >= 12 && digits >= 4 && digits < word.len() && !is_amount(word) {
        return Look::Id;
    }
    if is_amount(word.trim_end_matches(|c: char| c.is_ascii_alphabetic())) {
        let suffix = bytes.iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
        return if suffix <= 2 { Look::Number } else { Look::Code };
    }
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_padded = word[stem.len()..].starts_with('0') && word.len() - stem.len() > 1;
    let stem = stem.trim_end_matches(['-', '.']);
    if is_padded || is_id_stem(stem) { Look::Id } else { Look::Code }
}

fn is_amount(word: &str) -> bool {
    let is_mark = |c| matches!(c, '.' | ',' | ':' | '%' | '$' | '€' | '£' | '+' | '#' | '/' | ')');
    word.trim_start_matches('-').chars().all(|c| c.is_ascii_digit() || is_mark(c))
}

pub(super) fn is_id_stem(word: &str) -> bool {
    is_among(ID_STEMS, word)
}

pub(super) fn is_opener(word: &str) -> bool {
    is_among(OPENERS, word.trim_end_matches([',', '.', '!', '?']))
}

fn is_spoken_code(word: &str) -> bool {
    is_among(SPOKEN_STEMS, word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'))
}

pub(super) fn is_among(names: &[&str], word: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// Whether codes seem to come from one naming scheme, and so are not roads, vitamins or quarters.
pub(super) fn follow_a_scheme(codes: &[&str]) -> bool {
    let numbers = || {
        codes
            .iter()
            .filter_map(|code| code[stem(code).len()..].trim_start_matches('-').parse::<u64>().ok())
    };
    let span = numbers().max().unwrap_or(0) - numbers().min().unwrap_or(0);
    codes.len() > 1
        && span <= 2 * codes.len() as u64
        && codes.iter().all(|code| stem(code) == stem(codes[0]))
        && !codes.iter().all(|code| is_spoken_code(code))
}

/// What comes before a code's number.
pub(super) fn stem(code: &str) -> &str {
    code.split(|c: char| c.is_ascii_digit() || c == '_' || c == '-').next().unwrap_or(code)
}
