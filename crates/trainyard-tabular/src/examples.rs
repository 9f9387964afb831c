//! Labelled rows in the form that training takes.

use trainyard_boost::model::Schema;
use trainyard_boost::{BinParams, Dataset, Error as TrainingError, Objective};
use trainyard_hist::{Alone, Cluster, Error as InputError};
use trainyard_io::IntoInput;
use trainyard_io::table::{Options, Rows};

use crate::labels::{self, Labels};
use crate::values::{Slices, Values};
use crate::{Cells, Error, Frame, Plan, Result, Roles, Task, Unseen, features};

/// Most different labels that may be meant as classes.
const FEW_LABELS: usize = 20;

/// Rows to train or validate on, with categories and classes as numbers.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The names behind those numbers, for `Training::schema`.
    pub schema: Schema,
    /// What the labels were prepared for.
    pub objective: Objective,
    /// Which column was taken for what.
    pub plan: Plan,
    /// The rows' count and places.
    pub rows: Rows,
    /// The number of rows on all ranks.
    pub total_rows: usize,
    /// The labels' different values, if a new model takes them as amounts but they are so few and
    /// whole that they may be classes.
    pub possible_classes: Option<Vec<f64>>,
    /// The categories that were taken as missing because the schema was settled without them.
    pub unseen: Unseen,
    values: Values,
    labels: Vec<f64>,
    weights: Option<Vec<f64>>,
}

impl Examples {
    /// Examples for a new model.
    ///
    /// Without a `task`, labels that are words are classes, and so are numbers if there are just two
    /// whole ones. Other numbers get the squared error.
    pub fn new(frame: Frame, task: Option<Task>) -> Result<Self> {
        Self::of_shard(frame, task, &Alone)
    }

    /// Like [`new`](Self::new), for a frame from [`Frame::read_shard`].
    pub fn of_shard(frame: Frame, task: Option<Task>, cluster: &dyn Cluster) -> Result<Self> {
        let Frame { cells, label, weights, rows, plan } = frame;
        let label = label.ok_or_else(|| Error::NoLabel { place: rows.file() })?;
        let Labels { values: labels, objective, class_names } =
            labels::learn(label, &rows, task, cluster)?;
        let few =
            class_names.is_none().then(|| labels::few_whole_numbers(&labels, FEW_LABELS, cluster));
        let possible_classes = few.flatten().filter(|few| few.len() > 1);
        let total_rows = cluster.shard(rows.len()).total;
        let (schema, values) = features::learn(cells, &plan);
        let schema = Schema { class_names, ..schema };
        Ok(Self {
            schema,
            objective,
            plan,
            rows,
            total_rows,
            possible_classes,
            unseen: Unseen::new(),
            values,
            labels,
            weights,
        })
    }

    /// Reads examples for a `schema` that is settled: to validate on, or to go on training with.
    pub fn read_for(
        schema: &Schema,
        objective: Objective,
        input: impl IntoInput,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let Frame { cells, label, weights, rows, plan } =
            Frame::read_for(Some(schema), input, options, roles, cluster)?;
        let label = label.ok_or_else(|| Error::NoLabel { place: rows.file() })?;
        let labels = labels::encode(label, &rows, schema)?;
        let (values, unseen) = match cells {
            Cells::Columns(columns) => features::encode(columns, schema),
            Cells::Sparse(sparse, _) => (Values::Sparse(sparse), Unseen::new()),
        };
        let (schema, total_rows) = (schema.clone(), cluster.shard(rows.len()).total);
        Ok(Self {
            schema,
            objective,
            plan,
            rows,
            total_rows,
            possible_classes: None,
            unseen,
            values,
            labels,
            weights,
        })
    }

    /// Replaces the values with their bins, which frees most of the memory and changes no model.
    /// Going on from a model or a checkpoint needs the values.
    pub fn bin(&mut self, params: &BinParams, cluster: &dyn Cluster) -> Result<()> {
        let categorical = self.schema.categorical.keys().copied().collect();
        let params = BinParams { categorical, ..params.clone() };
        self.values = Values::Binned(self.values.bin(self.weights.as_deref(), &params, cluster)?);
        Ok(())
    }

    /// Borrows the rows.
    pub fn view(&self) -> View<'_> {
        View { slices: self.values.slices(), examples: self }
    }

    /// An error from training on these rows, with lines and names in place of indices.
    pub fn locate(&self, error: TrainingError) -> Error {
        let about = |feature, cause: &str| {
            let cause = format!("the column {:?} {cause}", self.plan.name(feature));
            Error::unfit(self.rows.file(), cause)
        };
        match error {
            TrainingError::Label { row, label, expected } => {
                let cause = format!("the label is {label}, but must be {expected}");
                Error::unfit(self.rows.place(row), cause)
            }
            TrainingError::Input(InputError::MonotoneCategory(feature)) => {
                about(feature, "holds categories, which have no order to constrain")
            }
            TrainingError::Input(InputError::MonotoneBothWays(feature)) => {
                about(feature, "cannot be both increasing and decreasing")
            }
            TrainingError::AllLabelsZero
            | TrainingError::TinyLabels { .. }
            | TrainingError::Input(InputError::AllWeightsZero) => {
                Error::unfit(self.rows.file(), error.to_string())
            }
            other => other.into(),
        }
    }
}

/// Borrowed [`Examples`].
#[derive(Debug)]
pub struct View<'a> {
    slices: Slices<'a>,
    examples: &'a Examples,
}

impl View<'_> {
    /// The rows, for `Training::fit` or `Training::validation`.
    pub fn dataset(&self) -> Result<Dataset<'_>> {
        let dataset = Dataset::new(self.slices.features()?, &self.examples.labels);
        Ok(self.examples.weights.as_ref().map_or(dataset, |weights| dataset.weighted(weights)))
    }
}
