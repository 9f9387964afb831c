//! Metrics and best constants outside training.

use trainyard_hist::{Alone, Error as InputError};

use crate::loss::{CallersLoss, Custom, Loss};
use crate::training::Fitting;
use crate::{Dataset, Error, Metric, Params};

impl Params {
    /// A metric of the raw `scores` that a model of this objective gave the rows: those of output 0,
    /// then of output 1, and so on. The rows' offsets are added, and their features are not used.
    ///
    /// ```
    /// use trainyard_boost::{Dataset, Metric, Objective, Params};
    ///
    /// let params = Params { objective: Objective::Binary, ..Params::default() };
    /// let rows = Dataset::of_labels(&[0.0, 1.0, 1.0]);
    /// assert_eq!(params.measure(Metric::Auc, rows, &[0.0, -1.0, 2.0])?, 0.5);
    /// assert_eq!(params.constant_scores(Dataset::of_labels(&[0.0, 1.0]))?, [0.0]);
    /// # Ok::<(), trainyard_boost::Error>(())
    /// ```
    pub fn measure(&self, metric: Metric, data: Dataset, scores: &[f64]) -> Result<f64, Error> {
        self.check()?;
        self.measure_with(&*self.make_loss(), metric, data, scores)
    }

    /// As [`measure`](Self::measure), for an objective of your own: the scores are the predictions.
    pub fn measure_raw(&self, metric: Metric, data: Dataset, scores: &[f64]) -> Result<f64, Error> {
        let outputs = (scores.len() / data.labels.len().max(1)).max(1);
        let loss = Custom(Box::new(CallersLoss { outputs }));
        if metric == Metric::Loss {
            return Err(metric.unsuited(&loss));
        }
        self.measure_with(&loss, metric, data, scores)
    }

    fn measure_with(
        &self,
        loss: &dyn Loss,
        metric: Metric,
        data: Dataset,
        scores: &[f64],
    ) -> Result<f64, Error> {
        let checked = data.check(loss, &Alone)?;
        let targets = checked.targets(data.labels, &Alone);
        metric.check_rows(self, loss, targets)?;
        let expected = data.labels.len().saturating_mul(loss.output().width());
        InputError::check_length("scores", expected, scores.len())?;
        let Some(offsets) = data.offsets else {
            return Ok(metric.measure(self, loss, scores, targets));
        };
        let totals: Vec<_> =
            offsets.iter().zip(scores).map(|(offset, score)| offset + score).collect();
        Ok(metric.measure(self, loss, &totals, targets))
    }

    /// The raw score of each output that training starts from: the best constant for these labels,
    /// without regard to offsets. For the Huber and fair losses it is the mean.
    pub fn constant_scores(&self, data: Dataset) -> Result<Vec<f64>, Error> {
        self.check()?;
        let loss = self.make_loss();
        let checked = data.check(&*loss, &Alone)?;
        let targets = checked.targets(data.labels, &Alone);
        loss.initial_scores(Fitting::new(self, &*loss, targets)?.apply(targets))
    }
}
