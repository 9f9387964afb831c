//! Measures scores for all the held-out rows at once.

use trainyard_hist::Cluster;

use crate::dataset::Checked;
use crate::loss::{Labels, Loss, Targets};
use crate::metric::losses_of_rows;
use crate::training::Fitting;
use crate::{Dataset, Error, Metric, Params};

pub(super) struct Judge<'a> {
    pub metric: Metric,
    /// The rows' scores before the first round. All lists of scores are output by output.
    pub start: &'a [f64],
    params: &'a Params,
    loss: &'a dyn Loss,
    labels: &'a [f64],
    checked: Checked,
    fitting: Fitting,
    cluster: &'a dyn Cluster,
}

impl<'a> Judge<'a> {
    pub fn new(
        params: &'a Params,
        loss: &'a dyn Loss,
        data: Dataset<'a>,
        cluster: &'a dyn Cluster,
    ) -> Result<Self, Error> {
        let checked = data.check(loss, cluster)?;
        let fitting = Fitting::new(params, loss, checked.targets(data.labels, cluster))?;
        let metric = match (loss.labels(), params.metrics.first()) {
            (Labels::Grades(_), Some(&first @ (Metric::Ndcg { .. } | Metric::Map { .. }))) => first,
            _ => Metric::Loss,
        };
        let start = data.offsets.unwrap_or_default();
        Ok(Self { metric, start, params, loss, labels: data.labels, checked, fitting, cluster })
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// Whether only the order of the scores counts. Then equal ones are judged by the rows' order,
    /// which may give the labels away.
    pub fn is_of_order(&self) -> bool {
        matches!(self.loss.labels(), Labels::Grades(_))
    }

    /// With the classes' weights, as in training.
    fn targets(&self) -> Targets<'_> {
        let plain = self.checked.targets(self.labels, self.cluster);
        Targets { labels: self.labels, ..self.fitting.apply(plain) }
    }

    pub fn measure(&self, scores: &[f64]) -> f64 {
        self.metric.measure(self.params, self.loss, scores, self.targets())
    }

    /// The measure as a number that is better the lower it is, and never NaN.
    pub fn badness(&self, scores: &[f64]) -> f64 {
        match self.measure(scores) {
            value if value.is_nan() => f64::INFINITY,
            value if self.metric.is_higher_better() => -value,
            value => value,
        }
    }

    /// By how many standard errors the scores beat those of the start.
    pub fn certainty(&self, scores: &[f64]) -> f64 {
        let Targets { labels, weights, cluster, .. } = self.targets();
        let [before, after] =
            [self.start, scores].map(|all| losses_of_rows(self.loss, all, labels));
        let gains: Vec<_> =
            before.iter().zip(after).map(|(before, after)| before - after).collect();
        let mean = weights.mean(&gains, cluster);
        let square = |(row, gain): (usize, &f64)| weights.at(row) * (gain - mean) * (gain - mean);
        let squares: Vec<_> = gains.iter().enumerate().map(square).collect();
        mean / (weights.mean(&squares, cluster) / weights.total).sqrt()
    }
}
