//! Words and phrases that stand for others.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::words;
use crate::Error;

/// Each word of a text may begin a phrase, so this bounds the time that it takes.
const MAX_PHRASE_WORDS: usize = 32;

#[derive(Debug)]
pub(super) struct Spellings {
    phrases: HashMap<Box<str>, Entry>,
    summary: Summary,
}

/// What is known of the first words of a phrase, or of all of them.
#[derive(Debug, Default)]
struct Entry {
    replacement: Option<String>,
    goes_on: bool,
}

/// Enough to name a list of spellings, and to tell it from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Summary {
    pub pairs: usize,
    fingerprint: u64,
}

impl Spellings {
    /// The two functions give each side of a pair the form that it has in a text.
    pub fn new(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
        phrase_of: impl Fn(&str) -> String,
        replacement_of: impl Fn(&str) -> String,
    ) -> Result<Self, Error> {
        let mut phrases = HashMap::<Box<str>, Entry>::default();
        let mut summary = Summary::default();
        for (index, (written, replacement)) in pairs.into_iter().enumerate() {
            let written = written.as_ref();
            let invalid = |fault| Err(Error::Spelling { index, word: written.to_owned(), fault });
            summary.pairs += 1;
            if written.trim().is_empty() {
                return invalid("is empty".to_owned());
            }
            // Whisper's table lists words that its normaliser removes, but that `5mm` brings back.
            let phrase = match written.split_whitespace().any(|word| phrase_of(word).is_empty()) {
                true => replacement_of(written),
                false => phrase_of(written),
            };
            let replacement = replacement_of(replacement.as_ref());
            if words::count(&phrase) > MAX_PHRASE_WORDS {
                return invalid(format!("is over the limit of {MAX_PHRASE_WORDS} words"));
            }
            for (end, _) in phrase.match_indices(' ') {
                phrases.entry(phrase[..end].into()).or_default().goes_on = true;
            }
            let hash = FixedState::default().hash_one((&phrase, &replacement));
            match &mut phrases.entry(phrase.into()).or_default().replacement {
                Some(earlier) if *earlier == replacement => {}
                Some(earlier) => {
                    return invalid(format!(
                        "cannot become {replacement:?}, since an earlier pair makes it {earlier:?}"
                    ));
                }
                vacant => {
                    *vacant = Some(replacement);
                    summary.fingerprint ^= hash;
                }
            }
        }
        Ok(Self { phrases, summary })
    }

    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// Respells text with single spaces, unless nothing in it is listed.
    pub fn apply(&self, text: &str) -> Option<String> {
        let mut new = String::new();
        // All before this is in `new`.
        let mut done = 0;
        words::for_each(text, |word| {
            if word.start >= done
                && let Some((end, replacement)) = self.longest(text, word.start, word.end)
            {
                new.push_str(&text[done..word.start]);
                new.push_str(replacement);
                // A word that becomes nothing takes its space along.
                done = text.len().min(end + usize::from(replacement.is_empty()));
            }
        });
        (done > 0).then(|| {
            new.push_str(&text[done..]);
            new.truncate(new.trim_end_matches(' ').len());
            new
        })
    }

    /// The end and the replacement of the longest phrase that begins with a word.
    #[inline(always)]
    fn longest(&self, text: &str, start: usize, mut end: usize) -> Option<(usize, &str)> {
        let mut longest = None;
        while let Some(entry) = self.phrases.get(&text[start..end]) {
            longest = entry.replacement.as_deref().map(|found| (end, found)).or(longest);
            if !entry.goes_on || end == text.len() {
                break;
            }
            end = text[end + 1..].find(' ').map_or(text.len(), |length| end + 1 + length);
        }
        longest
    }
}
