//! Finding out whether many errors are only of case, punctuation or spacing.

use super::hints::Hint;
use crate::{Normalize, Options, Report, Scorer, Stop, Syntax, TextAlignment, Unit};

/// So many utterances, and so many bytes of each, are enough to see a habit.
pub(super) const SAMPLE: usize = 32;
pub(super) const SAMPLE_BYTES: usize = 512;
/// An option is worth a note if it takes away one error in so many.
const WORTHWHILE: u64 = 5;
/// Fewer errors than this are no habit, unless they are most of the tokens.
const FEWEST_ERRORS: u64 = 10;

/// Kinds of errors that an option can overlook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Causes {
    /// Capitals on one side only.
    pub case: bool,
    /// Punctuation, and kinds of quotes.
    pub punctuation: bool,
    /// Spaces on one side only.
    pub spacing: bool,
}

impl Causes {
    /// The same options, but for those that overlook these errors.
    fn overlooked(self, mut options: Options) -> Options {
        if self.punctuation {
            // It folds case too.
            options.normalize = Normalize::Plain;
        } else if self.case {
            options.ignore_case = true;
        }
        match options.unit {
            Unit::Char => options.ignore_spaces |= self.spacing,
            _ => options.merge_compounds |= self.spacing,
        }
        options
    }
}

/// Looks at a sample, and scores the corpus again only if that promises a hint.
pub(super) fn hint(report: &Report, stop: Stop) -> Option<Hint> {
    let (method, before) = (report.method(), report.tally().counts());
    let is_habit = |errors: u64| errors >= FEWEST_ERRORS || errors * 2 > before.reference_length();
    if !is_habit(before.errors()) {
        return None;
    }
    let asked = method.options();
    let causes = causes_in(&sample(report), asked)?;

    let alignments = report.utterances().iter().map(|utterance| &utterance.alignment);
    let references = alignments.clone().map(TextAlignment::reference);
    let hypotheses = alignments.map(TextAlignment::hypothesis);
    let scorer = Scorer::new(causes.overlooked(for_compared_texts(asked)));
    let counts = scorer.score_until(references, hypotheses, stop).ok()?.tally().counts();
    let saved = before.errors().saturating_sub(counts.errors());
    if !is_habit(saved) || saved * WORTHWHILE < before.errors() {
        return None;
    }

    // Other words may be respelled once case and punctuation are gone.
    let is_respelled = asked.normalize == Normalize::None && method.spellings().is_some();
    // Punctuation may part tokens otherwise once they are split or their spaces are gone.
    let is_recut = causes.punctuation && (asked.unit == Unit::Mixed || asked.ignore_spaces);
    let is_exact = !(has_marks(asked) || is_respelled || is_recut);
    Some(Hint::Superficial { options: causes.overlooked(asked), causes, counts, is_exact })
}

fn has_marks(options: Options) -> bool {
    let syntaxes = [options.reference_syntax, options.hypothesis_syntax];
    options.optional_words || syntaxes.contains(&Syntax::Trn)
}

/// A report's texts are as they were compared: normalised, and without sclite's marks.
fn for_compared_texts(asked: Options) -> Options {
    Options {
        normalize: Normalize::None,
        reference_syntax: Syntax::Plain,
        hypothesis_syntax: Syntax::Plain,
        optional_words: false,
        ..asked
    }
}

/// The causes that each account for some errors, if together they account for enough.
fn causes_in(sample: &[[&str; 2]], asked: Options) -> Option<Causes> {
    let errors_without = |causes: Causes| -> Option<u64> {
        let mut scorer = Scorer::new(causes.overlooked(for_compared_texts(asked)));
        let alignments = sample.iter().map(|[said, written]| scorer.align(said, written).ok());
        alignments.map(|alignment| Some(alignment?.counts().errors())).sum()
    };
    let all = errors_without(Causes::default())?;
    let mut left = all;
    // Each is judged by what the ones before it left, and leniently, since this is a sample.
    let mut helps = |causes: Causes| match errors_without(causes) {
        Some(errors) if left.saturating_sub(errors) * 2 * WORTHWHILE > left => {
            left = errors;
            true
        }
        _ => false,
    };
    let mut causes = Causes::default();
    if asked.normalize == Normalize::None {
        causes.case = helps(Causes { case: true, ..causes });
        causes.punctuation = helps(Causes { punctuation: true, ..causes });
    }
    // Compounds cannot be merged in text with marks.
    if !has_marks(asked) {
        causes.spacing = helps(Causes { spacing: true, ..causes });
    }
    (left < all && (all - left) * WORTHWHILE >= all).then_some(causes)
}

/// The starts of some wrong utterances from all over the corpus.
fn sample<'r>(report: &'r Report) -> Vec<[&'r str; 2]> {
    let alignments = report.utterances().iter().map(|utterance| &utterance.alignment);
    let wrong = alignments.filter(|alignment| alignment.counts().errors() > 0);
    let stride = (report.tally().wrong_utterances() as usize).div_ceil(SAMPLE).max(1);
    wrong.step_by(stride).map(starts_of).collect()
}

/// The first steps' share of both texts, so that cutting them adds no errors.
fn starts_of<'t>(alignment: &'t TextAlignment) -> [&'t str; 2] {
    let texts = [alignment.reference(), alignment.hypothesis()];
    if texts.iter().all(|text| text.len() <= SAMPLE_BYTES) {
        return texts;
    }
    let mut ends = [0; 2];
    for pair in alignment.pairs() {
        for (side, token) in [pair.reference, pair.hypothesis].into_iter().enumerate() {
            if let Some(token) = token {
                let has_gap = texts[side][ends[side]..].starts_with(' ') && token != " ";
                ends[side] += usize::from(has_gap) + token.len();
            }
        }
        if ends.iter().any(|&end| end > SAMPLE_BYTES) {
            break;
        }
    }
    [0, 1].map(|side| &texts[side][..ends[side]])
}
