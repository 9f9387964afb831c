//! One file of hypotheses, scored.

use anyhow::{Result, anyhow};
use trainyard_ctc::score::{
    self, Bootstrap, Confusion, Error, Interval, Op, Options, Report, Scorer, Side, Syntax, Tally,
    Utterance,
};
use trainyard_io::transcript::{Format, Transcript};

use super::{Args, percent};
use crate::output::printable;

pub struct System<'a> {
    /// The file's name.
    pub name: String,
    pub report: Report<'a>,
    pub interval: Option<Interval>,
}

impl<'a> System<'a> {
    /// Without `bootstrap` there is no interval, which takes longer than the scoring.
    pub fn score(
        options: Options,
        bootstrap: Option<Bootstrap>,
        reference: &'a Transcript,
        hypothesis: &'a Transcript,
    ) -> Result<Self> {
        let files = [reference, hypothesis];
        let [reference_syntax, hypothesis_syntax] = files
            .map(|file| if file.format() == Format::Trn { Syntax::Trn } else { Syntax::Plain });
        let [references, hypotheses] = files.map(|file| {
            let utterances = file.utterances();
            utterances.map(|one| score::Transcript { id: one.id, text: one.text, line: one.line })
        });
        let report = Scorer::new(Options { reference_syntax, hypothesis_syntax, ..options })
            .score_by_id(references, hypotheses)
            .map_err(|error| place(error, files))?;
        let interval = bootstrap.map_or(Ok(None), |bootstrap| report.interval(bootstrap))?;
        Ok(Self { name: printable(&hypothesis.path().to_string_lossy()), report, interval })
    }

    pub fn interval_text(&self) -> String {
        let ends = self.interval.map(|Interval { low, high }| [low, high].map(Some).map(percent));
        ends.map_or("n/a".to_owned(), |ends| ends.join(" to "))
    }

    /// The commonest substitutions, deletions and insertions, under those names.
    pub fn confusions(&self, count: usize) -> [(&'static str, Vec<Confusion<'_>>); 3] {
        [
            ("substitutions", Op::Substitution),
            ("deletions", Op::Deletion),
            ("insertions", Op::Insertion),
        ]
        .map(|(name, op)| (name, self.report.commonest(op).into_iter().take(count).collect()))
    }

    pub fn speakers(&self) -> Vec<(&'a str, Tally)> {
        self.report.tally_by(|one| one.speaker().unwrap_or_default()).into_iter().collect()
    }

    /// The utterances whose alignments were asked for.
    pub fn aligned(&self, args: &Args) -> impl Iterator<Item = &Utterance<'a>> {
        let (all, only_errors) = (self.report.utterances(), args.only_errors);
        let asked = if args.align { all } else { &[] };
        asked.iter().filter(move |one| !only_errors || one.alignment.counts().errors() > 0)
    }
}

/// Gives an error the names of the files, and the flag that lets it through.
fn place(error: Error, [reference, hypothesis]: [&Transcript; 2]) -> anyhow::Error {
    let Error::Transcript { side, id, line, cause } = error else { return error.into() };
    let (here, other) = match side {
        Side::Reference => (reference.path().display(), hypothesis.path().display()),
        Side::Hypothesis => (hypothesis.path().display(), reference.path().display()),
    };
    let cause = match *cause {
        Error::MissingHypothesis { count }
            if count == reference.utterances().len()
                && let Some(first) = hypothesis.utterances().next() =>
        {
            format!(
                "{other} has neither {id:?} nor any other of the ids; its first is {:?}",
                first.id
            )
        }
        Error::MissingHypothesis { count } => format!(
            "{id:?} has no hypothesis in {other} ({count} missing in all)\n\
             `--missing empty` counts their words as deleted, and `--missing skip` leaves them out."
        ),
        Error::ExtraHypothesis { count } => format!(
            "{id:?} has no reference in {other} ({count} extra in all)\n\
             `--extra skip` leaves them out."
        ),
        cause => format!("{id:?}: {cause}"),
    };
    anyhow!("{here}, line {line}: {cause}")
}
