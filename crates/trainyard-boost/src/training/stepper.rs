//! Training whose loop over rounds is the caller's.

use std::fmt;

use trainyard_hist::Alone;

use super::run::{Outcome, Run};
use super::{RowSet, Start, Training};
use crate::loss::{CallersLoss, Custom, Given, Loss};
use crate::model::Schema;
use crate::{Dataset, Error, Metric, Model, Params};

/// What a [`Stepper`] begins with, besides its rows.
#[derive(Clone, Debug, Default)]
pub struct Beginning {
    /// As [`Training::schema`].
    pub schema: Option<Schema>,
    /// As [`Training::continue_from`].
    pub model: Option<Model>,
    /// For a loss of your own, its number of outputs. Each round is then a [`Stepper::step_with`].
    pub custom_outputs: Option<usize>,
}

/// Adds a round when told to. It keeps its own bins and labels, and so borrows nothing.
///
/// The rounds are those of [`Training`], bit for bit. [`Params::rounds`], [`Params::metrics`],
/// [`Params::early_stopping`] and [`Params::effort`] are the caller's to follow.
///
/// ```
/// use trainyard_boost::{Beginning, Dataset, Metric, Params, RowSet, Stepper};
///
/// let table = ndarray::Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
/// let labels: Vec<f64> = table.iter().copied().collect();
/// let (params, data) = (Params::default(), Dataset::new(&table, &labels));
/// let mut stepper = Stepper::new(&params, data, Beginning::default())?;
/// while stepper.measure(RowSet::Training, Metric::AbsoluteError)? > 10.0 {
///     stepper.step()?;
/// }
/// let rounds = stepper.model().rounds();
/// assert_eq!(*stepper.model(), Params { rounds, ..params }.fit(data)?);
/// # Ok::<(), trainyard_boost::Error>(())
/// ```
pub struct Stepper(Run<'static>);

impl fmt::Debug for Stepper {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Stepper").field("params", self.0.params()).finish_non_exhaustive()
    }
}

impl Stepper {
    /// Checks and bins the rows.
    pub fn new(params: &Params, data: Dataset, beginning: Beginning) -> Result<Self, Error> {
        let params = &without_stopping(params);
        let loss: Box<dyn Loss> = match beginning.custom_outputs {
            Some(outputs) => Box::new(Custom(Box::new(CallersLoss { outputs }))),
            None => params.make_loss(),
        };
        let start = beginning.model.map_or(Start::Fresh, |model| Start::Model(model.into()));
        let mut training = Training { schema: beginning.schema, start, ..Training::new(params) };
        let (rows, ensemble, _) = training.prepare(&*loss, data)?;
        let mut run = Run::new(params, loss, &Alone, rows.into_owned(), ensemble)?;
        run.record_since(run.ensemble().rounds());
        Ok(Self(run))
    }

    /// Keeps scores for these rows from now on.
    pub fn add_validation(&mut self, data: Dataset) -> Result<RowSet, Error> {
        let rows = self.0.prepare_validation(data)?.into_owned();
        Ok(self.0.add_validation(rows))
    }

    /// Adds a round. Returns `false` if no leaf could be split, and another would do no better.
    pub fn step(&mut self) -> Result<bool, Error> {
        Ok(self.0.round(None)? == Outcome::Added)
    }

    /// As [`step`](Self::step), with your derivatives of the loss by [`basis`](Self::basis).
    /// The rows' weights must be in them already.
    pub fn step_with(&mut self, gradients: &[f32], hessians: &[f32]) -> Result<bool, Error> {
        let (prepared, targets) = (self.0.prepared(), self.0.prepared().targets());
        let shape = (targets.labels.len(), prepared.loss.output().width());
        let given = Given::new(gradients, hessians, shape, targets.weights.scale)?;
        Ok(self.0.round(Some(given))? == Outcome::Added)
    }

    /// The training rows' raw scores that the next round is to correct. They are
    /// [`scores`](Self::scores), but without the rounds that DART drops, or those of a forest.
    pub fn basis(&mut self) -> Result<&[f64], Error> {
        self.0.basis()
    }

    /// Changes the parameters of the rounds to come. The loss, the boosting and the bins must stay.
    pub fn set_params(&mut self, params: &Params) -> Result<(), Error> {
        let params = &without_stopping(params);
        let before = self.0.params();
        if (params.objective, &params.loss) != (before.objective, &before.loss) {
            return Err(Error::Settled("objective"));
        }
        if params.boosting != before.boosting {
            return Err(Error::Settled("kind of boosting"));
        }
        if params.bins != before.bins {
            return Err(Error::Settled("bins"));
        }
        Training::new(params).check_settings(&*self.0.prepared().loss)?;
        self.0.set_params(params)
    }

    /// A set's raw scores: the rows of output 0, then of output 1, and so on.
    pub fn scores(&self, set: RowSet) -> Result<&[f64], Error> {
        Ok(self.0.rows(set)?.1)
    }

    /// A metric of the model so far.
    pub fn measure(&self, set: RowSet, metric: Metric) -> Result<f64, Error> {
        self.0.check_metric(set, metric)?;
        self.0.measure(set, metric)
    }

    /// The number of rounds so far.
    pub fn rounds(&self) -> usize {
        self.0.ensemble().rounds()
    }

    /// The model so far. For DART and forests, the first call after a round builds it anew.
    pub fn model(&self) -> &Model {
        self.0.ensemble().model()
    }

    /// Ends training.
    pub fn into_model(self) -> Model {
        self.0.into_ensemble().into_first(usize::MAX)
    }
}

fn without_stopping(params: &Params) -> Params {
    Params { early_stopping: None, metrics: vec![Metric::Loss], ..params.plain() }
}
