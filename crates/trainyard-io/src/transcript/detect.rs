//! Works out the formats of a reference and its hypotheses.
//!
//! A wrong guess either drops each sentence's first word or scores ids as words, and both give a
//! plausible rate. So each reading needs evidence of its own, and anything else is an error.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::Format;
use super::columns::{refuse_labels, refuse_table};
use super::first_word::{Look, follow_a_scheme, is_opener, look, stem};
use super::parse::{RawFile, Role, parse_json, split_trn};
use crate::error::{Error, Result, excerpt};
use crate::lines::split_first_word;

/// From this many lines on, it is no accident if all of them begin with a code or count upwards.
const MANY_LINES: usize = 8;

/// The format of each file. The first is the reference. `keys` are ids known from elsewhere.
pub(super) fn formats<'a>(
    files: &[RawFile],
    keys: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Format>> {
    let marked = files.iter().map(marked_format).collect::<Result<Vec<_>>>()?;
    let unmarked = files.iter().zip(&marked).filter(|(_, format)| format.is_none());
    unmarked.clone().try_for_each(|(file, _)| refuse_table(file))?;
    let plain: Vec<_> = unmarked.filter_map(|(file, _)| Starts::of(file)).collect();
    let mut known: HashSet<String> = keys.into_iter().map(str::to_ascii_lowercase).collect();
    let mut needs_ids = false;
    for (file, format) in files.iter().zip(&marked) {
        // Only the first id is needed when no file is left to compare with them.
        let wanted = if plain.is_empty() { 1 } else { usize::MAX };
        for id in marked_ids(file, *format).take(wanted) {
            needs_ids = true;
            known.insert(id.to_ascii_lowercase());
        }
    }
    let begins_with_known = |starts: &Starts| {
        let is_known = |word: &&&str| known.contains(&word.to_ascii_lowercase());
        !known.is_empty()
            && starts.words.iter().filter(is_known).count() * 2
                >= starts.words.len().min(known.len())
    };
    let rest = if plain.is_empty() {
        if needs_ids { Format::Kaldi } else { Format::Lines }
    } else if plain.iter().all(begins_with_known) {
        Format::Kaldi
    } else {
        plain_format(&plain)?
    };
    if rest == Format::Lines {
        plain.iter().try_for_each(|starts| refuse_labels(starts.file))?;
    }
    Ok(marked.into_iter().map(|format| format.unwrap_or(rest)).collect())
}

/// JSON Lines and trn show in a file's own punctuation.
fn marked_format(file: &RawFile) -> Result<Option<Format>> {
    let Some((first_line, first)) = file.records().next() else { return Ok(None) };
    let opens = |mark, text: &str| text.strip_prefix(mark).map(str::trim_start).map(str::to_owned);
    let inside = opens('{', first).or_else(|| opens('{', &opens('[', first)?));
    if inside.is_some_and(|rest| rest.is_empty() || rest.starts_with('"'))
        || first == "["
        || first.starts_with("[\"")
        // Records under a title or a comment must not pass for sentences.
        || file.records().take(MANY_LINES).any(|(_, line)| line.starts_with("{\"") && line.ends_with('}'))
    {
        return Ok(Some(Format::JsonLines));
    }
    let count = file.records().count();
    let ids: Vec<_> = file.records().filter_map(|(_, line)| Some(split_trn(line)?.0)).collect();
    if file.named_trn && !ids.is_empty() {
        return Ok(Some(Format::Trn));
    }
    if ids.len() * 2 < count {
        return Ok(None);
    }
    let least = ids.iter().map(|id| look(id)).min();
    let has_first_ids =
        file.records().all(|(_, line)| look(split_first_word(line).0) >= Look::Code);
    let is_distinct = ids.iter().collect::<HashSet<_>>().len() == ids.len();
    match least {
        Some(Look::Id) => Ok(Some(Format::Trn)),
        Some(Look::Code) if !has_first_ids && ids.len() > 1 => Ok(Some(Format::Trn)),
        Some(Look::Number) if !has_first_ids && is_distinct && ids.len() >= MANY_LINES => {
            Ok(Some(Format::Trn))
        }
        // Remarks such as (laughs), which repeat, skip lines or follow an id.
        Some(Look::Word) if has_first_ids || !is_distinct || ids.len() < count => Ok(None),
        _ => {
            let cause = format!("({}) could be a trn id or a word", excerpt(ids[0]));
            Err(file.doubt(first_line, cause))
        }
    }
}

