//! Joins the Arrow arrays of one column into a [`Column`] of the wanted type.

use std::mem;

use arrow_array::Array;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use trainyard_base::spelling::{DateOrder, trim};

use super::arrays::{self, LONG_INTEGER, NULL};
use super::cell::{Meaning, Spelling};
use super::dates::{Instant, is_whole_date};
use super::guess::{VOTERS, Votes, ballot};
use super::periods::Period;
use super::stream::Want;
use super::times::Times;
use super::{Column, Kind, Numbers, Rows, Type, Typing};
use crate::error::{Error, Fault, Place, Position, Result, excerpt};
use crate::limits;

/// Until its type is settled a column is held as text, which forgets nothing.
pub(super) struct Builder {
    name: String,
    typing: Typing,
    /// What its integers count, if they are pandas' periods.
    period: Option<Period>,
    wanted: Type,
    /// `wanted`, or what `Auto` and `Label` came to.
    settled: Option<Type>,
    /// Whether typed strings may yet prove to be dates, which pandas leaves as text unless told.
    may_be_dates: bool,
    kind: Kind,
    numbers: Numbers,
    long_integers: Vec<(usize, i128)>,
    times: Times,
    /// The cells that are held as text, as positions in `texts`.
    codes: Vec<u32>,
    texts: IndexSet<String, RandomState>,
    /// The votes of the first `counted` of them.
    votes: Votes,
    counted: usize,
}

impl Builder {
    pub fn new(
        name: &str,
        typing: Typing,
        period: Option<Period>,
        wanted: Type,
        order: Option<DateOrder>,
    ) -> Self {
        let settled = match wanted {
            Type::Auto | Type::Label | Type::Class => {
                (typing == Typing::Categorical).then_some(Type::Text)
            }
            given => Some(given),
        };
        let (numbers, long_integers, codes, texts, votes) = Default::default();
        Self {
            name: name.to_owned(),
            typing,
            period,
            wanted,
            settled,
            may_be_dates: typing == Typing::Typed && wanted == Type::Auto,
            kind: Kind::Empty,
            numbers,
            long_integers,
            times: Times::new(order),
            codes,
            texts,
            votes,
            counted: 0,
        }
    }

    pub fn want(&self) -> Want {
        match self.settled {
            None if self.codes.is_empty() => Want::Either,
            Some(Type::Number) if self.wanted.is_label() => Want::ShortNumbers,
            Some(Type::Number) => Want::Numbers,
            _ => Want::Texts,
        }
    }

    /// Adds cells that `rows` already counts.
    pub fn push(&mut self, array: &dyn Array, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let mut kind = arrays::kind(array).map_err(|fault| self.place(rows).error(fault))?;
        let (period, mut starts) = (self.period.as_ref().filter(|_| kind == Kind::Number), None);
        if let Some(period) = period {
            kind = Kind::Instant;
            if !matches!(self.wanted, Type::Number | Type::Code) {
                starts = Some(period.starts(array).map_err(|fault| self.place(rows).error(fault))?);
            }
        }
        let array = starts.as_deref().unwrap_or(array);
        if kind != Kind::Empty && (kind != Kind::Text || self.typing != Typing::Plain) {
            self.believe(kind, spelling, rows)?;
        }
        match (self.settled, kind) {
            (Some(Type::Text | Type::Code), _) | (None, _) | (_, Kind::Text | Kind::Empty) => {
                self.hold_as_text(array, kind, rows)?;
                self.vote(spelling);
                self.parse_held(spelling, rows)
            }
            (Some(Type::Number), _) => {
                if self.wanted.is_label() {
                    let (first, long) = (self.numbers.len(), arrays::long_integers(array));
                    self.long_integers.extend(long.into_iter().map(|(at, n)| (first + at, n)));
                }
                arrays::extend_numbers(array, &mut self.numbers);
                Ok(())
            }
            (Some(wanted), _) if wanted == type_of(kind) => {
                self.times.extend(&arrays::times(array, kind));
                Ok(())
            }
            (Some(wanted), _) => {
                let mut values = Numbers::default();
                arrays::extend_numbers(array, &mut values);
                if values.has_any() {
                    return Err(self.wrong_kind(kind, kind_of(wanted), rows));
                }
                // A frame's column of nothing but missing values is often one of floats.
                self.times.extend(&values.into_f64());
                Ok(())
            }
        }
    }

    /// The order of day and month, if this column's dates show it.
    pub fn date_order(&self) -> Option<DateOrder> {
        self.times.order()
    }

