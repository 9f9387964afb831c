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
    /// How both sides are rewritten before they are compared.
    pub normalize: Normalize,
    /// Whether adjacent words on one side match one word that joins them on the other.
    pub merge_compounds: bool,
    /// Whether [`Unit::Char`] leaves out the spaces between words.
    pub ignore_spaces: bool,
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

impl Options {
    /// Refuses options that contradict each other. Scoring does so too.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        let fault = if self.ignore_spaces && self.unit != Unit::Char {
            "spaces can be ignored only where the unit is `char`; for words, merge compounds"
        } else if self.merge_compounds && self.unit == Unit::Char {
            "compounds cannot be merged where the unit is `char`; for characters, ignore spaces"
        } else if self.merge_compounds && self.optional_words {
            "compounds cannot be merged where words are optional"
        } else {
            return Ok(());
        };
        Err(Error::Conflict(fault))
    }
}

/// A way to rewrite text. The names `none`, `plain`, `whisper` and `whisper-basic` parse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Normalize {
    /// Text stays as it is written.
    #[default]
    None,
    /// Folds case, punctuation and kinds of quotes, in any script.
    Plain,
    /// Whisper's English normaliser, with its oddities. Published figures also need its
    /// [spellings](crate::Scorer::with_spellings).
    Whisper,
    /// Whisper's normaliser for other languages, which breaks words at combining marks.
    WhisperBasic,
}

impl Normalize {
    /// Every choice.
    pub const ALL: [Self; 4] = [Self::None, Self::Plain, Self::Whisper, Self::WhisperBasic];

    /// The name that parses.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Plain => "plain",
            Self::Whisper => "whisper",
            Self::WhisperBasic => "whisper-basic",
        }
    }
}

impl FromStr for Normalize {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("normaliser", name, &Self::ALL.map(|choice| (choice.name(), choice)))
    }
}

/// What a token is. The names `word`, `char` and `mixed` parse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A run of anything but Unicode white space.
    #[default]
    Word,
    /// A code point of a word, or the one space between two words.
    Char,
    /// A Han or kana character, or a word of any other script.
    Mixed,
}

impl Unit {
    /// Every choice.
    pub const ALL: [Self; 3] = [Self::Word, Self::Char, Self::Mixed];

    /// The name that parses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Word => "word",
            Self::Char => "char",
            Self::Mixed => "mixed",
        }
    }

    /// The short name of its error rate. `MER` is taken by the match error rate.
    pub fn rate_name(self) -> &'static str {
        match self {
            Self::Word => "WER",
            Self::Char => "CER",
            Self::Mixed => "MixER",
        }
    }

    /// What several of its tokens are called.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Word => "words",
            Self::Char => "characters",
            Self::Mixed => "tokens",
        }
    }

    /// What stands between two tokens of a text as it was compared.
    pub fn separator(self) -> &'static str {
        if self == Self::Char { "" } else { " " }
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("unit", name, &Self::ALL.map(|unit| (unit.name(), unit)))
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
