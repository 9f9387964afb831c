//! Reads rows to train or validate on, for a model whose schema is settled.

use std::mem;
use std::sync::Arc;

use trainyard_boost::model::{Categories, Schema};
use trainyard_hist::Cluster;
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{self, Column, Numbers, Opened, Options, Reader, Rows, Source, Spelling};

use crate::coder::Coder;
use crate::extras::Extras;
use crate::frame::check_has_rows;
use crate::groups::Groups;
use crate::sparse::Aligner;
use crate::values::Values;
use crate::{Error, Note, Notes, Plan, Result, Roles, features, labels, totals};

/// What rows are read for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// To train on, with the schema as it is.
    Resuming,
    /// To train on. The table's new codes are added to the schema's.
    Continuing,
    /// To validate on, without the features that training had `empty`.
    Validating { empty: &'a [usize] },
}

/// A table's parts, once they are encoded.
pub(crate) struct Read {
    pub values: Values,
    pub label: Option<Column>,
    pub extras: Extras,
    pub rows: Rows,
    pub spelling: Spelling,
    pub plan: Plan,
}

/// Also returns the schema that the values now follow, and what there is to say of the table.
pub(crate) fn read(
    schema: &Schema,
    purpose: Purpose,
    table: Source,
    options: &Options,
    roles: &Roles,
    cluster: &dyn Cluster,
) -> Result<(Read, Schema, Notes)> {
    let (mut open, mut roles) = (schema.clone(), roles.clone());
    let mut needed: Vec<usize> = (0..schema.feature_count).collect();
    match purpose {
        Purpose::Resuming => {}
        Purpose::Continuing => {
            let all = open.categorical.values_mut();
            let seen = all.filter(|of| matches!(of, Categories::SeenCodes(_)));
            seen.for_each(|categories| *categories = Categories::Codes);
        }
        Purpose::Validating { empty } => {
            needed.retain(|feature| empty.binary_search(feature).is_err());
            roles.monotone.clear();
            roles.interactions.clear();
        }
    }
    let (coder, mut notes) = (Coder::new(&open, needed), Notes::default());
    let mut options = coder.expecting(&open, options);
    if !options.known_names.is_empty() {
        options.known_names.extend(roles.expecting(&Options::default()).known_names);
    }
    let is_validation = matches!(purpose, Purpose::Validating { .. });
    let reading = Reading { schema: &open, is_validation };
    let path = table.lasting_path().map(ToOwned::to_owned);
    roles.offset = roles.offset.or_else(|| schema.offset().cloned());
    let mut read = match table::open(table, &options)? {
        Opened::Columns(reader) => {
            reading.columns(coder.into(), reader, &options, &roles, &mut notes)?
        }
        Opened::Sparse(reader) => {
            reading.sparse(coder.into(), reader.read()?, &options, &roles, &mut notes)?
        }
    };
    check_has_rows(&read.rows, cluster)?;
    read.extras.groups = mem::take(&mut read.extras.groups).or_beside(path.as_deref());
    if roles.offset.is_some() && schema.offset().is_none() {
        // LightGBM's models do not say whether they had an `init_score`, so there the user decides.
        if schema.reading.is_some() || matches!(purpose, Purpose::Resuming) {
            let cause = "the model records no offset, and so can take none";
            return Err(Error::unfit(read.rows.file(), cause));
        }
        open.reading.get_or_insert_default().offset.clone_from(&roles.offset);
    }
    let positive = schema
        .class_names
        .as_deref()
        .and_then(|names| labels::position(names, roles.positive.as_ref()?));
    if roles.positive.is_some() && positive != Some(1) {
        return Err(Error::unfit(
            read.rows.file(),
            "the model has its positive class, which must stay",
        ));
    }
    if let Purpose::Continuing = purpose {
        for (&feature, categories) in &schema.categorical {
            let Categories::SeenCodes(earlier) = categories else { continue };
            let all = features::seen_codes(&read.values, feature, earlier, cluster);
            open.categorical.insert(feature, all);
        }
    }
    Ok((read, open, notes))
}

#[derive(Clone, Copy)]
struct Reading<'a> {
    schema: &'a Schema,
    is_validation: bool,
}

impl Reading<'_> {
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
        // If the queries are needed, their absence is found later.
        roles.group.take_if(|name| self.is_validation && is_absent(name));
        let selection = roles.select_for(&reader, self.schema, coder.needed(), &[])?;
        roles.check_against(&reader, self.schema, &selection.features)?;
        let (mut wanted, mut coder) =
            Coder::start(coder, self.schema, &reader, &roles, &selection)?;
        wanted.extend(selection.label.map(|column| (column, labels::wanted(self.schema))));
        wanted.extend(selection.extras());
        let mut table = reader.verbatim().read(&wanted)?;
        totals::refuse(&table, options)?;
        let values = coder.encode(&mut table, self.schema, notes)?;
        let extras = Extras::take(&selection.plan, &mut table.columns, &table.rows)?;
        let (label, plan) = (selection.label.and_then(|_| table.columns.pop()), selection.plan);
        Ok(Read { values, label, extras, rows: table.rows, spelling: table.spelling, plan })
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
        let extras = Extras { groups: Groups::of_sparse(&mut sparse), ..Extras::default() };
        let (values, spelling) = (Values::Sparse(sparse), Spelling::new(options));
        Ok(Read { values, label, extras, rows, spelling, plan })
    }
}
