//! CSV and Parquet files as records, whose fields are their columns.

use super::names;
use super::options::{Format, Options};
use super::raw::RawFile;
use super::records::Records;
use crate::Input;
use crate::error::Result;

/// A header is sought within so many bytes.
const HEADER_BYTES: usize = 1 << 16;
pub(super) const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];

/// A file that has been read.
pub(super) enum File {
    /// Lines whose format may still be open.
    Lines(RawFile),
    /// The rows of a table.
    Table(Records),
}

/// What is known of a table before it is read.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "table"), expect(dead_code))]
enum Layout {
    Parquet,
    Csv { separator: Option<char>, has_ids: bool },
}

/// Reads a file as a table if it is Parquet, or if `is_header` holds for the cells of its first line.
pub(super) fn read(
    mut input: Input,
    options: &Options,
    is_header: impl Fn(&[&str], char) -> bool,
) -> Result<File> {
    let is_parquet = match options.format {
        Some(format) => format == Format::Parquet,
        None => input.is_parquet()?,
    };
    if is_parquet {
        return table(input, Layout::Parquet, options).map(File::Table);
    }
    let mut text = input.into_text();
    let head = String::from_utf8_lossy(text.peek(HEADER_BYTES)?);
    let first = head.lines().find(|line| !line.is_empty() && !line.starts_with("sep="));
    let first = first.filter(|line| !line.trim_start().starts_with(['{', '['])).unwrap_or_default();
    let cell = |text| str::trim(text).trim_matches('"');
    let separator = SEPARATORS.into_iter().find(|&separator| {
        let cells: Vec<_> = first.split(separator).map(cell).collect();
        cells.len() > 1 && is_header(&cells, separator)
    });
    let has_ids = options.id_field.is_some()
        || first.split(SEPARATORS).any(|text| names::is_among(names::ID, cell(text)));
    match (options.format, separator) {
        (Some(Format::Csv), _) | (None, Some(_)) => {
            table(text, Layout::Csv { separator, has_ids }, options).map(File::Table)
        }
        _ => RawFile::read(text).map(File::Lines),
    }
}

/// Whether cells name a text and some other field. One such word alone may begin a sentence.
pub(super) fn name_transcripts(cells: &[&str], separator: char, options: &Options) -> bool {
    // An id, a tab and the text are Kaldi text, in which a quote is a letter.
    if let ([id, text], '\t') = (cells, separator)
        && names::is_among(names::ID, id)
        && names::is_text(text)
        && options.given_names().next().is_none()
    {
        return false;
    }
    let is_given = |cell: &str| options.given_names().any(|name| name.eq_ignore_ascii_case(cell));
    let is_known = |cell: &str| {
        names::is_text(cell)
            || [names::ID, names::SPEAKER].iter().any(|all| names::is_among(all, cell))
    };
    let known = cells.iter().filter(|cell| is_known(cell)).count();
    cells.iter().any(|cell| is_given(cell) || known > 1 && names::is_text(cell))
}

#[cfg(not(feature = "table"))]
fn table(input: Input, _: Layout, _: &Options) -> Result<Records> {
    Err(input.place().malformed("reading a table needs a build with the feature `table`"))
}

#[cfg(feature = "table")]
use with_tables::table;

#[cfg(feature = "table")]
mod with_tables {
    use serde_json::Value;

    use super::super::records::Column;
    use super::{Format, Input, Layout, Options, Records, Result, names};
    use crate::Position;
    use crate::table::{self, EmptyRows, Reader, Type};

    pub fn table(input: Input, layout: Layout, options: &Options) -> Result<Records> {
        let (format, reading) = match layout {
            Layout::Parquet => {
                let format = Some(table::Format::Parquet);
                (Format::Parquet, table::Options { format, ..table::Options::default() })
            }
            Layout::Csv { separator, has_ids } => {
                let reading = table::Options {
                    format: Some(table::Format::Csv),
                    header: Some(true),
                    separator: separator.map(|separator| separator as u8),
                    // Without ids, a row of bare separators is a silent utterance.
                    empty_rows: if has_ids { EmptyRows::Skip } else { EmptyRows::Keep },
                    // Somebody may say "total".
                    keep_totals: true,
                    ..table::Options::default()
                };
                (Format::Csv, reading)
            }
        };
        let (path, is_csv) = (input.path().to_owned(), format == Format::Csv);
        let reader = Reader::open(input, &reading)?.verbatim();
        let all = reader.names().to_vec();
        let is_read = |name: &String| is_csv || may_be_needed(name, options);
        let wanted = (0..all.len()).filter(|&index| is_read(&all[index]));
        let table = reader.read(&wanted.map(|index| (index, Type::Text)).collect::<Vec<_>>())?;

        // CSV has one spelling for silence and for no value, and Parquet has two.
        let absent = if is_csv { Value::from("") } else { Value::Null };
        let column = |column: table::Column| {
            let texts = column.categories.as_deref().unwrap_or_default();
            let value =
                |code: Option<usize>| code.map_or(absent.clone(), |at| texts[at].as_str().into());
            Column { cells: column.codes().map(value).enumerate().collect(), name: column.name }
        };
        let line = |row: usize| match table.rows.place(row).position {
            Position::Line(number) | Position::Row(number) => number,
            _ => row as u64 + 1,
        };
        let lines = (0..table.rows.len()).map(line).collect();
        let mut columns: Vec<_> = table.columns.into_iter().map(column).collect();
        columns.sort_by(|one, other| one.name.cmp(&other.name));
        let unread = all.iter().filter(|name| !is_read(name)).cloned().collect();
        Ok(Records { path, format, lines, columns, unread })
    }

    /// Other columns of Parquet are left unread, since they may be lists, or the audio itself.
    fn may_be_needed(name: &str, options: &Options) -> bool {
        let is_listed =
            [names::ID, names::SPEAKER, names::OFFSET].iter().any(|all| names::is_among(all, name));
        let is_usual = is_listed || names::is_text(name) || names::is_like_id(name);
        options.given_names().any(|given| given.eq_ignore_ascii_case(name))
            || is_usual && !names::is_among(&["audio", "wav"], name)
    }
}
