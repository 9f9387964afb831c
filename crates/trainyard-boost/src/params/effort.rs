//! Asking for automatic training, and which parameters it must leave alone.

use serde::{Deserialize, Serialize};

use super::{Boosting, Parameter, Params};
use crate::Error;

/// How much time automatic training spends on accuracy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Effort {
    /// One recipe.
    Low,
    /// A blend of a few, which stays quick to predict.
    #[default]
    Medium,
    /// More recipes, more folds and smaller steps, for a larger model.
    High,
}

const CHOSEN: [&str; 12] = [
    "rounds",
    "learning_rate",
    "row_fraction",
    "leaves",
    "min_rows",
    "l2",
    "feature_fraction",
    "node_fraction",
    "extra_trees",
    "min_category_group",
    "min_category_rows",
    "category_l2",
];

/// Each of these settles how long one plain run is.
const OF_PLAIN_RUNS: [&str; 2] = ["rounds", "early_stopping"];

impl Parameter {
    /// Whether automatic training chooses it, unless it is given.
    pub fn is_chosen(&self) -> bool {
        CHOSEN.contains(&self.name)
    }
}

impl Params {
    /// Has training choose the rounds, the rate, the trees and the treatment of categories, by
    /// validation inside the training rows. Whatever you then change is held fixed.
    ///
    /// ```
    /// use trainyard_boost::{Dataset, Objective, Params};
    ///
    /// let table = ndarray::Array2::from_shape_fn((300, 1), |(row, _)| row as f32);
    /// let labels: Vec<f64> = table.iter().map(|&x| f64::from(x > 99.0)).collect();
    /// let params = Params { objective: Objective::Binary, ..Params::automatic() };
    /// let model = params.fit(Dataset::new(&table, &labels))?;
    /// assert!(model.predict(&ndarray::array![[200.0]])?[[0, 0]] > 0.95);
    /// # Ok::<(), trainyard_boost::Error>(())
    /// ```
    pub fn automatic() -> Self {
        Self { effort: Some(Effort::default()), ..Self::default() }
    }

    /// As [`from_settings`](Self::from_settings), but automatic unless the settings ask for one
    /// plain run: with `rounds`, `early_stopping`, DART or a forest.
    pub fn automatic_from_settings<'a>(
        settings: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        let settings: Vec<_> = settings.into_iter().collect();
        let mut params = Self::from_settings(settings.iter().copied())?;
        let given: Vec<_> =
            settings.iter().filter_map(|(name, _)| Parameter::named(name)).collect();
        let is_settled =
            |row: &&Parameter| row.name == "effort" || OF_PLAIN_RUNS.contains(&row.name);
        if params.boosting == Boosting::Gradient && !given.iter().any(is_settled) {
            params.effort = Some(Effort::default());
            params.hold(given)?;
        }
        Ok(params)
    }

    /// The same parameters for one plain run.
    pub fn plain(&self) -> Self {
        Self { effort: None, fixed: Default::default(), ..self.clone() }
    }

    pub(super) fn hold(
        &mut self,
        given: impl IntoIterator<Item = &'static Parameter>,
    ) -> Result<(), Error> {
        for parameter in given {
            if OF_PLAIN_RUNS.contains(&parameter.name) {
                return Err(Error::ParametersClash("effort", parameter.name));
            }
            if !parameter.may_change && parameter.name != "effort" {
                self.fixed.insert(parameter.name.into());
            }
        }
        Ok(())
    }

    pub(super) fn check_effort(&self) -> Result<(), Error> {
        if let Some(name) = self.fixed.iter().find(|name| Parameter::named(name).is_none()) {
            let (name, nearest) = (name.clone(), Parameter::nearest(name));
            return Err(Error::UnknownParameter { name, nearest });
        }
        if self.effort.is_none() {
            return Ok(());
        }
        let fixed = OF_PLAIN_RUNS.into_iter().find(|name| self.is_fixed(name));
        let clash = fixed.or((self.boosting != Boosting::Gradient).then_some("DART or a forest"));
        clash.map_or(Ok(()), |other| Err(Error::ParametersClash("effort", other)))
    }

    /// Whether automatic training must leave this parameter as it is.
    pub(crate) fn is_fixed(&self, name: &str) -> bool {
        let parameter = Parameter::named(name).expect("it is a parameter's name");
        self.fixed.iter().any(|other| parameter.has_name(other))
            || parameter.get(self) != parameter.get(&Self::default())
    }

    /// Sets a parameter that the `user` left open.
    pub(crate) fn choose(&mut self, user: &Self, name: &str, value: impl ToString) {
        if !user.is_fixed(name) {
            let parameter = Parameter::named(name).expect("it is a parameter's name");
            let outcome = (parameter.access.set)(self, &value.to_string());
            assert!(outcome.is_ok(), "a recipe's value has its parameter's form");
        }
    }
}
