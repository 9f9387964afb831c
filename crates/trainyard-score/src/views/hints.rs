//! Signs that a rate is right but probably not what was meant.

use unicode_width::UnicodeWidthChar;

use crate::{Op, Report, Unit};

/// So many utterances, and so many steps of each, are enough to see a habit.
const SAMPLE: usize = 100;

/// A likely mistake in the options. Each interface words it with its own name for the option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Most tokens are wrong only in letter case.
    CaseDiffers,
    /// Words were counted in a script that has no spaces.
    NoSpaces,
}

impl Report<'_> {
    /// What the first utterances suggest was overlooked.
    pub fn hints(&self) -> Vec<Hint> {
        let sample = self.utterances().iter().take(SAMPLE);
        // ASCII with under a quarter replaced, as most corpora are, needs no look at its tokens.
        let counts = || sample.clone().map(|one| one.alignment.counts());
        let replaced: u64 = counts().map(|one| one.substitutions).sum();
        let seen: u64 = counts().map(|one| one.reference_length().min(SAMPLE as u64)).sum();
        if replaced * 4 <= seen && sample.clone().all(|one| one.alignment.reference().is_ascii()) {
            return Vec::new();
        }
        let (mut tokens, mut recased, mut unspaced) = (0, 0, 0);
        for pair in sample.flat_map(|one| one.alignment.pairs().take(SAMPLE)) {
            let Some(reference) = pair.reference else { continue };
            tokens += 1;
            recased += usize::from(
                pair.op == Op::Substitution
                    && pair.hypothesis.map(str::to_lowercase) == Some(reference.to_lowercase()),
            );
            // Korean is wide too, but has spaces, and few words as long as this.
            let wide = reference.chars().filter(|letter| letter.width() == Some(2));
            unspaced += usize::from(wide.count() > 5);
        }
        let mut hints = Vec::new();
        if recased * 2 > tokens {
            hints.push(Hint::CaseDiffers);
        }
        if self.options.unit == Unit::Word && unspaced * 2 > tokens {
            hints.push(Hint::NoSpaces);
        }
        hints
    }
}
