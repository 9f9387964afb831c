//! From records, of JSON Lines or of a table, to utterances.

use foldhash::HashMap;
use serde_json::Value;

use super::options::{Field, Options};
use super::records::{Column, Records, label};
use super::utterances::{Gathered, Labels, Transcript};
use super::{fields, names};
use crate::error::{Error, Result, excerpt};

/// Reads files that belong together, each for the texts of its side. A reference comes first.
pub(super) fn transcripts(
    files: &[(Field, &Records)],
    options: &Options,
) -> Result<Vec<Vec<Transcript>>> {
    let id_of = |records| if is_empty(records) { Ok(None) } else { fields::id(records, options) };
    let ids: Vec<_> = files.iter().map(|&(_, records)| id_of(records)).collect::<Result<_>>()?;
    // All files must spell ids alike, though some may hold only one segment of each recording.
    let has_segments = files.iter().zip(&ids).any(|((_, records), id)| {
        offsets(records).is_some() && id.is_some_and(|id| !records.are_told_apart_by(id))
    });
    if let [(Field::Reference, reference), hypotheses @ ..] = files
        && ids.iter().all(Option::is_none)
    {
        hypotheses
            .iter()
            .try_for_each(|(_, hypothesis)| check_order(reference, hypothesis, options))?;
    }
    let files = files.iter().zip(ids);
    files
        .map(|((side, records), id)| {
            of_side(records, *side, Ids { column: id, has_segments }, options)
        })
        .collect()
}

fn is_empty(records: &Records) -> bool {
    records.lines.is_empty()
}

fn offsets(records: &Records) -> Option<&Column> {
    records.named(names::OFFSET).next()
}

/// Where the records' ids are, if they have any, and whether their offsets are part of them.
#[derive(Clone, Copy)]
struct Ids<'a> {
    column: Option<&'a Column>,
    has_segments: bool,
}

fn of_side(records: &Records, side: Field, ids: Ids, options: &Options) -> Result<Vec<Transcript>> {
    if is_empty(records) {
        let empty = gather(records, ids, |_| Ok(""))?;
        return Ok(vec![empty; options.names_of(side).len().max(1)]);
    }
    let positions = || 0..records.lines.len();
    let speakers: Option<Vec<_>> = records.named(names::SPEAKER).next().map(|column| {
        positions().map(|at| column.get(at).and_then(label).unwrap_or_default()).collect()
    });
    let groups = if side == Field::Reference { fields::group(records, options)? } else { None };
    let groups: Option<Vec<_>> = groups
        .map(|column| positions().map(|at| group(records, column, at)).collect())
        .transpose()?;
    let transcript = |texts: &Column| {
        let text = |position| cell(records, texts, position, Value::as_str, "a string");
        let field = Some(texts.name.clone());
        let labels = Labels { field, speakers: speakers.clone(), groups: groups.clone() };
        Ok(gather(records, ids, text)?.with_labels(labels))
    };
    fields::texts(records, side, options)?.into_iter().map(transcript).collect()
}

/// The records as a transcript whose texts are the names of their groups.
pub(super) fn map(records: &Records, ids: &Column, groups: &Column) -> Result<Transcript> {
    let has_segments = offsets(records).is_some() && !records.are_told_apart_by(ids);
    gather(records, Ids { column: Some(ids), has_segments }, |at| group(records, groups, at))
}

fn gather<T: AsRef<str>>(
    records: &Records,
    ids: Ids,
    text: impl Fn(usize) -> Result<T>,
) -> Result<Transcript> {
    let mut gathered = Gathered::with_capacity(records.lines.len());
    let offsets = offsets(records);
    for (position, &line) in records.lines.iter().enumerate() {
        let text = text(position)?;
        let id = ids.column.map(|ids| cell(records, ids, position, name, "a string or a number"));
        let mut id = id.transpose()?;
        if let Some(id) = id.as_mut().filter(|_| ids.has_segments) {
            *id += &format!("@{}", offset(offsets.and_then(|offsets| offsets.get(position))));
        }
        gathered.push("", line, id.as_deref(), text.as_ref().trim());
    }
    let has_ids = ids.column.is_some() || is_empty(records);
    Ok(gathered.finish(String::new(), records.path.clone(), records.format, has_ids))
}

fn group(records: &Records, column: &Column, position: usize) -> Result<String> {
    let read = |value: &Value| match value {
        Value::Bool(truth) => Some(truth.to_string()),
        _ => name(value),
    };
    cell(records, column, position, read, "the name of a group")
}

/// An empty cell names nothing.
fn name(value: &Value) -> Option<String> {
    label(value).filter(|name| !name.is_empty())
}

fn cell<'a, T>(
    records: &Records,
    column: &'a Column,
    position: usize,
    read: impl Fn(&'a Value) -> Option<T>,
    expected: &str,
) -> Result<T> {
    let fail = |what: &str| {
        records.place(position).malformed(format!("the field {:?} {what}", excerpt(&column.name)))
    };
    let value =
        column.get(position).ok_or_else(|| fail("is absent here, but other records have it"))?;
    read(value).ok_or_else(|| fail(&format!("is not {expected}")))
}

/// One spelling for `1`, `1.0` and `"1.00"`. A segment without an offset begins its recording.
fn offset(value: Option<&Value>) -> String {
    let written = value.and_then(label).unwrap_or_else(|| "0".to_owned());
    written.parse::<f64>().map_or(written, |seconds| seconds.to_string())
}

/// Records without ids are matched by position. Fails if some other field tells them apart, and
/// shows that they stand in another order than the reference's.
fn check_order(reference: &Records, hypothesis: &Records, options: &Options) -> Result<()> {
    let is_text = |name: &str| {
        let sides = [Field::Reference, Field::Hypothesis];
        let is_given = |side| options.names_of(side).iter().any(|given| given == name);
        names::is_text(name) || sides.into_iter().any(is_given)
    };
    let columns = reference.columns.iter().filter(|ours| !is_text(&ours.name));
    for ours in columns.filter(|ours| reference.are_told_apart_by(ours)) {
        let Some(theirs) = hypothesis.columns.iter().find(|theirs| theirs.name == ours.name) else {
            continue;
        };
        if let Some(position) = first_moved(ours, theirs) {
            let (name, path) = (excerpt(&ours.name), reference.path.display());
            let cause =
                format!("by the field {name:?}, the records are not in the order of {path}");
            return Err(Error::UnclearField {
                place: hypothesis.place(position),
                field: Field::Id,
                cause,
            });
        }
    }
    Ok(())
}

/// The first of `theirs` that stands elsewhere in `ours`, if all of them stand there.
fn first_moved(ours: &Column, theirs: &Column) -> Option<usize> {
    let positions: HashMap<_, _> =
        ours.cells.iter().map(|(position, value)| (label(value), *position)).collect();
    let mut first = None;
    for (position, value) in &theirs.cells {
        if positions.get(&label(value))? != position {
            first.get_or_insert(*position);
        }
    }
    first
}