    /// Settles the type, which stays as it is from here on, and reads what was held back for it.
    pub fn settle(&mut self, spelling: &Spelling, rows: &Rows) -> Result<()> {
        self.settled.get_or_insert(type_of(self.votes.winner()));
        if mem::take(&mut self.may_be_dates) && self.holds_only_dates(spelling) {
            self.settled = Some(Type::Instant);
        }
        self.parse_held(spelling, rows)
    }

    fn holds_only_dates(&self, spelling: &Spelling) -> bool {
        let is_present = |text: &&str| !matches!(spelling.meaning(text), Meaning::Missing);
        let mut present = self.texts.iter().map(|text| trim(text)).filter(is_present).peekable();
        self.kind == Kind::Text && present.peek().is_some() && present.all(is_whole_date)
    }

    /// Hands over the cells so far, with texts as they stand. Dates in doubt take the `likely` order.
    pub fn take(
        &mut self,
        spelling: &Spelling,
        likely: Option<DateOrder>,
        rows: &Rows,
    ) -> Result<Column> {
        let (values, categories) = match self.settled {
            Some(Type::Text | Type::Code) => {
                let codes = mem::take(&mut self.codes).into_iter();
                let codes = codes.map(|code| if code == NULL { f32::NAN } else { code as f32 });
                (Numbers::F32(codes.collect()), Some(self.texts.drain(..).collect()))
            }
            Some(Type::Instant | Type::Duration) => {
                let times = self.times.take(likely).map_err(|(row, cell)| {
                    let (column, cell) = (excerpt(&self.name), excerpt(cell));
                    Error::AmbiguousDate { place: rows.place(row), column, cell }
                })?;
                self.numbers.extend(&times);
                (mem::take(&mut self.numbers), None)
            }
            _ => (mem::take(&mut self.numbers), None),
        };
        let kind = match self.kind {
            _ if !values.has_any() => Kind::Empty,
            Kind::Empty | Kind::Text => self.settled.map_or(Kind::Empty, kind_of),
            stated => stated,
        };
        let (name, long_integers) = (self.name.clone(), mem::take(&mut self.long_integers));
        let column = Column { name, values, categories, kind, typing: self.typing, long_integers };
        if self.is_guessed() && kind == Kind::Text {
            let hidden = column.hidden_kind(&column.counts(), spelling, self.wanted);
            hidden.map_or(Ok(()), |kind| column.refuse_strays(kind, spelling, rows))?;
        }
        Ok(column)
    }

    fn is_guessed(&self) -> bool {
        self.typing == Typing::Plain && (self.wanted == Type::Auto || self.wanted.is_label())
    }

    /// Takes the type that an array states. The parts of a table may state different ones.
    fn believe(&mut self, kind: Kind, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let is_word = (kind == Kind::Truth && self.wanted.is_label())
            || (kind.is_time() && self.wanted == Type::Class);
        self.settled.get_or_insert(if is_word { Type::Text } else { type_of(kind) });
        if self.kind != Kind::Empty && self.kind.is_time() != kind.is_time() {
            return Err(self.wrong_kind(kind, self.kind, rows));
        }
        self.kind = kind;
        self.parse_held(spelling, rows)
    }

    fn hold_as_text(&mut self, array: &dyn Array, kind: Kind, rows: &Rows) -> Result<()> {
        let (first, texts) = (self.parsed() + self.codes.len(), &mut self.texts);
        let code_of = |text: &str| match texts.get_index_of(text) {
            Some(code) => code as u32,
            None => texts.insert_full(text.to_owned()).0 as u32,
        };
        let are_times_stored = self.wanted == Type::Code;
        arrays::extend_codes(array, kind, are_times_stored, code_of, &mut self.codes)
            .map_err(|(row, fault)| rows.place(first + row).error(fault))?;
        let (count, limit) = (self.texts.len() as u64, limits::CATEGORIES as u64);
        Fault::check(count, limit, "different texts in a column")
            .map_err(|fault| self.place(rows).error(fault))
    }

    fn vote(&mut self, spelling: &Spelling) {
        while self.settled.is_none() && self.counted < self.codes.len() {
            if let Some(text) = self.texts.get_index(self.codes[self.counted] as usize) {
                self.votes.add(ballot(text, spelling, self.wanted), 1);
            }
            self.counted += 1;
            if self.votes.total() == VOTERS {
                self.settled = Some(type_of(self.votes.winner()));
            }
        }
    }

