//! A text as words, and the labels that spell them.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Matching, TextWord, units};
use crate::{Error, Vocabulary};

/// MMS's token for any sound.
const WILDCARD: &str = "*";
/// About how many letters a digit or a sign is read as, and how many at most.
const LETTERS_PER_SIGN: usize = 6;
const MOST_LETTERS_PER_SIGN: usize = 14;

/// What a word's place in the audio is known by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Its labels.
    Spelled,
    /// Its neighbours, and about how long it is: `10` or `%`.
    Unspelled,
    /// Its neighbours alone.
    Wildcard,
    /// Nothing, since it is not read aloud: `[Music]` or `♪`.
    Remark,
}

/// A spelled word, or several characters that share a token.
pub(super) struct Group {
    pub words: Range<usize>,
    /// These begin with the separator, if one comes before the word.
    pub labels: Range<usize>,
}

#[derive(Default)]
pub(super) struct Script {
    pub words: Vec<TextWord>,
    /// One for each word.
    pub kinds: Vec<Kind>,
    pub groups: Vec<Group>,
    pub labels: Vec<usize>,
}

impl Script {
    pub fn read(vocabulary: &Vocabulary, text: &str, matching: Matching) -> Result<Self, Error> {
        let mut reader = Reader { vocabulary, matching, script: Self::default(), line: 0 };
        for line in text.lines() {
            reader.read_line(line)?;
            reader.line += 1;
        }
        Ok(reader.script)
    }

    /// About how many letters these unspelled words have when they are read aloud.
    pub fn usual_letters(&self, words: &[usize]) -> usize {
        words.iter().map(|&word| self.read_as(word, LETTERS_PER_SIGN).max(1)).sum()
    }

    pub fn most_letters(&self, words: &[usize]) -> usize {
        let most = |&word: &usize| match self.kinds[word] {
            Kind::Wildcard => usize::MAX,
            _ => self.read_as(word, MOST_LETTERS_PER_SIGN) + LETTERS_PER_SIGN,
        };
        words.iter().map(most).fold(0, usize::saturating_add)
    }

    fn read_as(&self, word: usize, letters_per_sign: usize) -> usize {
        let voiced = self.words[word].text.chars().filter(|&one| units::is_voiced(one));
        voiced.map(|one| if one.is_alphabetic() { one.len_utf8() } else { letters_per_sign }).sum()
    }
}

struct Reader<'a> {
    vocabulary: &'a Vocabulary,
    matching: Matching,
    script: Script,
    line: usize,
}

