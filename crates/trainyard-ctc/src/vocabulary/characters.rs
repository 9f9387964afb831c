//! A vocabulary for training, made from the texts themselves.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use unicode_normalization::UnicodeNormalization;

use super::{Vocabulary, VocabularyOptions, WordBoundary, detect};

impl Vocabulary {
    /// `<blank>`, `<space>`, and then the characters of `texts` in the order of their codes. A word
    /// in brackets, such as `<unk>` or `[noise]`, is one token.
    ///
    /// ```
    /// let vocabulary = trainyard_ctc::Vocabulary::of_characters(["ba [noise]", "a"]);
    /// assert_eq!(vocabulary.tokens(), ["<blank>", "<space>", "[noise]", "a", "b"]);
    /// assert_eq!(vocabulary.labels("ab [noise]")?, [3, 4, 1, 2]);
    /// # Ok::<(), trainyard_ctc::Error>(())
    /// ```
    pub fn of_characters<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        const OWN: [&str; 2] = ["<blank>", "<space>"];
        let mut words = HashSet::with_hasher(foldhash::fast::FixedState::default());
        words.extend(texts.into_iter().flat_map(str::split_whitespace));
        let mut tokens = BTreeSet::new();
        for word in words {
            // A silent name would spell nothing, and so could not be found in a text.
            if detect::bracketed(word) && !detect::is_silent(word) && !OWN.contains(&word) {
                tokens.insert(word.to_owned());
            } else {
                tokens.extend(word.nfc().map(String::from));
            }
        }
        let boundary = Some(WordBoundary::Separator(1));
        let tokens = OWN.map(String::from).into_iter().chain(tokens);
        Self::with_options(tokens, VocabularyOptions { blank: Some(0), boundary })
            .expect("the blank and the separator are tokens")
    }
}
