//! What the rows of the table of parameters are made of.

use trainyard_hist::MAX_LEAVES;

use super::parameter::{Access, Group, Need, Parameter, Range, Refusal};
use super::value::{Form, NONE, Names, Value};
use crate::{Boosting, Metric, Objective, Params, Strategy};

/// Reaches a field of [`Params`] by its path.
macro_rules! field {
    ($($path:ident).+) => {
        Access {
            field: stringify!($($path).+),
            form: || form_of(|params| &params.$($path).+),
            get: |params| params.$($path).+.print(),
            set: |params, text| parse(text).map(|value| params.$($path).+ = value),
        }
    };
}

pub(super) use field;

/// A list makes a model of several quantiles. As in LightGBM, it is also Huber's delta.
pub(super) const ALPHA: Access = Access {
    field: "objective",
    form: || Form::Numbers,
    get: |params| match params.objective {
        Objective::Quantile { alpha } => alpha.print(),
        Objective::Quantiles => params.loss.quantiles.print(),
        _ => NONE.into(),
    },
    set: |params, text| {
        match (params.objective, &parse::<Vec<f64>>(text)?[..]) {
            (Objective::Huber, &[delta]) => params.loss.huber_delta = delta,
            (Objective::Quantile { .. }, &[alpha]) => {
                params.objective = Objective::Quantile { alpha }
            }
            (_, []) => return Err(Refusal::Form),
            (Objective::Quantile { .. } | Objective::Quantiles, several) => {
                (params.objective, params.loss.quantiles) =
                    (Objective::Quantiles, several.to_vec());
            }
            _ => return Err(Refusal::Needs("quantile")),
        }
        Ok(())
    },
};

pub(super) const CLASSES: Access = Access {
    field: "objective",
    form: || Form::Count,
    get: |params| match params.objective {
        Objective::Multiclass { classes } | Objective::OneAgainstAll { classes } => classes.print(),
        _ => NONE.into(),
    },
    set: |params, text| match &mut params.objective {
        Objective::Multiclass { classes } | Objective::OneAgainstAll { classes } => {
            parse(text).map(|count| *classes = count)
        }
        _ => Err(Refusal::Needs("multiclass")),
    },
};

/// LightGBM also takes `goss` here.
pub(super) const BOOSTING: Access = Access {
    set: |params, text| {
        params.boosting = parse(&text.to_ascii_lowercase())?;
        if text.eq_ignore_ascii_case("goss") {
            params.sampling.strategy = Strategy::Goss;
        }
        Ok(())
    },
    ..field!(boosting)
};

pub(super) const SEED: Access = Access {
    set: |params, text| parse(text).map(|seed| (params.seed, params.bins.seed) = (seed, seed)),
    ..field!(seed)
};

fn measures(params: &Params, metric: Metric) -> bool {
    params.metrics.iter().any(|other| other.with_cutoff(1) == metric)
}

pub(super) const TWEEDIE: Need = ("the tweedie objective or metric", |params| {
    params.objective == Objective::Tweedie || measures(params, Metric::Tweedie)
});
pub(super) const HUBER: Need = ("the huber objective or metric", |params| {
    params.objective == Objective::Huber || measures(params, Metric::Huber)
});
pub(super) const FAIR: Need = ("the fair objective or metric", |params| {
    params.objective == Objective::Fair || measures(params, Metric::Fair)
});
pub(super) const POISSON: Need =
    ("the poisson objective", |params| params.objective == Objective::Poisson);
pub(super) const QUANTILES: Need =
    ("the quantiles objective", |params| params.objective == Objective::Quantiles);
pub(super) const PINBALL: Need =
    ("the quantile metric", |params| measures(params, Metric::Quantile));
pub(super) const ROOT: Need = ("the l2, l1, quantile, fair or mape objective", |params| {
    params.objective.loss().output().with_root().is_some()
});
pub(super) const LOGISTIC: Need =
    ("the binary or one_against_all objective", Params::uses_logistic);
