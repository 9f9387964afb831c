//! Works out the format of files, by the rules that `docs/cli.md` gives.
//!
//! A wrong guess either drops each sentence's first word or scores ids as words, and both give a
//! plausible rate. So each reading needs evidence of its own, and anything else is an error.

use foldhash::HashSet;

use super::codes::{are_ids, are_mostly_codes, codes_are_ids, is_code};
use super::options::Format;
use super::parse::split_trn;
use super::raw::RawFile;
use super::tables;
use crate::error::{Error, Result, excerpt};
use crate::lines::split_first_word;

/// JSON records may stand below a title or a comment this long, and must not pass for sentences.
const TITLE_LINES: usize = 8;
/// An id may repeat by mistake, but not on one line in so many.
const LINES_FOR_A_REPEAT: usize = 10;

/// JSON Lines and trn, which show in a file's own punctuation.
pub(super) fn marked_format(file: &RawFile) -> Result<Option<Format>> {
    if is_json(file) {
        return Ok(Some(Format::JsonLines));
    }
    Ok(is_trn(file)?.then_some(Format::Trn))
}

pub(super) fn is_json(file: &RawFile) -> bool {
    file.records().take(TITLE_LINES).any(|(_, line)| opens_json(line))
}

/// Arrays and Python's quotes count too, so that the parser can say what is wrong with them.
fn opens_json(line: &str) -> bool {
    let inside = line.trim_start_matches(['[', '{', ' ']);
    let brackets = &line[..line.len() - inside.len()];
    let opens_key = inside.starts_with('"') || inside.starts_with('\'') && inside.contains("':");
    !brackets.is_empty() && (inside.is_empty() || opens_key)
}

fn is_trn(file: &RawFile) -> Result<bool> {
    let closing = file.records().filter_map(|(line, text)| Some((line, split_trn(text)?.0)));
    let Some((first_line, first)) = closing.clone().next() else { return Ok(false) };
    if file.named_trn {
        return Ok(true);
    }
    let words: Vec<_> = closing.map(|(_, word)| word).collect();
    let first_words = first_words(file);
    if words.len() * 2 < first_words.len() {
        return Ok(false);
    }
    // Within parentheses, any code but a plain number is an id.
    let is_named = |word: &&str| is_code(word) && word.contains(char::is_alphabetic);
    let ends_with_ids = are_ids(&words) || words.iter().all(is_named);
    // Remarks such as (laughs) repeat, or skip lines.
    let are_remarks = words.len() < first_words.len() || count_distinct(&words) < words.len();
    match (are_ids(&first_words), ends_with_ids) {
        (false, true) => Ok(true),
        (true, false) => Ok(false),
        (false, false) if are_remarks => Ok(false),
        _ => {
            Err(file.doubt(first_line, format!("({}) could be a trn id or a word", excerpt(first))))
        }
    }
}

/// Whether the unmarked files are Kaldi text or sentences. `known_ids` come from elsewhere.
pub(super) fn plain_format<'a>(
    files: &[&RawFile],
    known_ids: impl Iterator<Item = &'a str>,
) -> Result<Format> {
    files.iter().try_for_each(|file| tables::refuse(file))?;
    let known: HashSet<_> = known_ids.map(str::to_ascii_lowercase).collect();
    // A file without words fits either format.
    let files = files.iter().map(|file| Starts { file, words: first_words(file) });
    let files: Vec<_> = files.filter(|starts| !starts.words.is_empty()).collect();
    if !known.is_empty() && files.iter().all(|starts| starts.begin_with(&known)) {
        return Ok(Format::Kaldi);
    }
    if let Some(coded) = files.iter().find(|starts| are_mostly_codes(&starts.words)) {
        return check_ids(&files, coded).map(|()| Format::Kaldi);
    }
    if could_be_names(&files) {
        return Err(files[0].doubt(0, EITHER));
    }
    files.iter().try_for_each(|starts| tables::doubt_labels(starts.file))?;
    Ok(Format::Lines)
}

const EITHER: &str = "could be an utterance id or the first word of a sentence";

/// Fails unless all files begin with ids, as the lines of `coded` seem to.
fn check_ids(files: &[Starts], coded: &Starts) -> Result<()> {
    for starts in files {
        if let Some(index) = starts.words.iter().position(|word| !is_code(word)) {
            let name = coded.file.path.display();
            return Err(starts
                .doubt(index, &format!("is no id, but other lines of {name} may begin with one")));
        }
    }
    let is_sure = files.iter().any(Starts::has_second_words)
        && files.iter().any(|starts| codes_are_ids(&starts.words));
    if is_sure { Ok(()) } else { Err(coded.doubt(0, EITHER)) }
}

/// Whether plain first words behave as ids do: they seldom repeat, and the files agree on them.
fn could_be_names(files: &[Starts]) -> bool {
    let [first, others @ ..] = files else { return false };
    if first.words.len() == 1
        || !files.iter().any(Starts::has_second_words)
        || files.iter().any(Starts::repeat)
    {
        return false;
    }
    let names = first.words.iter().map(|word| word.to_ascii_lowercase()).collect();
    others.is_empty()
        || others.iter().any(|starts| starts.count_among(&names) * 2 >= starts.words.len())
}

pub(super) fn first_words(file: &RawFile) -> Vec<&str> {
    file.records().map(|(_, line)| split_first_word(line).0).collect()
}

fn count_distinct(words: &[&str]) -> usize {
    words.iter().collect::<HashSet<_>>().len()
}

/// The first words of a file that is either Kaldi text or sentences.
struct Starts<'a> {
    file: &'a RawFile,
    words: Vec<&'a str>,
}

impl Starts<'_> {
    fn count_among(&self, lower_case: &HashSet<String>) -> usize {
        self.words.iter().filter(|word| lower_case.contains(&word.to_ascii_lowercase())).count()
    }

    /// Whether half of the lines begin with one of the ids, or half of the ids begin a line.
    fn begin_with(&self, ids: &HashSet<String>) -> bool {
        self.count_among(ids) * 2 >= self.words.len().min(ids.len())
    }

    fn repeat(&self) -> bool {
        let repeats = self.words.len() - count_distinct(&self.words);
        repeats * LINES_FOR_A_REPEAT >= self.words.len()
    }

    fn has_second_words(&self) -> bool {
        self.file.records().any(|(_, line)| !split_first_word(line).1.is_empty())
    }

    fn doubt(&self, index: usize, why: &str) -> Error {
        let line = self.file.records().nth(index).map_or(1, |(line, _)| line);
        self.file.doubt(line, format!("{:?} {why}", excerpt(self.words[index])))
    }
}
