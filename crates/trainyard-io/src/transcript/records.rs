//! JSON Lines and tables, field by field.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::options::Format;
use super::raw::RawFile;
use crate::error::{Fault, Place, Position, Result, excerpt};

/// The records of a file. Whole fields are compared, since one record says little about them.
pub(super) struct Records {
    pub path: PathBuf,
    pub format: Format,
    /// The line of each record.
    pub lines: Vec<u64>,
    /// In the order of their names.
    pub columns: Vec<Column>,
    /// The names of the fields whose values were not read.
    pub unread: Vec<String>,
}

/// One field. That of an inner object is called `outer.inner`.
pub(super) struct Column {
    pub name: String,
    /// The records that have the field, by their positions, with its value there.
    pub cells: Vec<(usize, Value)>,
}

impl Records {
    pub fn parse(file: RawFile) -> Result<Self> {
        let mut lines = Vec::new();
        let mut columns: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (position, (line, text)) in file.records().enumerate() {
            let record =
                parse_object(text).map_err(|fault| Place::line(&file.path, line).error(fault))?;
            let mut add = |name, value| columns.entry(name).or_default().push((position, value));
            for (name, value) in record {
                match value {
                    Value::Object(inner) => {
                        inner
                            .into_iter()
                            .for_each(|(part, value)| add(format!("{name}.{part}"), value));
                    }
                    value => add(name, value),
                }
            }
            lines.push(line);
        }
        let columns = columns.into_iter().map(|(name, cells)| Column { name, cells }).collect();
        Ok(Self { path: file.path, format: Format::JsonLines, lines, columns, unread: Vec::new() })
    }

    /// The fields that have these names in any letter case, in the order of the names.
    pub fn named<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Column> {
        let of_name = |name: &'a &str| {
            self.columns.iter().filter(|column| column.name.eq_ignore_ascii_case(name))
        };
        names.iter().flat_map(of_name)
    }

    pub fn place(&self, position: usize) -> Place {
        let line = self.lines.get(position);
        Place::new(&self.path, line.map_or(Position::File, |&line| self.format.position(line)))
    }

    /// The first fields' names, for messages.
    pub fn names(&self) -> String {
        const SHOWN: usize = 20;
        let names = self.columns.iter().map(|column| &column.name).chain(&self.unread);
        format!("{:?}", Vec::from_iter(names.take(SHOWN).map(excerpt)))
    }

    /// Whether every record has a label of its own in the field.
    pub fn are_told_apart_by(&self, column: &Column) -> bool {
        let labels: HashSet<_> =
            column.cells.iter().filter_map(|(_, value)| label(value)).collect();
        labels.len() == self.lines.len()
    }
}

impl Column {
    pub fn get(&self, position: usize) -> Option<&Value> {
        let found = self.cells.binary_search_by_key(&position, |&(position, _)| position);
        found.ok().map(|index| &self.cells[index].1)
    }
}

/// A string or a number, as the name of something.
pub(super) fn label(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn parse_object(line: &str) -> Result<Map<String, Value>, Fault> {
    if line.starts_with('[') {
        return Err("this is a JSON array, but JSON Lines has one object on each line".into());
    }
    serde_json::from_str(line).map_err(|cause| {
        // The parser sees one line, so its own count of lines would mislead.
        let cause = cause.to_string().replace("line 1 column", "column");
        format!("not a whole JSON object: {cause}").into()
    })
}
