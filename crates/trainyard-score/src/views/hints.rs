//! Signs that a rate is right but probably not what was meant.

use super::superficial::{self, Causes, SAMPLE, SAMPLE_BYTES};
use super::wording::percent;
use crate::text::is_unspaced;
use crate::{Counts, Evaluation, Keywords, Normalize, Options, Report, Stop, Unit};

/// A likely mistake in the options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Many errors are only of case, punctuation or spacing. These options leave these counts.
    Superficial {
        /// The report's options, with those that overlook such errors.
        options: Options,
        /// What they newly overlook.
        causes: Causes,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interface {
    /// The program's flags.
    #[default]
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
        let option = |name, value| interface.option(name, Some(value));
        match *self {
            Self::Superficial { options, causes, counts, is_exact } => {
                let (names, remedies) = (names_of(causes), remedies(causes, options, interface));
                let (rate_name, rate) = (options.unit.rate_name(), percent(counts.error_rate()));
                let about = if is_exact { "" } else { "about " };
                let note = format!(
                    "{system}: many errors are only of {names}; \
                     with {remedies} the {rate_name} is {about}{rate}"
                );
                if (causes.case || causes.punctuation) && options.unit == Unit::Word {
                    let whisper = option("normalize", "whisper");
                    return format!("{note}, and for English most papers use {whisper}");
                }
                note
            }
            Self::NoSpaces => format!(
                "text without spaces counts as one word; see {} or {}",
                option("unit", "char"),
                option("unit", "mixed")
            ),
            Self::NoSpellings => format!(
                "published figures also turn British spellings into American ones; that table \
                 is not built in, so give a Whisper model's with {}",
                option("spellings", "normalizer.json")
            ),
        }
    }
}

fn names_of(Causes { case, punctuation, spacing }: Causes) -> String {
    let all = [(case, "case"), (punctuation, "punctuation"), (spacing, "spacing")];
    let names = all.into_iter().filter_map(|(is_cause, name)| is_cause.then_some(name));
    Vec::from_iter(names).join(" or ")
}

/// The options that overlook the causes.
fn remedies(causes: Causes, options: Options, interface: Interface) -> String {
    let mut remedies = Vec::new();
    if causes.punctuation {
        remedies.push(interface.option("normalize", Some("plain")));
    } else if causes.case {
        remedies.push(interface.option("ignore-case", None));
    }
    if causes.spacing {
        let name = if options.unit == Unit::Char { "ignore-spaces" } else { "merge-compounds" };
        remedies.push(interface.option(name, None));
    }
    remedies.join(" and ")
}

impl Evaluation<'_> {
    /// All systems' [hints](Report::hints_until) as sentences, each said once.
    pub fn notes(&self, interface: Interface, stop: Stop) -> Vec<String> {
        let mut notes = Vec::new();
        for system in self.systems() {
            for hint in system.report().hints_until(stop) {
                let note = hint.note(&system.shown_name(), interface);
                if !notes.contains(&note) {
                    notes.push(note);
                }
            }
        }
        if self.keywords().is_some_and(|keywords| !self.has_any_of(keywords)) {
            let plain = interface.option("normalize", Some("plain"));
            let mut note = "no reference has any of the keywords".to_owned();
            if self.method().options().normalize == Normalize::None {
                note += &format!("; their case and punctuation count, unlike with {plain}");
            }
            notes.push(note);
        }
        notes
    }

    fn has_any_of(&self, keywords: &Keywords) -> bool {
        let mut utterances = self.systems().iter().flat_map(|system| system.report().utterances());
        utterances.any(|utterance| keywords.counts_of(utterance).keywords.reference_length() > 0)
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
            if lacks_spaces { Some(Hint::NoSpaces) } else { superficial::hint(self, stop) },
        ];
        hints.into_iter().flatten().collect()
    }

    fn lacks_spaces(&self) -> bool {
        let references = self.utterances().iter().map(|one| one.alignment.reference());
        let references = references.take(SAMPLE).map(start_of);
        if references.clone().all(str::is_ascii) {
            return false;
        }
        // Text that was cut into words has few as long as this.
        let is_phrase =
            |word: &&str| word.chars().filter(|&letter| is_unspaced(letter)).count() > 5;
        let words = references.flat_map(|text| text.split(' '));
        words.clone().filter(is_phrase).count() * 2 > words.count()
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(SAMPLE_BYTES)]
}
