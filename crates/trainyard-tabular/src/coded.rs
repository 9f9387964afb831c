//! A table's features as numbers, for callers who hold the labels and weights apart.

use trainyard_boost::model::Schema;
use trainyard_boost::{Features, Objective};
use trainyard_hist::Alone;
use trainyard_io::table::{Column, Options, Rows, Source, Spelling};

use crate::extras::Extras;
use crate::groups::Groups;
use crate::settled::{self, Purpose};
use crate::values::{Slices, Values};
use crate::{Frame, Notes, Plan, Result, Roles, features, labels};

/// Rows as the values that trees test.
#[derive(Clone, Debug)]
pub struct Coded {
    pub(crate) values: Values,
    /// The rows' count and places.
    pub rows: Rows,
    /// What there is to say of them.
    pub notes: Notes,
    /// What is to be added to each row's raw scores, if the model or the roles name such a column.
    pub offsets: Option<Vec<f64>>,
}

/// Borrowed [`Coded`] rows.
#[derive(Debug)]
pub struct CodedView<'a>(Slices<'a>);

impl Coded {
    /// Borrows the rows.
    pub fn view(&self) -> CodedView<'_> {
        CodedView(self.values.slices())
    }
}

impl CodedView<'_> {
    /// The rows, for `trainyard-boost`. They are never binned.
    pub fn features(&self) -> Result<Features<'_>> {
        self.0.features()
    }
}

/// A table that is read as [`Examples`](crate::Examples) are, but needs no label.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unlabelled {
    /// The features.
    pub coded: Coded,
    /// What their values stand for.
    pub schema: Schema,
    /// Which column was taken for what.
    pub plan: Plan,
    /// The labels as plain numbers, if the roles or the format name them.
    pub labels: Option<Vec<f64>>,
    /// The weights, if the roles name them.
    pub weights: Option<Vec<f64>>,
    groups: Groups,
}

impl Unlabelled {
    /// Reads a table for a new model.
    pub fn read(table: impl Into<Source>, options: &Options, roles: &Roles) -> Result<Self> {
        let mut frame = Frame::read(table, options, roles)?;
        let (schema, values) = features::learn(&mut frame, &Alone);
        let Frame { label, weights, offsets, groups, rows, plan, notes, spelling, .. } = frame;
        let labels = numbers(label, &spelling, &rows)?;
        Ok(Self {
            coded: Coded { values, rows, notes, offsets },
            schema,
            plan,
            labels,
            weights,
            groups,
        })
    }

    /// The size of each query, if the roles name a group column, the rows have `qid:`, or a `.query`
    /// file lies beside the table.
    pub fn queries(&self) -> Result<Option<Vec<usize>>> {
        self.groups.queries(&self.coded.rows, &Alone)
    }

    /// Reads a table to go on training a model of this `schema` with.
    pub fn read_to_continue(
        schema: &Schema,
        table: impl Into<Source>,
        options: &Options,
        roles: &Roles,
    ) -> Result<Self> {
        Self::read_settled(schema, Purpose::Continuing, table.into(), options, roles)
    }

    /// Reads a table to validate a model of this `schema` on.
    pub fn read_to_validate(
        schema: &Schema,
        table: impl Into<Source>,
        options: &Options,
        roles: &Roles,
    ) -> Result<Self> {
        Self::read_settled(schema, Purpose::Validating { empty: &[] }, table.into(), options, roles)
    }

    fn read_settled(
        schema: &Schema,
        purpose: Purpose,
        table: Source,
        options: &Options,
        roles: &Roles,
    ) -> Result<Self> {
        let (read, schema, notes) = settled::read(schema, purpose, table, options, roles, &Alone)?;
        let settled::Read { values, label, extras, rows, spelling, plan } = read;
        let labels = numbers(label, &spelling, &rows)?;
        let Extras { weights, offsets, groups } = extras;
        Ok(Self {
            coded: Coded { values, rows, notes, offsets },
            schema,
            plan,
            labels,
            weights,
            groups,
        })
    }
}

fn numbers(label: Option<Column>, spelling: &Spelling, rows: &Rows) -> Result<Option<Vec<f64>>> {
    label
        .map(|label| labels::as_numbers(label, Objective::SquaredError, spelling, rows))
        .transpose()
}
