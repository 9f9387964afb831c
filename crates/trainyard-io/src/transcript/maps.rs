//! Files that say something about each utterance: its group, or its keywords.

use foldhash::HashSet;

use super::codes::{are_ids, is_code};
use super::columns::{self, File};
use super::options::{Field, Options};
use super::raw::RawFile;
use super::records::{Column, Records};
use super::utterances::Transcript;
use super::{detect, fields, ids, names, of_records, parse};
use crate::IntoInput;
use crate::error::{Error, Result, excerpt};

/// Reads a map from ids to groups, as a transcript whose texts are the groups' names.
///
/// Each line is an id and one word, as in Kaldi's `utt2spk`, or an id, a tab and any name. The file
/// may also be JSON Lines, CSV or Parquet, with the group in `field` or in its only other field.
pub fn read_groups(input: impl IntoInput, field: Option<&str>) -> Result<Transcript> {
    let options = Options { group_field: field.map(str::to_owned), ..Options::default() };
    let is_header = |cells: &[&str], _| {
        field.is_some() || cells.iter().any(|cell| names::is_among(names::ID, cell))
    };
    let map = match columns::read(input.into_input()?, &options, is_header)? {
        File::Table(records) => from_records(&records, &options)?,
        File::Lines(file) if detect::is_json(&file) => {
            from_records(&Records::parse(file)?, &options)?
        }
        File::Lines(file) => match field {
            Some(name) => return Err(fields::none_in(&file.path, name)),
            None => from_lines(file)?,
        },
    };
    ids::check_distinct(&map)?;
    Ok(map)
}

fn from_lines(file: RawFile) -> Result<Transcript> {
    for (line, record) in file.records() {
        let is_tabbed = record
            .split_once('\t')
            .is_some_and(|(id, name)| !id.contains(char::is_whitespace) && !name.contains('\t'));
        let cause = match record.split_whitespace().count() {
            1 if record.contains(columns::SEPARATORS) => {
                "a table of groups must begin with a header, such as `id,group`".to_owned()
            }
            1 => format!("{:?} is not an id and then a group", excerpt(record)),
            count if count > 2 && !is_tabbed => format!(
                "expected an id and one group, as in utt2spk, but found {count} words; \
                 put a tab before a name that has spaces"
            ),
            _ => continue,
        };
        return Err(file.place(line).malformed(cause));
    }
    Ok(parse::kaldi(file))
}

fn from_records(records: &Records, options: &Options) -> Result<Transcript> {
    if records.lines.is_empty() {
        return Err(records.place(0).malformed("there are no groups in it"));
    }
    let Some(ids) = fields::id(records, options)? else {
        return Err(records.place(0).malformed("no field is named like an id, such as \"id\""));
    };
    let others: Vec<&Column> = records.columns.iter().filter(|one| one.name != ids.name).collect();
    let groups = match (fields::group(records, options)?, &others[..]) {
        (Some(given), _) => given,
        (None, [only]) if records.unread.is_empty() => only,
        (None, _) => {
            let cause = format!("the group could be any of {}", records.names());
            return Err(Error::UnclearField {
                place: records.place(0),
                field: Field::Group,
                cause,
            });
        }
    };
    of_records::map(records, ids, groups)
}

/// Reads keywords. If lines begin with the `ids` of utterances, so does the result, and each text
/// is that utterance's keywords. Otherwise it has no ids, and each text is one word or phrase.
pub fn read_keywords<'a>(
    input: impl IntoInput,
    ids: impl IntoIterator<Item = &'a str>,
) -> Result<Transcript> {
    let file = RawFile::read(input.into_input()?.into_text())?;
    let Some((first_line, _)) = file.records().next() else {
        return Err(file.place(1).malformed("there are no keywords in it"));
    };
    if detect::is_json(&file) {
        let cause = "this is JSON, but keywords stand one on each line, or after an utterance's id";
        return Err(file.place(first_line).malformed(cause));
    }
    let ids: HashSet<_> = ids.into_iter().map(str::to_lowercase).collect();
    let is_id = |word: &str| ids.contains(&word.to_lowercase());
    let words = detect::first_words(&file);
    let known = words.iter().filter(|word| is_id(word)).count();
    let has_lists = file.records().any(|(_, line)| line.contains(char::is_whitespace));
    if known == 0 && has_lists && are_ids(&words) {
        let cause = format!("{:?} seems to be an id, but no reference has it", excerpt(words[0]));
        return Err(file.place(first_line).malformed(cause));
    }
    // Where ids are the words themselves, as in a test of commands, a list has ids in it too.
    if !has_lists || known == 0 || known * 2 < words.len().min(ids.len()) {
        return Ok(parse::sentences(file));
    }
    let stray = file.records().zip(&words).find(|(_, word)| !is_id(word) && !is_code(word));
    if let Some(((line, _), word)) = stray {
        let cause = format!("{:?} is no id, but other lines begin with one", excerpt(word));
        return Err(file.place(line).malformed(cause));
    }
    let lists = parse::kaldi(file);
    ids::check_distinct(&lists)?;
    Ok(lists)
}
