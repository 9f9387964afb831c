//! How a model's words are written.
//!
//! Words count by their probability, so that a few odd ones in a large model decide nothing.

use trainyard_score::is_unspaced;

use super::model::{WordModel, bounded};
use crate::vocabulary::Case;
use crate::{Error, WordBoundary};

/// Punctuation that stands beside words. An apostrophe is part of its word.
pub(super) const MARKS: &str = ".,;:!?\"()-–—…“”„«»¿¡、。，；：！？（）،؛؟।";

/// A kind of word counts from this share. Ordinary text has capitals in a tenth of its words, a
/// text of tokens has a boundary in a sixth, and half of all Chinese words are long.
const COMMON: f64 = 0.05;
/// Text with punctuation has a stop or a comma on one word in twenty.
const COMMON_MARK: f64 = 0.01;
/// Chinese that is cut into characters may still have some long words in Latin letters.
const MOST_LONG: f64 = 0.2;

/// The summed probability of each kind of word. Without a model there are none.
#[derive(Default)]
pub(super) struct Census {
    all: f64,
    with_upper: f64,
    with_lower: f64,
    with_mark: Vec<(char, f64)>,
    /// Tokens that mark a boundary, such as `▁the` and `|`.
    boundaries: f64,
    /// Words of several letters, and those of them in a script without spaces.
    long: f64,
    long_unspaced: f64,
}

impl Census {
    pub fn of(model: &impl WordModel) -> Self {
        let with_mark = MARKS.chars().map(|mark| (mark, 0.0)).collect();
        let mut census = Self { with_mark, ..Self::default() };
        for (_, word, score) in model.words() {
            // A name such as `[NOISE]` says nothing of the spelling.
            if !word.starts_with(['<', '[']) {
                census.add(word, libm::exp10(bounded(score)));
            }
        }
        census
    }

    fn add(&mut self, word: &str, probability: f64) {
        let share = |is_of_kind: bool| if is_of_kind { probability } else { 0.0 };
        let letters = word.chars().filter(|letter| letter.is_alphanumeric()).count();
        self.all += probability;
        self.with_upper += share(word.contains(char::is_uppercase));
        self.with_lower += share(word.contains(char::is_lowercase));
        self.boundaries += share(word == "|" || word.starts_with('▁') || word.starts_with("##"));
        self.long += share(letters > 1);
        self.long_unspaced += share(letters > 1 && !word.is_ascii() && word.contains(is_unspaced));
        if letters > 0 && letters < word.chars().count() {
            for (mark, sum) in &mut self.with_mark {
                *sum += share(word.contains(*mark));
            }
        }
    }

    /// Refuses a model whose words a search would hardly ever see.
    pub fn check(&self, boundary: WordBoundary) -> Result<(), Error> {
        if boundary != WordBoundary::EveryToken && self.boundaries > COMMON * self.all {
            return Err(Error::ModelOfTokens);
        }
        if boundary == WordBoundary::Unmarked && self.long > MOST_LONG * self.all {
            return Err(Error::ModelOfUnmarkedWords);
        }
        Ok(())
    }

    /// The model's letter case, if it has only one.
    pub fn case(&self) -> Option<Case> {
        if self.with_lower < COMMON * self.with_upper {
            Some(Case::Upper)
        } else if self.with_upper < COMMON * self.with_lower {
            Some(Case::Lower)
        } else {
            None
        }
    }

    /// Whether this punctuation is part of the model's words.
    pub fn has_mark(&self, mark: char) -> bool {
        self.with_mark.iter().any(|&(one, sum)| one == mark && sum > COMMON_MARK * self.all)
    }

    /// Whether a script without spaces has been cut into words, rather than into characters.
    pub fn has_unspaced_words(&self) -> bool {
        self.long_unspaced > COMMON * self.all
    }
}
