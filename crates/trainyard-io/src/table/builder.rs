//! Joins the pieces of a column, and settles its type.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;

use super::cell::{self, Meaning, Spelling};
use super::{Column, Numbers, Rows, Type};
use crate::error::{Error, Fault, Place, Result, excerpt};
use crate::limits;

/// A column's type is voted on by its first so many cells that are not missing.
pub(super) const VOTERS: usize = 100;

/// Consecutive cells of one column.
pub(super) enum Piece {
    Numbers(Vec<f64>),
    Texts(Texts),
}

/// Cells as positions among their different trimmed texts.
#[derive(Default)]
pub(super) struct Texts {
    pub codes: Vec<u32>,
    pub different: Vec<String>,
}

/// What a source should make of a column's next cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Numbers,
    Texts,
    /// Numbers, if there are at least [`VOTERS`] and nothing else; otherwise texts. Truth
    /// values are texts.
    Either,
}

/// Until its type is settled a column is held as text, which forgets nothing.
pub(super) struct Builder {
    pub name: String,
    kind: Kind,
    truths_are_words: bool,
    words_are_unknown: bool,
    unknown: usize,
    numbers: Numbers,
    codes: Vec<u32>,
    texts: IndexSet<String, RandomState>,
    /// How many cells hold numbers and words, among those that have been `counted`.
    votes: [usize; 2],
    counted: usize,
}

enum Kind {
    Untouched,
    Unsettled,
    Numbers,
    Text {
        is_guess: bool,
    },
    /// A name in lower case has no code if several names share it.
    Known {
        names: Vec<String>,
        codes: HashMap<String, f32>,
        lower: HashMap<String, Option<f32>>,
    },
}

impl Builder {
    pub fn new(name: &str, kind: &Type, spelling: &Spelling) -> Result<Self, Fault> {
        let truths_are_words = *kind == Type::Label;
        let words_are_unknown = *kind == Type::Code;
        let kind = match kind {
            Type::Auto | Type::Label => Kind::Untouched,
            Type::Number | Type::Code => Kind::Numbers,
            Type::Text => Kind::Text { is_guess: false },
            Type::Known(names) => {
                check_count(names.len())?;
                let mut codes = HashMap::with_capacity(names.len());
                let coded = names.iter().enumerate().map(|(code, name)| (name, code as f32));
                let mut lower = HashMap::with_capacity(names.len());
                for (name, code) in coded.clone() {
                    let name = spelling.canonical(cell::trim(name));
                    lower
                        .entry(name.to_lowercase())
                        .and_modify(|code| *code = None)
                        .or_insert(Some(code));
                    codes.insert(name.into_owned(), code);
                }
                // A name as it is written wins over another's canonical form.
                codes.extend(coded.map(|(name, code)| (name.clone(), code)));
                Kind::Known { names: names.clone(), codes, lower }
            }
        };
        let (numbers, codes, texts) = Default::default();
        let (name, votes) = (name.to_owned(), [0; 2]);
        Ok(Self {
            name,
            kind,
            truths_are_words,
            words_are_unknown,
            unknown: 0,
            numbers,
            codes,
            texts,
            votes,
            counted: 0,
        })
    }

    pub fn want(&self) -> Want {
        match self.kind {
            Kind::Numbers => Want::Numbers,
            Kind::Untouched => Want::Either,
            _ => Want::Texts,
        }
    }

    /// Adds cells that `rows` already counts. Numbers come only while no texts are held.
    pub fn push(&mut self, piece: Piece, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let Texts { codes, different } = match piece {
            Piece::Numbers(values) => {
                self.kind = Kind::Numbers;
                self.numbers.extend(&values);
                return Ok(());
            }
            Piece::Texts(texts) => texts,
        };
        if matches!(self.kind, Kind::Untouched) {
            self.kind = Kind::Unsettled;
        }
        let own: Vec<u32> =
            different.into_iter().map(|text| self.texts.insert_full(text).0 as u32).collect();
        check_count(self.texts.len()).map_err(|fault| rows.place(self.codes.len()).error(fault))?;
        self.codes.extend(codes.iter().map(|&code| own[code as usize]));
        while matches!(self.kind, Kind::Unsettled) && self.counted < self.codes.len() {
            let text = &self.texts[self.codes[self.counted] as usize];
            self.vote(self.ballot(text, spelling));
            self.counted += 1;
            if self.votes[0] + self.votes[1] == VOTERS {
                self.settle();
            }
        }
        if matches!(self.kind, Kind::Numbers) { self.parse_texts(spelling, rows) } else { Ok(()) }
    }

