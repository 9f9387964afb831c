//! One scored pair of texts.

use std::borrow::Cow;
use std::iter;

use super::words;
use crate::{Counts, Op, Pair, Unit};

/// The steps that turn one text into another.
#[derive(Clone, Debug)]
pub struct TextAlignment<'a> {
    reference: Cow<'a, str>,
    unit: Unit,
    outcome: Outcome<'a>,
}

/// Most short utterances are right, and a corpus can have millions, so those are kept small.
#[derive(Clone, Debug)]
enum Outcome<'a> {
    Equal { tokens: usize },
    Edited(Box<Edits<'a>>),
}

#[derive(Clone, Debug)]
struct Edits<'a> {
    hypothesis: Cow<'a, str>,
    counts: Counts,
    ops: Box<[Op]>,
}

impl<'a> TextAlignment<'a> {
    /// Of a text with itself.
    #[inline]
    pub(super) fn equal(text: Cow<'a, str>, unit: Unit) -> Self {
        let tokens = if unit == Unit::Char { text.chars().count() } else { words::count(&text) };
        Self { reference: text, unit, outcome: Outcome::Equal { tokens } }
    }

    #[inline]
    pub(super) fn edited(
        [reference, hypothesis]: [Cow<'a, str>; 2],
        unit: Unit,
        ops: &[Op],
    ) -> Self {
        let edits = Edits { hypothesis, counts: Counts::of(ops), ops: ops.into() };
        Self { reference, unit, outcome: Outcome::Edited(Box::new(edits)) }
    }

    pub(crate) fn map_texts<'b>(
        self,
        map: &mut impl FnMut(&'a str) -> &'b str,
    ) -> TextAlignment<'b> {
        let mut map = |text| match text {
            Cow::Borrowed(text) => Cow::Borrowed(map(text)),
            Cow::Owned(text) => Cow::Owned(text),
        };
        let outcome = match self.outcome {
            Outcome::Equal { tokens } => Outcome::Equal { tokens },
            Outcome::Edited(edits) => {
                let Edits { hypothesis, counts, ops } = *edits;
                Outcome::Edited(Box::new(Edits { hypothesis: map(hypothesis), counts, ops }))
            }
        };
        TextAlignment { reference: map(self.reference), unit: self.unit, outcome }
    }

    /// How many steps there are of each kind.
    pub fn counts(&self) -> Counts {
        match &self.outcome {
            &Outcome::Equal { tokens } => Counts { hits: tokens as u64, ..Counts::default() },
            Outcome::Edited(edits) => edits.counts,
        }
    }

    /// The reference as it was compared: normalised, and with only the alternatives that won.
    pub fn reference(&self) -> &str {
        &self.reference
    }

    /// The hypothesis as it was compared.
    pub fn hypothesis(&self) -> &str {
        match &self.outcome {
            Outcome::Equal { .. } => &self.reference,
            Outcome::Edited(edits) => &edits.hypothesis,
        }
    }

    /// The steps with their words or characters, as they were compared.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<&str>> {
        let (stored, unstored): (&[Op], _) = match &self.outcome {
            &Outcome::Equal { tokens } => (&[], tokens),
            Outcome::Edited(edits) => (&edits.ops, 0),
        };
        let ops = stored.iter().copied().chain(iter::repeat_n(Op::Match, unstored));
        let (mut reference, mut hypothesis, unit) =
            (self.reference(), self.hypothesis(), self.unit);
        // The bytes of a compound in the hypothesis that later reference words will match.
        let mut owed = 0;
        ops.map(move |op| {
            let word = op.takes_reference().then(|| take_token(&mut reference, unit));
            let heard = match (op, word) {
                (Op::Compound, Some(word)) => take_compound(&mut hypothesis, word.len(), &mut owed),
                _ => op.takes_hypothesis().then(|| take_token(&mut hypothesis, unit)),
            };
            Pair { op, reference: word, hypothesis: heard }
        })
    }
}

/// Takes the words that make up the next `bytes` of a compound, unless they were taken before.
fn take_compound<'t>(text: &mut &'t str, bytes: usize, owed: &mut usize) -> Option<&'t str> {
    let before = *text;
    while *owed < bytes && !text.is_empty() {
        *owed += take_token(text, Unit::Word).len();
    }
    *owed = owed.saturating_sub(bytes);
    let taken = before[..before.len() - text.len()].trim_end_matches(' ');
    (!taken.is_empty()).then_some(taken)
}

fn take_token<'t>(text: &mut &'t str, unit: Unit) -> &'t str {
    let token;
    (token, *text) = match unit {
        Unit::Char => text.split_at(text.chars().next().map_or(0, char::len_utf8)),
        Unit::Word | Unit::Mixed => match text.bytes().position(|byte| byte == b' ') {
            Some(space) => (&text[..space], &text[space + 1..]),
            None => (*text, ""),
        },
    };
    token
}

/// Splits normalised text.
pub(crate) fn tokens(mut text: &str, unit: Unit) -> impl Iterator<Item = &str> {
    iter::from_fn(move || (!text.is_empty()).then(|| take_token(&mut text, unit)))
}