fn marked_ids(file: &RawFile, format: Option<Format>) -> impl Iterator<Item = Cow<'_, str>> {
    file.records()
        .map_while(move |(_, line)| match format? {
            Format::Trn => Some(split_trn(line).map(|(id, _)| id.into())),
            _ => Some(
                parse_json(line, Role::Reference)
                    .or_else(|_| parse_json(line, Role::Hypothesis))
                    .ok()?
                    .0,
            ),
        })
        .flatten()
}

/// The first words of a file that is either Kaldi text or bare lines.
struct Starts<'a> {
    file: &'a RawFile,
    words: Vec<&'a str>,
    looks: Vec<Look>,
}

impl<'a> Starts<'a> {
    /// `None` for a file without words, which fits any format.
    fn of(file: &'a RawFile) -> Option<Self> {
        let words: Vec<_> = file.records().map(|(_, line)| split_first_word(line).0).collect();
        let looks = words.iter().map(|word| look(word)).collect();
        (!words.is_empty()).then_some(Self { file, words, looks })
    }

    fn count(&self, least: Look) -> usize {
        self.looks.iter().filter(|&&look| look >= least).count()
    }

    fn all(&self, least: Look) -> bool {
        self.count(least) == self.words.len()
    }

    /// Ids are distinct, but for the odd mistake.
    fn repeats(&self) -> bool {
        self.words.iter().collect::<HashSet<_>>().len() * 10 < self.words.len() * 9
    }

    fn has_second_words(&self) -> bool {
        self.file.records().any(|(_, line)| !split_first_word(line).1.is_empty())
    }

    fn doubt(&self, index: usize, why: &str) -> Error {
        let line = self.file.records().nth(index).map_or(1, |(line, _)| line);
        self.file.doubt(line, format!("{:?} {why}", excerpt(self.words[index])))
    }
}

