//! A table as it was read for a new model.

use std::mem;

use trainyard_boost::Objective;
use trainyard_hist::{Alone, Cluster};
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{
    self, Column, Kind, Numbers, Opened, Options, Rows, Source, Spelling, Type,
};

use crate::extras::Extras;
use crate::groups::Groups;
use crate::shards::{self, Part};
use crate::{Error, Note, Notes, Plan, Result, Roles, sparse, totals};

/// A table's columns, sorted by their roles. Categories and classes are still the table's own.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The features.
    pub cells: Cells,
    /// The labels, if the roles or the format name them.
    pub label: Option<Column>,
    /// The weights, each finite and not negative.
    pub weights: Option<Vec<f64>>,
    /// The offsets, each finite.
    pub offsets: Option<Vec<f64>>,
    /// The rows' count and places.
    pub rows: Rows,
    /// Which column was taken for what.
    pub plan: Plan,
    /// What there is to say so far.
    pub notes: Notes,
    pub(crate) spelling: Spelling,
    /// The features that only keep the place of a column that was left out.
    pub(crate) placeholders: Vec<usize>,
    /// Whether the caller named the label as categories.
    pub(crate) is_label_categorical: bool,
    pub(crate) counts_from_one: bool,
    pub(crate) groups: Groups,
    pub(crate) positive: Option<String>,
}

/// The features of a [`Frame`].
#[derive(Clone, Debug)]
pub enum Cells {
    /// From Arrow, CSV or Parquet, with texts as they stand.
    Columns(Vec<Column>),
    /// From LibSVM, less its labels; and the columns that hold category codes.
    Sparse(Sparse, Vec<usize>),
}

impl Frame {
    /// Reads a table. A column of words holds categories, unless they are nearly all different.
    pub fn read(table: impl Into<Source>, options: &Options, roles: &Roles) -> Result<Self> {
        Self::read_shard(table, options, roles, &Alone)
    }

    /// Reads this rank's part of a table, with the column types and categories of all parts joined.
    /// A part may have no rows.
    ///
    /// A rank whose part is bad fails alone, and its caller must end the others.
    pub fn read_shard(
        table: impl Into<Source>,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        Self::read_for_objective(table.into(), options, roles, None, cluster)
    }

    pub(crate) fn read_for_objective(
        source: Source,
        options: &Options,
        roles: &Roles,
        objective: Option<Objective>,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let label_type =
            if objective.is_some_and(Objective::has_classes) { Type::Class } else { Type::Label };
        let options = &roles.expecting(options);
        let path = source.lasting_path().map(ToOwned::to_owned);
        let mut frame = match table::open(source, options)? {
            Opened::Columns(reader) => {
                let part =
                    shards::read(reader, path.as_deref(), options, roles, label_type, cluster)?;
                Self::from_columns(part, options, roles, cluster)?
            }
            Opened::Sparse(reader) => {
                shards::check_all_sparse(reader.place(), cluster)?;
                Self::from_sparse(reader.read()?, options, roles, cluster)?
            }
        };
        check_has_rows(&frame.rows, cluster)?;
        frame.groups = mem::take(&mut frame.groups).or_beside(path.as_deref());
        frame.positive.clone_from(&roles.positive);
        Ok(frame)
    }

    fn new(cells: Cells, rows: Rows, plan: Plan, spelling: Spelling) -> Self {
        let (label, weights, notes, placeholders) = Default::default();
        let (is_label_categorical, counts_from_one) = (false, false);
        Self {
            cells,
            label,
            weights,
            rows,
            plan,
            notes,
            spelling,
            placeholders,
            is_label_categorical,
            counts_from_one,
            offsets: None,
            groups: Groups::Absent,
            positive: None,
        }
    }

