use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use ndarray::Array2;

use super::reader::next_key;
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
    files: Arc<Vec<String>>,
    entries: Arc<Vec<Entry>>,
    /// Never locked: the mutex only lets several threads look at the list.
    open: Mutex<OpenFiles>,
}

/// File `n` can be open only in slot `n % OPEN_FILES`.
type OpenFiles = Vec<Option<(usize, Input)>>;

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
        Ok(Self::new(path, files.into(), entries.into()))
    }

    fn new(path: PathBuf, files: Arc<Vec<String>>, entries: Arc<Vec<Entry>>) -> Self {
        let open = Mutex::new(std::iter::repeat_with(|| None).take(OPEN_FILES).collect());
        Self { path, files, entries, open }
    }

    /// The list that an ark's own scp would hold.
    pub(super) fn of_archive(
        mut input: Input,
        mut progress: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Self> {
        let path = input.path().to_owned();
        let refuse = |cause| Err(Place::file(&path).malformed(cause));
        if !input.is_plain_file() {
            return refuse("a gzipped or piped archive can only be read from start to end");
        }
        let Some(name) = path.to_str() else { return refuse("the path is not Unicode") };
        let mut entries = Vec::new();
        while let Some(key) = next_key(&mut input)? {
            let (offset, line) = (input.offset(), entries.len() as u64 + 1);
            skip_object(&mut input).map_err(|fault| Place::entry(&path, &key).error(fault))?;
            entries.push(Entry { key: key.into(), line, file: 0, offset, part: None });
            if progress().is_break() {
                return refuse("stopped on request");
            }
        }
        Ok(Self::new(path.clone(), vec![name.to_owned()].into(), entries.into()))
    }

    /// Closes the archives, which are opened again as they are needed. A forked process must call
    /// this before it reads, since it shares its place in each open file with its parent.
    pub fn close_files(&mut self) {
        *self = self.clone();
    }

    /// The rows of the matrix at `index`, or the values of the vector. Of a whole binary matrix
    /// only the header is read.
    pub fn length(&mut self, index: usize) -> Result<usize> {
        let (entry, input) = self.seek(index)?;
        match parse::matrix_size(input) {
            Ok(Some((rows, _))) if entry.part.is_none() => Ok(rows),
            _ => Ok(self.read(index)?.length()),
        }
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

    /// An entry, and its file at the start of its object.
    fn seek(&mut self, index: usize) -> Result<(&Entry, &mut Input)> {
        let Some(entry) = self.entries.get(index) else {
            let cause = format!("no entry {index} among {}", self.entries.len());
            return Err(Place::file(&self.path).malformed(cause));
        };
        let name = &self.files[entry.file];
        let open = self.open.get_mut().unwrap_or_else(PoisonError::into_inner);
        let slot = &mut open[entry.file % OPEN_FILES];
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
        Ok((entry, input))
    }

    pub(super) fn read_with(&mut self, index: usize, parser: parse::Parser) -> Result<Object> {
        let (entry, input) = self.seek(index)?;
        let line = entry.line;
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
        .map_err(|cause| Place::line(&self.path, line).malformed(cause))
    }
}

/// A clone shares the list, and opens the files for itself.
impl Clone for Script {
    fn clone(&self) -> Self {
        Self::new(self.path.clone(), self.files.clone(), self.entries.clone())
    }
}

fn skip_object(input: &mut Input) -> Result<(), Fault> {
    match parse::matrix_size(input)? {
        Some((_, bytes)) => _ = input.seek_to(input.offset() + bytes)?,
        None => _ = parse::object(input)?,
    }
    Ok(())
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
