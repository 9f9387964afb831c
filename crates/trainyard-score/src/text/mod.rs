//! Scoring one text against another.

mod alternatives;
mod markup;
mod normalize;
pub(super) mod words;

use std::borrow::Cow;
use std::iter;

use self::markup::Marked;
pub(super) use self::normalize::{Folding, is_plain, normalize};
use crate::align::pairs;
use crate::{Aligner, Counts, Error, Op, Options, Pair, Side, Stop, Unit};

/// Scores text: one pair with [`align`](Self::align), or a corpus with [`score`](Self::score)
/// or [`score_by_id`](Self::score_by_id).
///
/// Text is compared in NFC and split on Unicode white space. Nothing else about it is changed,
/// unless the [`Options`] ask.
#[derive(Clone, Debug, Default)]
pub struct Scorer {
    pub(super) options: Options,
    aligner: Aligner,
    words: [Vec<u64>; 2],
    letters: [Vec<char>; 2],
}

impl Scorer {
    /// A scorer with these settings.
    pub fn new(options: Options) -> Self {
        Self { options, aligner: Aligner::new(options.rules), ..Self::default() }
    }

    /// Aligns one pair, reusing the scorer's scratch space.
    pub fn align<'a>(
        &mut self,
        reference: &'a str,
        hypothesis: &'a str,
    ) -> Result<TextAlignment<'a>, Error> {
        self.align_until(reference, hypothesis, Stop::NEVER)
    }

    pub(super) fn align_until<'a>(
        &mut self,
        reference: &'a str,
        hypothesis: &'a str,
        stop: Stop,
    ) -> Result<TextAlignment<'a>, Error> {
        stop.check()?;
        let Options { unit, reference_syntax, optional_words, .. } = self.options;
        let mut reference = normalize(reference, Folding::of_text(&self.options));
        let (hypothesis, may_add) = self.read_hypothesis(hypothesis)?;
        let marked = markup::parse(&reference, reference_syntax, optional_words)
            .map_err(|fault| Error::Alternatives { side: Side::Reference, fault })?;
        let marked = marked.or_else(|| may_add.contains(&true).then(|| Marked::plain(&reference)));
        let ops: Option<Box<[Op]>> = if let Some(marked) = marked {
            let (ops, chosen) = match unit {
                Unit::Word => {
                    alternatives::by_words(&mut self.aligner, &marked, &hypothesis, &may_add, stop)?
                }
                Unit::Char => alternatives::by_letters(
                    &mut self.aligner,
                    &marked,
                    &hypothesis,
                    &may_add,
                    stop,
                )?,
            };
            reference = Cow::Owned(chosen);
            Some(ops.into())
        } else if reference == hypothesis {
            None
        } else {
            Some(self.align_plain([&reference, &hypothesis], stop)?.into())
        };
        let outcome = match (ops, unit) {
            (Some(ops), _) => {
                Outcome::Edited(Box::new(Edits { hypothesis, counts: Counts::of(&ops), ops }))
            }
            (None, Unit::Word) => Outcome::Equal { tokens: words::count(&reference) },
            (None, Unit::Char) => Outcome::Equal { tokens: reference.chars().count() },
        };
        Ok(TextAlignment { reference, unit, outcome })
    }

    /// The words without their marks and, if there were any marks, which words are optional.
    fn read_hypothesis<'a>(&self, text: &'a str) -> Result<(Cow<'a, str>, Vec<bool>), Error> {
        let invalid = |fault| Error::Alternatives { side: Side::Hypothesis, fault };
        let Options { hypothesis_syntax, optional_words, .. } = self.options;
        let text = normalize(text, Folding::of_text(&self.options));
        match markup::parse(&text, hypothesis_syntax, optional_words).map_err(invalid)? {
            None => Ok((text, Vec::new())),
            Some(marked) if marked.has_alternatives() => {
                Err(invalid("only a reference can offer alternatives"))
            }
            Some(marked) => {
                let words = marked.tokens.iter().enumerate().filter(|(_, word)| !word.is_empty());
                let (words, optional): (Vec<&str>, _) =
                    words.map(|(node, &word)| (word, marked.is_optional(node))).unzip();
                Ok((Cow::Owned(words.join(" ")), optional))
            }
        }
    }

    fn align_plain(&mut self, texts: [&str; 2], stop: Stop) -> Result<&[Op], Error> {
        Ok(match self.options.unit {
            Unit::Word => {
                words::encode(texts, &mut self.words);
                self.aligner.align_until(&self.words[0], &self.words[1], stop)?.ops()
            }
            Unit::Char => {
                for (letters, text) in self.letters.iter_mut().zip(texts) {
                    letters.clear();
                    letters.extend(text.chars());
                }
                self.aligner.align_until(&self.letters[0], &self.letters[1], stop)?.ops()
            }
        })
    }
}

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
        pairs(ops, tokens(&self.reference, self.unit), tokens(self.hypothesis(), self.unit))
    }
}

/// Splits normalised text.
pub(super) fn tokens(mut text: &str, unit: Unit) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let first = text.chars().next()?;
        let token;
        (token, text) = match unit {
            Unit::Word => match text.bytes().position(|byte| byte == b' ') {
                Some(space) => (&text[..space], &text[space + 1..]),
                None => (text, ""),
            },
            Unit::Char => text.split_at(first.len_utf8()),
        };
        Some(token)
    })
}
