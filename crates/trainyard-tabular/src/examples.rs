//! Labelled rows in the form that training takes.

use trainyard_boost::model::Schema;
use trainyard_boost::{BinParams, Dataset, Error as TrainingError, Objective};
use trainyard_hist::{Alone, Cluster, Error as InputError};
use trainyard_io::table::{Column, Kind, Options, Rows, Source, Typing};

use crate::extras::Extras;
use crate::groups::Groups;
use crate::labels::{self, Labels};
use crate::settled::{self, Purpose, Read};
use crate::values::{Slices, Values};
use crate::{Error, Frame, Notes, Plan, Result, Roles, features};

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
    /// What there is to say of the table.
    pub notes: Notes,
    values: Values,
    labels: Vec<f64>,
    weights: Option<Vec<f64>>,
    /// Output by output.
    offsets: Option<Vec<f64>>,
    groups: Groups,
    queries: Option<Vec<usize>>,
}

/// What became of a training table; see [`Examples`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are those of `Examples`")]
pub struct Summary {
    pub schema: Schema,
    pub objective: Objective,
    pub plan: Plan,
    pub total_rows: usize,
    pub possible_classes: Option<Vec<f64>>,
    /// Those of the validation table too.
    pub notes: Notes,
}

impl Examples {
    /// Examples for a new model.
    ///
    /// Without an `objective`, labels that are words are classes, and so are numbers if there are
    /// just two whole ones. Other numbers get the squared error. The labels give the number of classes.
    pub fn new(frame: Frame, objective: Option<Objective>) -> Result<Self> {
        Self::of_shard(frame, objective, &Alone)
    }

    /// Like [`new`](Self::new), for a frame from [`Frame::read_shard`].
    pub fn of_shard(
        mut frame: Frame,
        objective: Option<Objective>,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let is_typed_text = |of: &Column| of.kind == Kind::Text && of.typing != Typing::Plain;
        let are_texts = frame.label.as_ref().is_some_and(is_typed_text);
        let Labels { values: labels, objective, class_names, possible_classes } =
            labels::learn(&mut frame, objective, cluster)?;
        let (schema, values) = features::learn(&mut frame, cluster);
        let Frame { weights, offsets, groups, rows, plan, notes, .. } = frame;
        Self {
            schema: schema.with_classes(class_names, are_texts),
            objective,
            plan,
            total_rows: cluster.shard(rows.len()).total,
            rows,
            possible_classes,
            notes,
            values,
            labels,
            weights,
            offsets,
            groups,
            queries: None,
        }
        .settle(cluster)
    }

    /// Reads examples to go on training a model of this `schema` with.
    pub fn read_for(
        schema: &Schema,
        objective: Objective,
        table: impl Into<Source>,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let table = table.into();
        Self::read_settled(schema, objective, Purpose::Resuming, table, options, roles, cluster)
    }

    /// Reads examples for a model of this `schema`. A validation table that lacks the weight column
    /// is unweighted.
    pub(crate) fn read_settled(
        schema: &Schema,
        objective: Objective,
        purpose: Purpose,
        table: Source,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let (read, schema, notes) = settled::read(schema, purpose, table, options, roles, cluster)?;
        let Read { values, label, extras, rows, spelling, plan } = read;
        let Extras { weights, offsets, groups } = extras;
        let label = label.ok_or_else(|| Error::NoLabel { place: rows.file() })?;
        Self {
            objective,
            plan,
            total_rows: cluster.shard(rows.len()).total,
            possible_classes: None,
            notes,
            values,
            labels: labels::encode(label, &schema, objective, &spelling, &rows)?,
            weights,
            offsets,
            groups,
            queries: None,
            schema,
            rows,
        }
        .settle(cluster)
    }

    fn settle(mut self, cluster: &dyn Cluster) -> Result<Self> {
        if self.offsets.is_some() && self.objective.with_classes(0) != self.objective {
            let cause = "one offset cannot serve several classes";
            return Err(Error::unfit(self.rows.file(), cause));
        }
        if self.objective.is_ranking() {
            self.read_queries(cluster)?;
        }
        Ok(self)
    }

    /// Finds the queries in the group column, in `qid:` or in a `.query` file beside the table. For a
    /// ranking objective that has been done.
    pub fn read_queries(&mut self, cluster: &dyn Cluster) -> Result<()> {
        if self.queries.is_none() {
            let found = self.groups.queries(&self.rows, cluster)?;
            self.queries = Some(found.ok_or_else(|| Error::NoQueries { place: self.rows.file() })?);
        }
        Ok(())
    }

    /// Each row's group, from where [`read_queries`](Self::read_queries) looks. They may be in any order.
    pub fn groups(&self, cluster: &dyn Cluster) -> Result<Option<Vec<u64>>> {
        self.groups.ids(&self.rows, cluster)
    }

    /// What is added to the raw scores: the rows of output 0, then of output 1, and so on.
    pub fn offsets(&self) -> Option<&[f64]> {
        self.offsets.as_deref()
    }

    /// Gives each of a model's `outputs` the offsets. They are read for one, and a model of several
    /// quantiles has more.
    pub fn repeat_offsets(&mut self, outputs: usize) {
        if let Some(offsets) = &mut self.offsets {
            *offsets = offsets[..self.labels.len()].repeat(outputs);
        }
    }

    /// The features that have no value in any row of any rank, and so can never be split on.
    pub(crate) fn empty_features(&self, cluster: &dyn Cluster) -> Vec<usize> {
        self.values.empty_features(self.schema.feature_count, cluster)
    }

    /// All but the rows.
    pub fn summary(&self) -> Summary {
        Summary {
            schema: self.schema.clone(),
            objective: self.objective,
            plan: self.plan.clone(),
            total_rows: self.total_rows,
            possible_classes: self.possible_classes.clone(),
            notes: self.notes.clone(),
        }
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
            TrainingError::OffsetNotLogarithm { row, offset } => {
                let cause =
                    format!("the offset is {offset}, too large for the logarithm of an exposure");
                Error::unfit(self.rows.place(row), cause)
            }
            TrainingError::Input(InputError::MonotoneCategory(feature)) => {
                about(feature, "holds categories, which have no order to constrain")
            }
            TrainingError::Input(InputError::MonotoneBothWays(feature)) => {
                about(feature, "cannot be both increasing and decreasing")
            }
            TrainingError::AllLabelsZero
            | TrainingError::TooFewToSplit { .. }
            | TrainingError::FoldLacksClass { .. }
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
        let Examples { labels, weights, offsets, queries, .. } = self.examples;
        let data = Dataset::new(self.slices.features()?, labels);
        let data = weights.as_ref().map_or(data, |weights| data.weighted(weights));
        let data = offsets.as_ref().map_or(data, |offsets| data.with_offsets(offsets));
        Ok(queries.as_ref().map_or(data, |sizes| data.with_queries(sizes)))
    }
}
