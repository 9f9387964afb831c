//! Reads any table as a model's own was read, for prediction, validation and further training.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use trainyard_boost::Model;
use trainyard_boost::model::{Categories, Content, Encoder, Schema};
use trainyard_io::table::{Column, Kind, Known, Numbers, Options, Reader, Table, Type, Typing};

use crate::categories::{self, CellCoder};
use crate::lists::Placer;
use crate::roles::Selection;
use crate::values::{Values, looked_up};
use crate::{Error, Note, Notes, Result, Roles};

/// What is needed of a schema for every table, made once.
#[derive(Debug)]
pub(crate) struct Coder {
    /// The features that must be read, in rising order.
    needed: Vec<usize>,
    encoders: BTreeMap<usize, Encoder>,
}

/// A [`Coder`] at work on one table.
pub(crate) struct TableCoder {
    coder: Arc<Coder>,
    placer: Option<Placer>,
}

impl Coder {
    /// For the features that some tree tests.
    pub fn for_model(model: &Model) -> Self {
        let nodes = model.trees().iter().flat_map(|tree| tree.nodes());
        let mut tested: Vec<usize> = nodes.map(|node| node.feature).collect();
        tested.sort_unstable();
        tested.dedup();
        Self::new(model.schema(), tested)
    }

    /// `needed` rises.
    pub fn new(schema: &Schema, mut needed: Vec<usize>) -> Self {
        needed.retain(|&feature| schema.content(feature) != Some(Content::LeftOut));
        let encoder =
            |&feature: &usize| Some((feature, Encoder::new(schema.categorical.get(&feature)?)));
        Self { encoders: needed.iter().filter_map(encoder).collect(), needed }
    }

    pub fn needed(&self) -> &[usize] {
        &self.needed
    }

    pub fn encoders(&self) -> &BTreeMap<usize, Encoder> {
        &self.encoders
    }

    /// The `options`, with all that the model knows of its tables.
    pub fn expecting(&self, schema: &Schema, options: &Options) -> Options {
        let all_names = schema.feature_names.as_deref().unwrap_or_default();
        let needed_names = self.needed.iter().filter_map(|&feature| all_names.get(feature));
        let mut known_names: Vec<String> = needed_names.cloned().collect();
        // A row of data may well hold a few numbers, so those alone do not show a header.
        if known_names.iter().all(|name| name.parse::<f64>().is_ok()) {
            known_names = all_names.into();
        }
        let unplaced = schema.unplaced.iter().flat_map(|unplaced| &unplaced.lists);
        let texts = schema.categorical.values().chain(unplaced).filter(|list| list.is_text());
        let categories = texts.filter_map(Categories::list).flatten().cloned().collect();
        let known = Known { categories, conventions: conventions(schema) };
        Options { known_names, known: Some(known), ..options.clone() }
    }

    /// The type in which a feature's cells are read.
    pub fn type_of(&self, schema: &Schema, feature: usize) -> Type {
        match (self.encoders.get(&feature), schema.content(feature)) {
            (Some(encoder), _) if encoder.categories().is_text() => Type::Text,
            (Some(_), _) => Type::Code,
            (None, Some(Content::Instant)) => Type::Instant,
            (None, Some(Content::Duration)) => Type::Duration,
            (None, _) => Type::Number,
        }
    }

    /// The columns to read, verbatim, for the needed features; and what then encodes them.
    pub fn start(
        coder: Arc<Self>,
        schema: &Schema,
        reader: &Reader,
        roles: &Roles,
        selection: &Selection,
    ) -> Result<(Vec<(usize, Type)>, TableCoder)> {
        let placer = schema.unplaced.as_ref().map(|unplaced| {
            Placer::for_table(unplaced, reader, &roles.categorical, &selection.features)
        });
        let placer = placer.transpose()?;
        let wanted = |&feature: &usize| {
            let may_have_list = placer.as_ref().is_some_and(|placer| placer.concerns(feature));
            let wanted = if may_have_list { Type::Text } else { coder.type_of(schema, feature) };
            Some((selection.features[feature]?, wanted))
        };
        let wanted = coder.needed.iter().filter_map(wanted).collect();
        Ok((wanted, TableCoder { coder, placer }))
    }
}

impl TableCoder {
    /// Takes the first columns of `table`, which are those that [`Coder::start`] asked for, and
    /// gives the values that the trees test.
    pub fn encode(
        &mut self,
        table: &mut Table,
        schema: &Schema,
        notes: &mut Notes,
    ) -> Result<Values> {
        let needed = &self.coder.needed;
        let columns: Vec<(usize, Column)> =
            needed.iter().copied().zip(table.columns.drain(..needed.len())).collect();
        let Table { rows, spelling, .. } = &*table;
        // Release 0.1.0 read every table as plain text, and its models record no reading.
        let cells_of = |column: &Column| CellCoder {
            spelling,
            is_plain: column.typing == Typing::Plain || schema.reading.is_none(),
        };
        if let Some(placer) = &mut self.placer {
            let seen = columns.iter().filter(|(feature, _)| placer.concerns(*feature));
            let seen = seen
                .map(|(feature, column)| (*feature, categories::seen(column, cells_of(column))));
            placer.weigh(&seen.collect(), &rows.file())?;
        }

        let mut encode = |feature: usize, column: &mut Column| -> Result<Numbers> {
            let (table, name) = (rows.file(), column.name.clone());
            let Some(texts) = &column.categories else {
                if column.kind.is_time() && schema.content(feature).is_none() {
                    if schema.reading.is_some() {
                        let cause = format!(
                            "the column {name:?} holds {}, but the model was trained on numbers",
                            column.kind
                        );
                        return Err(Error::unfit(table, cause));
                    }
                    notes.push(Note::StoredTimes { table, column: name });
                }
                return Ok(mem::take(&mut column.values));
            };
            let encoder = match &self.placer {
                Some(placer) if placer.concerns(feature) => placer.encoder(feature),
                _ => self.coder.encoders.get(&feature),
            };
            if encoder.is_none() {
                column.refuse_strays(Kind::Number, spelling, rows)?;
            }
            let codes = cells_of(column).values(encoder, texts);
            if codes.contains(&None) {
                let unseen = column.codes().flatten().filter(|&text| codes[text].is_none()).count();
                notes.push(Note::Unseen { table, column: name, rows: unseen });
            }
            Ok(looked_up(
                column,
                &codes.iter().map(|code| code.unwrap_or(f64::NAN)).collect::<Vec<_>>(),
            ))
        };
        let values = columns
            .into_iter()
            .map(|(feature, mut column)| Ok((feature, encode(feature, &mut column)?)));
        Ok(Values::new(schema.feature_count, rows.len(), values.collect::<Result<_>>()?))
    }
}

pub(crate) fn conventions(schema: &Schema) -> trainyard_io::table::Conventions {
    schema.reading.as_ref().map(|reading| reading.conventions.clone()).unwrap_or_default()
}
