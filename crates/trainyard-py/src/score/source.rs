//! The references, or one system's hypotheses: Python's strings, or a file.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyInt, PyList, PyString, PyTuple};
use rayon::iter::Either;
use trainyard_io::transcript::{self, Field};
use trainyard_score::{Syntax, Transcript};
use trainyard_speech::for_scoring;

use super::effort::{Size, on_pool};
use super::texts::{borrow, borrow_all};
use crate::error::{Error, Result};

/// Texts under a name, with or without ids.
#[derive(Debug)]
#[pyclass(frozen, module = "trainyard._core.score")]
pub struct Source {
    #[pyo3(get)]
    pub name: String,
    held: Held,
}

#[derive(Debug)]
enum Held {
    Strings { texts: Vec<PyBackedStr>, ids: Option<Vec<PyBackedStr>>, syntax: Syntax },
    File(transcript::Transcript),
}

type Arguments<'a> = (&'a str, Vec<&'a str>, Option<Vec<&'a str>>, bool);

#[pymethods]
impl Source {
    /// Each of `texts` is a string, or a list or tuple of tokens.
    #[new]
    fn new(
        name: String,
        texts: Bound<PyList>,
        ids: Option<Bound<PyList>>,
        trn: bool,
    ) -> Result<Self> {
        let ids = ids.map(|ids| borrow_all(&ids, format_args!("list({name})"))).transpose()?;
        if ids.as_ref().is_some_and(|ids| ids.len() != texts.len()) {
            return Err(Error::value(format!("{name} must have one id for each text")));
        }
        let mut borrowed = Vec::with_capacity(texts.len());
        for (index, item) in texts.iter().enumerate() {
            let place = std::fmt::from_fn(|f| match &ids {
                Some(ids) => write!(f, "{name}[{:?}]", &*ids[index]),
                None => write!(f, "{name}[{index}]"),
            });
            borrowed.push(text_of(item, format_args!("{place}"))?);
        }
        let syntax = if trn { Syntax::Trn } else { Syntax::Plain };
        Ok(Self { name, held: Held::Strings { texts: borrowed, ids, syntax } })
    }

    /// A pickle holds a file's texts, since the file may be gone when it is loaded.
    fn __getnewargs__(&self) -> Arguments<'_> {
        let ids = self.has_ids().then(|| self.transcripts().map(|one| one.id).collect());
        (&self.name, self.texts().collect(), ids, self.syntax() == Syntax::Trn)
    }

    /// Whether it is matched by id, and not by position.
    #[getter]
    pub fn has_ids(&self) -> bool {
        match &self.held {
            Held::Strings { ids, .. } => ids.is_some(),
            Held::File(file) => file.has_ids(),
        }
    }

    /// Each utterance's speaker, if a file names them.
    #[getter]
    fn speakers(&self) -> Option<Vec<String>> {
        self.file()?.speakers().map(<[_]>::to_vec)
    }

    /// Each utterance's group, if a field of the file was named for them.
    #[getter]
    fn groups(&self) -> Option<Vec<String>> {
        self.file()?.groups().map(<[_]>::to_vec)
    }
}

impl From<transcript::Transcript> for Source {
    fn from(file: transcript::Transcript) -> Self {
        Self { name: file.path().display().to_string(), held: Held::File(file) }
    }
}

impl Source {
    pub fn file(&self) -> Option<&transcript::Transcript> {
        match &self.held {
            Held::File(file) => Some(file),
            Held::Strings { .. } => None,
        }
    }

