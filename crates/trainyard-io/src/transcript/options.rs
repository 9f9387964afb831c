//! What a caller can say about transcripts, so that it need not be worked out.

use std::fmt;
use std::str::FromStr;

use crate::Position;

/// How to read transcripts. An `Option<Format>` converts to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The format of all the files. By default each is told from its content.
    pub format: Option<Format>,
    /// The field or column that holds a reference's text. `a.b` is the field `b` of the object `a`.
    pub reference_field: Option<String>,
    /// Those that hold a hypothesis's text. Each makes a transcript of each file of hypotheses.
    pub hypothesis_fields: Vec<String>,
    /// The one that holds the id, in every file that has fields.
    pub id_field: Option<String>,
    /// The one of the references that holds their [groups](super::Transcript::groups).
    pub group_field: Option<String>,
}

impl Options {
    pub(super) fn names_of(&self, field: Field) -> &[String] {
        match field {
            Field::Reference => self.reference_field.as_slice(),
            Field::Hypothesis => &self.hypothesis_fields,
            Field::Id => self.id_field.as_slice(),
            Field::Group => self.group_field.as_slice(),
        }
    }

    pub(super) fn given_names(&self) -> impl Iterator<Item = &String> {
        Field::ALL.into_iter().flat_map(|field| self.names_of(field))
    }
}

impl From<Option<Format>> for Options {
    fn from(format: Option<Format>) -> Self {
        Self { format, ..Self::default() }
    }
}

/// One of the fields that the [`Options`] can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The text of a reference.
    Reference,
    /// The text of a hypothesis.
    Hypothesis,
    /// The id.
    Id,
    /// The group.
    Group,
}

impl Field {
    pub(super) const ALL: [Self; 4] = [Self::Reference, Self::Hypothesis, Self::Id, Self::Group];
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reference => "reference",
            Self::Hypothesis => "hypothesis",
            Self::Id => "id",
            Self::Group => "group",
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
    /// A table whose first line names its columns, which needs the feature `table`.
    Csv,
    /// Apache Parquet, which needs the feature `parquet`.
    Parquet,
}

impl Format {
    const ALL: [Self; 6] =
        [Self::Kaldi, Self::Trn, Self::JsonLines, Self::Lines, Self::Csv, Self::Parquet];

    /// Where the utterance with this number is. Parquet has rows, and no lines.
    pub(super) fn position(self, line: u64) -> Position {
        if self == Self::Parquet { Position::Row(line) } else { Position::Line(line) }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kaldi => "kaldi",
            Self::Trn => "trn",
            Self::JsonLines => "jsonl",
            Self::Lines => "lines",
            Self::Csv => "csv",
            Self::Parquet => "parquet",
        })
    }
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let format = Self::ALL.into_iter().find(|f| f.to_string().eq_ignore_ascii_case(name));
        format.ok_or("expected kaldi, trn, jsonl, lines, csv or parquet")
    }
}