    /// How many of the chunk's cells are no longer text.
    fn parsed(&self) -> usize {
        self.numbers.len() + self.times.len()
    }

    /// Turns the held texts into the numbers or times that the column has proved to hold.
    fn parse_held(&mut self, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let Some(wanted @ (Type::Number | Type::Instant | Type::Duration)) = self.settled else {
            return Ok(());
        };
        let (first, codes, texts) =
            (self.parsed(), mem::take(&mut self.codes), mem::take(&mut self.texts));
        let meanings =
            texts.iter().map(|text| (trim(text), spelling.meaning_as(trim(text), wanted)));
        let meanings: Vec<(&str, Meaning)> = meanings.collect();
        let mut numbers = Vec::new();
        for (row, code) in (first..).zip(codes) {
            let (text, meaning) = *meanings.get(code as usize).unwrap_or(&("", Meaning::Missing));
            match (meaning, wanted) {
                (Meaning::Missing, Type::Number) => numbers.push(f64::NAN),
                (Meaning::Number(value), Type::Number) => {
                    if self.wanted.is_label() && value.abs() >= LONG_INTEGER {
                        let digits = text.strip_suffix(".0").unwrap_or(text);
                        self.long_integers.extend(digits.parse().map(|exact| (row, exact)));
                    }
                    numbers.push(value);
                }
                (Meaning::Missing, _) => self.times.extend(&[f64::NAN]),
                (Meaning::Duration(seconds), Type::Duration) => self.times.extend(&[seconds]),
                (Meaning::Instant(instant), Type::Instant) if self.times.push(instant, text) => {}
                _ => {
                    let place = rows.place(row);
                    return Err(refusal(place, &self.name, text, meaning, kind_of(wanted)));
                }
            }
        }
        self.numbers.extend(&numbers);
        Ok(())
    }

    fn place(&self, rows: &Rows) -> Place {
        Place { position: Position::Column(self.name.clone()), ..rows.file() }
    }

    fn wrong_kind(&self, found: Kind, expected: Kind, rows: &Rows) -> Error {
        self.place(rows).malformed(format!("it holds {found}, where {expected} are expected"))
    }
}

impl Column {
    /// Fails at the first row of these categories that is neither missing nor of this `kind`.
    pub fn refuse_strays(&self, kind: Kind, spelling: &Spelling, rows: &Rows) -> Result<()> {
        let texts = self.categories.as_deref().unwrap_or_default();
        let is_stray = |text: &String| match spelling.meaning(trim(text)) {
            Meaning::Instant(_) => kind != Kind::Instant,
            _ => spelling.value(text, type_of(kind)).is_none(),
        };
        let strays: Vec<bool> = texts.iter().map(is_stray).collect();
        let stray =
            |(row, code): (usize, Option<usize>)| Some((row, code.filter(|&at| strays[at])?));
        let Some((row, code)) = self.codes().enumerate().find_map(stray) else { return Ok(()) };
        let cell = trim(&texts[code]);
        Err(refusal(rows.place(row), &self.name, cell, spelling.meaning(cell), kind))
    }
}

fn refusal(place: Place, column: &str, cell: &str, meaning: Meaning, kind: Kind) -> Error {
    let (column, cell) = (excerpt(column), excerpt(cell));
    match (meaning, kind) {
        (Meaning::Ambiguous, Kind::Number) => {
            let cause = format!(
                "{cell:?} in the column {column:?} may be a fraction or thousands; \
                 name the decimal mark"
            );
            Error::AmbiguousTable { place, cause }
        }
        (_, Kind::Number) => Error::NotANumber { place, column, cell },
        (Meaning::Instant(Instant::ByOrder(_)), Kind::Instant) => {
            Error::DateOutOfOrder { place, column, cell }
        }
        (_, Kind::Instant) => Error::NotATime { place, column, cell, expected: "date" },
        _ => Error::NotATime { place, column, cell, expected: "time" },
    }
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Empty | Kind::Number | Kind::Truth => Type::Number,
        Kind::Instant => Type::Instant,
        Kind::Duration => Type::Duration,
        Kind::Text => Type::Text,
    }
}

fn kind_of(settled: Type) -> Kind {
    match settled {
        Type::Auto | Type::Label | Type::Class | Type::Number => Kind::Number,
        Type::Instant => Kind::Instant,
        Type::Duration => Kind::Duration,
        Type::Text | Type::Code => Kind::Text,
    }
}
