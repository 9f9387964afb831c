//! Whether writing one path would harm the file at another.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::destination::{FileId, follow_links};
use crate::error::{Error, Place, Result};

/// Fails if `output` is one of `inputs` under any name, or lies in a folder that is one of them.
///
/// Links of both kinds are seen through. An input `-` is the file that standard input is
/// redirected from, and an output `-` the one that standard output goes to. Neither path need
/// exist, so this also tells whether two outputs are one. Pipes and devices never overlap.
///
/// ```
/// use trainyard_io::check_not_replacing;
///
/// assert!(check_not_replacing("model", ["train.csv", "valid.csv"]).is_ok());
/// assert!(check_not_replacing("./valid.csv", ["train.csv", "valid.csv"]).is_err());
/// ```
pub fn check_not_replacing(
    output: impl AsRef<Path>,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<()> {
    let output = output.as_ref();
    let is_standard = output == Path::new("-");
    let on_disk = if is_standard { Path::new("/dev/stdout") } else { output };
    let is_stream = fs::metadata(on_disk).map_or(is_standard, |found| !found.is_file());
    if is_stream {
        return Ok(());
    }
    let file = Identity::of(on_disk);
    let folder = follow_links(on_disk).ok().and_then(|end| end.parent().map(Identity::of));
    for input in inputs {
        let input = input.as_ref();
        let held = held_by(input);
        let is_inside = folder.as_ref().is_some_and(|folder| held.contains(folder));
        if held.contains(&file) || is_inside {
            let (place, input) = (Place::file(output), input.to_owned());
            return Err(Error::WouldReplace { place, input });
        }
    }
    Ok(())
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    File(FileId),
    /// For a file that does not exist yet, or has no id.
    Path(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        match fs::metadata(path).ok().as_ref().and_then(FileId::of) {
            Some(id) => Self::File(id),
            None => {
                let end = path.canonicalize().or_else(|_| follow_links(path));
                Self::Path(end.unwrap_or_else(|_| path.to_owned()))
            }
        }
    }
}

/// The input itself and, if it is a folder, all that it holds or links to.
fn held_by(input: &Path) -> HashSet<Identity> {
    if input == Path::new("-") {
        return FileId::standard_input().map(Identity::File).into_iter().collect();
    }
    let mut held = HashSet::default();
    let mut waiting = vec![input.to_owned()];
    while let Some(path) = waiting.pop() {
        if held.insert(Identity::of(&path))
            && let Ok(entries) = fs::read_dir(&path)
        {
            waiting.extend(entries.flatten().map(|entry| entry.path()));
        }
    }
    held
}
