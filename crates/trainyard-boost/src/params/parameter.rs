//! One row of the table of parameters.

use super::value::{Form, Names};
use crate::{Error, Params};

/// What a parameter is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// The loss and the rounds.
    Boosting,
    /// A tree's size and its splits.
    Trees,
    /// Splits on categories.
    Categories,
    /// Binning, which can be done without training.
    Bins,
    /// The settings of single losses.
    Losses,
    /// Bagging, GOSS and DART.
    Sampling,
}

impl Group {
    /// A heading for its parameters.
    pub fn title(self) -> &'static str {
        match self {
            Self::Boosting => "Boosting",
            Self::Trees => "Trees",
            Self::Categories => "Splits on categories",
            Self::Bins => "Bins",
            Self::Losses => "Losses",
            Self::Sampling => "Sampling and DART",
        }
    }
}

/// A parameter of training, for programs that take them by name.
#[derive(Debug)]
pub struct Parameter {
    /// Its name, which with dashes is the program's flag.
    pub name: &'static str,
    /// LightGBM's names for it, the main one first.
    pub lightgbm: Names,
    /// What it is about.
    pub group: Group,
    /// One line on what it does.
    pub help: &'static str,
    pub(super) access: Access,
    pub(super) range: Option<Range>,
    /// Turns a number that was given under one of LightGBM's names into ours.
    pub(super) convert: Option<fn(f64) -> String>,
    /// Whether a run may resume with another value, because it changes no tree.
    pub(super) may_change: bool,
    pub(super) needs: Option<Need>,
}

/// How a parameter is reached in [`Params`].
#[derive(Debug)]
pub(super) struct Access {
    pub field: &'static str,
    pub form: fn() -> Form,
    pub get: fn(&Params) -> String,
    pub set: fn(&mut Params, &str) -> Result<(), Refusal>,
}

pub(super) enum Refusal {
    Form,
    /// It belongs to this objective, which is not the one in use.
    Needs(&'static str),
}

/// The numbers that a parameter takes, in words and as a test.
pub(super) type Range = (&'static str, fn(f64) -> bool);

/// The other settings without which a parameter does nothing, in words and as a test.
pub(super) type Need = (&'static str, fn(&Params) -> bool);

impl Parameter {
    /// The parameter of this name, ours or LightGBM's.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|parameter| parameter.has_name(name))
    }

    /// Its path in [`Params`], such as `tree.max_leaves`.
    pub fn field(&self) -> &'static str {
        self.access.field
    }

    /// How its value is written.
    pub fn form(&self) -> Form {
        (self.access.form)()
    }

    /// Its value as text, which is `none` if it has none.
    pub fn get(&self, params: &Params) -> String {
        (self.access.get)(params)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.name == name || self.lightgbm.contains(&name)
    }

    /// Messages use the `name` that the user gave.
    pub(super) fn set(&self, params: &mut Params, name: &str, text: &str) -> Result<(), Error> {
        self.set_as(params, name, text, self.lightgbm.contains(&name))
    }

    pub(super) fn set_as(
        &self,
        params: &mut Params,
        name: &str,
        text: &str,
        is_lightgbms: bool,
    ) -> Result<(), Error> {
        let text = text.trim();
        let converted = match (self.convert, text.parse()) {
            (Some(convert), Ok(number)) if is_lightgbms => convert(number),
            _ => text.to_owned(),
        };
        match (self.access.set)(params, &converted) {
            Ok(()) => self.check(params, name),
            Err(Refusal::Form) => Err(Error::parameter(name, self.form().describe(), text)),
            Err(Refusal::Needs(objective)) => {
                Err(Error::ParameterNeeds { name: name.into(), objective })
            }
        }
    }

    pub(super) fn check(&self, params: &Params, name: &str) -> Result<(), Error> {
        let Some((expected, is_valid)) = self.range else { return Ok(()) };
        let value = self.get(params);
        if value.split(',').filter_map(|item| item.parse().ok()).all(is_valid) {
            Ok(())
        } else {
            Err(Error::parameter(name, expected, value))
        }
    }

    /// Fails if it was changed to no effect, which its user would not notice.
    pub(super) fn check_use(&self, params: &Params, name: &str) -> Result<(), Error> {
        match self.needs {
            Some((needs, is_met))
                if !is_met(params) && self.get(params) != self.get(&Params::default()) =>
            {
                Err(Error::ParameterIdle { name: name.into(), needs })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn copy(&self, from: &Params, to: &mut Params) {
        // A refusal leaves the two different, which is the safe answer for resuming.
        let _ = (self.access.set)(to, &self.get(from));
    }

    /// The known name that `name` is most likely a slip for.
    pub(super) fn nearest(name: &str) -> Option<&'static str> {
        nearest(
            name,
            Self::ALL.iter().flat_map(|row| row.lightgbm.iter().chain([&row.name])).copied(),
        )
    }
}

pub(super) fn nearest(
    name: &str,
    known: impl Iterator<Item = &'static str>,
) -> Option<&'static str> {
    const LEAST_LIKENESS: f64 = 0.7;
    let scored = known.map(|known| (strsim::normalized_damerau_levenshtein(name, known), known));
    let (likeness, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness >= LEAST_LIKENESS).then_some(nearest)
}
