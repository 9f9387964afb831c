//! Settings with LightGBM's own defaults and meanings.

use std::collections::BTreeMap;

use super::lightgbm_only::{ALSO_OURS, HARMLESS, LACKING, TRANSLATED};
use super::{Boosting, Form, Names, Parameter, Params, Strategy};
use crate::{Error, Metric, Objective};

/// How LightGBM says that there is no objective, or no metric.
const NOTHING: Names = &["none", "null", "custom", "na"];

/// By main name, the name that was given and its value.
struct Given<'a>(BTreeMap<&'static str, (&'a str, &'a str)>);

impl Parameter {
    /// LightGBM's main name for any of its parameters' names.
    pub fn lightgbm_main_name(name: &str) -> Option<&'static str> {
        let is_shared = |row: &&Self| row.name == name && ALSO_OURS.contains(&name);
        let shared = Self::ALL.iter().find(is_shared).map(|row| row.lightgbm);
        shared.or_else(|| all_names().find(|names| names.contains(&name))).map(|names| names[0])
    }
}

fn all_names() -> impl Iterator<Item = Names> {
    let others = HARMLESS.iter().chain(TRANSLATED).chain(LACKING.iter().map(|(names, _)| names));
    Parameter::ALL.iter().map(|row| row.lightgbm).chain(others.copied())
}

impl Params {
    /// What these settings mean to LightGBM. Lists have commas, and perhaps brackets.
    ///
    /// Unlike in [`Params::from_settings`], a setting that the others leave idle is harmless, a main
    /// name beats an alias, and `bagging_fraction` needs `bagging_freq`. One that would change the
    /// model and is not implemented is an error, unless it has its default. With `objective=custom`
    /// the objective is left at squared error, and there is no default metric.
    ///
    /// ```
    /// use trainyard_boost::{Metric, Params};
    ///
    /// let params = Params::from_lightgbm([("objective", "lambdarank"), ("eval_at", "3"), ("subsample", "0.5")])?;
    /// assert_eq!((params.metrics, params.row_fraction), (vec![Metric::Ndcg { at: 3 }], 1.0));
    /// # Ok::<(), trainyard_boost::Error>(())
    /// ```
    pub fn from_lightgbm<'a>(
        settings: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        let mut given = Given::new(settings)?;
        given.refuse_what_is_lacking()?;
        let is_custom = given.value("objective").is_some_and(|name| is_one_of(name, NOTHING));
        if is_custom {
            given.0.remove("objective");
        }
        let period = given.number::<i64>("bagging_freq")?.unwrap_or(0);
        if period <= 0 {
            for idle in
                ["bagging_freq", "bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"]
            {
                given.0.remove(idle);
            }
        }
        // Zero is how LightGBM says that it was not given.
        if given.number::<f64>("max_delta_step")?.is_some_and(|step| step <= 0.0) {
            given.0.remove("max_delta_step");
        }

        let mut params = Self::default();
        for parameter in Parameter::ALL {
            let Some(&main) = parameter.lightgbm.first() else { continue };
            let Some(&(name, value)) = given.0.get(main) else { continue };
            let is_idle = match main {
                "alpha" => !matches!(params.objective, Objective::Quantile { .. }),
                "num_class" => !counts_classes(params.objective),
                "metric" => true,
                _ => false,
            };
            if !is_idle {
                parameter.set_as(&mut params, name, &in_our_spelling(parameter, value), true)?;
            }
        }
        if let Some(alpha) = given.number::<f64>("alpha")? {
            params.loss.huber_delta = alpha;
            params.loss.metric_alpha = if alpha < 1.0 { alpha } else { params.loss.metric_alpha };
        }
        if !is_custom {
            given.check_classes(params.objective)?;
        }
        params.metrics = given.metrics((!is_custom).then_some(params.objective))?;
        params.settle_idle_settings();
        params.check()?;
        Ok(params)
    }

    fn settle_idle_settings(&mut self) {
        if self.objective != Objective::Binary {
            (self.sampling.positive_fraction, self.sampling.negative_fraction) = (1.0, 1.0);
        }
        if !self.uses_logistic() {
            (self.loss.positive_weight, self.loss.boosts_minority) = (1.0, false);
        }
        if self.sampling.strategy != Strategy::Goss {
            let usual = super::SamplingParams::default();
            (self.sampling.top_fraction, self.sampling.other_fraction) =
                (usual.top_fraction, usual.other_fraction);
        }
        if self.boosting == Boosting::Dart || self.metrics.is_empty() {
            self.early_stopping = None;
        }
    }
}

impl<'a> Given<'a> {
    fn new(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, Error> {
        let mut given = BTreeMap::new();
        for (name, value) in settings {
            let main = Parameter::lightgbm_main_name(name).ok_or_else(|| {
                let nearest = super::parameter::nearest(name, all_names().flatten().copied());
                Error::UnknownParameter { name: name.into(), nearest }
            })?;
            // Of two aliases LightGBM takes the shorter, and then the earlier in the alphabet.
            let rank = |name: &'a str| (name != main, name.len(), name);
            let is_beaten = given.get(main).is_some_and(|&(other, _)| rank(other) < rank(name));
            if !is_beaten && !value.trim().is_empty() {
                given.insert(main, (name, value.trim()));
            }
        }
        Ok(Self(given))
    }

    fn value(&self, main: &str) -> Option<&'a str> {
        self.0.get(main).map(|&(_, value)| value)
    }