    pub fn syntax(&self) -> Syntax {
        match &self.held {
            Held::Strings { syntax, .. } => *syntax,
            Held::File(file) => for_scoring(file).0,
        }
    }

    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.transcripts().map(|one| one.text)
    }

    pub fn transcripts(&self) -> impl ExactSizeIterator<Item = Transcript<'_>> + Clone {
        match &self.held {
            Held::File(file) => Either::Left(for_scoring(file).1),
            Held::Strings { texts, ids, .. } => {
                Either::Right(texts.iter().enumerate().map(move |(index, text)| Transcript {
                    id: ids.as_ref().map_or("", |ids| &ids[index]),
                    text,
                    line: index as u64 + 1,
                }))
            }
        }
    }

    pub fn size_of<'a>(sources: impl Iterator<Item = &'a Self>) -> Size {
        Size::of(sources.flat_map(Self::texts).map(str::len))
    }
}

/// The text of a string, or of tokens with a space between them.
#[inline]
fn text_of(item: Bound<PyAny>, place: std::fmt::Arguments) -> Result<PyBackedStr> {
    if item.is_instance_of::<PyString>() {
        return borrow(item, place);
    }
    // A row of an array or a tensor.
    let is_array = item.hasattr("tolist")? && item.hasattr("__len__")?;
    let item = if is_array { item.call_method0("tolist")? } else { item };
    if !item.is_instance_of::<PyList>() && !item.is_instance_of::<PyTuple>() {
        return borrow(item, place);
    }
    let mut text = String::new();
    for (index, token) in item.try_iter()?.enumerate() {
        let mut token = token?;
        if !token.is_instance_of::<PyString>() && token.hasattr("__index__")? {
            token = item.py().get_type::<PyInt>().call1((token,))?.str()?.into_any();
        }
        let token = borrow(token, format_args!("{place}[{index}]"))?;
        if token.is_empty() || token.contains(char::is_whitespace) {
            return Err(Error::value(format!(
                "{place}[{index}] is {:?}, but a token must be one word; to count characters, \
                 pass whole strings and unit=\"char\"",
                &*token
            )));
        }
        text.extend([if index == 0 { "" } else { " " }, &token]);
    }
    borrow(PyString::new(item.py(), &text).into_any(), place)
}

/// The names of the fields that are given, from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Fields {
    reference: Option<String>,
    hypotheses: Vec<String>,
    id: Option<String>,
    group: Option<String>,
}

/// Reads the references and any hypotheses, which are fields of the same file if they are `None`.
/// `keys` are ids that are known from elsewhere.
#[pyfunction]
pub fn read(
    py: Python,
    reference: PathBuf,
    hypotheses: Option<Vec<PathBuf>>,
    keys: Vec<String>,
    format: Option<&str>,
    fields: Fields,
) -> Result<Vec<Source>> {
    let unknown = |choices| Error::value(format!("the format is not known: {choices}"));
    let options = transcript::Options {
        format: format.map(str::parse).transpose().map_err(unknown)?,
        reference_field: fields.reference,
        hypothesis_fields: fields.hypotheses,
        id_field: fields.id,
        group_field: fields.group,
    };
    on_pool(py, Some(1), |_| {
        let files = match hypotheses.as_deref() {
            None => transcript::read_columns(&reference, options),
            Some([]) => {
                let keys = keys.iter().map(String::as_str);
                transcript::read_for_keys(&reference, options, keys).map(|file| (file, Vec::new()))
            }
            Some(paths) => transcript::read_set(&reference, paths, options),
        };
        let (first, others) = files.map_err(advise)?;
        Ok([first].into_iter().chain(others).map(Source::from).collect())
    })
}

pub fn advise(error: trainyard_io::Error) -> Error {
    let advice = match error {
        trainyard_io::Error::AmbiguousFormat { .. } => {
            "Name it: format=\"kaldi\" if each line begins with an id, \"trn\" if it ends with one \
             in parentheses, or \"lines\" for bare sentences."
        }
        trainyard_io::Error::UnclearField { field, .. } => match field {
            Field::Reference => "Name the field with `ref_field`.",
            Field::Hypothesis => "Name the field with `hyp_field`.",
            Field::Id => "Name the field with `id_field`.",
            Field::Group => "Name the field with `group_by`.",
        },
        _ => return error.into(),
    };
    Error::value(format!("{error}\n{advice}"))
}
