//! Reads files that belong together. Those whose format shows come first, and lend their ids.

use std::collections::BTreeMap;

use super::options::{Field, Format, Options};
use super::raw::RawFile;
use super::records::Records;
use super::utterances::Transcript;
use super::{detect, ids, json, parse};
use crate::error::{Place, Result};

/// The first file is the reference. `keys` are ids that are known from elsewhere.
pub(super) fn read(
    files: Vec<RawFile>,
    options: &Options,
    keys: &[&str],
) -> Result<Vec<Transcript>> {
    let format_of =
        |file| options.format.map_or_else(|| detect::marked_format(file), |given| Ok(Some(given)));
    let formats: Vec<_> = files.iter().map(format_of).collect::<Result<_>>()?;
    check_fields_apply(&files, &formats, options)?;

    let mut done = BTreeMap::new();
    let (mut json_indices, mut json_files, mut unmarked) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (file, format)) in files.into_iter().zip(formats).enumerate() {
        match format {
            Some(Format::Kaldi) => _ = done.insert(index, parse::kaldi(file)),
            Some(Format::Trn) => _ = done.insert(index, parse::trn(file)?),
            Some(Format::Lines) => _ = done.insert(index, parse::sentences(file)),
            Some(Format::JsonLines) => {
                json_indices.push(index);
                json_files.push((side(index), Records::parse(file)?));
            }
            None => unmarked.push((index, file)),
        }
    }
    done.extend(json_indices.into_iter().zip(json::transcripts(&json_files, options)?));

    if !unmarked.is_empty() {
        let with_ids = done.values().filter(|transcript| transcript.has_ids());
        let lent = with_ids.flat_map(Transcript::utterances).map(|utterance| utterance.id);
        let files: Vec<_> = unmarked.iter().map(|(_, file)| file).collect();
        let format = detect::plain_format(&files, lent.chain(keys.iter().copied()))?;
        let parse = if format == Format::Kaldi { parse::kaldi } else { parse::sentences };
        done.extend(unmarked.into_iter().map(|(index, file)| (index, parse(file))));
    }
    done.values().filter(|transcript| transcript.has_ids()).try_for_each(ids::check_distinct)?;
    Ok(done.into_values().collect())
}

fn side(index: usize) -> Field {
    if index == 0 { Field::Reference } else { Field::Hypothesis }
}

/// Fails if a field is named, but none of the files that it is meant for has fields.
fn check_fields_apply(
    files: &[RawFile],
    formats: &[Option<Format>],
    options: &Options,
) -> Result<()> {
    for field in [Field::Reference, Field::Hypothesis, Field::Id] {
        let mut meant =
            (0..files.len()).filter(|&index| field == Field::Id || field == side(index));
        let could_have_it = |index: usize| {
            formats[index] == Some(Format::JsonLines) || files[index].records().next().is_none()
        };
        if let Some(name) = options.name_of(field)
            && !meant.clone().any(could_have_it)
            && let Some(first) = meant.next()
        {
            let cause = format!("it has no field {name:?}, since it is not JSON Lines");
            return Err(Place::file(&files[first].path).malformed(cause));
        }
    }
    Ok(())
}
