//! Names of fields, and the signs that a file is a table whose other cells would pass for words.

use super::first_word::{Look, is_among, is_id_stem, look};
use super::parse::RawFile;
use crate::error::{Result, excerpt};

const ADVICE: &str = "keep only the id and the text, unquoted, with a space or a tab between";
/// So many lines show a file's habits.
const SAMPLE_LINES: usize = 1000;

/// Names of JSON fields and of header cells, the preferred first.
pub(super) const ID_NAMES: &[&str] = &[
    "id",
    "utt_id",
    "utterance_id",
    "uttid",
    "utt",
    "uid",
    "segment_id",
    "sample_id",
    "audio_id",
    "key",
    "audio_filepath",
    "audio_path",
    "audio",
    "wav",
    "path",
    "file",
    "file_name",
    "filename",
    "utterance",
];
pub(super) const TEXT_NAMES: &[&str] = &["text", "transcript", "transcription", "sentence", "txt"];
pub(super) const REFERENCE_NAMES: &[&str] = &["reference", "ref"];
pub(super) const HYPOTHESIS_NAMES: &[&str] = &[
    "hypothesis",
    "hyp",
    "pred_text",
    "prediction",
    "pred",
    "predicted_text",
    "predicted",
    "hyp_text",
    "asr_text",
    "asr",
    "recognized",
    "decoded",
    "output",
];

pub(super) fn names_id(cell: &str) -> bool {
    is_among(ID_NAMES, cell)
}

/// Whether a JSON field that is not listed is the id, to judge by its name.
pub(super) fn hints_at_id(field: &str) -> bool {
    let field = field.to_ascii_lowercase();
    let is_shared = ["speaker", "spk", "client", "lang", "model", "data"];
    let is_own =
        ["_id", "-id", "uuid", "guid", "path", "file", "name", "url", "key", "index", "idx"];
    !is_shared.iter().any(|start| field.starts_with(start))
        && (is_own.iter().any(|end| field.ends_with(end))
            || field.strip_suffix("id").is_some_and(is_id_stem)
            || is_id_stem(&field))
}

pub(super) fn names_text(cell: &str) -> bool {
    [TEXT_NAMES, REFERENCE_NAMES, HYPOTHESIS_NAMES].iter().any(|names| is_among(names, cell))
}

/// Fails for a table, unless it is just an id, a tab and the text, which is Kaldi text too.
pub(super) fn refuse_table(file: &RawFile) -> Result<()> {
    let fail = |line, what: &str| Err(file.doubt(line, format!("{what}; {ADVICE}")));
    let Some((line, first)) = file.records().next() else { return Ok(()) };
    let cells = || first.split(['\t', ',', ';', '|']).map(|cell| cell.trim_matches([' ', '"']));
    if cells().any(names_text) && (cells().any(names_id) || cells().all(names_text)) {
        return fail(line, "this looks like the header of a table");
    }
    if file.records().take(2).any(|(_, line)| line.contains(" --> "))
        || file.records().take(SAMPLE_LINES).all(|(_, line)| has_times(line))
    {
        return fail(line, "this file has times in it, as CTM, STM and subtitles do");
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

/// A CTM or STM line has two times among its first fields.
fn has_times(line: &str) -> bool {
    let is_time = |word: &str| word.contains('.') && word.parse::<f64>().is_ok();
    let fields = || line.split_whitespace().take(5).skip(2).map(is_time);
    fields().zip(fields().skip(1)).any(|(start, end)| start && end)
}

/// Fails for a file that would pass for bare sentences, if most lines seem to carry an id.
pub(super) fn refuse_labels(file: &RawFile) -> Result<()> {
    let sample = file.records().take(SAMPLE_LINES);
    let mut labelled = sample.clone().filter_map(|(line, text)| Some((line, label(text)?)));
    match labelled.next() {
        Some((line, label)) if (1 + labelled.count()) * 2 > sample.count() => {
            let cause = format!("{:?} could be an utterance id; {ADVICE}", excerpt(label));
            Err(file.doubt(line, cause))
        }
        _ => Ok(()),
    }
}

/// What may be an id in a form that no format has: a cell, `[utt1]`, `(take 2)` or `1,`.
fn label(line: &str) -> Option<&str> {
    if let Some((first, last)) = line.split_once('\t') {
        return Some(if first.len() <= last.len() { first } else { last });
    }
    let mut words = line.split_whitespace();
    let (first, second, last) = (words.next()?, words.next(), words.next_back());
    if let Some((cell, rest)) = first.split_once([',', ';', '|'])
        && cell.is_ascii()
        && look(cell) >= Look::Number
        && rest.starts_with(|c: char| !c.is_ascii_digit())
    {
        return Some(cell);
    }
    let is_label = |word: &&str| {
        let is_set_off = word.ends_with([')', ']', '>', ':']);
        look(word) == Look::Id || is_set_off && word.contains(|c: char| c.is_ascii_digit())
    };
    // A lone word may be a whole sentence in a script without spaces.
    [second.and(Some(first)), second, last].into_iter().flatten().find(is_label)
}
