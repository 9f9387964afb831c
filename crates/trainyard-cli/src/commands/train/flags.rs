//! The flags that say how to train.

use anyhow::{Result, anyhow, ensure};
use trainyard_boost::{Error, Model, Monotone, Objective, Parameter, Params, Scheme};
use trainyard_tabular::Roles;

use crate::parameters::TrainingFlags;

pub const MEASURING: &str = "Measuring";

#[derive(Debug, clap::Args)]
pub struct Flags {
    #[command(flatten)]
    parameters: TrainingFlags,
    /// A parameter by LightGBM's name or ours, such as num_leaves=63; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, help_heading = "Boosting")]
    set: Vec<(String, String)>,
    /// Columns with which the prediction never falls
    #[arg(long, value_name = "COLS", value_delimiter = ',', help_heading = "Trees")]
    increasing: Vec<String>,
    /// Columns with which the prediction never rises
    #[arg(long, value_name = "COLS", value_delimiter = ',', help_heading = "Trees")]
    decreasing: Vec<String>,
    /// Columns that may meet on a tree's path; repeat it for more groups. Others then stand alone
    #[arg(long, value_name = "COLS", help_heading = "Trees")]
    interact: Vec<String>,
    /// Of two classes, the one whose probability is predicted [default: the later]
    #[arg(long, value_name = "CLASS", help_heading = "Losses")]
    positive: Option<String>,
    /// First measure a model on this share of the rows, held out; then train on all
    #[arg(long, value_name = "SHARE", help_heading = MEASURING)]
    holdout: Option<f64>,
    /// The same by cross-validation, with so many folds
    #[arg(long, value_name = "N", help_heading = MEASURING)]
    folds: Option<usize>,
    /// Measure the training rows too
    #[arg(long, help_heading = MEASURING)]
    pub training_metrics: bool,
}

fn setting(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').ok_or_else(|| anyhow!("it must be NAME=VALUE"))?;
    Ok((name.trim().replace('-', "_"), value.into()))
}

impl Flags {
    fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let by_name = self.set.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        self.parameters.settings().chain(by_name)
    }

    pub fn given(&self) -> impl Iterator<Item = &'static Parameter> {
        self.settings().filter_map(|(name, _)| Parameter::named(name))
    }

    pub fn is_given(&self, ours: &str) -> bool {
        self.given().any(|parameter| parameter.name == ours)
    }

    /// The table has yet to settle the objective and the monotone constraints.
    pub fn params(&self) -> Result<Params> {
        ensure!(!self.is_given("monotone"), "name the columns with --increasing and --decreasing");
        ensure!(!self.is_given("categorical"), "name the columns with --categorical");
        ensure!(!self.is_given("interactions"), "name the columns with --interact");
        Params::automatic_from_settings(self.settings()).map_err(|error| match error {
            Error::ParameterNeeds { name, objective } => {
                anyhow!("{name} needs --objective {objective}")
            }
            Error::ParameterIdle { needs, .. }
                if needs.contains("objective") && !self.is_given("objective") =>
            {
                anyhow!("{error}\nhint: name it with --objective")
            }
            error => error.into(),
        })
    }

    /// The objective that was asked for, if any, for a new model or an `earlier` one.
    pub fn objective(&self, params: &Params, earlier: Option<&Model>) -> Result<Option<Objective>> {
        if !self.is_given("objective") {
            return Ok(None);
        }
        let mut objective = params.objective;
        if let (Objective::Quantile { alpha }, Some(model)) = (&mut objective, earlier)
            && !self.is_given("alpha")
        {
            if !model.quantiles().is_empty() {
                return Ok(Some(Objective::Quantiles));
            }
            *alpha = model.alpha().ok_or_else(|| {
                anyhow!("the model does not record its quantile; give --alpha with --continue-from")
            })?;
        }
        Ok(Some(objective))
    }

    /// A note, if a number of classes was given and the labels have another.
    pub fn note_on_classes(&self, given: Objective, found: Objective) -> Option<String> {
        let (Objective::Multiclass { classes } | Objective::OneAgainstAll { classes }) = found
        else {
            return None;
        };
        let is_overruled = self.is_given("classes") && given != found;
        is_overruled
            .then(|| format!("the labels have {classes} classes, not the number that was set"))
    }

    pub fn scheme(&self) -> Option<Scheme> {
        self.holdout.map(Scheme::Holdout).or(self.folds.map(Scheme::Folds))
    }

    /// Adds the roles that only training has.
    pub fn roles(&self, others: Roles) -> Roles {
        let rising = self.increasing.iter().map(|name| (name.clone(), Monotone::Increasing));
        let falling = self.decreasing.iter().map(|name| (name.clone(), Monotone::Decreasing));
        let interactions = self
            .interact
            .iter()
            .map(|names| names.split(',').map(String::from).collect())
            .collect();
        Roles {
            monotone: rising.chain(falling).collect(),
            interactions,
            positive: self.positive.clone(),
            ..others
        }
    }
}
