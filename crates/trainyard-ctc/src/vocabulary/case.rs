//! Converting a word to the only letter case that a vocabulary has.

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Case {
    Upper,
    Lower,
}

impl Case {
    /// The word by Unicode's rules, which know no language.
    pub fn convert(self, word: &str) -> String {
        match self {
            Self::Upper => word.to_uppercase(),
            Self::Lower => word.to_lowercase(),
        }
    }

    /// The word by other rules in use, likeliest first.
    pub fn convert_otherwise(self, word: &str) -> Vec<String> {
        let word = String::from_iter(word.nfc());
        match self {
            // Turkish and its kin pair İ with i, and I with ı.
            Self::Upper => vec![word.replace('i', "İ").to_uppercase()],
            Self::Lower => vec![
                word.replace('İ', "i").replace('I', "ı").to_lowercase(),
                // Case folding keeps no dot apart, and has one sigma.
                word.replace('İ', "i").to_lowercase().replace('ς', "σ"),
            ],
        }
    }
}
