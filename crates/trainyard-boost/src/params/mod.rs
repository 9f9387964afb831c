//! Settings for training.

mod parameter;
mod table;
mod value;

use serde::{Deserialize, Serialize};
use trainyard_hist::{BinParams, TreeParams};

pub use parameter::{Group, Parameter};
pub use value::{Form, Names};

use crate::{Dataset, Error, Metric, Model, Objective, Training};

/// Everything that decides the model besides the data. The defaults are LightGBM's, but for a
/// limit on the step of classifiers (see `tree`).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// The loss to minimise. Default squared error.
    pub objective: Objective,
    /// Most rounds to add; each has one tree for each output. Default 100.
    pub rounds: usize,
    /// The share of each tree's step that is taken. Default 0.1.
    pub learning_rate: f64,
    /// How columns are binned, and which hold categories.
    pub bins: BinParams,
    /// The size of the trees, and their splits. Where the mean weight is below 1, `min_hessian`,
    /// `category_smoothing` and `category_l2` shrink with it. For the Poisson, binary and
    /// multiclass objectives, no `max_step` means 4 over the learning rate.
    pub tree: TreeParams,
    /// Each row's chance to be used in a round. Default 1.
    pub row_fraction: f64,
    /// The share of the features that each tree may use. Default 1.
    pub feature_fraction: f64,
    /// Seed of those two draws. Default 0.
    pub seed: u64,
    /// What is measured on the validation set. Default the objective's own loss.
    pub metrics: Vec<Metric>,
    /// Stops once the first metric has not improved for this many rounds, and keeps the best
    /// round. Default never.
    pub early_stopping: Option<usize>,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            objective: Objective::SquaredError,
            rounds: 100,
            learning_rate: 0.1,
            bins: BinParams::default(),
            tree: TreeParams::default(),
            row_fraction: 1.0,
            feature_fraction: 1.0,
            seed: 0,
            metrics: vec![Metric::Loss],
            early_stopping: None,
        }
    }
}

impl Params {
    /// Trains a model. [`Training`] has more options.
    pub fn fit(&self, data: Dataset) -> Result<Model, Error> {
        Ok(Training::new(self).fit(data)?.model)
    }

    /// The defaults, changed by pairs of a name and a value as text. A name is one of
    /// [`Parameter::ALL`] or one of LightGBM's, and their order does not matter.
    ///
    /// ```
    /// let params = trainyard_boost::Params::from_settings([("rounds", "50"), ("num_leaves", "7")])?;
    /// assert_eq!((params.rounds, params.tree.max_leaves), (50, 7));
    /// # Ok::<(), trainyard_boost::Error>(())
    /// ```
    pub fn from_settings<'a>(
        settings: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        let settings: Vec<_> = settings.into_iter().collect();
        for &(name, value) in &settings {
            if Parameter::named(name).is_none() {
                check_other(name, value)?;
            }
        }
        let mut params = Self::default();
        for parameter in Parameter::ALL {
            let mut earlier: Option<(&str, String)> = None;
            for &(name, value) in settings.iter().filter(|(name, _)| parameter.has_name(name)) {
                parameter.set(&mut params, name, value)?;
                let now = parameter.get(&params);
                if let Some((first, _)) = earlier.filter(|(_, before)| *before != now) {
                    return Err(Error::ParameterTwice { first: first.into(), second: name.into() });
                }
                earlier = Some((name, now));
            }
        }
        Ok(params)
    }

    /// Fails on settings that no data allows. Training calls this itself.
    pub fn check(&self) -> Result<(), Error> {
        Parameter::ALL.iter().try_for_each(|parameter| parameter.check(self, parameter.name))?;
        Error::check_at_least_one("the number of metrics", self.metrics.len())
    }

    /// Whether a run that began with these may go on with `other`.
    pub(crate) fn can_resume_as(&self, other: &Self) -> bool {
        let mut changed = self.clone();
        for parameter in Parameter::ALL.iter().filter(|parameter| parameter.may_change) {
            parameter.copy(other, &mut changed);
        }
        changed == *other
    }
}

/// Accepts a name that has no row only where ignoring it leaves the model as LightGBM's user expects.
fn check_other(name: &str, value: &str) -> Result<(), Error> {
    if table::WITHOUT_EFFECT.contains(&name) {
        return Ok(());
    }
    match table::FIXED.iter().find(|(names, _)| names.contains(&name)) {
        Some(&(_, only)) if value.trim().eq_ignore_ascii_case(only) => Ok(()),
        Some(&(_, only)) => Err(Error::parameter(name, only, value)),
        None => {
            Err(Error::UnknownParameter { name: name.into(), nearest: Parameter::nearest(name) })
        }
    }
}
