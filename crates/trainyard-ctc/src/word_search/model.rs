//! The seam between the search and a model of words, and the weights that join their scores.

use std::f64::consts::LN_10;
use std::hash::Hash;

use crate::Error;

/// A language model of whole words, such as an n-gram model, for a
/// [`WordSearch`](crate::WordSearch).
///
/// Scores are logarithms to base 10, as in ARPA files, and are held between -1,000 and 1,000. The
/// same question must always get the same answer.
pub trait WordModel: Send + Sync {
    /// What the model remembers. Hypotheses with equal states compete, so it should forget
    /// whatever cannot change a later score.
    type State: Clone + Eq + Hash + Send + Sync;

    /// Each word's id, its text, and its score without context. Marks such as `<s>` and `<unk>`
    /// are left out.
    fn words(&self) -> impl Iterator<Item = (u32, &str, f64)>;

    /// The score of an unknown word without context.
    fn unknown(&self) -> f64;

    /// The state at the start of a sentence.
    fn start(&self) -> Self::State;

    /// The state after a word, which is `None` if it is unknown, and that word's score.
    fn next(&self, state: &Self::State, word: Option<u32>) -> (Self::State, f64);

    /// The score for ending the sentence.
    fn end(&self, state: &Self::State) -> f64;
}

/// The model of a search that has none. No value of this type exists.
#[derive(Clone, Copy, Debug)]
pub enum NoWordModel {}

impl WordModel for NoWordModel {
    type State = ();

    fn words(&self) -> impl Iterator<Item = (u32, &str, f64)> {
        std::iter::empty()
    }

    fn unknown(&self) -> f64 {
        match *self {}
    }

    fn start(&self) {}

    fn next(&self, (): &(), _: Option<u32>) -> ((), f64) {
        match *self {}
    }

    fn end(&self, (): &()) -> f64 {
        match *self {}
    }
}

/// No score or weight is larger, so that sums of them stay finite.
pub(super) const LIMIT: f64 = 1000.0;

/// Keeps a model's score finite. NaN counts as the least score.
pub(super) fn bounded(score: f64) -> f64 {
    if score > -LIMIT { score.min(LIMIT) } else { -LIMIT }
}

/// How much a model counts beside the scores. The first three mean what they do in pyctcdecode.
///
/// Each word adds `alpha` × ln 10 × (log₁₀ P + an offset) + `beta`. The offset is
/// `unknown_offset` for an unknown word, and `letter_bonus` × its letters for a known one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// The weight of the model's log-probabilities, from 0 to 1,000.
    pub alpha: f64,
    /// The bonus for each word, from -1,000 to 1,000.
    pub beta: f64,
    /// What is added to the log₁₀ probability of an unknown word, from -1,000 to 0.
    pub unknown_offset: f64,
    /// What is added to that of a known word for each of its letters, from 0 to 1,000. It keeps
    /// the model from dropping words and running them together. pyctcdecode's rule has 0.
    pub letter_bonus: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self { alpha: 0.6, beta: 1.0, unknown_offset: -7.0, letter_bonus: 0.5 }
    }
}

impl Weights {
    pub(super) fn check(self) -> Result<Self, Error> {
        check_setting("alpha", self.alpha, 0.0, LIMIT)?;
        check_setting("beta", self.beta, -LIMIT, LIMIT)?;
        check_setting("the offset for unknown words", self.unknown_offset, -LIMIT, 0.0)?;
        check_setting("the bonus for letters", self.letter_bonus, 0.0, LIMIT)?;
        Ok(self)
    }

    /// What one of the model's scores adds to a hypothesis.
    #[inline]
    pub(super) fn scale(&self, score: f64) -> f64 {
        self.alpha * LN_10 * score
    }
}

/// What a [`WordSearch`](crate::WordSearch) passes over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pruning {
    /// The most hypotheses that are kept after a frame, from 1 to a million.
    pub width: usize,
    /// Hypotheses more than this far below the best are dropped. It is at least 0.
    pub margin: f64,
    /// Classes with a lower log-probability are not tried, unless they are the frame's best. It
    /// is at most 0.
    pub token_floor: f64,
}

impl Default for Pruning {
    fn default() -> Self {
        Self { width: 100, margin: 10.0, token_floor: -5.0 }
    }
}

impl Pruning {
    /// Follows only each frame's best class, as [`greedy`](crate::greedy()) does.
    pub const GREEDY: Self = Self { width: 1, margin: 0.0, token_floor: 0.0 };

    pub(super) fn check(self) -> Result<Self, Error> {
        if !(1..=crate::beam::MAX_WIDTH).contains(&self.width) {
            return Err(Error::InvalidBeamWidth { width: self.width });
        }
        check_setting("the beam's margin", self.margin, 0.0, f64::INFINITY)?;
        check_setting("the floor for tokens", self.token_floor, f64::NEG_INFINITY, 0.0)?;
        Ok(self)
    }
}

pub(super) fn check_setting(
    name: &'static str,
    value: f64,
    least: f64,
    most: f64,
) -> Result<(), Error> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::InvalidSetting { name, value, least, most })
}
