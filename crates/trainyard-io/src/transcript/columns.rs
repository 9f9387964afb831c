//! Names of fields, and the signs that a file is a table whose other cells would pass for words.

use super::first_word::is_among;
use super::parse::RawFile;
use crate::error::Result;

/// Names of JSON fields and of header cells, the preferred first.
pub(super) const ID_NAMES: &[&str] = &[
    "id",
    "utt_id",
    "utterance_id",
    "uttid",
    "utt",
    "uid",
    "key",
    "audio_filepath",
    "audio_path",
    "audio",
    "wav",
    "path",
    "file",
    "file_name",
    "filename",
];
pub(super) const TEXT_NAMES: &[&str] = &["text", "transcript", "transcription", "sentence", "txt"];
pub(super) const REFERENCE_NAMES: &[&str] = &["reference", "ref"];
pub(super) const HYPOTHESIS_NAMES: &[&str] =
    &["hypothesis", "hyp", "pred_text", "prediction", "pred"];

pub(super) fn names_id(cell: &str) -> bool {
    is_among(ID_NAMES, cell)
}

pub(super) fn names_text(cell: &str) -> bool {
    [TEXT_NAMES, REFERENCE_NAMES, HYPOTHESIS_NAMES].iter().any(|names| is_among(names, cell))
}

/// Fails for a table, unless it is just an id, a tab and the text, which is Kaldi text too.
pub(super) fn refuse_table(file: &RawFile) -> Result<()> {
    const ADVICE: &str = "keep only the id and the text, unquoted, with a space or a tab between";
    let fail = |line, what: &str| Err(file.doubt(line, format!("{what}; {ADVICE}")));
    let Some((line, first)) = file.records().next() else { return Ok(()) };
    let cells = || first.split(['\t', ',', ';', '|']).map(|cell| cell.trim_matches([' ', '"']));
    if cells().any(names_text) && (cells().any(names_id) || cells().all(names_text)) {
        return fail(line, "this looks like the header of a table");
    }
    if !first.contains('\t') {
        return Ok(());
    }
    let texts =
        file.records().filter_map(|(line, record)| Some((line, record.split_once('\t')?.1)));
    let texts = texts.map(|(line, text)| (line, text.trim_start()));
    // Tabs may also stand between all the words, or astray in a few lines.
    let wide = texts.clone().filter(|(_, text)| text.contains('\t'));
    if wide.clone().count() * 2 > texts.clone().count()
        && let Some((line, _)) = wide.clone().find(|(_, text)| text.contains(' '))
    {
        return fail(line, "this looks like a table of three or more columns");
    }
    match texts.clone().find(|(_, text)| is_quoted_cell(text)) {
        Some((line, _)) => fail(line, "a spreadsheet seems to have put this text in quotes"),
        None => Ok(()),
    }
}

/// Spreadsheets quote a cell that holds a separator or a quote, and double the quotes inside.
fn is_quoted_cell(text: &str) -> bool {
    let inside = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    inside.is_some_and(|inside| {
        inside.contains([',', '\t', '"']) && !inside.replace("\"\"", "").contains('"')
    })
}
