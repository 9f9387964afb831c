//! Scoring one text against another.
//!
//! `form` rewrites a text as it will be compared, with `plain` or `whisper`, `spellings` and
//! `scripts`. `marked` takes the texts that have sclite's marks.

mod alignment;
mod alternatives;
mod brief;
mod compounds;
mod form;
mod marked;
mod markup;
mod method;
mod normalize;
mod plain;
mod scripts;
mod spellings;
mod whisper;
pub(super) mod words;

use std::borrow::Cow;

pub use self::alignment::TextAlignment;
pub(super) use self::alignment::tokens;
use self::form::Form;
pub use self::method::Method;
pub(super) use self::normalize::{Folding, is_plain, normalize};
pub use self::scripts::is_unspaced;
pub(super) use self::whisper::{drop_tags, is_space};
use crate::{Aligner, Error, Op, Options, Stop, Syntax, Unit};

/// Scores text: one pair with [`align`](Self::align), or a corpus with [`score`](Self::score)
/// or [`score_by_id`](Self::score_by_id).
///
/// Text is compared in NFC and split on Unicode white space. Nothing else about it is changed,
/// unless the [`Options`] ask.
#[derive(Clone, Debug)]
pub struct Scorer {
    pub(super) options: Options,
    form: Form,
    aligner: Aligner,
    words: [Vec<u64>; 2],
    letters: [Vec<char>; 2],
}

impl Default for Scorer {
    fn default() -> Self {
        Self::new(Options::default())
    }
}

impl Scorer {
    /// A scorer with these settings.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            form: Form::new(&options),
            aligner: Aligner::new(options.rules),
            words: Default::default(),
            letters: Default::default(),
        }
    }

    /// Replaces each word or phrase, on both sides, with the second of its pair.
    ///
    /// That happens once, after the normaliser, and the longest phrase wins. The first of a pair
    /// is normalised as the text is. The second only loses its case if the text does.
    ///
    /// ```
    /// use trainyard_score::Scorer;
    ///
    /// let pairs = [("colour", "color"), ("all right", "alright")];
    /// let scorer = Scorer::default().with_spellings(pairs)?;
    /// assert_eq!(scorer.normalize("the colour is all right"), "the color is alright");
    /// # Ok::<(), trainyard_score::Error>(())
    /// ```
    pub fn with_spellings(
        self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, Error> {
        Ok(Self { form: self.form.with_spellings(pairs)?, ..self })
    }

    /// The same scorer, for references and hypotheses that are written in these ways.
    pub fn with_syntax(&self, reference_syntax: Syntax, hypothesis_syntax: Syntax) -> Self {
        let options = Options { reference_syntax, hypothesis_syntax, ..self.options };
        Self { options, ..self.fresh() }
    }

    /// The same settings and spellings, with scratch space of its own.
    pub(crate) fn fresh(&self) -> Self {
        Self { form: self.form.clone(), ..Self::new(self.options) }
    }

    /// The rules, the normaliser and all else that decides the counts.
    pub fn method(&self) -> Method {
        Method::new(self.options, self.form.spellings())
    }

    /// A text as it is compared. sclite's marks have no meaning here.
    pub fn normalize<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.form.of(text)
    }

    /// Aligns one pair, reusing the scorer's scratch space.
    pub fn align<'a>(
        &mut self,
        reference: &'a str,
        hypothesis: &'a str,
    ) -> Result<TextAlignment<'a>, Error> {
        self.align_until(reference, hypothesis, Stop::NEVER)
    }

    #[inline(always)]
    pub(super) fn align_until<'a>(
        &mut self,
        reference: &'a str,
        hypothesis: &'a str,
        stop: Stop,
    ) -> Result<TextAlignment<'a>, Error> {
        stop.check()?;
        self.options.check()?;
        if marked::may_have_marks(&self.options, [reference, hypothesis]) {
            return self.align_marked(reference, hypothesis, stop);
        }
        if self.options.unit == Unit::Word
            && self.form.keeps_ascii()
            && let Some(words) = brief::equal_words(reference, hypothesis)
        {
            return Ok(TextAlignment::equal_words(reference, words));
        }
        self.align_unmarked(reference, hypothesis, stop)
    }

    fn align_unmarked<'a>(
        &mut self,
        reference: &'a str,
        hypothesis: &'a str,
        stop: Stop,
    ) -> Result<TextAlignment<'a>, Error> {
        if reference == hypothesis {
            return Ok(TextAlignment::equal(self.form.of(reference), self.options.unit));
        }
        self.align_formed([self.form.of(reference), self.form.of(hypothesis)], stop)
    }

    /// Aligns texts that are already as they will be compared.
    fn align_formed<'a>(
        &mut self,
        [reference, hypothesis]: [Cow<'a, str>; 2],
        stop: Stop,
    ) -> Result<TextAlignment<'a>, Error> {
        let unit = self.options.unit;
        if reference == hypothesis {
            return Ok(TextAlignment::equal(reference, unit));
        }
        let ops = self.steps([&reference, &hypothesis], stop)?;
        Ok(TextAlignment::edited([reference, hypothesis], unit, ops))
    }

    fn steps(&mut self, texts: [&str; 2], stop: Stop) -> Result<&[Op], Error> {
        if self.options.unit == Unit::Char {
            for (letters, text) in self.letters.iter_mut().zip(texts) {
                letters.clear();
                letters.extend(text.chars());
            }
            return Ok(self.aligner.align_until(&self.letters[0], &self.letters[1], stop)?.ops());
        }
        words::encode(texts, &mut self.words);
        let [reference, hypothesis] = &self.words;
        if self.options.merge_compounds {
            let joins = [
                compounds::joins(texts[0], texts[1], hypothesis, stop)?,
                compounds::joins(texts[1], texts[0], reference, stop)?,
            ];
            return self.aligner.align_joined([reference, hypothesis], joins, stop);
        }
        Ok(self.aligner.align_until(reference, hypothesis, stop)?.ops())
    }
}
