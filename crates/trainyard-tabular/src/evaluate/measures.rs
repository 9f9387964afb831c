//! A model's metrics, beside those of the best constant.

use serde::Serialize;
use trainyard_boost::{ClassWeights, Dataset, Error, Metric, Model, Objective, Params};

/// One metric of a model and of a constant prediction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measure {
    /// As in `--metrics`.
    pub name: String,
    /// The model's value. NaN if it compares two classes, and the rows have one.
    pub model: f64,
    /// The value of the constant with the least loss on these rows, on top of their offsets. NaN
    /// if there is no such constant.
    pub constant: f64,
    /// Whether a higher value is a better one.
    pub is_higher_better: bool,
}

impl Measure {
    pub(super) fn better(&self) -> &'static str {
        if self.is_higher_better { "higher" } else { "lower" }
    }
}

/// Measures raw scores, which are stored output by output.
pub(super) struct Judge<'a> {
    /// `None` if the model does not record its objective: its scores are then taken as they are.
    params: Option<Params>,
    data: Dataset<'a>,
    outputs: usize,
}

impl<'a> Judge<'a> {
    pub fn new(model: &Model, data: Dataset<'a>) -> Self {
        let mut params = Params::of_model(model);
        // These shift the constant that training starts from, but the metrics know nothing of them.
        if let Some(Params { loss, .. }) = &mut params {
            loss.class_weights = ClassWeights::Equal;
            (loss.positive_weight, loss.boosts_minority, loss.starts_from_constant) =
                (1.0, false, true);
        }
        Self { params, data, outputs: model.output().width() }
    }

    pub fn objective(&self) -> Option<Objective> {
        self.params.as_ref().map(|params| params.objective)
    }

    /// The `metrics`, or the usual ones. This also checks the labels, weights, offsets and queries.
    pub fn measure_all(&self, metrics: &[Metric], scores: &[f64]) -> Result<Vec<Measure>, Error> {
        let metrics = if metrics.is_empty() { &self.usual_metrics() } else { metrics };
        let values = metrics.iter().map(|&metric| self.measure(metric, scores));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let constant = self.best_constant().map(|constant| self.spread(&constant));
        let measure = |(&metric, model): (&Metric, f64)| {
            let constant =
                constant.as_ref().map(|scores| self.measure(metric, scores)).transpose()?;
            let (name, is_higher_better) = (metric.to_string(), metric.is_higher_better());
            Ok(Measure { name, model, constant: constant.unwrap_or(f64::NAN), is_higher_better })
        };
        metrics.iter().zip(values).map(measure).collect()
    }

    fn measure(&self, metric: Metric, scores: &[f64]) -> Result<f64, Error> {
        let value = match &self.params {
            Some(params) => params.measure(metric, self.data, scores)?,
            None => Params::default().measure_raw(metric, self.data, scores)?,
        };
        // Training needs a number even then, but a reader would take it for a result.
        let compares = matches!(metric, Metric::Auc | Metric::AveragePrecision);
        Ok(if compares && !self.has_both_classes() { f64::NAN } else { value })
    }

    fn has_both_classes(&self) -> bool {
        let parts = self.data.parts();
        let counts = |row: &usize| parts.weights.is_none_or(|weights| weights[*row] > 0.0);
        let mut classes = (0..parts.labels.len()).filter(counts).map(|row| parts.labels[row] > 0.0);
        classes.next().is_some_and(|first| classes.any(|class| class != first))
    }

