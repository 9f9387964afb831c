//! Scoring texts that have sclite's marks. They are read first, since a normaliser would drop them.

use std::borrow::Cow;

use super::markup::{self, Marked};
use super::{Folding, Scorer, TextAlignment, alternatives, normalize};
use crate::{Error, Options, Side, Stop, Unit};

#[inline]
pub(super) fn may_have_marks(options: &Options, [reference, hypothesis]: [&str; 2]) -> bool {
    markup::has_marks(reference, options.reference_syntax, options.optional_words)
        || markup::has_marks(hypothesis, options.hypothesis_syntax, options.optional_words)
}

impl Scorer {
    pub(super) fn align_marked<'a>(
        &mut self,
        reference: &str,
        hypothesis: &str,
        stop: Stop,
    ) -> Result<TextAlignment<'a>, Error> {
        let Options { unit, ignore_spaces, merge_compounds, .. } = self.options;
        let hypothesis = self.read(hypothesis, Side::Hypothesis)?;
        if hypothesis.has_alternatives() {
            let fault = "only a reference can offer alternatives";
            return Err(Error::Alternatives { side: Side::Hypothesis, fault });
        }
        let (hypothesis, mut may_add) = hypothesis.words();
        if !may_add.contains(&true) {
            may_add.clear();
        }
        let reference = self.read(reference, Side::Reference)?;
        if merge_compounds && reference.has_alternatives() {
            let fault = "compounds cannot be merged in a reference that offers alternatives";
            return Err(Error::Alternatives { side: Side::Reference, fault });
        }
        let unspaced = |text: String| match ignore_spaces {
            true => Cow::Owned(text.replace(' ', "")),
            false => Cow::Owned(text),
        };
        if merge_compounds || may_add.is_empty() && reference.is_plain() {
            return self.align_formed([reference.words().0, hypothesis].map(unspaced), stop);
        }
        let align = match unit == Unit::Char && !ignore_spaces {
            true => alternatives::by_letters,
            false => alternatives::by_words,
        };
        let (ops, chosen) =
            align(&mut self.aligner, &reference.borrowed(), &hypothesis, &may_add, stop)?;
        Ok(TextAlignment::edited([chosen, hypothesis].map(unspaced), unit, &ops))
    }

    /// The words between the marks, as they are compared. Without spaces, each letter is a word.
    fn read(&self, text: &str, side: Side) -> Result<Marked<String>, Error> {
        let syntax = match side {
            Side::Reference => self.options.reference_syntax,
            Side::Hypothesis => self.options.hypothesis_syntax,
        };
        let text = normalize(text, Folding::None);
        let marked = markup::parse(&text, syntax, self.options.optional_words)
            .map_err(|fault| Error::Alternatives { side, fault })?;
        Ok(marked.rewrite(|words| {
            let words = self.form.of(words);
            if !self.options.ignore_spaces {
                return words.into_owned();
            }
            words.chars().flat_map(|letter| [' ', letter]).skip(1).collect()
        }))
    }
}
