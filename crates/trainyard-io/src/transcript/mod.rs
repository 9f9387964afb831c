//! Transcripts as Kaldi text, trn, JSON Lines, CSV, Parquet or bare lines, and their groups and keywords.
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

mod codes;
mod columns;
mod detect;
mod fields;
mod ids;
mod maps;
mod names;
mod of_records;
mod options;
mod parse;
mod raw;
mod records;
mod set;
mod tables;
mod utterances;

use std::io::Write;
use std::path::Path;

use self::columns::File;
pub use self::maps::{read_groups, read_keywords};
pub use self::options::{Field, Format, Options};
use self::records::Records;
pub use self::utterances::{Transcript, Utterance};
use crate::error::{Place, Result};
use crate::{Input, IntoInput, Output};

/// Reads one transcript, as a reference. `options` may be just an `Option<Format>`.
///
/// What they leave open is worked out from the content, or the error is
/// [`AmbiguousFormat`](crate::Error::AmbiguousFormat) or
/// [`UnclearField`](crate::Error::UnclearField).
pub fn read(input: impl IntoInput, options: impl Into<Options>) -> Result<Transcript> {
    read_for_keys(input, options, [])
}

/// Like [`read`], for the text of utterances whose keys are known from elsewhere, such as from an
/// archive of scores. Lines that begin with those keys are Kaldi text, however the keys look.
pub fn read_for_keys<'a>(
    input: impl IntoInput,
    options: impl Into<Options>,
    keys: impl IntoIterator<Item = &'a str>,
) -> Result<Transcript> {
    let options = options.into();
    let file = read_file(input.into_input()?, &options)?;
    Ok(set::read(vec![file], &options, &Vec::from_iter(keys))?.remove(0))
}

fn read_file(input: Input, options: &Options) -> Result<File> {
    columns::read(input, options, |cells, mark| columns::name_transcripts(cells, mark, options))
}

/// Like [`read`], for a reference and its hypotheses, which are all evidence of the format.
///
/// Unless a format is given, files with ids may differ in format. Files without ids must be
/// equally long, so that their positions match as ids do.
pub fn read_set(
    reference: impl IntoInput,
    hypotheses: impl IntoIterator<Item = impl IntoInput>,
    options: impl Into<Options>,
) -> Result<(Transcript, Vec<Transcript>)> {
    let (options, reference) = (options.into(), reference.into_input()?);
    let mut has_read_stream = reference.path() == Path::new("-");
    let mut files = vec![read_file(reference, &options)?];
    for hypothesis in hypotheses {
        let input = hypothesis.into_input()?;
        if input.path() == Path::new("-") && std::mem::replace(&mut has_read_stream, true) {
            return Err(input.place().malformed("standard input can stand for only one file"));
        }
        files.push(read_file(input, &options)?);
    }
    let mut set = set::read(files, &options, &[])?;
    ids::line_up(&mut set)?;
    Ok((set.remove(0), set))
}

/// Like [`read_set`], where the reference and the hypotheses are fields of one file of JSON Lines,
/// CSV or Parquet.
pub fn read_columns(
    input: impl IntoInput,
    options: impl Into<Options>,
) -> Result<(Transcript, Vec<Transcript>)> {
    let (mut options, input) = (options.into(), input.into_input()?);
    if input.has_extension("csv") || input.has_extension("tsv") {
        options.format.get_or_insert(Format::Csv);
    }
    let is_header = |cells: &[&str], mark| {
        options.format == Some(Format::Csv) || columns::name_transcripts(cells, mark, &options)
    };
    let records = match columns::read(input, &options, is_header)? {
        File::Table(records) => records,
        File::Lines(file) if detect::is_json(&file) => Records::parse(file)?,
        File::Lines(file) => {
            let cause = "a file of hypotheses is needed too, since this is not JSON Lines, CSV or \
                         Parquet with a field for each side";
            return Err(Place::file(&file.path).malformed(cause));
        }
    };
    let mut set = set::read_one(&records, &options)?;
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
