//! Reads labelled rows for a model whose schema is settled.

use std::mem;
use std::sync::Arc;

use trainyard_boost::Objective;
use trainyard_boost::model::Schema;
use trainyard_hist::Cluster;
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{
    self, Column, Numbers, Opened, Options, Reader, Rows, Source, Spelling, Type,
};

use super::Examples;
use crate::coder::Coder;
use crate::frame::{check_has_rows, checked_weights};
use crate::sparse::Aligner;
use crate::values::Values;
use crate::{Error, Note, Notes, Plan, Result, Roles, labels, totals};

/// What rows are read for.
#[derive(Clone, Copy)]
pub(super) struct Purpose<'a> {
    pub schema: &'a Schema,
    pub objective: Objective,
    pub is_validation: bool,
}

/// A table's parts, once they are encoded.
struct Read {
    values: Values,
    label: Option<Column>,
    weight: Option<Column>,
    rows: Rows,
    spelling: Spelling,
    plan: Plan,
}

impl Purpose<'_> {
    pub fn read(
        self,
        coder: Coder,
        table: Source,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Examples> {
        let Self { schema, objective, .. } = self;
        let (mut options, mut notes) = (coder.expecting(schema, options), Notes::default());
        if !options.known_names.is_empty() {
            options.known_names.extend(roles.expecting(&Options::default()).known_names);
        }
        let Read { values, label, weight, rows, spelling, plan } =
            match table::open(table, &options)? {
                Opened::Columns(reader) => {
                    self.columns(coder.into(), reader, &options, roles, &mut notes)?
                }
                Opened::Sparse(reader) => {
                    self.sparse(coder.into(), reader.read()?, &options, roles, &mut notes)?
                }
            };
        check_has_rows(&rows, cluster)?;
        let label = label.ok_or_else(|| Error::NoLabel { place: rows.file() })?;
        Ok(Examples {
            schema: schema.clone(),
            objective,
            plan,
            total_rows: cluster.shard(rows.len()).total,
            possible_classes: None,
            notes,
            values,
            labels: labels::encode(label, schema, objective, &spelling, &rows)?,
            weights: weight.map(|column| checked_weights(column, &rows)).transpose()?,
            rows,
        })
    }

    fn columns(
        self,
        coder: Arc<Coder>,
        reader: Reader,
        options: &Options,
        roles: &Roles,
        notes: &mut Notes,
    ) -> Result<Read> {
        let mut roles = roles.clone();
        let is_absent = |name: &mut String| {
            matches!(
                reader.find(name),
                Err(trainyard_io::Error::NoSuchColumn { has_names: true, .. })
            )
        };
        if let Some(column) = roles.weight.take_if(|name| self.is_validation && is_absent(name)) {
            notes.push(Note::Unweighted { table: reader.place(), column });
        }
        let selection = roles.select_for(&reader, self.schema, coder.needed(), &[])?;
        roles.check_against(&reader, self.schema, &selection.features)?;
        let (mut wanted, mut coder) =
            Coder::start(coder, self.schema, &reader, &roles, &selection)?;
        wanted.extend(selection.label.map(|column| (column, labels::wanted(self.schema))));
        wanted.extend(selection.weight.map(|column| (column, Type::Number)));
        let mut table = reader.verbatim().read(&wanted)?;
        totals::refuse(&table, options)?;
        let values = coder.encode(&mut table, self.schema, notes)?;
        let weight = selection.weight.and_then(|_| table.columns.pop());
        let (label, plan) = (table.columns.pop(), selection.plan);
        Ok(Read { values, label, weight, rows: table.rows, spelling: table.spelling, plan })
    }

    fn sparse(
        self,
        coder: Arc<Coder>,
        mut sparse: Sparse,
        options: &Options,
        roles: &Roles,
        notes: &mut Notes,
    ) -> Result<Read> {
        let (rows, mut roles) = (sparse.rows.clone(), roles.clone());
        if let Some(column) = roles.weight.take_if(|_| self.is_validation) {
            notes.push(Note::Unweighted { table: rows.file(), column });
        }
        let (plan, _) = roles.select_sparse(&rows.file(), self.schema.feature_count)?;
        Aligner::new(coder, options).align(&mut sparse, self.schema, notes)?;
        let label = Some(Column::new("label", Numbers::F64(mem::take(&mut sparse.labels))));
        let (values, spelling) = (Values::Sparse(sparse), Spelling::new(options));
        Ok(Read { values, label, weight: None, rows, spelling, plan })
    }
}
