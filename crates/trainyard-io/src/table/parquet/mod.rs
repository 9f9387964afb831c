//! Parquet: one file, or a folder of parts that are read one after another.

mod file;
mod folder;
mod pages;

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, StringArray, UInt32Array};
use foldhash::HashMap;

use self::file::File;
use self::folder::Part;
use super::cell::Spelling;
use super::stream::{Opening, Stream, Want};
use super::{Rows, Typing};
use crate::Input;
use crate::error::{Place, Result};

struct Parquet {
    file: File,
    /// The names of the first part's columns, and where the part in hand has each.
    names: Vec<String>,
    positions: Vec<usize>,
    /// The values that its folders' names give the columns after those.
    keys: Vec<Option<String>>,
    later_parts: std::vec::IntoIter<Part>,
    next_row: u64,
}

pub(super) fn open(input: Input) -> Result<Opening> {
    let path = input.path().to_owned();
    Ok(open_parts(&path, File::open(input)?, Vec::new(), Vec::new()))
}

pub(super) fn open_folder(path: &Path) -> Result<Opening> {
    let mut parts = folder::parts(path)?;
    let first = parts.remove(0);
    Ok(open_parts(path, File::open(Input::open(&first.path)?)?, first.keys, parts))
}

fn open_parts(path: &Path, mut file: File, keys: folder::Keys, later: Vec<Part>) -> Opening {
    let mut header = std::mem::take(&mut file.header);
    header.path = path.to_owned();
    let names = header.names.clone().unwrap_or_default();
    // Some writers keep a folder's key in the files as well.
    let keys: folder::Keys = keys.into_iter().filter(|(key, _)| !names.contains(key)).collect();
    header.names.get_or_insert_default().extend(keys.iter().map(|(key, _)| key.clone()));
    header.typings.extend(keys.iter().map(|_| Typing::Plain));
    let stream = Parquet {
        file,
        positions: (0..names.len()).collect(),
        names,
        keys: keys.into_iter().map(|(_, value)| value).collect(),
        later_parts: later.into_iter(),
        next_row: 1,
    };
    (header, Box::new(stream))
}

impl Stream for Parquet {
    fn next(
        &mut self,
        wanted: &[(usize, Want)],
        _: &Spelling,
        rows: &mut Rows,
    ) -> Result<Vec<Vec<ArrayRef>>> {
        let (count, stored) = loop {
            let stored = wanted.iter().filter_map(|&(column, _)| self.positions.get(column));
            if let Some(block) = self.file.next(&stored.copied().collect::<Vec<_>>())? {
                break block;
            }
            let Some(part) = self.later_parts.next() else { return Ok(Vec::new()) };
            self.go_on_to(part)?;
        };
        rows.extend_run(self.next_row, count);
        self.next_row += count as u64;
        let mut stored = stored.into_iter();
        let array = |&(column, _): &(usize, Want)| match column.checked_sub(self.names.len()) {
            Some(key) => Some(repeated(self.keys[key].as_deref(), count)),
            None => stored.next(),
        };
        Ok(vec![wanted.iter().filter_map(array).collect()])
    }
}

impl Parquet {
    fn go_on_to(&mut self, part: Part) -> Result<()> {
        self.file = File::open(Input::open(&part.path)?)?;
        let names = self.file.header.names.as_deref().unwrap_or_default();
        let positions: HashMap<&String, usize> = names.iter().zip(0..).collect();
        let positions = self.names.iter().map(|name| positions.get(name).copied());
        let positions: Option<Vec<usize>> = positions.collect();
        self.positions = positions.filter(|found| found.len() == names.len()).ok_or_else(|| {
            Place::file(&part.path).malformed("its columns are not those of the first part")
        })?;
        let keys = part.keys.into_iter().filter(|(key, _)| !self.names.contains(key));
        self.keys = keys.map(|(_, value)| value).collect();
        Ok(())
    }
}

fn repeated(text: Option<&str>, count: usize) -> ArrayRef {
    let entries = Arc::new(StringArray::from(vec![text]));
    Arc::new(DictionaryArray::new(UInt32Array::from(vec![0; count]), entries))
}
