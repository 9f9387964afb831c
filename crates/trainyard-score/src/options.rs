//! How text is read, compared and matched.

use std::str::FromStr;

use crate::error::choose;
use crate::{Error, Rules};

/// The settings of a [`Scorer`](crate::Scorer). The default scores words as Kaldi does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The costs, and which alignment wins a tie.
    pub rules: Rules,
    /// What a token is.
    pub unit: Unit,
    /// Whether to apply Unicode case folding to text and ids.
    pub ignore_case: bool,
    /// Whether `(uh)` stands for `uh`, and needs no partner on the other side, as with `sclite -D`.
    pub optional_words: bool,
    /// How references are written.
    pub reference_syntax: Syntax,
    /// How hypotheses are written. They cannot offer alternatives in either syntax.
    pub hypothesis_syntax: Syntax,
    /// What to do with a reference whose id no hypothesis has.
    pub missing: Missing,
    /// What to do with a hypothesis whose id no reference has.
    pub extra: Surplus,
    /// What to do with a transcript whose id an earlier one on the same side has.
    pub duplicates: Surplus,
}

/// What a token is. The names `word` and `char` parse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A run of anything but Unicode white space.
    #[default]
    Word,
    /// A code point of a word, or the one space between two words.
    Char,
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("unit", name, &[("word", Self::Word), ("char", Self::Char)])
    }
}

/// Which marks in a text have a meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// None: braces and slashes are text.
    #[default]
    Plain,
    /// sclite's trn: `{ a / b c }` offers alternatives, `@` is no word, and ids match whatever
    /// their ASCII case.
    Trn,
}

/// What to do when a hypothesis is missing. The names `error`, `skip` and `empty` parse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// Refuse to score: Kaldi's `strict` mode.
    #[default]
    Error,
    /// Leave the reference out: Kaldi's `present` mode.
    Skip,
    /// Count the whole reference as deleted: Kaldi's `all` mode.
    Empty,
}

impl FromStr for Missing {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let choices = [("error", Self::Error), ("skip", Self::Skip), ("empty", Self::Empty)];
        choose("policy", name, &choices)
    }
}

/// What to do with a transcript too many. The names `error` and `skip` parse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Surplus {
    /// Refuse to score.
    #[default]
    Error,
    /// Leave it out, and list it in the report.
    Skip,
}

impl FromStr for Surplus {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("policy", name, &[("error", Self::Error), ("skip", Self::Skip)])
    }
}
