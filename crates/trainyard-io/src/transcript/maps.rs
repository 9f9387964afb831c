//! Files that say something about each utterance: its group, or its keywords.

use foldhash::HashSet;

use super::codes::{are_ids, is_code};
use super::columns::{self, File};
use super::options::{Field, Format, Options};
use super::raw::RawFile;
use super::records::{Column, Records};
use super::utterances::{Gathered, Transcript};
use super::{detect, fields, ids, names, of_records, parse};
use crate::IntoInput;
use crate::error::{Error, Place, Result, excerpt};
use crate::lines::split_first_word;

const NO_GROUPS: &str = "there are no groups in it";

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
    if file.records().next().is_none() {
        return Err(Place::file(&file.path).malformed(NO_GROUPS));
    }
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
        return Err(records.place(0).malformed(NO_GROUPS));
    }
    let Some(ids) = fields::id(records, options)? else {
        let cause =
            r#"no field is named like an id; each record must be like {"id": "u1", "group": "a"}"#;
        return Err(records.place(0).malformed(cause));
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
/// A tab and a number after a phrase are left out, so that a file of hotwords serves too.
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
    let begins_row = |line: &str| {
        // `1,000` is a keyword, even if an utterance is called `1`.
        let is_number = |rest: &str| rest.starts_with(|letter: char| letter.is_ascii_digit());
        line.split_once([',', ';']).is_some_and(|(cell, rest)| is_id(cell) && !is_number(rest))
    };
    if let Some((line, _)) = file.records().find(|(_, line)| begins_row(line)) {
        let cause = "this looks like CSV, but only a space or a tab ends an id";
        return Err(file.place(line).malformed(cause));
    }

    let words = detect::first_words(&file);
    let known = words.iter().filter(|word| is_id(word)).count();
    let has_lists = file.records().any(|(_, line)| line.contains(char::is_whitespace));
    if known == 0 && has_lists && are_ids(&words) {
        let cause = format!("{:?} seems to be an id, but no reference has it", excerpt(words[0]));
        return Err(file.place(first_line).malformed(cause));
    }
    // Where ids are the words themselves, as in a test of commands, a list has ids in it too.
    let mostly_has_ids = known > 0 && known * 2 >= words.len().min(ids.len());
    if has_lists && mostly_has_ids { list_for_each(file, is_id) } else { one_list(file) }
}

fn one_list(file: RawFile) -> Result<Transcript> {
    let mut gathered = Gathered::with_capacity(file.line_count());
    for (line, text) in file.lines() {
        let phrase = match text.split_once('\t') {
            None => text,
            Some((phrase, weight)) if weight.trim().parse::<f64>().is_ok() => phrase.trim_end(),
            Some(_) => {
                let cause = "expected one word or phrase, and after a tab only a hotword's weight";
                return Err(file.place(line).malformed(cause));
            }
        };
        gathered.push(&file.text, line, None, phrase);
    }
    Ok(gathered.finish(file.text, file.path, Format::Lines, false))
}

fn list_for_each(file: RawFile, is_id: impl Fn(&str) -> bool) -> Result<Transcript> {
    for (line, record) in file.records() {
        let (id, list) = split_first_word(record);
        let is_punctuated = [", ", "; ", "[\"", "['"].iter().any(|sign| list.contains(sign));
        let cause = if !is_id(id) && !is_code(id) {
            format!("{:?} is no id, but other lines begin with one", excerpt(id))
        } else if is_punctuated {
            "an utterance's keywords have only spaces between them, and no brackets".to_owned()
        } else {
            continue;
        };
        return Err(file.place(line).malformed(cause));
    }
    let lists = parse::kaldi(file);
    ids::check_distinct(&lists)?;
    Ok(lists)
}
