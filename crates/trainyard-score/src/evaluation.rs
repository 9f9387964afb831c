//! One or two named systems on the same references, with their intervals and the paired test.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::{Bootstrap, Comparison, Error, Interval, OwnedReport, Report, Stop, Tally, Utterance};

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
///     evaluation.with_second("new", new)?.into_owned()
/// };
/// assert_eq!(evaluation.systems()[1].report().tally().error_rate(), Some(0.25));
/// assert_eq!(evaluation.comparison().unwrap().difference, -0.25);
/// # Ok::<(), trainyard_score::Error>(())
/// ```
#[derive(Debug)]
pub struct Evaluation<'a> {
    reference_name: String,
    systems: Vec<System<'a>>,
    comparison: Option<Comparison>,
    bootstrap: Bootstrap,
    speakers: Option<Vec<String>>,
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
        Ok(Self {
            reference_name: reference_name.into(),
            systems: vec![System::new(name.into(), report, bootstrap)],
            comparison: None,
            bootstrap,
            speakers: None,
        })
    }

    /// Sets the second system, and [compares](Report::compare) it with the first.
    pub fn with_second(self, name: impl Into<String>, report: Report<'a>) -> Result<Self, Error> {
        self.with_second_until(name, report, Stop::NEVER)
    }

    /// Like [`with_second`](Self::with_second), for a caller who may lose patience.
    pub fn with_second_until(
        mut self,
        name: impl Into<String>,
        report: Report<'a>,
        stop: Stop,
    ) -> Result<Self, Error> {
        self.comparison = self.systems[0].report().compare_until(&report, self.bootstrap, stop)?;
        self.systems.truncate(1);
        self.systems.push(System::new(name.into(), report, self.bootstrap));
        Ok(self)
    }

    /// Names the speaker of each reference, in their order, in place of [`Utterance::speaker`].
    pub fn with_speakers(self, speakers: Vec<String>) -> Result<Self, Error> {
        let references = self.systems[0].report().references;
        if speakers.len() != references {
            return Err(Error::SpeakerCount { references, speakers: speakers.len() });
        }
        Ok(Self { speakers: Some(speakers), ..self })
    }

    /// Copies the ids and texts that the reports borrow, so that it can be kept without them.
    pub fn into_owned(self) -> Evaluation<'static> {
        let Self { reference_name, systems, comparison, bootstrap, speakers } = self;
        let systems = systems.into_iter().map(System::into_owned).collect();
        Evaluation { reference_name, systems, comparison, bootstrap, speakers }
    }

    /// The name of the references.
    pub fn reference_name(&self) -> &str {
        &self.reference_name
    }

    /// The first system, and the second if there is one.
    pub fn systems(&self) -> &[System<'a>] {
        &self.systems
    }

    /// The paired test. It needs a second system, two utterances and some reference text.
    pub fn comparison(&self) -> Option<Comparison> {
        self.comparison
    }

    /// The settings of the intervals and the paired test.
    pub fn bootstrap(&self) -> Bootstrap {
        self.bootstrap
    }

    /// The totals of each speaker, for one of the [`systems`](Self::systems).
    pub fn speakers<'s>(&'s self, system: &'s System<'_>) -> BTreeMap<&'s str, Tally> {
        let speaker = |utterance: &Utterance<'s>| match &self.speakers {
            Some(speakers) => speakers.get(utterance.index).map(String::as_str),
            None => utterance.speaker(),
        };
        system.report().tally_by(|utterance| speaker(utterance).unwrap_or_default())
    }
}

/// One system of an [`Evaluation`].
#[derive(Debug)]
pub struct System<'a> {
    name: String,
    report: Held<'a>,
    bootstrap: Bootstrap,
    interval: OnceLock<Option<Interval>>,
}

#[derive(Debug)]
enum Held<'a> {
    Borrowing(Box<Report<'a>>),
    Owned(OwnedReport),
}

impl<'a> System<'a> {
    fn new(name: String, report: Report<'a>, bootstrap: Bootstrap) -> Self {
        Self {
            name,
            report: Held::Borrowing(Box::new(report)),
            bootstrap,
            interval: OnceLock::new(),
        }
    }

    fn into_owned(self) -> System<'static> {
        let Self { name, report, bootstrap, interval } = self;
        let report = match report {
            Held::Borrowing(report) => report.into_owned(),
            Held::Owned(report) => report,
        };
        System { name, report: Held::Owned(report), bootstrap, interval }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its counts and alignments.
    pub fn report(&self) -> &Report<'_> {
        match &self.report {
            Held::Borrowing(report) => report,
            Held::Owned(owned) => owned.report(),
        }
    }

    /// The interval of its rate. That takes longer than the scoring, so it waits to be asked for.
    pub fn interval(&self) -> Option<Interval> {
        self.interval_until(Stop::NEVER).expect("the settings were checked")
    }

    /// Like [`interval`](Self::interval), which is free once this has succeeded.
    pub fn interval_until(&self, stop: Stop) -> Result<Option<Interval>, Error> {
        if let Some(&known) = self.interval.get() {
            return Ok(known);
        }
        let drawn = self.report().interval_until(self.bootstrap, stop)?;
        Ok(*self.interval.get_or_init(|| drawn))
    }
}
