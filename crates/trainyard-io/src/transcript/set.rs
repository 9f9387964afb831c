//! Reads files that belong together. Those whose format shows come first, and lend their ids.

use std::collections::BTreeMap;

use super::columns::File;
use super::options::{Field, Format, Options};
use super::records::Records;
use super::utterances::Transcript;
use super::{detect, fields, ids, of_records, parse};
use crate::error::{Error, Result};

/// The first file is the reference. `keys` are ids that are known from elsewhere.
pub(super) fn read(files: Vec<File>, options: &Options, keys: &[&str]) -> Result<Vec<Transcript>> {
    let format_of = |file: &File| match (file, options.format) {
        (File::Table(records), _) => Ok(Some(records.format)),
        (File::Lines(file), None) => detect::marked_format(file),
        (File::Lines(_), given) => Ok(given),
    };
    let formats: Vec<_> = files.iter().map(format_of).collect::<Result<_>>()?;
    check_fields_apply(&files, &formats, options)?;

    // A file of records gives a transcript for each of its fields that is named.
    let mut done = BTreeMap::<usize, Vec<Transcript>>::new();
    let (mut with_records, mut unmarked) = (BTreeMap::new(), Vec::new());
    for (index, (file, format)) in files.into_iter().zip(formats).enumerate() {
        match (file, format) {
            (File::Table(records), _) => _ = with_records.insert(index, records),
            (File::Lines(file), None) => unmarked.push((index, file)),
            (File::Lines(file), Some(Format::Kaldi)) => {
                _ = done.insert(index, vec![parse::kaldi(file)])
            }
            (File::Lines(file), Some(Format::Trn)) => {
                _ = done.insert(index, vec![parse::trn(file)?])
            }
            (File::Lines(file), Some(Format::Lines)) => {
                _ = done.insert(index, vec![parse::sentences(file)])
            }
            (File::Lines(file), Some(_)) => _ = with_records.insert(index, Records::parse(file)?),
        }
    }
    let sides: Vec<_> =
        with_records.iter().map(|(&index, records)| (side(index), records)).collect();
    done.extend(with_records.keys().copied().zip(of_records::transcripts(&sides, options)?));

    if !unmarked.is_empty() {
        let with_ids = done.values().flatten().filter(|transcript| transcript.has_ids());
        let lent = with_ids.flat_map(Transcript::utterances).map(|utterance| utterance.id);
        let files: Vec<_> = unmarked.iter().map(|(_, file)| file).collect();
        let format = detect::plain_format(&files, lent.chain(keys.iter().copied()))?;
        let parse = if format == Format::Kaldi { parse::kaldi } else { parse::sentences };
        done.extend(unmarked.into_iter().map(|(index, file)| (index, vec![parse(file)])));
    }
    checked(done.into_values())
}

/// The reference and then the hypotheses, which are all fields of the same records.
pub(super) fn read_one(records: &Records, options: &Options) -> Result<Vec<Transcript>> {
    let sides = [(Field::Reference, records), (Field::Hypothesis, records)];
    let set = checked(of_records::transcripts(&sides, options)?)?;
    if let Some(name) = set[0].field()
        && set[1..].iter().any(|hypothesis| hypothesis.field() == Some(name))
    {
        let is_given = options.reference_field.is_some() || options.hypothesis_fields.is_empty();
        let field = if is_given { Field::Hypothesis } else { Field::Reference };
        let cause = format!("{name:?} cannot be both sides; the fields are {}", records.names());
        return Err(Error::UnclearField { place: records.place(0), field, cause });
    }
    Ok(set)
}

fn checked(files: impl IntoIterator<Item = Vec<Transcript>>) -> Result<Vec<Transcript>> {
    let set: Vec<_> = files.into_iter().flatten().collect();
    set.iter().filter(|transcript| transcript.has_ids()).try_for_each(ids::check_distinct)?;
    Ok(set)
}

fn side(index: usize) -> Field {
    if index == 0 { Field::Reference } else { Field::Hypothesis }
}

/// Fails if a field is named, but none of the files that it is meant for has fields.
fn check_fields_apply(files: &[File], formats: &[Option<Format>], options: &Options) -> Result<()> {
    for field in Field::ALL {
        let is_meant = |index: &usize| match field {
            Field::Id => true,
            Field::Group => *index == 0,
            _ => field == side(*index),
        };
        let without_fields = |index: usize| match &files[index] {
            File::Lines(file) if formats[index] != Some(Format::JsonLines) => {
                file.records().next().map(|_| &file.path)
            }
            _ => None,
        };
        let paths: Option<Vec<_>> = (0..files.len()).filter(is_meant).map(without_fields).collect();
        if let ([name, ..], Some([path, ..])) = (options.names_of(field), paths.as_deref()) {
            return Err(fields::none_in(path, name));
        }
    }
    Ok(())
}
