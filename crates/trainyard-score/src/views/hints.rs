//! Signs that a rate is right but probably not what was meant.

use std::fmt::Write;

use super::wording::percent;
use crate::text::is_unspaced;
use crate::{Counts, Normalize, Options, Report, Scorer, Stop, Syntax, TextAlignment, Unit};

/// So many utterances, and so many bytes of each, are enough to see a habit.
const SAMPLE: usize = 32;
const SAMPLE_BYTES: usize = 512;
/// An option is worth a note if it takes away one error in so many.
const WORTHWHILE: u64 = 5;
/// Fewer errors than this are no habit, unless they are most of the tokens.
const FEWEST_ERRORS: u64 = 10;

/// What overlooks case, punctuation and spacing.
const REMEDIES: [fn(&mut Options); 3] = [
    |options| options.ignore_case = true,
    |options| options.normalize = Normalize::Plain,
    |options| match options.unit {
        Unit::Char => options.ignore_spaces = true,
        _ => options.merge_compounds = true,
    },
];

/// A likely mistake in the options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Many errors are only of case, punctuation or spacing. These options leave these counts.
    Superficial {
        /// The report's options, with those that overlook such errors.
        options: Options,
        /// Which of case, punctuation and spacing they newly overlook.
        causes: [bool; 3],
        /// The counts with them.
        counts: Counts,
        /// False if alternatives, optional words or spellings could change those counts a little.
        is_exact: bool,
    },
    /// Words were counted in a script that has no spaces.
    NoSpaces,
    /// Whisper's English normaliser was given no spellings.
    NoSpellings,
}

/// Whose names for the options a note uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interface {
    /// The program's flags.
    Program,
    /// Python's keywords.
    Python,
}

impl Interface {
    fn option(self, name: &str, value: Option<&str>) -> String {
        match (self, value) {
            (Self::Program, None) => format!("`--{name}`"),
            (Self::Program, Some(value)) => format!("`--{name} {value}`"),
            (Self::Python, None) => format!("{}=True", name.replace('-', "_")),
            (Self::Python, Some(value)) => format!("{name}=\"{value}\""),
        }
    }
}

impl Hint {
    /// What to tell the user about the system of this name.
    pub fn note(&self, system: &str, interface: Interface) -> String {
        let option = |name, value| interface.option(name, value);
        let (options, [case, punctuation, spacing], counts, is_exact) = match *self {
            Self::Superficial { options, causes, counts, is_exact } => {
                (options, causes, counts, is_exact)
            }
            Self::NoSpaces => {
                let [letters, mixed] = ["char", "mixed"].map(|unit| option("unit", Some(unit)));
                return format!("text without spaces counts as one word; see {letters} or {mixed}");
            }
            Self::NoSpellings => {
                return format!(
                    "published figures also turn British spellings into American ones; that table \
                     is not built in, so give a Whisper model's with {}",
                    option("spellings", Some("normalizer.json"))
                );
            }
        };
        let causes = [(case, "case"), (punctuation, "punctuation"), (spacing, "spacing")];
        let causes = Vec::from_iter(causes.into_iter().filter_map(|(is, name)| is.then_some(name)));
        let spacing_option =
            if options.ignore_spaces { "ignore-spaces" } else { "merge-compounds" };
        let remedies = [
            (case && !punctuation).then(|| option("ignore-case", None)),
            punctuation.then(|| option("normalize", Some("plain"))),
            spacing.then(|| option(spacing_option, None)),
        ];
        let mut note = format!(
            "{system}: many errors are only of {}; with {} the {} is {}{}",
            causes.join(" or "),
            Vec::from_iter(remedies.into_iter().flatten()).join(" and "),
            options.unit.rate_name(),
            if is_exact { "" } else { "about " },
            percent(counts.error_rate()),
        );
        if (case || punctuation) && options.unit == Unit::Word {
            let whisper = option("normalize", Some("whisper"));
            write!(note, ", and for English most papers use {whisper}").expect("it is in memory");
        }
        note
    }
}

