//! The libraries' errors and hints, with the names of the files and of the flags.

use anyhow::anyhow;
use trainyard_io::transcript::{Field, Transcript};
use trainyard_score::{Error, Evaluation, Interface, Side, Stop};

use crate::output::{note, printable};

pub fn give_notes(evaluation: &Evaluation) {
    for system in evaluation.systems() {
        if let extra @ [first, ..] = system.report().extra() {
            let (name, count, id) = (printable(system.name()), extra.len(), first.id);
            note(format_args!("{name}: left out {count} without a reference, first {id:?}"));
        }
    }
    evaluation.notes(Interface::Program, Stop::NEVER).into_iter().for_each(note);
}

pub fn advise(error: trainyard_io::Error) -> anyhow::Error {
    match error {
        trainyard_io::Error::AmbiguousFormat { .. } => anyhow!(
            "{error}\nName it: `--format kaldi` if each line begins with an id, `--format trn` if \
             it ends with one in parentheses, or `--format lines` for bare sentences."
        ),
        trainyard_io::Error::UnclearField { field, .. } => {
            let flag = match field {
                Field::Reference => "--ref-field",
                Field::Hypothesis => "--hyp-field",
                Field::Id => "--id-field",
                Field::Group => "--group-by",
            };
            anyhow!("{error}\nName the field with `{flag}`.")
        }
        _ => error.into(),
    }
}

/// Gives an error the names of the files, and the flag that lets it through.
pub fn place(error: Error, [reference, hypothesis]: [&Transcript; 2]) -> anyhow::Error {
    let Error::Transcript { side, id, line, cause } = error else { return error.into() };
    let (here, other) = match side {
        Side::Reference => (reference.place(line), hypothesis.path().display()),
        Side::Hypothesis => (hypothesis.place(line), reference.path().display()),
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
        Error::NoGroup { count } => {
            format!("{id:?} has no group in {other} ({count} without one in all)")
        }
        cause => format!("{id:?}: {cause}"),
    };
    anyhow!("{here}: {cause}")
}