impl Reader<'_> {
    fn read_line(&mut self, line: &str) -> Result<(), Error> {
        let (line_start, mut waiting) = (self.script.words.len(), String::new());
        let outside_brackets = blank_out_remarks(line);
        for chunk in line.split_whitespace() {
            let place = chunk.as_ptr().addr() - line.as_ptr().addr();
            let first = self.script.words.len();
            self.read_chunk(chunk, &outside_brackets[place..][..chunk.len()])?;
            let words = &mut self.script.words;
            if let Some(word) = words.get_mut(first) {
                word.in_line.insert_str(0, &std::mem::take(&mut waiting));
            } else if first == line_start || chunk.starts_with(units::is_opening) {
                waiting.extend([chunk, " "]);
                continue;
            } else {
                words[first - 1].in_line.extend([&std::mem::take(&mut waiting), chunk]);
            }
            if let Some(word) = words.last_mut() {
                word.in_line.push(' ');
            }
        }
        if let Some(word) = self.script.words[line_start..].last_mut() {
            word.in_line.push_str(&waiting);
            word.in_line.truncate(word.in_line.trim_end().len());
        }
        Ok(())
    }

    /// Reads what stands between two spaces. `spoken` is the same with remarks blanked out.
    fn read_chunk(&mut self, chunk: &str, spoken: &str) -> Result<(), Error> {
        let written = units::split(chunk);
        if self.matching == Matching::Exact {
            return self.push_spelled(&written, chunk);
        }
        if chunk == WILDCARD && self.vocabulary.tokens().iter().any(|token| token == WILDCARD) {
            self.push_word(chunk, Kind::Wildcard);
            return Ok(());
        }
        // A vocabulary may have a token such as `[noise]`.
        let is_whole =
            chunk == spoken || chunk.starts_with(['[', '<']) && chunk.ends_with([']', '>']);
        if is_whole && self.push_spelled(&written, chunk).is_ok() {
            return Ok(());
        }
        let (mut rest, mut forms) = (spoken, Vec::new());
        for unit in &written {
            let (spoken, later) = rest.split_at(unit.len());
            forms.push(self.spellable_form(spoken));
            rest = later;
        }
        let mut start = 0;
        for run in forms.chunk_by(|a, b| a.is_ok() && b.is_ok()) {
            let units = &written[start..][..run.len()];
            start += run.len();
            let joined = String::from_iter(run.iter().flatten().map(String::as_str));
            if run.len() > 1 && self.push_spelled(units, &joined).is_ok() {
                continue;
            }
            for (unit, form) in units.iter().zip(run) {
                match form {
                    Ok(form) => self.push_spelled(&[unit], form)?,
                    Err(kind) => self.push_word(unit, *kind),
                }
            }
        }
        Ok(())
    }

    /// A unit as the vocabulary spells it, if need be without its signs or accents.
    fn spellable_form(&self, unit: &str) -> Result<String, Kind> {
        if !unit.contains(units::is_voiced) {
            return Err(Kind::Remark);
        }
        let is_letter =
            |&c: &char| units::is_voiced(c) || is_combining_mark(c) || "'’-".contains(c);
        let letters = String::from_iter(unit.chars().filter(is_letter));
        let bare = String::from_iter(letters.nfkd().filter(|&c| !is_combining_mark(c)));
        let mut forms = [unit.replace(' ', ""), letters, bare].into_iter();
        let is_spelled = |form: &String| {
            form.contains(units::is_voiced) && self.vocabulary.check_spoken(form).is_ok()
        };
        forms.find(is_spelled).ok_or(Kind::Unspelled)
    }

    /// Adds `units`, which together are spelled as `form`. Mere punctuation adds nothing.
    fn push_spelled(&mut self, units: &[&str], form: &str) -> Result<(), Error> {
        let start = self.script.labels.len();
        let spelled = self.vocabulary.push_spoken(form, &mut self.script.labels);
        spelled.inspect_err(|_| self.script.labels.truncate(start))?;
        let end = self.script.labels.len();
        if end == start {
            return Ok(());
        }
        let (mut unit, mut label) = (0, start);
        let cuts = self.cuts(units.len(), start);
        for (next_unit, next_label) in cuts.into_iter().chain([(units.len(), end)]) {
            let first = self.script.words.len();
            units[unit..next_unit].iter().for_each(|unit| self.push_word(unit, Kind::Spelled));
            let words = first..self.script.words.len();
            self.script.groups.push(Group { words, labels: label..next_label });
            (unit, label) = (next_unit, next_label);
        }
        Ok(())
    }

    /// The pairs of a unit and a label from `start` on that begin together, after the first.
    fn cuts(&self, units: usize, start: usize) -> Vec<(usize, usize)> {
        if units == 1 {
            return Vec::new();
        }
        // Where each label ends in the spelling. A separator goes with the label after it.
        let (mut spelling, mut ends) = (Vec::new(), Vec::new());
        for (label, &class) in (start..).zip(&self.script.labels[start..]) {
            let letters = self.vocabulary.letters(class);
            spelling.extend_from_slice(letters);
            if !letters.is_empty() {
                ends.push((spelling.len(), label + 1));
            }
        }
        let spelling = String::from_utf8_lossy(&spelling);
        let spelled_units = units::split(&spelling);
        if spelled_units.len() != units {
            return Vec::new();
        }
        let mut length = 0;
        let cut = |(unit, text): (usize, &&str)| {
            length += text.len();
            let found = ends.binary_search_by_key(&length, |&(end, _)| end).ok()?;
            Some((unit + 1, ends[found].1))
        };
        spelled_units[..units - 1].iter().enumerate().filter_map(cut).collect()
    }

    fn push_word(&mut self, text: &str, kind: Kind) {
        self.script.kinds.push(kind);
        self.script.words.push(TextWord {
            text: text.to_owned(),
            in_line: text.to_owned(),
            line: self.line,
            is_spelled: kind == Kind::Spelled,
            time: None,
        });
    }
}

/// The line with a space for each byte of `[a remark]` or `<markup>`.
fn blank_out_remarks(line: &str) -> String {
    let mut line = line.to_owned();
    for (opening, closing) in [('[', ']'), ('<', '>')] {
        let mut kept = String::with_capacity(line.len());
        for piece in line.split_inclusive(closing) {
            // `a < b` opens nothing.
            let opens = |&start: &usize| !piece[start + 1..].starts_with(' ');
            let start = piece.rfind(opening).filter(opens).filter(|_| piece.ends_with(closing));
            let start = start.unwrap_or(piece.len());
            kept.push_str(&piece[..start]);
            kept.extend(std::iter::repeat_n(' ', piece.len() - start));
        }
        line = kept;
    }
    line
}