pub(super) const SLOPE: Need = ("the binary, one_against_all or lambdarank objective", |params| {
    params.uses_logistic() || params.objective == Objective::LambdaRank
});
pub(super) const BINARY: Need =
    ("the binary objective", |params| params.objective == Objective::Binary);
pub(super) const PAIRS: Need =
    ("the lambdarank objective", |params| params.objective == Objective::LambdaRank);
pub(super) const GAINS: Need = ("a ranking objective or the ndcg metric", |params| {
    params.objective.is_ranking() || measures(params, Metric::Ndcg { at: 1 })
});
pub(super) const BAGS: Need = ("a row_fraction below 1", Params::uses_bags);
pub(super) const GOSS: Need = ("sampling by goss", Params::uses_goss);
pub(super) const DART: Need = ("boosting by dart", |params| params.boosting == Boosting::Dart);

pub(super) const UNIT: Range = ("from 0 to 1", |value| (0.0..=1.0).contains(&value));
pub(super) const POWER: Range = ("at least 1 and below 2", |value| (1.0..2.0).contains(&value));
pub(super) const MODERATE: Range = ("from 1e-9 to 1e9", |value| (1e-9..=1e9).contains(&value));
pub(super) const SIZE: Range = ("above 0 and at most 1e30", |value| value > 0.0 && value <= 1e30);
pub(super) const DAMPING: Range = ("from 0 to 10", |value| (0.0..=10.0).contains(&value));
pub(super) const AT_LEAST_ONE: Range = ("at least 1", |value| value >= 1.0);
pub(super) const AT_LEAST_TWO: Range = ("at least 2", |value| value >= 2.0);
pub(super) const LEAVES: Range =
    ("at least 2 and at most 131072", |value| (2.0..=MAX_LEAVES as f64).contains(&value));
pub(super) const POSITIVE: Range = ("positive", |value| value > 0.0);
pub(super) const FINITE_POSITIVE: Range =
    ("positive and finite", |value| value > 0.0 && value.is_finite());
pub(super) const OPEN_UNIT: Range = ("between 0 and 1", |value| value > 0.0 && value < 1.0);
pub(super) const SHARE: Range = ("above 0 and at most 1", |value| value > 0.0 && value <= 1.0);
pub(super) const PENALTY: Range = ("between 0 and 1e100", |value| (0.0..=1e100).contains(&value));

pub(super) fn none_unless_positive(number: f64) -> String {
    if number <= 0.0 { NONE.into() } else { number.print() }
}

pub(super) fn infinite_unless_positive(number: f64) -> String {
    if number <= 0.0 { f64::INFINITY } else { number }.print()
}

pub(super) fn bytes_of_megabytes(megabytes: f64) -> String {
    if megabytes <= 0.0 { usize::MAX.print() } else { rounded_up(megabytes * f64::from(1 << 20)) }
}

pub(super) fn rounded_up(number: f64) -> String {
    number.ceil().print()
}

pub(super) fn form_of<T: Value>(_: fn(&Params) -> &T) -> Form {
    T::form()
}

pub(super) fn parse<T: Value>(text: &str) -> Result<T, Refusal> {
    T::parse(text).ok_or(Refusal::Form)
}

pub(super) const fn row(
    name: &'static str,
    group: Group,
    access: Access,
    help: &'static str,
) -> Parameter {
    let (lightgbm, range, convert) = (&[], None, None);
    Parameter {
        name,
        lightgbm,
        group,
        help,
        access,
        range,
        convert,
        may_change: false,
        needs: None,
    }
}

impl Parameter {
    pub(super) const fn lightgbm(self, lightgbm: Names) -> Self {
        Self { lightgbm, ..self }
    }

    pub(super) const fn converted(self, convert: fn(f64) -> String) -> Self {
        Self { convert: Some(convert), ..self }
    }

    pub(super) const fn within(self, range: Range) -> Self {
        Self { range: Some(range), ..self }
    }

    pub(super) const fn needs(self, need: Need) -> Self {
        Self { needs: Some(need), ..self }
    }

    pub(super) const fn may_change(self) -> Self {
        Self { may_change: true, ..self }
    }
}
