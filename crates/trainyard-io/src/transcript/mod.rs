//! Transcripts as Kaldi text, trn, JSON Lines or bare lines.
//!
//! ```
//! use trainyard_io::{Input, transcript};
//!
//! let reference = Input::from_bytes("ref", "utt1 good morning\nutt2 thank you\n")?;
//! let hypothesis = Input::from_bytes("hyp", "utt2 thank ewe\nutt1 good morning\n")?;
//! let (reference, hypotheses) = transcript::read_set(reference, [hypothesis], None)?;
//! assert_eq!(reference.format(), transcript::Format::Kaldi);
//! let first = hypotheses[0].utterances().next().unwrap();
//! assert_eq!((first.id, first.text), ("utt2", "thank ewe"));
//! # Ok::<(), trainyard_io::Error>(())
//! ```

mod columns;
mod detect;
mod first_word;
mod ids;
mod parse;

use std::fmt;
use std::io::Write;
use std::iter;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use parse::{RawFile, Role};

use crate::error::{Place, Result};
use crate::{IntoInput, Output};

/// How a transcript is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// One utterance of a [`Transcript`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Utterance<'a> {
    /// Its id or, in a file without ids, its position counted from 1.
    pub id: &'a str,
    /// Its words as written, trimmed. trn's alternatives are left in place.
    pub text: &'a str,
    /// Its line in the file, counted from 1.
    pub line: u64,
}

/// The utterances of a file, in its order. No two share an id.
#[derive(Clone, Debug)]
pub struct Transcript {
    path: PathBuf,
    format: Format,
    has_ids: bool,
    /// The file's lines, and after them any ids and texts that do not stand there as they are.
    buffer: String,
    spans: Vec<Span>,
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

    /// The utterances.
    pub fn utterances(&self) -> impl ExactSizeIterator<Item = Utterance<'_>> + Clone {
        self.spans.iter().map(|&Span { starts, lengths, line }| {
            let part = |at: usize| &self.buffer[starts[at]..starts[at] + lengths[at] as usize];
            Utterance { id: part(0), text: part(1), line: line.into() }
        })
    }
}

/// Reads one transcript. With `format` `None` it is worked out from the content, or the error is
/// [`AmbiguousFormat`](crate::Error::AmbiguousFormat).
pub fn read(input: impl IntoInput, format: Option<Format>) -> Result<Transcript> {
    read_for_keys(input, format, [])
}

/// Like [`read`], for the text of utterances whose keys are known from elsewhere, such as from an
/// archive of scores. Lines that begin with those keys are Kaldi text, however the keys look.
pub fn read_for_keys<'a>(
    input: impl IntoInput,
    format: Option<Format>,
    keys: impl IntoIterator<Item = &'a str>,
) -> Result<Transcript> {
    let file = RawFile::read(input.into_input()?)?;
    let format = match format {
        Some(format) => format,
        None => detect::formats(std::slice::from_ref(&file), keys)?[0],
    };
    file.parse(format, Role::Reference)
}

/// Reads a reference and its hypotheses, using all of them as evidence of the format.
///
/// With `format` `None`, files with ids may differ in format. If it stays in doubt whether first
/// words are ids, the error is [`AmbiguousFormat`](crate::Error::AmbiguousFormat). Files without
/// ids must be equally long, so that their positions match as ids do.
pub fn read_set(
    reference: impl IntoInput,
    hypotheses: impl IntoIterator<Item = impl IntoInput>,
    format: Option<Format>,
) -> Result<(Transcript, Vec<Transcript>)> {
    let mut files = vec![RawFile::read(reference.into_input()?)?];
    for hypothesis in hypotheses {
        let input = hypothesis.into_input()?;
        if input.path() == Path::new("-") && files.iter().any(|file| file.path == input.path()) {
            return Err(input.place().malformed("standard input can stand for only one file"));
        }
        files.push(RawFile::read(input)?);
    }
    let formats = match format {
        Some(format) => vec![format; files.len()],
        None => detect::formats(&files, [])?,
    };
    if formats[0] == Format::JsonLines {
        ids::check_json_order(&files[0], &files[1..])?;
    }
    let roles = iter::once(Role::Reference).chain(iter::repeat(Role::Hypothesis));
    let parsed = files.into_iter().zip(formats).zip(roles);
    let mut set: Vec<_> =
        parsed.map(|((file, format), role)| file.parse(format, role)).collect::<Result<_>>()?;
    ids::line_up(&mut set)?;
    Ok((set.remove(0), set))
}

/// Writes an utterance as a line of Kaldi text. Any whitespace in `text` becomes single spaces.
pub fn write_kaldi_line(output: &mut Output, id: &str, text: &str) -> Result<()> {
    if id.is_empty() || id.contains(char::is_whitespace) {
        return Err(Place::entry(output.path(), id).malformed("an id must be one word"));
    }
    output.put(id.as_bytes())?;
    let written = text.split_whitespace().try_for_each(|word| write!(output, " {word}"));
    written.map_err(|cause| output.error(cause))?;
    output.put(b"\n")
}