    /// Hands over the cells so far. The type stays as it is from here on.
    pub fn take(&mut self, spelling: &Spelling, rows: &Rows) -> Result<Column> {
        if matches!(self.kind, Kind::Unsettled) {
            self.settle();
        }
        if matches!(self.kind, Kind::Text { is_guess: true }) {
            self.confirm_text(spelling, rows)?;
        }
        let (new_codes, categories): (Vec<f32>, _) = match &self.kind {
            Kind::Known { names, codes, lower } => {
                let code = |text: &String| {
                    codes.get(text).copied().or_else(|| {
                        let Some(name) = spelling.category(text) else { return Some(f32::NAN) };
                        codes.get(&*name).copied().or_else(|| *lower.get(&name.to_lowercase())?)
                    })
                };
                let found: Vec<Option<f32>> = self.texts.iter().map(code).collect();
                self.unknown =
                    self.codes.iter().filter(|&&text| found[text as usize].is_none()).count();
                (found.iter().map(|code| code.unwrap_or(f32::NAN)).collect(), names.clone())
            }
            Kind::Text { .. } if self.truths_are_words => {
                // Each truth value keeps the spelling that it first had.
                let truths: Vec<_> =
                    self.texts.iter().filter(|text| cell::is_truth(text.as_bytes())).collect();
                let first =
                    |text: &String| truths.iter().find(|truth| truth.eq_ignore_ascii_case(text));
                sorted(self.texts.iter().map(|text| {
                    let name = spelling.category(text)?;
                    Some(first(text).map_or(name, |truth| truth.as_str().into()))
                }))
            }
            Kind::Text { .. } => sorted(self.texts.iter().map(|text| spelling.category(text))),
            Kind::Untouched | Kind::Unsettled | Kind::Numbers => {
                self.parse_texts(spelling, rows)?;
                let values = mem::take(&mut self.numbers);
                let unknown = mem::take(&mut self.unknown);
                return Ok(Column { name: self.name.clone(), values, categories: None, unknown });
            }
        };
        self.texts.clear();
        let values = mem::take(&mut self.codes).into_iter().map(|code| new_codes[code as usize]);
        let values = Numbers::F32(values.collect());
        let unknown = mem::take(&mut self.unknown);
        Ok(Column { name: self.name.clone(), values, categories: Some(categories), unknown })
    }

    /// What a cell counts as when the column's type is voted on.
    fn ballot(&self, text: &str, spelling: &Spelling) -> Meaning {
        let is_word = self.truths_are_words && cell::is_truth(text.as_bytes());
        if is_word { Meaning::Word } else { spelling.meaning(text) }
    }

    fn vote(&mut self, meaning: Meaning) {
        self.votes[usize::from(meaning == Meaning::Word)] +=
            usize::from(meaning != Meaning::Missing);
    }

    fn settle(&mut self) {
        let [numbers, words] = self.votes;
        self.kind = if numbers >= words { Kind::Numbers } else { Kind::Text { is_guess: true } };
    }

    /// Words at the top of a sorted file must not hide a column of numbers, and neither must a few
    /// words that stand in for many of them.
    fn confirm_text(&mut self, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let meanings: Vec<_> = self.texts.iter().map(|text| self.ballot(text, spelling)).collect();
        let codes = mem::take(&mut self.codes);
        codes[self.counted..].iter().for_each(|&code| self.vote(meanings[code as usize]));
        (self.codes, self.counted) = (codes, 0);
        let count = |wanted: fn(&&Meaning) -> bool| meanings.iter().filter(wanted).count();
        let numbers = count(|meaning| matches!(meaning, Meaning::Number(_)));
        let words = count(|meaning| **meaning == Meaning::Word);
        if Column::holds_numbers(self.votes, [numbers, words]) {
            // This fails at the first word, if these rows hold one.
            self.values(0..self.codes.len(), spelling, rows)?;
        }
        Ok(())
    }

    /// Turns the held texts, which are the latest of the cells pushed, into numbers.
    fn parse_texts(&mut self, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let first = match &self.numbers {
            Numbers::F32(values) => values.len(),
            Numbers::F64(values) => values.len(),
        };
        let values = self.values(first..first + self.codes.len(), spelling, rows)?;
        if self.words_are_unknown {
            let is_word: Vec<_> =
                self.texts.iter().map(|text| spelling.meaning(text) == Meaning::Word).collect();
            self.unknown += self.codes.iter().filter(|&&text| is_word[text as usize]).count();
        }
        self.numbers.extend(&values);
        (self.codes, self.texts) = Default::default();
        Ok(())
    }

    fn values(&self, held: Range<usize>, spelling: &Spelling, rows: &Rows) -> Result<Vec<f64>> {
        let meanings: Vec<Meaning> = self.texts.iter().map(|text| spelling.meaning(text)).collect();
        let value = |(row, &code): (usize, &u32)| match meanings[code as usize] {
            Meaning::Number(value) => Ok(value),
            Meaning::Missing => Ok(f64::NAN),
            Meaning::Word if self.words_are_unknown => Ok(f64::NAN),
            other => Err(self.refusal(rows.place(row), &self.texts[code as usize], other)),
        };
        held.zip(&self.codes).map(value).collect()
    }

    fn refusal(&self, place: Place, cell: &str, meaning: Meaning) -> Error {
        let (column, cell) = (excerpt(&self.name), excerpt(cell));
        if meaning != Meaning::Ambiguous {
            return Error::NotANumber { place, column, cell };
        }
        let cause = format!(
            "{cell:?} in the column {column:?} may be a fraction or thousands; \
             name the decimal mark"
        );
        Error::AmbiguousTable { place, cause }
    }
}

fn check_count(categories: usize) -> Result<(), Fault> {
    Fault::check(categories as u64, limits::CATEGORIES as u64, "different texts in a column")
}

/// Each name's position among the different names in sorted order, and those names.
fn sorted<'a>(names: impl Iterator<Item = Option<Cow<'a, str>>>) -> (Vec<f32>, Vec<String>) {
    let mut order: Vec<_> = names.zip(0..).collect();
    order.sort_unstable();
    let (mut codes, mut different) = (vec![f32::NAN; order.len()], Vec::<String>::new());
    for (name, index) in order {
        let Some(name) = name else { continue };
        if different.last().is_none_or(|last| *last != name) {
            different.push(name.into_owned());
        }
        codes[index] = (different.len() - 1) as f32;
    }
    (codes, different)
}
