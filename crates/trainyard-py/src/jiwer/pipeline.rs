//! Applies a transform: its own classes as steps in Rust, and any other callable in Python.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyType};
use trainyard_score::jiwer::{Replacement, Sentences, Step};
use trainyard_score::{Side, Stop, Unit};

use crate::error::{Error, Result};
use crate::score::texts::{borrow, borrow_all};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Compose,
    Words,
    Letters,
    MultipleSpaces,
    Strip,
    Contractions,
    NonWords,
    EmptyStrings,
    SingleSentence,
    Remove,
}

const CLASSES: [(&str, Kind); 12] = [
    ("Compose", Kind::Compose),
    ("ReduceToListOfListOfWords", Kind::Words),
    ("Strip", Kind::Strip),
    ("RemoveMultipleSpaces", Kind::MultipleSpaces),
    ("ReduceToListOfListOfChars", Kind::Letters),
    ("ExpandCommonEnglishContractions", Kind::Contractions),
    ("RemoveKaldiNonWords", Kind::NonWords),
    ("RemoveEmptyStrings", Kind::EmptyStrings),
    ("ReduceToSingleSentence", Kind::SingleSentence),
    ("BaseRemoveTransform", Kind::Remove),
    ("RemovePunctuation", Kind::Remove),
    ("RemoveWhiteSpace", Kind::Remove),
];

/// The kind of one of our own transforms. A subclass has none, since it may behave otherwise.
fn kind_of(class: &Bound<PyType>) -> Result<Option<Kind>> {
    static KNOWN: PyOnceLock<Vec<(Py<PyAny>, Kind)>> = PyOnceLock::new();
    let known = KNOWN.get_or_try_init(class.py(), || {
        let module = class.py().import("trainyard.jiwer.transforms")?;
        let find = |&(name, kind)| Ok((module.getattr(name)?.unbind(), kind));
        CLASSES.iter().map(find).collect::<PyResult<_>>()
    })?;
    Ok(known.iter().find(|(known, _)| known.is(class)).map(|&(_, kind)| kind))
}

/// What a class does with the settings of `transform`, if it is one step in Rust.
pub fn step_of(class: &Bound<PyType>, transform: &Bound<PyAny>) -> Result<Option<Step>> {
    Ok(Some(match kind_of(class)? {
        Some(Kind::MultipleSpaces) => Step::RemoveMultipleSpaces,
        Some(Kind::Strip) => Step::Strip,
        Some(Kind::Contractions) => Step::ExpandCommonEnglishContractions,
        Some(Kind::NonWords) => Step::RemoveKaldiNonWords,
        Some(Kind::EmptyStrings) => Step::RemoveEmptyStrings,
        Some(Kind::SingleSentence) => {
            Step::ReduceToSingleSentence(transform.getattr("word_delimiter")?.extract()?)
        }
        Some(Kind::Remove) => {
            let tokens = transform.getattr("tokens_to_remove")?.try_iter()?;
            let tokens = tokens.map(|token| borrow(token?, format_args!("a token to remove")));
            let with: String = transform.getattr("replace_token")?.extract()?;
            Step::Replace(Replacement::new(&tokens.collect::<Result<Vec<_>>>()?, &with))
        }
        Some(Kind::Compose | Kind::Words | Kind::Letters) | None => return Ok(None),
    }))
}

fn unit_of(transform: &Bound<PyAny>) -> Result<Option<Unit>> {
    Ok(match kind_of(&transform.get_type())? {
        Some(Kind::Letters) => Some(Unit::Char),
        Some(Kind::Words) => {
            let delimiter = transform.getattr(intern!(transform.py(), "word_delimiter"))?;
            delimiter.extract().is_ok_and(|text: &str| text == " ").then_some(Unit::Word)
        }
        _ => None,
    })
}

/// A transform, with as much of its end as Rust can do.
pub struct Pipeline<'py> {
    parts: Bound<'py, PyList>,
    /// The last parts: the steps, and the reduction to tokens after them.
    tail: Option<(Vec<Step>, Unit)>,
}

