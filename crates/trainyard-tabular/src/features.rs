//! The schema of a new model, from its table.

use std::collections::BTreeSet;
use std::mem;

use trainyard_boost::model::{Categories, Content, Reading, Schema};
use trainyard_hist::Cluster;
use trainyard_io::table::{Column, Kind};

use crate::values::Values;
use crate::{Cells, Frame, Note, categories, shards};

/// Takes the frame's cells, and gives their schema and the values that the trees will test.
pub(crate) fn learn(frame: &mut Frame, cluster: &dyn Cluster) -> (Schema, Values) {
    let mut reading = Reading::default();
    reading.conventions = shards::join_conventions(frame.spelling.conventions(), cluster);
    reading.counts_from_one = frame.counts_from_one;
    reading.offset.clone_from(&frame.plan.offset);
    let (mut schema, values) = match mem::replace(&mut frame.cells, Cells::Columns(Vec::new())) {
        Cells::Columns(columns) => of_columns(columns, frame, &mut reading),
        Cells::Sparse(sparse, categorical) => {
            let (mut schema, values) = (Schema::new(sparse.columns), Values::Sparse(sparse));
            let seen = |feature| (feature, seen_codes(&values, feature, &[], cluster));
            schema.categorical = categorical.into_iter().map(seen).collect();
            (schema, values)
        }
    };
    schema.reading = Some(reading);
    (schema, values)
}

/// The codes that a feature holds on any rank, and those that were seen `earlier`.
pub(crate) fn seen_codes(
    values: &Values,
    feature: usize,
    earlier: &[u32],
    cluster: &dyn Cluster,
) -> Categories {
    let now = cluster.gather_values(&values.codes(feature)).concat();
    let all: BTreeSet<u32> = now.iter().chain(earlier).copied().collect();
    Categories::SeenCodes(all.into_iter().collect())
}

fn of_columns(
    mut columns: Vec<Column>,
    frame: &mut Frame,
    reading: &mut Reading,
) -> (Schema, Values) {
    let mut schema = Schema::new(columns.len());
    schema.feature_names = frame.plan.has_names.then(|| frame.plan.names.clone());
    reading.contents.extend(frame.placeholders.iter().map(|&feature| (feature, Content::LeftOut)));
    for (feature, column) in columns.iter_mut().enumerate() {
        if column.categories.is_some() {
            let (categories, others) = categories::learn(column, &frame.spelling);
            note_lookalikes(&categories, &column.name, frame);
            schema.categorical.insert(feature, categories);
            reading.other_spellings.extend((!others.is_empty()).then_some((feature, others)));
        }
        if column.kind == Kind::Instant {
            reading.contents.insert(feature, Content::Instant);
        } else if column.kind == Kind::Duration {
            reading.contents.insert(feature, Content::Duration);
        }
    }
    let values = columns.into_iter().map(|column| column.values).enumerate().collect();
    let values = Values::new(schema.feature_count, frame.rows.len(), values);
    (schema, values)
}

fn note_lookalikes(categories: &Categories, column: &str, frame: &mut Frame) {
    let Categories::Text(names) = categories else { return };
    if let [pair, others @ ..] = &categories::lookalikes(names)[..] {
        let (table, spellings) = (frame.rows.file(), pair.map(|at| names[at].clone()));
        let (column, others) = (column.to_owned(), others.len());
        frame.notes.push(Note::Lookalikes { table, column, spellings, others });
    }
}
