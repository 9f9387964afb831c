//! The flags that say how to train.

use anyhow::{Result, anyhow, ensure};
use trainyard_boost::{Error, Model, Monotone, Objective, Parameter, Params};

use crate::parameters::TrainingFlags;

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

    fn is_given(&self, ours: &str) -> bool {
        let mut given = self.settings().filter_map(|(name, _)| Parameter::named(name));
        given.any(|parameter| parameter.name == ours)
    }

    /// The table has yet to settle the objective and the monotone constraints.
    pub fn params(&self) -> Result<Params> {
        ensure!(!self.is_given("monotone"), "name the columns with --increasing and --decreasing");
        ensure!(!self.is_given("categorical"), "name the columns with --categorical");
        Params::from_settings(self.settings()).map_err(|error| match error {
            Error::ParameterNeeds { name, objective } => {
                anyhow!("{name} needs --objective {objective}")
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
            *alpha = model.alpha().ok_or_else(|| {
                anyhow!("the model does not record its quantile; give --alpha with --continue-from")
            })?;
        }
        Ok(Some(objective))
    }

    /// A note, if a number of classes was given and the labels have another.
    pub fn note_on_classes(&self, given: Objective, found: Objective) -> Option<String> {
        let Objective::Multiclass { classes } = found else { return None };
        let is_overruled = self.is_given("classes") && given != found;
        is_overruled
            .then(|| format!("the labels have {classes} classes, not the number that was set"))
    }

    pub fn monotone(&self) -> Vec<(String, Monotone)> {
        let rising = self.increasing.iter().map(|name| (name.clone(), Monotone::Increasing));
        let falling = self.decreasing.iter().map(|name| (name.clone(), Monotone::Decreasing));
        rising.chain(falling).collect()
    }
}
