//! A token and a number on every line, or else a token a line.

use std::path::Path;

use super::{Entry, Listing, check_count, in_order};
use crate::Input;
use crate::error::{Error, Place, Position, Result, excerpt};
use crate::lines::Lines;

/// fairseq puts these before the tokens of its dictionaries. The first is its blank.
const FAIRSEQ_SPECIALS: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];

/// What divides a token from its id, in the order in which they are tried.
const SEPARATORS: [Separator; 5] = [
    Separator { marks: &[','], is_quoting: true },
    Separator { marks: &[';'], is_quoting: true },
    Separator { marks: &['\t'], is_quoting: true },
    Separator { marks: &[':'], is_quoting: false },
    Separator { marks: &[' ', '\t'], is_quoting: false },
];

struct Line {
    number: u64,
    text: String,
}

impl Line {
    fn refuse(&self, cause: &str, path: &Path) -> Error {
        let found = excerpt(&self.text);
        let cause = format!("{cause}, found {found:?}; a JSON list can hold any tokens");
        Place::line(path, self.number).malformed(cause)
    }
}

#[derive(Clone, Copy)]
struct Separator {
    marks: &'static [char],
    /// Whether a field may stand in double quotes, as in CSV.
    is_quoting: bool,
}

#[derive(Clone, Copy)]
struct Layout {
    separator: Separator,
    is_id_first: bool,
}

pub(super) fn read(input: Input) -> Result<Listing> {
    let path = input.path().to_owned();
    let (mut reader, mut lines) = (Lines::new(input), Vec::new());
    while let Some((number, text)) = reader.next()? {
        check_count(lines.len() + 1).map_err(|fault| Place::line(&path, number).error(fault))?;
        lines.push(Line { number, text: text.to_owned() });
    }
    while lines.pop_if(|line| line.text.is_empty()).is_some() {}

    let is_filled = |line: &&Line| line.text.contains(|c| !matches!(c, ',' | ';' | '\t' | ' '));
    let mut rows = Vec::from_iter(lines.iter().filter(is_filled));
    if let Some(tokens) = scored_pieces(&rows) {
        return Ok(tokens.into());
    }
    if rows.first().is_some_and(|line| is_header(&line.text)) {
        rows.remove(0);
    }
    let Some(entries) = Layout::all().find_map(|layout| layout.entries(&rows)) else {
        check_no_layout_nearly_fits(&rows, &path)?;
        let tokens = Vec::from_iter(lines.iter().map(|line| token(&line.text)));
        check_bare(tokens.iter().zip(&lines), &path)?;
        return Ok(tokens.into());
    };
    check_bare(entries.iter().map(|entry| &entry.token).zip(rows), &path)?;
    if !are_counts(&entries, &path) {
        return in_order(entries, 0, &path).map(Listing::from);
    }
    let mut tokens = FAIRSEQ_SPECIALS.map(String::from).to_vec();
    tokens.extend(entries.into_iter().map(|entry| entry.token));
    Ok(Listing { blank: Some(0), ..tokens.into() })
}

impl Layout {
    fn all() -> impl Iterator<Item = Self> {
        let with = |is_id_first| SEPARATORS.map(|separator| Self { separator, is_id_first });
        with(false).into_iter().chain(with(true))
    }

    /// The entries, if every row fits.
    fn entries(self, rows: &[&Line]) -> Option<Vec<Entry>> {
        let entries: Vec<_> = rows.iter().map(|line| self.entry(line)).collect::<Option<_>>()?;
        entries.iter().any(has_text).then_some(entries)
    }

    fn entry(self, line: &Line) -> Option<Entry> {
        let Separator { marks, is_quoting } = self.separator;
        let (name, id) = if self.is_id_first {
            let (id, name) = line.text.trim_ascii_start().split_once(marks)?;
            (name, id)
        } else {
            line.text.trim_ascii_end().trim_end_matches(marks).rsplit_once(marks)?
        };
        let field = |text: &str| match unquoted(text.trim_ascii(), '"') {
            Some(inner) if is_quoting => token(&inner.replace("\"\"", "\"")),
            _ => token(text),
        };
        let id = field(id).parse().ok()?;
        Some(Entry { token: field(name), id, position: Position::Line(line.number) })
    }
}

/// An entry without text may be a token that is a number, with padding.
fn has_text(entry: &Entry) -> bool {
    !entry.token.trim_ascii().is_empty()
}

/// SentencePiece follows each token with a tab and its log-probability.
fn scored_pieces(rows: &[&Line]) -> Option<Vec<String>> {
    let (mut tokens, mut any_negative) = (Vec::new(), false);
    for line in rows {
        let (name, score) = line.text.rsplit_once('\t')?;
        let score = score.trim().parse().ok().filter(|&score: &f64| score <= 0.0)?;
        any_negative |= score < 0.0;
        tokens.push(token(name));
    }
    any_negative.then_some(tokens)
}

/// Whether a line names its columns, as `token,id` does.
fn is_header(line: &str) -> bool {
    let words = || line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words().count() > 1
        && !line.contains(char::is_numeric)
        && words().any(|word| ["id", "idx", "index"].contains(&&*word.to_lowercase()))
}

/// Whether the numbers are no ids, but the counts of a fairseq dictionary.
fn are_counts(entries: &[Entry], path: &Path) -> bool {
    let numbers = || entries.iter().map(|entry| entry.id);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // As in `dict.ltr.txt`. Only those that fairseq wrote itself are sorted.
    let is_named_so = name.starts_with("dict.") && name.split('.').count() > 2;
    let never_rise = numbers().is_sorted_by(|earlier, later| earlier >= later);
    // Ids have a 0 and stay below their number. A dictionary may be filled up with counts of 0.
    let may_be_ids = numbers().any(|id| id == 0) && numbers().all(|id| id < entries.len() as u64);
    !may_be_ids && (never_rise || is_named_so)
}

/// A file with a few faulty lines must not pass for one of bare tokens.
fn check_no_layout_nearly_fits(rows: &[&Line], path: &Path) -> Result<()> {
    for layout in Layout::all() {
        let fitting = rows.iter().filter_map(|line| layout.entry(line)).filter(has_text).count();
        if fitting * 2 > rows.len()
            && let Some(misfit) = rows.iter().find(|line| layout.entry(line).is_none())
        {
            return Err(misfit.refuse("expected a token and its id", path));
        }
    }
    Ok(())
}

/// Any token may hold a quote or a separator. If most do, the layout is an unknown one.
fn check_bare<'a>(
    tokens: impl ExactSizeIterator<Item = (&'a String, &'a Line)>,
    path: &Path,
) -> Result<()> {
    let count = tokens.len();
    let dressed = Vec::from_iter(tokens.filter(|(token, _)| !is_bare(token)));
    if dressed.len() * 2 > count {
        let (_, line) = dressed[0];
        return Err(line.refuse("expected a token without quotes or further fields", path));
    }
    Ok(())
}

fn is_bare(token: &str) -> bool {
    // A colon at its end marks a long vowel.
    let has_fields = token.contains([',', ';', '\t', ' ', '|', '='])
        || token.trim_end_matches(':').contains(':');
    let is_quoted = unquoted(token, '"').or(unquoted(token, '\'')).is_some();
    let is_sign = !token.contains(char::is_alphanumeric);
    is_sign || !(has_fields || is_quoted)
}

fn unquoted(text: &str, quote: char) -> Option<&str> {
    text.strip_prefix(quote)?.strip_suffix(quote)
}

/// Padding is dropped, and nothing but padding is the space.
fn token(text: &str) -> String {
    match text.trim_ascii() {
        "" if !text.is_empty() => " ".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
