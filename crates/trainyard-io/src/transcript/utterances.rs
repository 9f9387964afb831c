//! A transcript once it is read.

use std::path::{Path, PathBuf};

use super::options::Format;
use crate::Place;

/// One utterance of a [`Transcript`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Utterance<'a> {
    /// Its id or, in a file without ids, its position counted from 1.
    pub id: &'a str,
    /// Its words as written, trimmed. trn's alternatives are left in place.
    pub text: &'a str,
    /// Its line in the file, or its row in Parquet, counted from 1.
    pub line: u64,
}

/// The utterances of a file, in its order. No two share an id.
#[derive(Clone, Debug)]
pub struct Transcript {
    path: PathBuf,
    format: Format,
    has_ids: bool,
    /// The file's lines, and after them the ids and texts that do not stand there as they are.
    buffer: String,
    spans: Vec<Span>,
    labels: Labels,
}

/// What records say besides their ids and texts.
#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    /// The name of the texts' field.
    pub field: Option<String>,
    pub speakers: Option<Vec<String>>,
    pub groups: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug)]
struct Span {
    /// Where the id and the text are in the buffer. The limits on lines keep the `u32`s in range.
    starts: [usize; 2],
    lengths: [u32; 2],
    line: u32,
}

impl Transcript {
    /// The file's name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The format that it was read in.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether the ids come from the file. If not, utterances are matched by position.
    pub fn has_ids(&self) -> bool {
        self.has_ids
    }

    /// The speaker of each utterance, if the file names speakers. It is empty where one has none.
    pub fn speakers(&self) -> Option<&[String]> {
        self.labels.speakers.as_deref()
    }

    /// The group of each utterance of a reference, if the options named their field.
    pub fn groups(&self) -> Option<&[String]> {
        self.labels.groups.as_deref()
    }

    /// The field or column that the texts are from, if the file has fields.
    pub fn field(&self) -> Option<&str> {
        self.labels.field.as_deref()
    }

    /// The place of an [`Utterance::line`], for messages.
    pub fn place(&self, line: u64) -> Place {
        Place::new(&self.path, self.format.position(line))
    }

    pub(super) fn with_labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    pub(super) fn truncate(&mut self, utterances: usize) {
        self.spans.truncate(utterances);
        for names in [&mut self.labels.speakers, &mut self.labels.groups].into_iter().flatten() {
            names.truncate(utterances);
        }
    }

    /// The utterances.
    pub fn utterances(&self) -> impl ExactSizeIterator<Item = Utterance<'_>> + Clone {
        self.spans.iter().map(|&Span { starts, lengths, line }| {
            let part = |at: usize| &self.buffer[starts[at]..starts[at] + lengths[at] as usize];
            Utterance { id: part(0), text: part(1), line: line.into() }
        })
    }
}

/// Gathers utterances without copying the ids and texts that are slices of a file's lines.
#[derive(Default)]
pub(super) struct Gathered {
    added: String,
    spans: Vec<Span>,
}

impl Gathered {
    pub fn with_capacity(utterances: usize) -> Self {
        Self { added: String::new(), spans: Vec::with_capacity(utterances) }
    }

    /// Without an id, an utterance is known by its position.
    pub fn push(&mut self, lines: &str, line: u64, id: Option<&str>, text: &str) {
        let position;
        let id = match id {
            Some(id) => id,
            None => {
                position = (self.spans.len() + 1).to_string();
                &position
            }
        };
        let starts = [id, text].map(|part| self.start_of(lines, part));
        let lengths = [id, text].map(|part| part.len() as u32);
        self.spans.push(Span { starts, lengths, line: line as u32 });
    }

    fn start_of(&mut self, lines: &str, part: &str) -> usize {
        if lines.as_bytes().as_ptr_range().contains(&part.as_ptr()) {
            return part.as_ptr().addr() - lines.as_ptr().addr();
        }
        let start = lines.len() + self.added.len();
        self.added.push_str(part);
        start
    }

    /// `lines` are those that each [`push`](Self::push) was given.
    pub fn finish(self, lines: String, path: PathBuf, format: Format, has_ids: bool) -> Transcript {
        let buffer = lines + &self.added;
        Transcript { path, format, has_ids, buffer, spans: self.spans, labels: Labels::default() }
    }
}
