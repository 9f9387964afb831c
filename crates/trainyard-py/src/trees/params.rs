//! Settings for training, by name.

use pyo3::prelude::*;
use trainyard_boost::{self as boost, Parameter};
use trainyard_tabular::Fit;

use super::model::Model;
use crate::error::{Error, Result};

#[pyclass(frozen, module = "trainyard._core.trees")]
pub struct Params(pub boost::Params);

fn borrowed(settings: &[(String, String)]) -> impl Iterator<Item = (&str, &str)> {
    settings.iter().map(|(name, value)| (name.as_str(), value.as_str()))
}

#[pymethods]
impl Params {
    /// For automatic training, unless the settings ask for one plain run.
    #[new]
    fn new(settings: Vec<(String, String)>) -> Result<Self> {
        let mut params = boost::Params::automatic_from_settings(borrowed(&settings))?;
        params.metrics = Fit::metrics_for(params.objective, &params);
        params.check()?;
        Ok(Self(params))
    }

    /// What the settings mean to LightGBM.
    #[staticmethod]
    fn of_lightgbm(settings: Vec<(String, String)>) -> Result<Self> {
        Ok(Self(boost::Params::from_lightgbm(borrowed(&settings))?))
    }

    /// Each parameter's name, default and meaning.
    #[staticmethod]
    fn described() -> Vec<(&'static str, String, &'static str)> {
        let defaults = boost::Params::default();
        let default = |row: &Parameter| match row.is_chosen() {
            true => format!("automatic, and {} in a plain run", row.get(&defaults)),
            false => row.get(&boost::Params::automatic()),
        };
        Parameter::ALL.iter().map(|row| (row.name, default(row), row.help)).collect()
    }

    /// Our name for any name of a parameter.
    #[staticmethod]
    fn our_name(name: &str) -> Option<&'static str> {
        Parameter::named(name).map(|row| row.name)
    }

    /// LightGBM's main name for any of its own.
    #[staticmethod]
    fn main_name(name: &str) -> Option<&'static str> {
        Parameter::lightgbm_main_name(name)
    }

    /// A parameter's value, as text.
    fn get(&self, name: &str) -> Result<String> {
        let row = Parameter::named(name);
        Ok(row.ok_or_else(|| Error::value(format!("there is no parameter {name}")))?.get(&self.0))
    }

    /// How many classes the objective's labels are, if they are classes.
    #[getter]
    fn classes(&self) -> Option<usize> {
        self.0.objective.classes()
    }

    /// The number of raw scores for each row.
    #[getter]
    fn outputs(&self) -> usize {
        self.0.output().width()
    }

    #[getter]
    fn is_ranking(&self) -> bool {
        self.0.objective.is_ranking()
    }

    /// For a plain run with the settings that a model recorded, but for those that were `given`.
    fn following(&self, model: &Model, given: Vec<String>) -> Self {
        let given: Vec<_> = given.iter().filter_map(|name| Parameter::named(name)).collect();
        let mut params = self.0.plain();
        params.follow_model_except(model.inner(), &given);
        Self(params)
    }

    /// With this many classes, if the objective counts them.
    fn with_classes(&self, count: usize) -> Self {
        Self(boost::Params { objective: self.0.objective.with_classes(count), ..self.0.clone() })
    }
}
