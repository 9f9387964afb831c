//! Files that are no transcripts, though their other cells or their times would pass for words.

use super::codes::{SAMPLE_LINES, is_code, is_unspoken};
use super::columns::SEPARATORS;
use super::names;
use super::raw::RawFile;
use crate::error::{Place, Result, excerpt};
use crate::lines::split_first_word;

const ADVICE: &str = "keep only the id and the text, unquoted, with a space or a tab between, or name \
    the columns in a header such as `id,text`";

/// The first lines that are not blank, with their numbers.
type Sample<'a> = [(u64, &'a str)];
/// Gives the line that shows a file to be of some kind.
type Sign = fn(&Sample) -> Option<u64>;

/// Fails for a table, unless it is just an id, a tab and the text, which is Kaldi text too.
/// No format reads such a file rightly, so the error is not one of doubt.
pub(super) fn refuse(file: &RawFile) -> Result<()> {
    let sample: Vec<_> = file.records().take(SAMPLE_LINES).collect();
    let signs: [(Sign, &str); 5] = [
        (header, "this looks like the header of a table"),
        (times, "this file has times in it, as CTM, STM and subtitles do"),
        (third_column, "this looks like a table of three or more columns"),
        (quoted_text, "a spreadsheet seems to have put this text in quotes"),
        (separated_id, "this looks like CSV, but only a space or a tab ends an id"),
    ];
    match signs.into_iter().find_map(|(find, what)| Some((find(&sample)?, what))) {
        Some((line, what)) => {
            Err(Place::line(&file.path, line).malformed(format!("{what}; {ADVICE}")))
        }
        None => Ok(()),
    }
}

fn header(sample: &Sample) -> Option<u64> {
    let &(line, first) = sample.first()?;
    let cells = first.split(SEPARATORS);
    let cells = || cells.clone().map(|cell| cell.trim_matches([' ', '"']));
    let has_id = cells().any(|cell| names::is_among(names::ID, cell));
    (cells().all(names::is_text) || has_id && cells().any(names::is_text)).then_some(line)
}

fn times(sample: &Sample) -> Option<u64> {
    if let Some(&(line, _)) = sample.iter().find(|(_, text)| text.contains(" --> ")) {
        return Some(line);
    }
    let is_time = |field: &str| {
        field.starts_with(|letter: char| letter.is_ascii_digit()) && field.parse::<f64>().is_ok()
    };
    let mut could_be_spoken_digits = true;
    for (_, text) in sample {
        // After the recording and the channel, CTM has two times, and STM a speaker and two times.
        let fields: Vec<_> = text.split_whitespace().skip(2).take(3).collect();
        if !fields.windows(2).any(|pair| is_time(pair[0]) && is_time(pair[1])) {
            return None;
        }
        could_be_spoken_digits &= fields.iter().all(|field| field.parse::<u64>().is_ok());
    }
    sample.first().filter(|_| !could_be_spoken_digits).map(|&(line, _)| line)
}

/// What follows the first tab of each line, if the first line has one.
fn after_tabs<'a>(sample: &Sample<'a>) -> Vec<(u64, &'a str)> {
    if !sample.first().is_some_and(|(_, text)| text.contains('\t')) {
        return Vec::new();
    }
    let after =
        |&(line, text): &(u64, &'a str)| Some((line, text.split_once('\t')?.1.trim_start()));
    sample.iter().filter_map(after).collect()
}

fn third_column(sample: &Sample) -> Option<u64> {
    let texts = after_tabs(sample);
    // Tabs may also stand between all the words, or astray in a few lines.
    let wide = texts.iter().filter(|(_, text)| text.contains('\t'));
    let &(line, _) = wide.clone().find(|(_, text)| text.contains(' '))?;
    (wide.count() * 2 > texts.len()).then_some(line)
}

fn quoted_text(sample: &Sample) -> Option<u64> {
    after_tabs(sample).into_iter().find(|(_, text)| is_quoted_cell(text)).map(|(line, _)| line)
}

/// Spreadsheets quote a cell that holds a separator or a quote, and double the quotes inside.
fn is_quoted_cell(text: &str) -> bool {
    let inside = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    inside.is_some_and(|inside| {
        inside.contains([',', '\t', '"']) && !inside.replace("\"\"", "").contains('"')
    })
}

/// Finds lines that mostly begin as `u1,the cat` and `"a.wav";"yes"` do.
fn separated_id(sample: &Sample) -> Option<u64> {
    let has_cell = |text: &str| {
        let Some((cell, rest)) = split_first_word(text).0.split_once(SEPARATORS) else {
            return false;
        };
        let is_number = |text: &str| text.starts_with(|letter: char| letter.is_ascii_digit());
        // Sentences begin with `1,500` and with `2020, however`.
        let is_spoken =
            is_number(cell) && !is_unspoken(cell) && (rest.is_empty() || is_number(rest));
        is_code(cell.trim_matches('"')) && !is_spoken
    };
    let found = sample.iter().filter(|(_, text)| has_cell(text));
    let &(line, _) = found.clone().next()?;
    (found.count() * 2 > sample.len()).then_some(line)
}

/// Fails for a file that would pass for sentences, if most lines seem to carry an id somewhere.
pub(super) fn doubt_labels(file: &RawFile) -> Result<()> {
    let sample = file.records().take(SAMPLE_LINES);
    let mut labelled = sample.clone().filter_map(|(line, text)| Some((line, label(text)?)));
    match labelled.next() {
        Some((line, label)) if (1 + labelled.count()) * 2 > sample.count() => {
            let cause = format!("{:?} could be an utterance id; if so, {ADVICE}", excerpt(label));
            Err(file.doubt(line, cause))
        }
        _ => Ok(()),
    }
}

/// What may be an id in a form that no format has: a cell, `[utt1]`, `(take 2)` or `clip 0.wav`.
fn label(line: &str) -> Option<&str> {
    if let Some((first, last)) = line.split_once('\t') {
        return Some(if first.len() <= last.len() { first } else { last });
    }
    let is_label = |word: &&str| {
        let bare = word.trim_matches(['(', ')', '[', ']', '<', '>', ':']);
        let is_set_off =
            bare.len() < word.len() && bare.contains(|letter: char| letter.is_ascii_digit());
        is_set_off || is_code(word) && (is_unspoken(word) || word.starts_with(char::is_alphabetic))
    };
    let mut words = line.split_whitespace();
    // A lone word may be a whole sentence in a script without spaces.
    let (first, second) = (words.next()?, words.next()?);
    [first, second].into_iter().chain(words.next_back()).find(is_label)
}
