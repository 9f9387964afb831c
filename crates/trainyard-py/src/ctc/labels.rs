//! A decoder's tokens and options from Python's objects, and its errors in Python's terms.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};
use trainyard_ctc::{Error as CtcError, ScoreKind, WordBoundary};
use trainyard_io::vocabulary::Listing;
use trainyard_speech::Error as SpeechError;

use crate::arrays::whole;
use crate::error::{Error, Result};

/// Reads a path, a mapping from tokens to ids, or tokens in order.
pub fn listing(labels: &Bound<PyAny>, language: Option<&str>) -> Result<Listing> {
    if labels.is_instance_of::<PyString>() || labels.hasattr("__fspath__")? {
        let listing = Listing::read(labels.extract::<PathBuf>()?, language);
        return listing.map_err(|error| advise(error.into(), ""));
    }
    if language.is_some() {
        return Err(Error::value("language is only for a vocabulary file"));
    }
    if let Ok(ids) = labels.cast::<PyMapping>() {
        let entry = |item: Bound<PyAny>| {
            Ok((token(&item.get_item(0)?)?, whole(&item.get_item(1)?, "a token's id")?))
        };
        let ids: Vec<_> = ids.items()?.iter().map(entry).collect::<Result<_>>()?;
        return Ok(Listing::from_ids("labels", ids)?);
    }
    if labels.hasattr("isdisjoint")? {
        return Err(Error::wrong_type("labels must be in order of id, and a set has no order"));
    }
    let tokens: Vec<_> = labels.try_iter()?.map(|item| token(&item?)).collect::<Result<_>>()?;
    Ok(tokens.into())
}

fn token(token: &Bound<PyAny>) -> Result<String> {
    let refuse = |_| Error::wrong_type(format!("a token must be a str, not {token:?}"));
    Ok(token.cast::<PyString>().map_err(refuse)?.to_str()?.to_owned())
}

pub fn boundary(words: &Bound<PyAny>) -> Result<WordBoundary> {
    let Ok(name) = words.cast::<PyString>() else {
        return Ok(WordBoundary::Separator(whole(words, "words")?));
    };
    match name.to_str()? {
        "pieces" => Ok(WordBoundary::Pieces),
        "wordpieces" => Ok(WordBoundary::WordPieces),
        "tokens" => Ok(WordBoundary::EveryToken),
        "none" => Ok(WordBoundary::Unmarked),
        _ => Err(Error::value(format!(
            "words must be an id, 'pieces', 'wordpieces', 'tokens' or 'none', not {words:?}"
        ))),
    }
}

pub fn kind(name: &str) -> Result<ScoreKind> {
    match name {
        "logits" => Ok(ScoreKind::Logits),
        "log_probabilities" => Ok(ScoreKind::LogProbabilities),
        "probabilities" => Ok(ScoreKind::Probabilities),
        _ => Err(Error::value(format!(
            "kind must be 'logits', 'log_probabilities' or 'probabilities', not '{name}'"
        ))),
    }
}

/// Puts `place` before an error, and after it the argument that would get past it.
pub fn advise(error: SpeechError, place: &str) -> Error {
    let advice = match error.root() {
        SpeechError::Ctc(CtcError::UnclearBlank { .. }) => "; give its id as blank=",
        SpeechError::Ctc(CtcError::UnclearSeparator { .. }) => "; give its id as words=",
        SpeechError::Ctc(CtcError::LooksLikeProbabilities) => {
            "; give the decoder kind='probabilities' if they are, or else kind='logits'"
        }
        SpeechError::Io(trainyard_io::Error::UnclearLanguage { .. }) => "; name it as language=",
        SpeechError::Io(_) => return error.into(),
        SpeechError::TooFewTokens { tokens, classes, blanks } => {
            let advice = match blanks.first() {
                Some((id, name)) => format!(
                    "; if {name:?} is the blank and the last classes are unused, pass blank={id}"
                ),
                None if *classes == tokens + 1 => {
                    format!("; if what it lacks is a blank that comes last, pass blank={tokens}")
                }
                None => String::new(),
            };
            return Error::value(format!("the vocabulary: {error}{advice}"));
        }
        SpeechError::UnlistedClass { .. } => "; list it, or give its id as blank= if it is that",
        _ => "",
    };
    Error::value(format!("{place}{error}{advice}"))
}
