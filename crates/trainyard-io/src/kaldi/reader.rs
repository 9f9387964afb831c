use std::io::BufRead;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::Sender;

use ndarray::{Array2, ArrayView2};

use super::{Object, Script, parse};
use crate::error::{Error, Place, Position, Result};
use crate::{Float, Input, IntoInput, limits};

/// The entries of an ark or an scp, in order, as `(key, object)`. It ends after its first error.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    source: Source,
    parser: parse::Parser,
    /// Takes the errors of a permissive reader.
    skipped: Option<Sender<Error>>,
}

#[derive(Debug)]
enum Source {
    Archive(Input),
    Script { script: Box<Script>, next: usize },
    Finished,
}

/// Reads a file that holds one object and no key, such as global CMVN statistics.
pub fn read_object(input: impl IntoInput) -> Result<Object> {
    let mut input = input.into_input()?;
    parse::object(&mut input).map_err(|fault| input.place().error(fault))
}

impl Reader {
    pub(crate) const NOT_A_MATRIX: &str = "expected a matrix, found a vector of integers";

    /// Opens an ark or an scp, told apart by what follows the first key.
    pub fn open(input: impl IntoInput) -> Result<Self> {
        let mut input = input.into_input()?;
        if matches!(input.peek(3)?, [0xff, 0xfe, _] | [0xfe, 0xff, _]) {
            input = input.into_text();
        } else if input.peek(3)? == "\u{feff}".as_bytes() {
            input.consume(3);
        }
        let path = input.path().to_owned();
        let source = if input.has_extension("scp")
            || (!input.has_extension("ark") && names_a_file(input.peek(2 * limits::KEY_BYTES)?))
        {
            Source::Script { script: Box::new(Script::open(input)?), next: 0 }
        } else {
            Source::Archive(input)
        };
        Ok(Self { path, source, parser: parse::object, skipped: None })
    }

    /// The entries not yet read of an ark, or all of an scp, to be read in any order.
    ///
    /// An ark must be a plain file, and is passed over once. `progress` is called after each of
    /// its entries, and may stop that with an error.
    pub fn into_script(self, progress: impl FnMut() -> ControlFlow<()>) -> Result<Script> {
        match self.source {
            Source::Script { script, .. } => Ok(*script),
            Source::Archive(input) => Script::of_archive(input, progress),
            Source::Finished => Err(Place::file(&self.path).malformed("it was read to its end")),
        }
    }

    /// Kaldi's option `p`: an scp goes on after a bad entry, and an ark ends at one.
    pub(crate) fn permit_errors(&mut self, skipped: Sender<Error>) {
        self.skipped = Some(skipped);
    }

    /// The files that an scp points into. An ark has none.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        match &self.source {
            Source::Script { script, .. } => script.files().collect(),
            Source::Archive(_) | Source::Finished => Vec::new(),
        }
    }

    /// The entries as matrices of `T`, whichever way they were stored.
    pub fn matrices<T: Float>(self) -> impl Iterator<Item = Result<(String, Array2<T>)>> + Send {
        self.converted(Object::into_matrix, Self::NOT_A_MATRIX)
    }

    /// Lends each entry to `visit` as a matrix of `f32`. For a plain archive this is faster than
    /// [`matrices`](Self::matrices), since one piece of memory serves all entries.
    pub fn for_each_matrix<E: From<Error>>(
        self,
        mut visit: impl FnMut(&str, ArrayView2<f32>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Source::Archive(mut input) = self.source else {
            return self.matrices().try_for_each(|entry| {
                let (key, matrix) = entry?;
                visit(&key, matrix.view())
            });
        };
        let mut memory = Vec::new();
        while let Some(key) = next_key(&mut input)? {
            let fail = |fault| Place::entry(&self.path, &key).error(fault);
            if let Some(matrix) = parse::plain_matrix(&mut input, &mut memory).map_err(fail)? {
                visit(&key, matrix)?;
            } else {
                let matrix = parse::object(&mut input).map_err(fail)?.into_matrix();
                visit(&key, matrix.ok_or_else(|| fail(Self::NOT_A_MATRIX.into()))?.view())?;
            }
        }
        Ok(())
    }

    /// The entries as vectors of integers, such as alignments.
    pub fn int_vectors(self) -> impl Iterator<Item = Result<(String, Vec<i32>)>> + Send {
        self.converted(Object::into_ints, "expected a vector of integers, found floats")
    }

    /// The entries as single integers, such as the lengths from `feat-to-len`.
    pub fn integers(self) -> impl Iterator<Item = Result<(String, i32)>> + Send {
        let single = |object: Object| match object.into_ints()?[..] {
            [value] => Some(value),
            _ => None,
        };
        Self { parser: parse::integer, ..self }.converted(single, "expected one integer")
    }

    pub(crate) fn converted<T>(
        self,
        convert: fn(Object) -> Option<T>,
        cause: &'static str,
    ) -> impl Iterator<Item = Result<(String, T)>> + Send {
        let path = self.path.clone();
        self.map(move |entry| {
            let (key, object) = entry?;
            let value =
                convert(object).ok_or_else(|| Place::entry(&path, &key).malformed(cause))?;
            Ok((key, value))
        })
    }

    fn read(&mut self) -> Result<Option<(String, Object)>> {
        match &mut self.source {
            Source::Archive(input) => {
                let Some(key) = next_key(input)? else { return Ok(None) };
                let object = (self.parser)(input)
                    .map_err(|fault| Place::entry(&self.path, &key).error(fault))?;
                Ok(Some((key, object)))
            }
            Source::Script { script, next } => {
                let Some(key) = script.key(*next).map(str::to_owned) else {
                    return Ok(None);
                };
                *next += 1;
                Ok(Some((key, script.read_with(*next - 1, self.parser)?)))
            }
            Source::Finished => Ok(None),
        }
    }
}

pub(super) fn next_key(input: &mut Input) -> Result<Option<String>> {
    let key = parse::key(input);
    key.map_err(|fault| Place::new(input.path(), Position::Byte(input.offset())).error(fault))
}

/// Whether the first key is followed by something that cannot begin an object.
fn names_a_file(head: &[u8]) -> bool {
    let line = head.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).next();
    let mut words = line.unwrap_or_default().split(u8::is_ascii_whitespace);
    words.next();
    words.find(|word| !word.is_empty()).is_some_and(|word| {
        let is_number = fast_float2::parse::<f64, _>(word).is_ok();
        !is_number && word[0] != b'[' && !word.iter().any(u8::is_ascii_control)
    })
}

impl Iterator for Reader {
    type Item = Result<(String, Object)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let error = match self.read() {
                Ok(Some(entry)) => return Some(Ok(entry)),
                Ok(None) => {
                    self.source = Source::Finished;
                    return None;
                }
                Err(error) => error,
            };
            // Nothing shows where an archive's next entry begins.
            if self.skipped.is_none() || matches!(self.source, Source::Archive(_)) {
                self.source = Source::Finished;
            }
            match &self.skipped {
                // The caller need not listen.
                Some(skipped) => drop(skipped.send(error)),
                None => return Some(Err(error)),
            }
        }
    }
}