    fn number<T: std::str::FromStr>(&self, main: &str) -> Result<Option<T>, Error> {
        let parse = |&(name, value): &(&str, &str)| {
            value.parse().map_err(|_| Error::parameter(name, "a number", value))
        };
        self.0.get(main).map(parse).transpose()
    }

    fn refuse_what_is_lacking(&self) -> Result<(), Error> {
        let is_constrained =
            self.value("monotone_constraints").is_some_and(|signs| signs.contains('1'));
        for &(names, usual) in LACKING {
            let Some(&(name, value)) = self.0.get(names[0]) else { continue };
            let is_usual = match (usual.parse::<f64>(), usual.parse::<bool>()) {
                (Ok(number), _) => items(value).all(|item| item.parse() == Ok(number)),
                (_, Ok(truth)) => as_truth(value) == Some(truth),
                _ => items(value).all(|item| item.eq_ignore_ascii_case(usual)),
            };
            if !is_usual && (is_constrained || !names[0].starts_with("monotone")) {
                return Err(Error::ParameterLacking { name: name.into(), value: value.into() });
            }
        }
        Ok(())
    }

    fn check_classes(&self, objective: Objective) -> Result<(), Error> {
        let counts_classes = counts_classes(objective);
        match self.number::<usize>("num_class")?.unwrap_or(1) {
            1 if counts_classes => {
                Err(Error::parameter("num_class", format!("at least 2 for {objective}"), "1"))
            }
            classes if classes != 1 && !counts_classes => Err(Error::parameter(
                "num_class",
                format!("1 for {objective}"),
                classes.to_string(),
            )),
            _ => Ok(()),
        }
    }

    fn cutoffs(&self, main: &str, usual: &[usize]) -> Result<Vec<usize>, Error> {
        let Some(&(name, list)) = self.0.get(main) else { return Ok(usual.to_vec()) };
        let parsed = items(list).map(|item| item.parse().ok().filter(|&cutoff| cutoff > 0));
        let all: Option<Vec<_>> = parsed.collect();
        let mut all = all.ok_or_else(|| Error::parameter(name, "whole numbers above 0", list))?;
        all.sort_unstable();
        Ok(if all.is_empty() { usual.to_vec() } else { all })
    }

    fn metrics(&self, objective: Option<Objective>) -> Result<Vec<Metric>, Error> {
        let mut kinds = Vec::new();
        let (name, list) = self.0.get("metric").copied().unwrap_or_default();
        for item in items(list).filter(|item| !is_one_of(item, NOTHING)) {
            kinds.push(match &*item.to_ascii_lowercase() {
                "binary_logloss" | "multi_logloss" => Metric::LogLoss,
                "multi_error" => Metric::TopError { classes: 1 },
                other => Metric::named(other)
                    .filter(|_| !other.contains('@'))
                    .ok_or_else(|| Error::parameter(name, "one of LightGBM's metrics", item))?,
            });
        }
        if items(list).next().is_none() {
            kinds.extend(objective.map(Metric::usual_for));
        }
        let mut metrics = Vec::new();
        for kind in kinds {
            let cutoffs = match kind {
                Metric::TopError { .. } => self.cutoffs("multi_error_top_k", &[1])?,
                _ => self.cutoffs("eval_at", &[1, 2, 3, 4, 5])?,
            };
            for metric in cutoffs.into_iter().map(|cutoff| kind.with_cutoff(cutoff)) {
                if !metrics.contains(&metric) {
                    metrics.push(metric);
                }
            }
        }
        Ok(metrics)
    }
}

fn counts_classes(objective: Objective) -> bool {
    matches!(objective, Objective::Multiclass { .. } | Objective::OneAgainstAll { .. })
}

fn in_our_spelling(parameter: &Parameter, value: &str) -> String {
    match parameter.form() {
        Form::Switch => as_truth(value).map_or(value.into(), |truth| truth.to_string()),
        Form::Count if parameter.name.ends_with("seed") => {
            value.parse::<i64>().map_or(value.into(), |seed| seed.cast_unsigned().to_string())
        }
        Form::Columns | Form::Numbers => items(value).collect::<Vec<_>>().join(","),
        _ => value.to_ascii_lowercase(),
    }
}

fn as_truth(value: &str) -> Option<bool> {
    let is_true = is_one_of(value, &["true", "+", "1"]);
    (is_true || is_one_of(value, &["false", "-", "0"])).then_some(is_true)
}

fn is_one_of(value: &str, words: Names) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_matches(['[', ']']).split(',').map(str::trim).filter(|item| !item.is_empty())
}