    fn from_columns(
        part: Part,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let Part { mut table, plan, is_declared } = part;
        totals::refuse(&table, options)?;
        let Extras { weights, offsets, groups } =
            Extras::take(&plan, &mut table.columns, &table.rows)?;
        let label = plan.label.as_ref().and_then(|_| table.columns.pop());
        let mut frame = Self {
            is_label_categorical: label.is_some() && is_declared[table.columns.len()],
            label,
            weights,
            offsets,
            groups,
            ..Self::new(Cells::Columns(Vec::new()), table.rows, plan, table.spelling)
        };
        let is_kept = Vec::from_iter(is_declared.iter().map(|&is| is || roles.keeps_ids));
        frame.take_features(table.columns, &is_kept, cluster)?;
        Ok(frame)
    }

    /// Takes all `columns` but those of ids or free text.
    fn take_features(
        &mut self,
        columns: Vec<Column>,
        is_kept: &[bool],
        cluster: &dyn Cluster,
    ) -> Result<()> {
        let (mut features, mut first_left_out) = (Vec::new(), None);
        for (at, column) in columns.into_iter().enumerate() {
            let is_constrained =
                self.plan.monotone.iter().any(|(feature, _)| *feature == features.len());
            let is_free = !is_kept[at] && !is_constrained;
            let Some([different, rows]) =
                is_free.then(|| ids(&column, &self.spelling, cluster)).flatten()
            else {
                features.push(column);
                continue;
            };
            let name = column.name;
            let table = self.rows.file();
            self.notes.push(Note::LeftOut { table, column: name.clone(), different, rows });
            first_left_out.get_or_insert(name.clone());
            if self.plan.has_names {
                self.plan.names.remove(features.len());
                let later =
                    self.plan.monotone.iter_mut().filter(|(feature, _)| *feature > features.len());
                later.for_each(|(feature, _)| *feature -= 1);
                for group in &mut self.plan.interactions {
                    group.retain(|&feature| feature != features.len());
                    group
                        .iter_mut()
                        .for_each(|feature| *feature -= usize::from(*feature > features.len()));
                }
                self.plan.ignored.push(name);
            } else {
                // Later tables go by position, and will have the column too.
                self.placeholders.push(features.len());
                features.push(Column::new(name, Numbers::F32(vec![f32::NAN; self.rows.len()])));
            }
        }
        if let Some(column) = first_left_out.filter(|_| features.len() == self.placeholders.len()) {
            return Err(Error::OnlyIds { place: self.rows.file(), column });
        }
        self.cells = Cells::Columns(features);
        Ok(())
    }

    fn from_sparse(
        mut sparse: Sparse,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let counts_from_one = sparse::join(&mut sparse, options, cluster)?;
        let rows = sparse.rows.clone();
        let (plan, categorical) = roles.select_sparse(&rows.file(), sparse.columns)?;
        let label = Some(Column::new("label", Numbers::F64(mem::take(&mut sparse.labels))));
        let groups = Groups::of_sparse(&mut sparse);
        let (cells, spelling) = (Cells::Sparse(sparse, categorical), Spelling::new(options));
        Ok(Self { label, groups, counts_from_one, ..Self::new(cells, rows, plan, spelling) })
    }
}

/// If a column's words are nearly all different, how many are, and in how many rows.
fn ids(column: &Column, spelling: &Spelling, cluster: &dyn Cluster) -> Option<[usize; 2]> {
    /// A few rows may differ by chance.
    const FEWEST_ROWS: usize = 20;
    const LEAST_SHARE: f64 = 0.9;
    let texts = column.categories.as_ref().filter(|_| column.kind == Kind::Text)?;
    let is_word =
        |text: &&String| column.typing != table::Typing::Plain || spelling.category(text).is_some();
    let words = texts.iter().zip(column.counts()).filter(|(text, _)| is_word(text));
    let (different, ours) =
        words.fold((0, 0), |(different, rows), (_, more)| (different + 1, rows + more));
    let rows = cluster.shard(ours).total;
    (rows >= FEWEST_ROWS && different as f64 >= LEAST_SHARE * rows as f64)
        .then_some([different, rows])
}

/// Fails if no rank has a row.
pub(crate) fn check_has_rows(rows: &Rows, cluster: &dyn Cluster) -> Result<()> {
    if cluster.shard(rows.len()).total == 0 {
        return Err(Error::unfit(rows.file(), "the table has no rows"));
    }
    Ok(())
}
