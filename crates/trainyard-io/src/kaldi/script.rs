use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ndarray::Array2;

use super::{Object, parse};
use crate::error::{Error, Fault, Place, Result, excerpt};
use crate::input::is_command;
use crate::lines::{Lines, split_first_word};
use crate::{Input, IntoInput};

/// Kaldi forgives this many rows past the end, which rounding of segment times produces.
const ROW_OVERSHOOT: usize = 3;
/// Shuffled reading hops between archives; this many stay open.
const OPEN_FILES: usize = 64;

/// An scp file: keys with the places of their objects, to be read in any order.
///
/// A relative path is looked for in the working directory, as Kaldi does, and then beside the scp.
/// Opening fails if any entry is a shell command.
#[derive(Debug)]
pub struct Script {
    path: PathBuf,
    files: Vec<String>,
    entries: Vec<Entry>,
    /// File `n` can be open only in slot `n % OPEN_FILES`.
    open: Vec<Option<(usize, Input)>>,
}

#[derive(Debug)]
struct Entry {
    key: Box<str>,
    line: u64,
    file: usize,
    offset: u64,
    part: Option<Box<Part>>,
}

/// Rows and columns; `None` is all of them.
type Part = [Option<Range<usize>>; 2];

impl Script {
    /// Reads and checks the list. The files that it names are opened as they are needed.
    pub fn open(input: impl IntoInput) -> Result<Self> {
        let input = input.into_input()?;
        let path = input.path().to_owned();
        let mut lines = Lines::new(input.into_text());
        let (mut files, mut entries) = (Vec::new(), Vec::new());
        let mut file_numbers = HashMap::<String, usize>::default();
        while let Some((line, text)) = lines.next()? {
            let (key, target) = split_first_word(text);
            if key.is_empty() {
                continue;
            }
            let place = || Place::line(&path, line);
            let (file, offset, part) =
                parse_target(target).map_err(|fault| place().error(fault))?;
            if is_command(file) {
                return Err(Error::Command { place: place(), command: excerpt(target) });
            }
            let file = file_numbers.get(file).copied().unwrap_or_else(|| {
                file_numbers.insert(file.to_owned(), files.len());
                files.push(file.to_owned());
                files.len() - 1
            });
            entries.push(Entry { key: key.into(), line, file, offset, part });
        }
        let open = std::iter::repeat_with(|| None).take(OPEN_FILES).collect();
        Ok(Self { path, files, entries, open })
    }

    /// The keys, in the file's order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|entry| &*entry.key)
    }

    /// The files that the entries point into.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().map(|name| locate(name, &self.path))
    }

    /// The key at `index`.
    pub fn key(&self, index: usize) -> Option<&str> {
        self.entries.get(index).map(|entry| &*entry.key)
    }

    /// Reads the object of the key at `index`.
    pub fn read(&mut self, index: usize) -> Result<Object> {
        self.read_with(index, parse::object)
    }

    pub(super) fn read_with(&mut self, index: usize, parser: parse::Parser) -> Result<Object> {
        let Some(entry) = self.entries.get(index) else {
            let cause = format!("no entry {index} among {}", self.entries.len());
            return Err(Place::file(&self.path).malformed(cause));
        };
        let name = &self.files[entry.file];
        let slot = &mut self.open[entry.file % OPEN_FILES];
        let at_line = |cause| Place::line(&self.path, entry.line).malformed(cause);
        let input = loop {
            let (file, mut input) = match slot.take() {
                Some((file, input)) if file == entry.file => (file, input),
                _ => {
                    let input = Input::open(locate(name, &self.path));
                    (entry.file, input.map_err(|error| at_line(error.to_string()))?)
                }
            };
            // A gzipped archive goes backwards by being opened again.
            if input.seek_to(entry.offset).map_err(|cause| input.place().error(cause))? {
                break &mut slot.insert((file, input)).1;
            }
        };
        let object =
            parser(input).map_err(|fault| Place::entry(input.path(), &entry.key).error(fault))?;
        match (&entry.part, object) {
            (None, object) => Ok(object),
            (Some(part), Object::Matrix(whole)) => cut(&whole, part).map(Object::Matrix),
            (Some(part), Object::DoubleMatrix(whole)) => {
                cut(&whole, part).map(Object::DoubleMatrix)
            }
            (Some(_), _) => Err("a range needs a matrix, but this is a vector".to_owned()),
        }
        .map_err(at_line)
    }
}

fn locate(name: &str, script: &Path) -> PathBuf {
    let beside = script.with_file_name(name);
    if !Path::new(name).exists() && beside.exists() { beside } else { name.into() }
}

/// Splits `path[:offset][range]`.
fn parse_target(target: &str) -> Result<(&str, u64, Option<Box<Part>>), Fault> {
    let (target, part) = match target.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((target, range)) => {
            let part = parse_part(range).ok_or_else(|| {
                format!("[{}] is not a range such as [3:5] or [3:5,0:12]", excerpt(range))
            })?;
            (target.trim_end(), Some(Box::new(part)))
        }
        None => (target, None),
    };
    let split = target.rsplit_once(':').and_then(|(file, n)| Some((file, n.parse().ok()?)));
    match split.unwrap_or((target, 0)) {
        ("" | "-", _) => Err("expected a key and then the path of a file".into()),
        (file, offset) => Ok((file, offset, part)),
    }
}

fn parse_part(text: &str) -> Option<Part> {
    let axis = |text: &str| match text.trim().split_once(':')? {
        ("", "") => Some(None),
        (first, last) => {
            let (first, last) = (first.parse::<usize>().ok()?, last.parse::<usize>().ok()?);
            (first <= last).then_some(Some(first..last.checked_add(1)?))
        }
    };
    let (rows, columns) = text.split_once(',').unwrap_or((text, ":"));
    Some([axis(rows)?, axis(columns)?])
}

fn cut<T: Copy>(whole: &Array2<T>, [rows, columns]: &Part) -> Result<Array2<T>, String> {
    let clip = |range: &Option<Range<usize>>, length, overshoot, name| match range {
        None => Ok(0..length),
        Some(range) if range.start < length && range.end <= length + overshoot => {
            Ok(range.start..range.end.min(length))
        }
        Some(range) => {
            Err(format!("{name} {}:{} are asked for, of {length}", range.start, range.end - 1))
        }
    };
    let rows = clip(rows, whole.nrows(), ROW_OVERSHOOT, "rows")?;
    let columns = clip(columns, whole.ncols(), 0, "columns")?;
    let part = whole.slice_each_axis(|axis| [&rows, &columns][axis.axis.0].clone().into());
    Ok(part.as_standard_layout().into_owned())
}
