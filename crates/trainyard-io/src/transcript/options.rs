//! What a caller can say about transcripts, so that it need not be worked out.

use std::fmt;
use std::str::FromStr;

/// How to read transcripts. An `Option<Format>` converts to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The format of all the files. By default each is told from its content.
    pub format: Option<Format>,
    /// The JSON field that holds a reference's text. `a.b` is the field `b` of the object `a`.
    pub reference_field: Option<String>,
    /// The JSON field that holds a hypothesis's text.
    pub hypothesis_field: Option<String>,
    /// The JSON field that holds the id, in every file of JSON Lines.
    pub id_field: Option<String>,
}

impl Options {
    pub(super) fn name_of(&self, field: Field) -> Option<&str> {
        match field {
            Field::Reference => self.reference_field.as_deref(),
            Field::Hypothesis => self.hypothesis_field.as_deref(),
            Field::Id => self.id_field.as_deref(),
        }
    }
}

impl From<Option<Format>> for Options {
    fn from(format: Option<Format>) -> Self {
        Self { format, ..Self::default() }
    }
}

/// One of the JSON fields that the [`Options`] can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The text of a reference.
    Reference,
    /// The text of a hypothesis.
    Hypothesis,
    /// The id.
    Id,
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reference => "reference",
            Self::Hypothesis => "hypothesis",
            Self::Id => "id",
        })
    }
}

/// How a transcript is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `id word word ...`
    Kaldi,
    /// `word word ... (id)`, with `;;` comments. Ids match whatever their ASCII case.
    Trn,
    /// An object a line, with `text` and, optionally, `id`.
    JsonLines,
    /// A sentence a line, matched by line number. An empty line is a silent utterance.
    Lines,
}

impl Format {
    const ALL: [Self; 4] = [Self::Kaldi, Self::Trn, Self::JsonLines, Self::Lines];
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kaldi => "kaldi",
            Self::Trn => "trn",
            Self::JsonLines => "jsonl",
            Self::Lines => "lines",
        })
    }
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let format = Self::ALL.into_iter().find(|f| f.to_string().eq_ignore_ascii_case(name));
        format.ok_or("expected kaldi, trn, jsonl or lines")
    }
}
