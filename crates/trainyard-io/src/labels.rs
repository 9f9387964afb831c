//! Finding each utterance's frame labels, in whatever order their file has them.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::error::{Place, Result};
use crate::sequences::Source;
use crate::{Input, IntoInput, npy};

/// Vectors of integers, such as alignments, looked up while a file of features is streamed.
///
/// They wait in an unnamed temporary file, so that memory holds only their keys.
///
/// ```
/// use trainyard_io::{Input, Labels};
///
/// let mut features = Input::from_bytes("feats.ark", "a [\n 0.5\n 1.5 ]\n")?;
/// let alignments = Input::from_bytes("ali.ark", "b 7\na 3 4\n")?;
/// let mut labels = Labels::open(alignments, &mut features, &std::env::temp_dir())?;
/// assert_eq!(labels.take("a")?, Some(vec![3, 4]));
/// assert_eq!(labels.unused().collect::<Vec<_>>(), ["b"]);
/// # Ok::<(), trainyard_io::Error>(())
/// ```
#[derive(Debug)]
pub struct Labels {
    scratch: PathBuf,
    file: BufReader<File>,
    /// Where the file stands, counted in labels.
    cursor: u64,
    entries: Vec<Entry>,
    keys: HashMap<Box<str>, usize>,
    /// The next entry, where entries are matched by position.
    next: Option<usize>,
}

#[derive(Debug)]
struct Entry {
    start: u64,
    length: usize,
    used: bool,
}

impl Labels {
    /// Copies all labels to a temporary file in the folder `scratch`. A repeated key is refused.
    ///
    /// `features` is only peeked at: if both are npy files, which have no keys, their entries are
    /// matched by position.
    pub fn open(labels: impl IntoInput, features: &mut Input, scratch: &Path) -> Result<Self> {
        let labels = Source::open(labels)?;
        let by_position = labels.is_npy() && features.peek(npy::MAGIC.len())? == npy::MAGIC;
        Self::copy(labels, by_position, scratch)
    }

    /// Like [`open`](Self::open), for files that are open already.
    pub fn from_source(labels: Source, features: &Source, scratch: &Path) -> Result<Self> {
        let by_position = labels.is_npy() && features.is_npy();
        Self::copy(labels, by_position, scratch)
    }

    fn copy(labels: Source, by_position: bool, scratch: &Path) -> Result<Self> {
        let (path, next) = (labels.path().to_owned(), by_position.then_some(0));
        let failed = |cause: io::Error| Place::file(scratch).error(cause);
        let mut file = BufWriter::new(tempfile::tempfile_in(scratch).map_err(failed)?);
        let (mut entries, mut keys, mut start) = (Vec::new(), HashMap::default(), 0);
        for entry in labels.int_vectors()? {
            let (key, values) = entry?;
            if keys.insert(key.as_str().into(), entries.len()).is_some() {
                return Err(Place::entry(&path, &key).malformed("the key appears twice"));
            }
            file.write_all(bytemuck::cast_slice(&values)).map_err(failed)?;
            entries.push(Entry { start, length: values.len(), used: false });
            start += values.len() as u64;
        }
        let mut file = file.into_inner().map_err(|error| failed(error.into_error()))?;
        file.rewind().map_err(failed)?;
        let (scratch, file) = (scratch.to_owned(), BufReader::new(file));
        Ok(Self { scratch, file, cursor: 0, entries, keys, next })
    }

    /// The labels for the next entry of the features, which has this key, if there are any.
    pub fn take(&mut self, key: &str) -> Result<Option<Vec<i32>>> {
        let index = self.next.or_else(|| self.keys.get(key).copied());
        self.next = self.next.map(|index| index + 1);
        let Some(entry) = index.and_then(|index| self.entries.get_mut(index)) else {
            return Ok(None);
        };
        entry.used = true;
        let mut values = vec![0; entry.length];
        // A relative seek keeps the buffer, so files in the same order are read straight through.
        let distance = (entry.start as i64 - self.cursor as i64) * size_of::<i32>() as i64;
        (self.file.seek_relative(distance))
            .and_then(|()| self.file.read_exact(bytemuck::cast_slice_mut(&mut values)))
            .map_err(|cause| Place::file(&self.scratch).error(cause))?;
        self.cursor = entry.start + entry.length as u64;
        Ok(Some(values))
    }

    /// The keys whose labels were never taken, in the file's order.
    pub fn unused(&self) -> impl ExactSizeIterator<Item = &str> {
        let unused = self.keys.iter().filter(|&(_, &index)| !self.entries[index].used);
        let mut unused: Vec<_> = unused.map(|(key, &index)| (index, &**key)).collect();
        unused.sort_unstable();
        unused.into_iter().map(|(_, key)| key)
    }
}