fn plain_format(files: &[Starts]) -> Result<Format> {
    const EITHER: &str = "could be an utterance id or the first word of a sentence";
    let first = &files[0];
    let mostly = |file: &Starts, least| file.count(least) * 2 > file.words.len();
    if let Some(coded) = files
        .iter()
        .find(|file| mostly(file, Look::Code) || file.count(Look::Id) * 2 >= file.words.len())
    {
        for file in files {
            if let Some(index) = file.looks.iter().position(|&look| look == Look::Word) {
                let why = format!(
                    "is no id, but most lines of {} begin with one",
                    coded.file.path.display()
                );
                return Err(file.doubt(index, &why));
            }
            if let Some(index) = file.words.iter().position(|w| w.contains([',', ';', '|', '"'])) {
                return Err(
                    file.doubt(index, "looks like CSV, but only a space or a tab ends an id")
                );
            }
        }
        // One line that begins with U2 or S3 proves nothing.
        let is_name = |file: &Starts| matches!(file.words[..], [word] if matches!(word.as_bytes(), [b'A'..=b'Z', _]));
        let are_ids = files.iter().any(Starts::has_second_words)
            && (files.iter().any(|file| mostly(file, Look::Id) && !is_name(file))
                || (!first.repeats()
                    && (follow_a_scheme(&first.words) || are_many_codes(&first.words))));
        return if are_ids { Ok(Format::Kaldi) } else { Err(coded.doubt(0, EITHER)) };
    }
    if !files.iter().any(Starts::has_second_words) {
        return Ok(Format::Lines);
    }
    if let Some(numbered) = files.iter().find(|file| mostly(file, Look::Number) && !file.repeats())
    {
        let are_ids = files.iter().all(|file| file.all(Look::Number))
            && first.has_second_words()
            && are_serial_numbers(&first.words)
            && files[1..].iter().all(|file| shared(first, file).0 * 2 > file.words.len());
        return if are_ids { Ok(Format::Kaldi) } else { Err(numbered.doubt(0, EITHER)) };
    }
    if files.iter().any(Starts::repeats) || read_like_sentences(files) {
        return Ok(Format::Lines);
    }
    // First words differ where a recogniser got them wrong; ids agree, though perhaps not in order.
    let could_be_ids = files.len() == 1
        || files[1..].iter().any(|file| {
            let (common, moved) = shared(first, file);
            let has_gaps = |starts: &Starts| starts.file.lines().count() > starts.words.len();
            let same_length = first.file.lines().count() == file.file.lines().count();
            if same_length
                && (has_gaps(first) || has_gaps(file))
                && first.words.len() != file.words.len()
            {
                return false;
            }
            let fewest = file.words.len().min(first.words.len());
            let could_be_names = first.words.iter().all(|word| word.len() > 1);
            common * 5 >= fewest * 4
                || (could_be_names && common * 2 >= fewest)
                || (moved > 1 && moved * 2 > common)
        });
    if could_be_ids { Err(first.doubt(0, EITHER)) } else { Ok(Format::Lines) }
}

/// Whether codes are many, and either long or in families, unlike call signs.
fn are_many_codes(codes: &[&str]) -> bool {
    let stems = || codes.iter().map(|code| stem(code)).collect::<HashSet<_>>().len();
    codes.len() >= MANY_LINES
        && (codes.iter().all(|code| code.len() >= 8) || stems() * 2 <= codes.len())
}

/// Whether numbers are padded with zeros, long, or many and consecutive.
fn are_serial_numbers(words: &[&str]) -> bool {
    let is_digits = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_padded = words.len() > 1
        && words.iter().all(|word| word.len() == words[0].len() && word.len() > 2)
        && words.iter().any(|word| word.starts_with("00"));
    let is_long = words.len() >= MANY_LINES && words.iter().all(|word| word.len() >= 6);
    let numbers = || words.iter().filter_map(|word| word.parse::<u64>().ok());
    let span = numbers().max().unwrap_or(u64::MAX) - numbers().min().unwrap_or(0);
    let is_consecutive = words.len() >= MANY_LINES && span < words.len() as u64;
    words.iter().all(is_digits) && (is_padded || is_long || is_consecutive)
}

/// How many first words of `b` begin a line of `a`, and how many of those at another position.
fn shared(a: &Starts, b: &Starts) -> (usize, usize) {
    let positions: HashMap<_, _> =
        a.words.iter().map(|word| word.to_lowercase()).zip(0..).collect();
    let words = b.words.iter().map(|word| word.to_lowercase()).zip(0..);
    let found = words.filter_map(|(word, at)| Some(positions.get(&word)? != &at));
    found.fold((0, 0), |(common, moved), is_moved| (common + 1, moved + usize::from(is_moved)))
}

/// Whether a good share of the first words are common ones, or turn up inside sentences as well.
fn read_like_sentences(files: &[Starts]) -> bool {
    let lines = files.iter().flat_map(|starts| starts.file.records());
    let later: HashSet<_> = lines.flat_map(|(_, line)| line.split_whitespace().skip(1)).collect();
    // In a small example, single letters and names serve as both ids and words.
    let is_large = files[0].words.len() >= MANY_LINES;
    let is_spoken =
        |word: &&&str| is_opener(word) || (is_large && word.len() > 1 && later.contains(**word));
    files.iter().all(|file| file.words.iter().filter(is_spoken).count() * 2 >= file.words.len())
}