impl<'py> Pipeline<'py> {
    /// Users may change a `Compose` between calls, so it is read anew for each.
    pub fn of(transform: &Bound<'py, PyAny>) -> Result<Self> {
        let py = transform.py();
        let listed = match kind_of(&transform.get_type())? {
            Some(Kind::Compose) => transform.getattr(intern!(py, "transforms"))?.cast_into().ok(),
            _ => None,
        };
        let parts: Bound<PyList> = listed.map_or_else(|| PyList::new(py, [transform]), Ok)?;
        let mut from_end = parts.iter().rev();
        let Some(unit) = from_end.next().map_or(Ok(None), |last| unit_of(&last))? else {
            return Ok(Self { parts, tail: None });
        };
        let mut steps = Vec::new();
        while let Some(part) = from_end.next()
            && let Some(step) = step_of(&part.get_type(), &part)?
        {
            steps.push(step);
        }
        steps.reverse();
        Ok(Self { parts, tail: Some((steps, unit)) })
    }

    pub fn apply(&self, input: &Bound<'py, PyAny>, side: Side) -> Result<Input> {
        let in_rust = self.tail.as_ref().map_or(0, |(steps, _)| steps.len() + 1);
        let in_python = self.parts.len().saturating_sub(in_rust);
        let mut value = input.clone();
        if input.is_instance_of::<PyString>() {
            if let (0, Some((steps, unit))) = (in_python, &self.tail) {
                let texts = vec![borrow(value, format_args!("{side}"))?];
                return Ok(Input::Texts { texts, steps: steps.clone(), unit: *unit });
            }
            value = PyList::new(input.py(), [input])?.into_any();
        }
        for (index, part) in self.parts.iter().enumerate() {
            if index == in_python
                && let (Some((steps, unit)), Ok(list)) = (&self.tail, value.cast::<PyList>())
            {
                let texts = borrow_all(list, format_args!("{side}"))?;
                return Ok(Input::Texts { texts, steps: steps.clone(), unit: *unit });
            }
            value = part.call1((value,))?;
        }
        tokens(&value, side).map(Input::Tokens)
    }
}

fn tokens(value: &Bound<PyAny>, side: Side) -> Result<Vec<Vec<PyBackedStr>>> {
    let misshapen = || {
        Error::value(format!(
            "the {side} transform must give a list of lists of strings; end it with \
             ReduceToListOfListOfWords or ReduceToListOfListOfChars"
        ))
    };
    let sentence = |(index, tokens): (usize, Bound<PyAny>)| match tokens.cast::<PyList>() {
        Ok(tokens) if tokens.iter().all(|token| token.is_instance_of::<PyString>()) => {
            borrow_all(tokens, format_args!("{side}[{index}]"))
        }
        _ => Err(misshapen()),
    };
    value.cast::<PyList>().map_err(|_| misshapen())?.iter().enumerate().map(sentence).collect()
}

/// One side of a corpus, after all that Python had to do.
pub enum Input {
    Texts { texts: Vec<PyBackedStr>, steps: Vec<Step>, unit: Unit },
    Tokens(Vec<Vec<PyBackedStr>>),
}

impl Input {
    pub fn sentences(&self, stop: Stop) -> Result<Sentences<'_>> {
        Ok(match self {
            Self::Texts { texts, steps, unit: Unit::Char } => {
                Sentences::letters(strs(texts), steps, stop)?
            }
            Self::Texts { texts, steps, .. } => Sentences::words(strs(texts), steps, stop)?,
            Self::Tokens(lists) => {
                Sentences::from_tokens(lists.iter().map(|list| strs(list).collect()).collect())
            }
        })
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Texts { texts, .. } => strs(texts).map(str::len).sum(),
            Self::Tokens(lists) => lists.iter().map(Vec::len).sum(),
        }
    }
}

pub fn strs(texts: &[PyBackedStr]) -> impl Iterator<Item = &str> {
    texts.iter().map(|text| &**text)
}
