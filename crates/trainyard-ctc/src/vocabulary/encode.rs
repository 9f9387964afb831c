//! Spelling text with a vocabulary's tokens.

use unicode_normalization::UnicodeNormalization;

use super::{Vocabulary, WordBoundary};
use crate::{Error, Float, Scores, best_path};

/// Punctuation that is not read aloud. Signs such as `%` and `&` are, and `[noise]` is no word.
const UNSPOKEN: &str = ".,;:!?\"()-‐‑–—…“”„«»‹›¿¡、。，；：！？（）「」『』《》،؛؟।";
const TYPESET_APOSTROPHES: [char; 3] = ['‘', '’', 'ʼ'];

impl Vocabulary {
    /// The labels that spell `text`, as a target for the loss or forced alignment.
    ///
    /// Words are split at any white space, and each takes the fewest tokens that spell it. Letter
    /// case is converted if the vocabulary has only one, and accents are composed or decomposed
    /// to suit it. Anything else that it lacks is an [`Error::Unspellable`], never dropped.
    pub fn labels(&self, text: &str) -> Result<Vec<usize>, Error> {
        let mut labels = Vec::with_capacity(text.len());
        text.split_whitespace().try_for_each(|word| self.push_word(word, &mut labels))?;
        Ok(labels)
    }

    /// Checks that [`align`](Self::align) can spell `word`.
    pub fn check_spoken(&self, word: &str) -> Result<(), Error> {
        self.push_spoken(word, &mut Vec::new())
    }

    /// What a class spells, without the marks of a word's start and end.
    pub(crate) fn letters(&self, class: usize) -> &[u8] {
        self.spellings[class].trim_ascii()
    }

    /// Whether a word begins with this class, and whether one ends with it.
    pub(crate) fn word_marks(&self, class: usize) -> (bool, bool) {
        let spelling = &self.spellings[class];
        (spelling.starts_with(b" "), spelling.ends_with(b" "))
    }

    /// Of two tokens that end words, a model has usually learned only one.
    pub(crate) fn prefer_separator<F: Float>(
        &self,
        scores: Scores<'_, F>,
        labels: &mut [usize],
    ) -> Result<(), Error> {
        let (Some(bar), WordBoundary::Separator(space)) = (self.bar, self.boundary) else {
            return Ok(());
        };
        let path = best_path(scores)?;
        let count = |id| path.iter().filter(|&&class| class == id).count();
        if count(bar) > count(space) {
            labels.iter_mut().filter(|label| **label == space).for_each(|label| *label = bar);
        }
        Ok(())
    }

    /// Appends a word as it is spoken, which is without the punctuation that no token spells.
    pub(crate) fn push_spoken(&self, word: &str, labels: &mut Vec<usize>) -> Result<(), Error> {
        let start = labels.len();
        if self.push_word(word, labels).is_ok() {
            return Ok(());
        }
        labels.truncate(start);
        let lacks = |mark: char| !self.ids.contains_key(mark.encode_utf8(&mut [0; 4]).as_bytes());
        let plain = word.replace(TYPESET_APOSTROPHES, "'");
        let plain = plain.replace(|mark| mark == '\'' && lacks(mark), "");
        let parts = plain.split(|mark| UNSPOKEN.contains(mark) && lacks(mark));
        let spelt =
            parts.filter(|part| !part.is_empty()).try_for_each(|part| self.push_word(part, labels));
        spelt.map_err(|error| match error {
            Error::Unspellable { character, .. } => {
                Error::Unspellable { word: word.to_owned(), character }
            }
            other => other,
        })
    }

    fn push_word(&self, word: &str, labels: &mut Vec<usize>) -> Result<(), Error> {
        if let WordBoundary::Separator(separator) = self.boundary
            && !labels.is_empty()
        {
            labels.push(separator);
        }
        self.spell_any_form(word, labels)
    }

    fn spell_any_form(&self, word: &str, labels: &mut Vec<usize>) -> Result<(), Error> {
        // A name such as `<unk>` keeps its case.
        if word.starts_with(['<', '[']) && self.spell(word, labels).is_ok() {
            return Ok(());
        }
        let mut spell = |form: &str| {
            self.spell(&String::from_iter(form.nfc()), labels).or_else(|character| {
                self.spell(&String::from_iter(form.nfd()), labels).map_err(|_| character)
            })
        };
        let usual = self.case.map_or_else(|| word.to_owned(), |case| case.convert(word));
        let Err(character) = spell(&usual) else { return Ok(()) };
        let others = self.case.map(|case| case.convert_otherwise(word)).unwrap_or_default();
        if others.iter().any(|form| spell(form).is_ok()) {
            return Ok(());
        }
        Err(Error::Unspellable { word: word.to_owned(), character })
    }

    /// Appends the fewest labels that spell `word`, or returns the character that none gets past.
    fn spell(&self, word: &str, labels: &mut Vec<usize>) -> Result<(), char> {
        let (before, after) = match self.boundary {
            WordBoundary::Pieces | WordBoundary::WordPieces => (" ", ""),
            WordBoundary::EveryToken => (" ", " "),
            WordBoundary::Separator(_) | WordBoundary::Unmarked => ("", ""),
        };
        let text = [before, word, after].concat();
        // For each length of the text's start: how many tokens spell it, and the last of them.
        let mut best: Vec<Option<(usize, usize)>> = vec![None; text.len() + 1];
        best[0] = Some((0, 0));
        let mut reached = 0;
        for start in 0..text.len() {
            let Some((count, _)) = best[start] else { continue };
            reached = start;
            for (length, best) in (1..=self.longest).zip(&mut best[start + 1..]) {
                if let Some(&id) = self.ids.get(&text.as_bytes()[start..][..length])
                    && best.is_none_or(|(fewest, _)| count < fewest)
                {
                    *best = Some((count + 1, id));
                }
            }
        }
        let (first, mut end) = (labels.len(), text.len());
        while end > 0 {
            let Some((_, id)) = best[end] else {
                let stuck = word.floor_char_boundary(reached.saturating_sub(before.len()));
                return Err(word[stuck..].chars().next().unwrap_or(' '));
            };
            labels.push(id);
            end -= self.spellings[id].len();
        }
        labels[first..].reverse();
        Ok(())
    }
}
