//! Named systems on the same references, with their breakdowns, intervals and paired tests.

mod groups;
mod keywords;
mod names;
mod system;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::groups::Groups;
pub use self::keywords::{KeywordCounts, Keywords};
pub use self::names::short_names;
use self::system::Resampling;
pub use self::system::System;
use crate::{Bootstrap, Comparison, Error, Report, Stop, Tally, Utterance};

/// All that is said about a scored corpus.
///
/// ```
/// use trainyard_score::{Bootstrap, Evaluation, Scorer};
///
/// let evaluation = {
///     let references = ["a b".to_owned(), "c d".to_owned()];
///     let old = Scorer::default().score(&references, &["a x", "c x"])?;
///     let new = Scorer::default().score(&references, &["a b", "c x"])?;
///     let evaluation = Evaluation::new("test set", "old", old, Bootstrap::default())?;
///     evaluation.with_system("new", new)?.into_owned()
/// };
/// let new = &evaluation.systems()[1];
/// assert_eq!(new.report().tally().error_rate(), Some(0.25));
/// assert_eq!(evaluation.comparison(new).unwrap().difference, -0.25);
/// # Ok::<(), trainyard_score::Error>(())
/// ```
#[derive(Debug)]
pub struct Evaluation<'a> {
    reference_name: String,
    systems: Vec<System<'a>>,
    resampling: Resampling,
    speakers: Option<Groups>,
    keywords: Option<Keywords>,
}

impl<'a> Evaluation<'a> {
    /// The evaluation of one system. The names of the references and of the system are for showing.
    pub fn new(
        reference_name: impl Into<String>,
        name: impl Into<String>,
        report: Report<'a>,
        bootstrap: Bootstrap,
    ) -> Result<Self, Error> {
        bootstrap.check()?;
        let resampling = Resampling { bootstrap, groups: None };
        Ok(Self {
            reference_name: reference_name.into(),
            systems: vec![System::new(name.into(), report, resampling.clone())],
            resampling,
            speakers: None,
            keywords: None,
        })
    }

    /// Adds a system with a name of its own, which was scored as the first was.
    pub fn with_system(
        mut self,
        name: impl Into<String>,
        report: Report<'a>,
    ) -> Result<Self, Error> {
        let name = name.into();
        if self.systems.iter().any(|system| system.name() == name) {
            return Err(Error::DuplicateName(name));
        }
        self.first().check_paired(&report)?;
        self.systems.push(System::new(name, report, self.resampling.clone()));
        Ok(self)
    }

    /// Names the speaker of each reference, in their order, in place of [`Utterance::speaker`].
    ///
    /// Speakers only divide the totals. To resample them, make them the [groups](Self::with_groups).
    pub fn with_speakers(self, speakers: Vec<String>) -> Result<Self, Error> {
        self.check_count(speakers.len(), "speakers' names")?;
        Ok(Self { speakers: Some(Groups::new(speakers)), ..self })
    }

    /// Divides the totals by these groups, and makes intervals and tests resample whole groups.
    pub fn with_groups(mut self, groups: Groups) -> Result<Self, Error> {
        self.check_count(groups.references(), "groups' names")?;
        self.resampling.groups = Some(Arc::new(groups));
        self.systems.iter_mut().for_each(|system| system.resample(self.resampling.clone()));
        Ok(self)
    }

    /// Divides the totals between these keywords and all other tokens.
    pub fn with_keywords(self, keywords: Keywords) -> Result<Self, Error> {
        if let Some(lists) = keywords.references() {
            self.check_count(lists, "lists of keywords")?;
        }
        Ok(Self { keywords: Some(keywords), ..self })
    }

    fn first(&self) -> &Report<'_> {
        self.systems[0].report()
    }

    fn check_count(&self, found: usize, what: &'static str) -> Result<(), Error> {
        let references = self.first().references;
        if found == references {
            Ok(())
        } else {
            Err(Error::NotOneEach { references, found, what })
        }
    }

    /// Copies the ids and texts that the reports borrow, so that it can be kept without them.
    pub fn into_owned(self) -> Evaluation<'static> {
        let Self { reference_name, systems, resampling, speakers, keywords } = self;
        let systems = systems.into_iter().map(System::into_owned).collect();
        Evaluation { reference_name, systems, resampling, speakers, keywords }
    }

    /// The name of the references.
    pub fn reference_name(&self) -> &str {
        &self.reference_name
    }

    /// The systems, in the order in which they were added.
    pub fn systems(&self) -> &[System<'a>] {
        &self.systems
    }

    /// The settings of the intervals and the paired tests.
    pub fn bootstrap(&self) -> Bootstrap {
        self.resampling.bootstrap
    }

    /// The groups, if any were given.
    pub fn groups(&self) -> Option<&Groups> {
        self.resampling.groups.as_deref()
    }

    /// The keywords, if any were given.
    pub fn keywords(&self) -> Option<&Keywords> {
        self.keywords.as_ref()
    }

    /// The paired test of a later one of the [`systems`](Self::systems) against the first.
    ///
    /// It needs some reference text, and two utterances or groups that both systems scored.
    pub fn comparison(&self, system: &System) -> Option<Comparison> {
        self.comparison_until(system, Stop::NEVER).expect("the settings were checked")
    }

    /// Like [`comparison`](Self::comparison), which is free once this has succeeded.
    pub fn comparison_until(
        &self,
        system: &System,
        stop: Stop,
    ) -> Result<Option<Comparison>, Error> {
        let first = &self.systems[0];
        if system.name() == first.name() {
            return Ok(None);
        }
        system.comparison_until(first, stop)
    }

    /// The totals of each speaker, for one of the [`systems`](Self::systems).
    pub fn speakers<'s>(&'s self, system: &'s System<'_>) -> BTreeMap<&'s str, Tally> {
        system.report().tally_by(|utterance| self.speaker(utterance))
    }

    pub(crate) fn speaker<'s>(&'s self, utterance: &Utterance<'s>) -> &'s str {
        let speaker = match &self.speakers {
            Some(speakers) => speakers.of(utterance),
            None => utterance.speaker(),
        };
        speaker.unwrap_or_default()
    }
}
