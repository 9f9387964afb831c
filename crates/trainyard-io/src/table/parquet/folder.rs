//! Finds the parts of a table that was saved as a folder, as Spark, Dask and pyarrow do.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::{Fault, Place, Result};
use crate::limits;

/// Stands in a folder's name for a missing value.
const MISSING: &str = "__HIVE_DEFAULT_PARTITION__";

/// The column and the value that each folder named `column=value` gives the rows below it.
pub(super) type Keys = Vec<(String, Option<String>)>;

pub(super) struct Part {
    pub path: PathBuf,
    pub keys: Keys,
}

/// All parts, at least one, in the order of their names.
pub(super) fn parts(folder: &Path) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    gather(folder, &Keys::new(), 0, &mut parts)?;
    let Some(first) = parts.first() else {
        return Err(Place::file(folder).malformed("the folder holds no Parquet file"));
    };
    let columns = |part: &Part| part.keys.iter().map(|key| key.0.clone()).collect::<Vec<_>>();
    if let Some(odd) = parts.iter().find(|part| columns(part) != columns(first)) {
        let cause = "its folders name other columns than those of the first part";
        return Err(Place::file(&odd.path).malformed(cause));
    }
    Ok(parts)
}

fn gather(folder: &Path, keys: &Keys, depth: u64, parts: &mut Vec<Part>) -> Result<()> {
    let list = || {
        Fault::check(depth, limits::FOLDER_DEPTH, "levels of folders")?;
        let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
        names.collect::<Result<Vec<_>, Fault>>()
    };
    let mut names = list().map_err(|fault| Place::file(folder).error(fault))?;
    names.sort_by_cached_key(|name| in_counting_order(&name.to_string_lossy()));
    for name in names {
        let (path, name) = (folder.join(&name), name.to_string_lossy());
        if name == "_delta_log" {
            let cause = "a Delta table keeps parts that no longer count; save it as plain Parquet";
            return Err(Place::file(folder).malformed(cause));
        }
        let key = name.split_once('=').filter(|_| path.is_dir());
        // Writers leave markers and checksums under such names.
        if name.starts_with(['.', '_']) && key.is_none() {
            continue;
        }
        if !path.is_dir() {
            parts.push(Part { path, keys: keys.clone() });
            continue;
        }
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let key =
            key.map(|(key, value)| (decoded(key), (value != MISSING).then(|| decoded(value))));
        gather(&path, &keys.iter().cloned().chain(key).collect(), depth + 1, parts)?;
    }
    Ok(())
}

/// A key under which `part.2` comes before `part.10`.
fn in_counting_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}
