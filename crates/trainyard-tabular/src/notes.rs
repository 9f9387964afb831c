//! What a user should hear of a job that succeeded.

use std::fmt;

use trainyard_io::Place;

/// Something that was done to a table, or that its owner may not have meant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Note {
    /// Cells held a category that the model does not list.
    Unseen { table: Place, column: String, rows: usize },
    /// A column of ids or free text is no feature.
    LeftOut { table: Place, column: String, different: usize, rows: usize },
    /// Two categories differ only as typing slips do. `others` counts further such pairs.
    Lookalikes { table: Place, column: String, spellings: [String; 2], others: usize },
    /// The validation table lacks the weight column.
    Unweighted { table: Place, column: String },
    /// The model does not say what its numbers are, so times went in as they are stored.
    StoredTimes { table: Place, column: String },
    /// The labels are dates or durations, which the model predicts as numbers of this `unit`.
    TimeLabels { table: Place, column: String, unit: &'static str },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unseen { table, column, rows } => write!(
                f,
                "{table}: {column:?} has a category that the model does not know in {rows} row(s), \
                 taken as missing"
            ),
            Self::LeftOut { table, column, different, rows } => write!(
                f,
                "{table}: {column:?} is left out, since its {rows} cells hold {different} different \
                 texts, as ids or free text do"
            ),
            Self::Lookalikes { table, column, spellings: [first, second], others } => {
                write!(
                    f,
                    "{table}: {column:?} has both {first:?} and {second:?}, as two categories"
                )?;
                if *others > 0 {
                    write!(f, ", and {others} more such pair(s)")?;
                }
                Ok(())
            }
            Self::Unweighted { table, column } => {
                write!(f, "{table}: there is no column {column:?}, so validation is unweighted")
            }
            Self::StoredTimes { table, column } => write!(
                f,
                "{table}: the model does not record the unit of {column:?}, so its stored integers \
                 are used; they must have the unit that they had in training"
            ),
            Self::TimeLabels { table, column, unit } => {
                write!(f, "{table}: {column:?} is learned and predicted as {unit}")
            }
        }
    }
}

/// Notes in the order in which they arose, each said once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes(Vec<Note>);

impl Notes {
    /// The notes.
    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.0.iter()
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a note. Counts of unseen categories in one column add up.
    pub fn push(&mut self, note: Note) {
        for earlier in &mut self.0 {
            match (earlier, &note) {
                (
                    Note::Unseen { table, column, rows },
                    Note::Unseen { table: other_table, column: other_column, rows: more },
                ) if column == other_column && table == other_table => return *rows += more,
                (earlier, note) if earlier == note => return,
                _ => {}
            }
        }
        self.0.push(note);
    }

    /// Adds the notes of another table or chunk.
    pub fn append(&mut self, more: Self) {
        more.0.into_iter().for_each(|note| self.push(note));
    }
}