    fn usual_metrics(&self) -> Vec<Metric> {
        use Metric::{AbsoluteError, Auc, AveragePrecision, ErrorRate, LogLoss, Ndcg, R2};
        const RMSE: Metric = Metric::RootMeanSquaredError;
        /// The default gains of NDCG go this far.
        const GRADES: usize = 31;
        let with_errors = |own| vec![own, RMSE, AbsoluteError, R2];
        let mut metrics = match self.objective() {
            Some(objective) if objective.is_ranking() => {
                return vec![
                    Ndcg { at: 1 },
                    Ndcg { at: 5 },
                    Ndcg { at: 10 },
                    Metric::Map { at: 10 },
                ];
            }
            Some(Objective::Binary) => vec![LogLoss, Auc, AveragePrecision, ErrorRate],
            Some(objective) if objective.has_classes() => vec![LogLoss, ErrorRate],
            Some(Objective::SquaredError) => vec![RMSE, AbsoluteError, R2],
            Some(Objective::AbsoluteError) => vec![AbsoluteError, RMSE, R2],
            Some(Objective::Quantile { .. } | Objective::Quantiles) => vec![Metric::Quantile],
            Some(Objective::Poisson) => with_errors(Metric::Poisson),
            Some(Objective::Gamma) => with_errors(Metric::Gamma),
            Some(Objective::Tweedie) => with_errors(Metric::Tweedie),
            Some(Objective::Huber) => with_errors(Metric::Huber),
            Some(Objective::Fair) => with_errors(Metric::Fair),
            Some(Objective::Mape) => with_errors(Metric::Mape),
            Some(Objective::CrossEntropy) => vec![Metric::CrossEntropy, RMSE],
            Some(_) => vec![Metric::Loss],
            None if self.outputs > 1 => vec![ErrorRate],
            None if self.has_labels_below(2) => vec![Auc, AveragePrecision],
            None => vec![RMSE, AbsoluteError, R2],
        };
        if self.data.parts().queries.is_some() && self.outputs == 1 && self.has_labels_below(GRADES)
        {
            metrics.push(Ndcg { at: 10 });
        }
        metrics
    }

    /// Whether the labels are whole numbers from zero, below `end`.
    fn has_labels_below(&self, end: usize) -> bool {
        let fits = |label: &f64| label.fract() == 0.0 && (0.0..end as f64).contains(label);
        self.data.parts().labels.iter().all(fits)
    }

    fn spread(&self, constant: &[f64]) -> Vec<f64> {
        let rows = self.data.parts().labels.len();
        constant.iter().flat_map(|&score| std::iter::repeat_n(score, rows)).collect()
    }

    /// A raw score for each output. There is none for counts that are all zero, for example.
    fn best_constant(&self) -> Option<Vec<f64>> {
        /// Each takes some sixty passes over the scores.
        const MOST_SEARCHES: usize = 30;
        let params = self.params.clone().unwrap_or_else(|| {
            let classes = Objective::Multiclass { classes: self.outputs };
            let objective = if self.outputs > 1 { classes } else { Objective::SquaredError };
            Params { objective, ..Params::default() }
        });
        let (mut constant, parts) = (params.constant_scores(self.data).ok()?, self.data.parts());
        // That is where training starts, which is the best only without offsets, and not for these.
        let is_rough =
            matches!(params.objective, Objective::Huber | Objective::Fair | Objective::Intensity);
        if params.objective.is_ranking() || !(is_rough || parts.offsets.is_some()) {
            return Some(constant);
        }
        let offsets = parts.offsets.iter().flat_map(|all| all.chunks(parts.labels.len()));
        for (score, offsets) in constant.iter_mut().zip(offsets) {
            *score -= offsets.iter().sum::<f64>() / offsets.len() as f64;
        }
        let searches = if self.outputs == 1 { 1 } else { MOST_SEARCHES.min(3 * self.outputs) };
        for output in (0..self.outputs).cycle().take(searches) {
            let mut tried = constant.clone();
            constant[output] = minimum(constant[output], |score| {
                tried[output] = score;
                let loss = params.measure(Metric::Loss, self.data, &self.spread(&tried));
                loss.ok().filter(|loss| !loss.is_nan()).unwrap_or(f64::INFINITY)
            });
        }
        Some(constant)
    }
}

/// The lowest point of a function with one valley, by golden section around `start`.
fn minimum(start: f64, mut height: impl FnMut(f64) -> f64) -> f64 {
    const DOUBLINGS: usize = 120;
    const CUTS: usize = 48;
    const GOLDEN: f64 = 0.381_966_011_250_105_1;
    let (mut best, mut least) = (start, height(start));
    let [mut low, mut high] = [-1.0, 1.0].map(|direction| {
        let mut step = direction * (1.0 + start.abs()) / 16.0;
        for _ in 0..DOUBLINGS {
            let found = height(best + step);
            if found >= least {
                break;
            }
            (best, least, step) = (best + step, found, 2.0 * step);
        }
        best + step
    });
    for _ in 0..CUTS {
        let far = if high - best > best - low { high } else { low };
        let tried = best + GOLDEN * (far - best);
        let found = height(tried);
        let beaten = if found < least { std::mem::replace(&mut best, tried) } else { tried };
        least = least.min(found);
        if beaten < best {
            low = beaten;
        } else {
            high = beaten;
        }
    }
    best
}
