//! From sources and options to an evaluation that borrows them.

use pyo3::prelude::*;
use trainyard_score::{
    self as score, Alignments, Bootstrap, Costs, Evaluation, Interface, Options, Report, Rules,
    Scorer, Side, Stop, View,
};

use super::breakdowns::Breakdowns;
use super::effort::by_size;
use super::source::Source;
use super::text::TextSettings;
use crate::error::{Error, Result};
use crate::threads;

/// The options of `trainyard.score`, from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    text: TextSettings,
    pub breakdowns: Breakdowns,
    rules: String,
    costs: Option<[u32; 3]>,
    missing: String,
    extra: String,
    optional_words: bool,
    align: bool,
    only_errors: bool,
    confusions: Option<usize>,
    speakers: bool,
    speaker_names: Option<Vec<String>>,
    interval: bool,
    seed: u64,
    resamples: usize,
    confidence: f64,
    pub n_jobs: Option<isize>,
}

impl Settings {
    fn scorer(&self) -> Result<Scorer> {
        let mut rules: Rules = self.rules.parse()?;
        if let Some([substitution, deletion, insertion]) = self.costs {
            rules = rules.with_costs(Costs { substitution, deletion, insertion })?;
        }
        self.text.scorer(Options {
            rules,
            optional_words: self.optional_words,
            missing: self.missing.parse()?,
            extra: self.extra.parse()?,
            ..Options::default()
        })
    }

    pub fn view(&self) -> View {
        View {
            interval: self.interval,
            speakers: self.speakers,
            confusions: self.confusions,
            alignments: match (self.align, self.only_errors) {
                (false, _) => Alignments::None,
                (true, true) => Alignments::Wrong,
                (true, false) => Alignments::All,
            },
            interface: Interface::Python,
            ..View::default()
        }
    }
}

pub struct Inputs {
    pub reference: Py<Source>,
    pub systems: Vec<Py<Source>>,
    positions: Positions,
}

/// Ids for texts that have none: 1, 2, 3 and so on, as in a file of bare lines.
struct Positions {
    digits: String,
}

impl Positions {
    fn up_to(last: usize) -> Self {
        let (mut digits, mut buffer) = (String::new(), itoa::Buffer::new());
        (1..=last).for_each(|position| digits.push_str(buffer.format(position)));
        Self { digits }
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        let mut rest = self.digits.as_str();
        (1_usize..).map_while(move |position| {
            let id;
            (id, rest) = rest.split_at_checked(position.ilog10() as usize + 1)?;
            Some(id)
        })
    }
}

self_cell::self_cell!(
    pub struct Evaluated {
        owner: Inputs,
        #[covariant]
        dependent: Evaluation,
    }
);

pub fn evaluate(
    py: Python,
    reference: Py<Source>,
    systems: Vec<Py<Source>>,
    settings: &Settings,
) -> Result<Evaluated> {
    let scorer = settings.scorer()?;
    if settings.n_jobs.is_some() {
        threads::count(settings.n_jobs)?;
    }
    let (names, count) = (settings.breakdowns.names.len(), systems.len());
    if count == 0 || names != count {
        return Err(Error::value(format!(
            "there are {names} names, but the systems number {count}"
        )));
    }
    let unnamed = if reference.get().has_ids() { 0 } else { reference.get().texts().len() };
    let positions = Positions::up_to(unnamed);
    let size = Source::size_of([&reference].into_iter().chain(&systems).map(Py::get));
    let inputs = Inputs { reference, systems, positions };
    let work =
        |stop: Stop| Evaluated::try_new(inputs, |inputs| inputs.run(&scorer, settings, stop));
    by_size(py, size, settings.n_jobs, work)
}

impl Inputs {
    fn run(&self, scorer: &Scorer, settings: &Settings, stop: Stop) -> Result<Evaluation<'_>> {
        let &Settings { seed, resamples, confidence, .. } = settings;
        let bootstrap = Bootstrap { seed, resamples, confidence };
        let (reference, names) = (self.reference.get(), &settings.breakdowns.names);
        let report = self.score(self.systems[0].get(), scorer, stop)?;
        let mut evaluation = Evaluation::new(&reference.name, &names[0], report, bootstrap)?;
        for (name, system) in names.iter().zip(&self.systems).skip(1) {
            evaluation = evaluation.with_system(name, self.score(system.get(), scorer, stop)?)?;
        }
        if let Some(names) = &settings.speaker_names {
            evaluation = evaluation.with_speakers(names.clone())?;
        }
        settings.breakdowns.apply(evaluation, scorer, reference)
    }

    fn score<'a>(&'a self, system: &'a Source, scorer: &Scorer, stop: Stop) -> Result<Report<'a>> {
        let reference = self.reference.get();
        let scorer = scorer.with_syntax(reference.syntax(), system.syntax());
        let report = match (reference.has_ids(), system.has_ids()) {
            (true, true) => {
                scorer.score_by_id_until(reference.transcripts(), system.transcripts(), stop)
            }
            (false, false) => scorer
                .score_until(reference.texts(), system.texts(), stop)
                .map(|report| report.with_ids(self.positions.ids())),
            (has_ids, _) => {
                let (with, without) =
                    if has_ids { (reference, system) } else { (system, reference) };
                return Err(Error::wrong_type(format!(
                    "there are ids in {} but none in {}, so they cannot be paired",
                    with.name, without.name
                )));
            }
        };
        report.map_err(|error| place(error, reference, system))
    }
}

/// Gives an error the names of the sources, and the option that lets it through.
pub fn place(error: score::Error, reference: &Source, system: &Source) -> Error {
    let (side, id, line, cause) = match error {
        score::Error::Transcript { side, id, line, cause } => (side, id, line, cause),
        score::Error::CountMismatch { references, hypotheses } => {
            let (left, right) = (&reference.name, &system.name);
            return Error::value(format!(
                "the lengths differ: {references} in {left}, but {hypotheses} in {right}"
            ));
        }
        _ => return error.into(),
    };
    let (here, other) = match side {
        Side::Reference => (reference, &system.name),
        Side::Hypothesis => (system, &reference.name),
    };
    let cause = match *cause {
        score::Error::MissingHypothesis { count } => format!(
            "{id:?} has no hypothesis in {other} ({count} missing in all)\n\
             missing=\"empty\" counts their words as deleted, and \"skip\" leaves them out."
        ),
        score::Error::ExtraHypothesis { count } => format!(
            "{id:?} has no reference in {other} ({count} extra in all)\n\
             extra=\"skip\" leaves them out."
        ),
        score::Error::NoGroup { count } => {
            format!("{id:?} has no group in {other} ({count} without one in all)")
        }
        score::Error::DuplicateId { .. } if here.file().is_none() => {
            format!("{id:?} is the same id as an earlier key")
        }
        cause => format!("{id:?}: {cause}"),
    };
    match here.file() {
        Some(file) => Error::value(format!("{}: {cause}", file.place(line))),
        None => Error::value(format!("{}: {cause}", here.name)),
    }
}
