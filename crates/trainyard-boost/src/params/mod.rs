//! Settings for training.

mod access;
mod effort;
mod growing;
mod lightgbm;
mod lightgbm_only;
mod parameter;
mod saved;
mod table;
pub(crate) mod v1;
mod value;

use std::collections::BTreeSet;

use trainyard_hist::{BinParams, NodeParams, TreeParams};

pub use effort::Effort;
pub(crate) use growing::Purpose;
pub use growing::{Boosting, DartParams, SamplingParams, Seeds, Strategy};
pub use parameter::{Group, Parameter};
pub use value::{Form, Names};

use crate::{Dataset, Error, LossParams, Metric, Model, Objective, Training};

/// Everything that decides the model besides the data. The defaults are LightGBM's, but for a
/// limit on the step of classifiers (see `tree`).
#[derive(Clone, Debug, PartialEq)]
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
    /// `category_smoothing` and `category_l2` shrink with it. Where scores are
    /// logarithms, as for Poisson and classes, no `max_step` means 4 over the learning rate.
    pub tree: TreeParams,
    /// Each row's chance to be used in a round. Default 1.
    pub row_fraction: f64,
    /// The share of the features that each tree may use. Default 1.
    pub feature_fraction: f64,
    /// Seed of all draws but those of the bins. Default 0.
    pub seed: u64,
    /// What is measured on the validation set. Default the objective's own loss.
    pub metrics: Vec<Metric>,
    /// Stops once the first metric has not improved for this many rounds, and keeps the best
    /// round. Default never.
    pub early_stopping: Option<usize>,
    /// A round is better only by more than this. Default 0.
    pub min_improvement: f64,
    /// The objective's and the metrics' own settings.
    pub loss: LossParams,
    /// Sampling, smoothing and constraints at each split.
    pub nodes: NodeParams,
    /// Plain boosting, DART or a random forest.
    pub boosting: Boosting,
    /// DART's settings.
    pub dart: DartParams,
    /// More on how rows are drawn.
    pub sampling: SamplingParams,
    /// Seeds for single kinds of draws.
    pub seeds: Seeds,
    /// With one, training is [automatic](Self::automatic). Default none.
    pub effort: Option<Effort>,
    /// The names of parameters that automatic training must leave at their defaults.
    pub fixed: BTreeSet<String>,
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
            min_improvement: 0.0,
            loss: LossParams::default(),
            nodes: NodeParams::default(),
            boosting: Boosting::Gradient,
            dart: DartParams::default(),
            sampling: SamplingParams::default(),
            seeds: Seeds::default(),
            effort: None,
            fixed: BTreeSet::new(),
        }
    }
}

impl Params {
    /// Trains a model. [`Training`] has more options.
    pub fn fit(&self, data: Dataset) -> Result<Model, Error> {
        Ok(Training::new(self).fit(data)?.model)
    }

    /// Takes from `model` each setting of its loss that is at its default here and is not `given`,
    /// so that training goes on as it began.
    pub fn follow_model_except(&mut self, model: &Model, given: &[&Parameter]) {
        let before = self.clone();
        self.follow_model(model);
        for parameter in given {
            let value = parameter.get(&before);
            if value != parameter.get(self) {
                let outcome = (parameter.access.set)(self, &value);
                assert!(outcome.is_ok(), "a parameter reads what it prints");
            }
        }
        // This is LightGBM's name for Huber's delta.
        if given.iter().any(|parameter| parameter.name == "alpha") {
            self.loss.huber_delta = before.loss.huber_delta;
        }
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
        for &(name, _) in &settings {
            Parameter::named(name)
                .map_or(Ok(()), |parameter| parameter.check_use(&params, name))?;
        }
        if params.effort.is_some() {
            params.hold(settings.iter().filter_map(|(name, _)| Parameter::named(name)))?;
        }
        Ok(params)
    }

    /// Fails on settings that no data allows. Training calls this itself.
    pub fn check(&self) -> Result<(), Error> {
        Parameter::ALL.iter().try_for_each(|parameter| parameter.check(self, parameter.name))?;
        self.loss.check()?;
        self.check_effort()?;
        if self.early_stopping.is_some() {
            Error::check_at_least_one("the number of metrics", self.metrics.len())?;
        }
        let SamplingParams { top_fraction, other_fraction, .. } = self.sampling;
        if top_fraction + other_fraction > 1.0 {
            let sum = (top_fraction + other_fraction).to_string();
            return Err(Error::parameter("top_rate plus other_rate", "at most 1", sum));
        }
        match self.boosting {
            _ if self.uses_goss() && self.uses_bags() => {
                Err(Error::ParametersClash("GOSS", "bagging"))
            }
            // The best round's trees are shrunk by the later ones.
            Boosting::Dart if self.early_stopping.is_some() => {
                Err(Error::ParametersClash("DART", "early stopping"))
            }
            Boosting::Forest if !self.is_random() => Err(Error::ForestOfOneTree),
            _ => Ok(()),
        }
    }

    pub(crate) fn uses_goss(&self) -> bool {
        self.sampling.strategy == Strategy::Goss
    }

    pub(crate) fn uses_bags(&self) -> bool {
        self.row_fraction < 1.0 || self.sampling.is_by_class()
    }

    fn uses_logistic(&self) -> bool {
        matches!(self.objective, Objective::Binary | Objective::OneAgainstAll { .. })
    }

    /// Whether two rounds may grow different trees from the same scores.
    pub(crate) fn is_random(&self) -> bool {
        let samples_features = self.feature_fraction < 1.0 || self.nodes.feature_fraction < 1.0;
        let samples_rows = self.uses_bags() || self.uses_goss();
        samples_rows
            || samples_features
            || self.nodes.random_thresholds
            || self.objective == Objective::XeNdcg
    }

    /// The share of a tree's step that is taken, before DART's part.
    pub(crate) fn rate(&self) -> f64 {
        if self.boosting == Boosting::Forest { 1.0 } else { self.learning_rate }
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
    if lightgbm_only::WITHOUT_EFFECT.contains(&name) {
        return Ok(());
    }
    match name {
        "first_metric_only" if value.trim().eq_ignore_ascii_case("true") => Ok(()),
        "first_metric_only" => Err(Error::parameter(name, "true", value)),
        _ => Err(Error::UnknownParameter { name: name.into(), nearest: Parameter::nearest(name) }),
    }
}
