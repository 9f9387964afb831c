//! One scored pair of texts.

use std::borrow::Cow;
use std::iter;

use super::words;
use crate::{Counts, Op, Pair, Unit};

/// The steps that turn one text into another.
#[derive(Clone, Debug)]
pub struct TextAlignment<'a>(Outcome<'a>);

/// Most short utterances are right, and a corpus can have millions, so those are kept small.
#[derive(Clone, Debug)]
enum Outcome<'a> {
    Equal { text: &'a str, tokens: u32, unit: Unit },
    Other(Box<Details<'a>>),
}

#[derive(Clone, Debug)]
struct Details<'a> {
    reference: Cow<'a, str>,
    /// There is none, and there are no steps, if it equals the reference.
    hypothesis: Option<Cow<'a, str>>,
    unit: Unit,
    counts: Counts,
    ops: Steps,
}

/// A few steps fit in the room of a length, and need no memory of their own.
#[derive(Clone, Debug)]
enum Steps {
    Few { count: u8, ops: [Op; Self::FEW] },
    Many(Box<[Op]>),
}

impl Steps {
    const FEW: usize = 7;

    #[inline]
    fn new(steps: &[Op]) -> Self {
        if steps.len() > Self::FEW {
            return Self::Many(steps.into());
        }
        let ops = std::array::from_fn(|index| steps.get(index).copied().unwrap_or(Op::Match));
        Self::Few { count: steps.len() as u8, ops }
    }

    fn as_slice(&self) -> &[Op] {
        match self {
            Self::Few { count, ops } => &ops[..usize::from(*count)],
            Self::Many(ops) => ops,
        }
    }
}

impl<'a> TextAlignment<'a> {
    /// Of a text with itself.
    #[inline]
    pub(super) fn equal(text: Cow<'a, str>, unit: Unit) -> Self {
        let tokens = if unit == Unit::Char { text.chars().count() } else { words::count(&text) };
        if let (&Cow::Borrowed(text), Ok(tokens)) = (&text, tokens.try_into()) {
            return Self(Outcome::Equal { text, tokens, unit });
        }
        let counts = Counts { hits: tokens as u64, ..Counts::default() };
        let details =
            Details { reference: text, hypothesis: None, unit, counts, ops: Steps::new(&[]) };
        Self(Outcome::Other(Box::new(details)))
    }

    /// The same, where its words are already counted.
    #[inline]
    pub(super) fn equal_words(text: &'a str, tokens: u32) -> Self {
        Self(Outcome::Equal { text, tokens, unit: Unit::Word })
    }

    #[inline]
    pub(super) fn edited(texts: [Cow<'a, str>; 2], unit: Unit, ops: &[Op]) -> Self {
        let ([reference, hypothesis], counts) = (texts, Counts::of(ops));
        let details =
            Details { reference, hypothesis: Some(hypothesis), unit, counts, ops: Steps::new(ops) };
        Self(Outcome::Other(Box::new(details)))
    }

    pub(crate) fn map_texts<'b>(
        self,
        map: &mut impl FnMut(&'a str) -> &'b str,
    ) -> TextAlignment<'b> {
        TextAlignment(match self.0 {
            Outcome::Equal { text, tokens, unit } => {
                Outcome::Equal { text: map(text), tokens, unit }
            }
            Outcome::Other(details) => {
                let mut map = |text| match text {
                    Cow::Borrowed(text) => Cow::Borrowed(map(text)),
                    Cow::Owned(text) => Cow::Owned(text),
                };
                let Details { reference, hypothesis, unit, counts, ops } = *details;
                let (reference, hypothesis) = (map(reference), hypothesis.map(map));
                Outcome::Other(Box::new(Details { reference, hypothesis, unit, counts, ops }))
            }
        })
    }

    /// How many steps there are of each kind.
    #[inline]
    pub fn counts(&self) -> Counts {
        match &self.0 {
            &Outcome::Equal { tokens, .. } => Counts { hits: tokens.into(), ..Counts::default() },
            Outcome::Other(details) => details.counts,
        }
    }

    /// The reference as it was compared: normalised, and with only the alternatives that won.
    pub fn reference(&self) -> &str {
        match &self.0 {
            Outcome::Equal { text, .. } => text,
            Outcome::Other(details) => &details.reference,
        }
    }

    /// The hypothesis as it was compared.
    pub fn hypothesis(&self) -> &str {
        match &self.0 {
            Outcome::Equal { text, .. } => text,
            Outcome::Other(details) => details.hypothesis.as_ref().unwrap_or(&details.reference),
        }
    }

    /// The steps with their words or characters, as they were compared.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<&str>> {
        let (stored, unit): (&[Op], _) = match &self.0 {
            &Outcome::Equal { unit, .. } => (&[], unit),
            Outcome::Other(details) => (details.ops.as_slice(), details.unit),
        };
        let unstored = if stored.is_empty() { self.counts().hits as usize } else { 0 };
        let ops = stored.iter().copied().chain(iter::repeat_n(Op::Match, unstored));
        let (mut reference, mut hypothesis) = (self.reference(), self.hypothesis());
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