impl Report<'_> {
    /// What seems to have been overlooked.
    ///
    /// It looks at a few utterances, and scores the corpus again only if they promise a note.
    pub fn hints(&self) -> Vec<Hint> {
        self.hints_until(Stop::NEVER)
    }

    /// Like [`hints`](Self::hints), but those that take long are left out once `stop` is set.
    pub fn hints_until(&self, stop: Stop) -> Vec<Hint> {
        let (method, options) = (self.method(), self.method().options());
        let lacks_spellings =
            options.normalize == Normalize::Whisper && method.spellings().is_none();
        let lacks_spaces = options.unit == Unit::Word && self.lacks_spaces();
        let hints = [
            lacks_spellings.then_some(Hint::NoSpellings),
            if lacks_spaces { Some(Hint::NoSpaces) } else { self.superficial(stop) },
        ];
        hints.into_iter().flatten().collect()
    }

    fn alignments(&self) -> impl ExactSizeIterator<Item = &TextAlignment<'_>> + Clone {
        self.utterances().iter().map(|utterance| &utterance.alignment)
    }

    fn lacks_spaces(&self) -> bool {
        let references = self.alignments().take(SAMPLE).map(|one| start_of(one.reference()));
        if references.clone().all(str::is_ascii) {
            return false;
        }
        // Text that was cut into words has few as long as this.
        let is_phrase =
            |word: &&str| word.chars().filter(|&letter| is_unspaced(letter)).count() > 5;
        let words = references.flat_map(|text| text.split(' '));
        words.clone().filter(is_phrase).count() * 2 > words.count()
    }

    fn superficial(&self, stop: Stop) -> Option<Hint> {
        let (tally, asked) = (self.tally(), self.method().options());
        let is_habit =
            |errors: u64| errors >= FEWEST_ERRORS || errors * 2 > tally.counts().reference_length();
        if !is_habit(tally.counts().errors()) {
            return None;
        }
        let wrong = self.alignments().filter(|one| one.counts().errors() > 0);
        let stride = (tally.wrong_utterances() as usize).div_ceil(SAMPLE).max(1);
        let sample: Vec<[&str; 2]> = wrong.step_by(stride).map(starts_of).collect();

        // The texts are as they were compared, so their marks are gone and their words respelled.
        let mut options = Options {
            reference_syntax: Syntax::Plain,
            hypothesis_syntax: Syntax::Plain,
            optional_words: false,
            ..asked
        };
        let has_marks = options != asked;
        let is_normalized = asked.normalize != Normalize::None;
        if is_normalized {
            options.normalize = Normalize::None;
        }
        let errors_with = |options| {
            let mut scorer = Scorer::new(options);
            let errors = |&[left, right]: &[&str; 2]| {
                Some(scorer.align(left, right).ok()?.counts().errors())
            };
            sample.iter().map(errors).sum::<Option<u64>>()
        };
        let before = errors_with(options)?;
        let (mut errors, mut causes) = (before, [false; 3]);
        let applicable = [!is_normalized, !is_normalized, !has_marks];
        for ((remedy, applies), is_cause) in REMEDIES.iter().zip(applicable).zip(&mut causes) {
            let mut tried = options;
            remedy(&mut tried);
            if !applies || tried == options {
                continue;
            }
            // Each is judged by what the ones before it left, and leniently, since this is a sample.
            let left = errors_with(tried)?;
            if errors.saturating_sub(left) * 2 * WORTHWHILE > errors {
                (options, errors, *is_cause) = (tried, left, true);
            }
        }
        if (before - errors) * WORTHWHILE < before.max(1) {
            return None;
        }

        let references = self.alignments().map(TextAlignment::reference);
        let hypotheses = self.alignments().map(TextAlignment::hypothesis);
        let report = Scorer::new(options).score_until(references, hypotheses, stop).ok()?;
        let counts = report.tally().counts();
        let saved = tally.counts().errors().saturating_sub(counts.errors());
        let Options { ignore_case, normalize, merge_compounds, ignore_spaces, .. } = options;
        let normalize = if is_normalized { asked.normalize } else { normalize };
        let ignore_case = if causes[1] { asked.ignore_case } else { ignore_case };
        // Punctuation may part tokens otherwise once they are split or their spaces are gone.
        let is_recut = causes[1] && asked.unit == Unit::Mixed;
        let is_respelled = !is_normalized && self.method().spellings().is_some();
        let hint = Hint::Superficial {
            options: Options { ignore_case, normalize, merge_compounds, ignore_spaces, ..asked },
            causes,
            counts,
            is_exact: !(has_marks || is_respelled || is_recut || causes[1] && asked.ignore_spaces),
        };
        (is_habit(saved) && saved * WORTHWHILE >= tally.counts().errors()).then_some(hint)
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(SAMPLE_BYTES)]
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
