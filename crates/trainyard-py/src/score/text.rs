//! The keywords that say how text is rewritten and compared.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyList;
use trainyard_score::{Options, Scorer};
use trainyard_speech::SpellingsFile;

use super::effort::{Size, by_size};
use super::texts;
use crate::error::Result;

/// What `_normalizing.text_settings` returns.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TextSettings {
    unit: String,
    normalize: String,
    spellings: Option<Vec<(String, String)>>,
    merge_compounds: bool,
    ignore_spaces: bool,
    ignore_case: bool,
}

impl TextSettings {
    /// A scorer with these settings, and the rest of its options from `others`.
    pub fn scorer(&self, others: Options) -> Result<Scorer> {
        let Self { merge_compounds, ignore_spaces, ignore_case, .. } = *self;
        let (unit, normalize) = (self.unit.parse()?, self.normalize.parse()?);
        let options =
            Options { unit, normalize, merge_compounds, ignore_spaces, ignore_case, ..others };
        options.check()?;
        let scorer = Scorer::new(options);
        match &self.spellings {
            Some(pairs) => Ok(scorer.with_spellings(pairs.iter().map(|(word, new)| (word, new)))?),
            None => Ok(scorer),
        }
    }
}

/// The pairs of a file. They are tried with the settings here, where their lines are known.
#[pyfunction]
pub fn read_spellings(
    py: Python,
    path: PathBuf,
    settings: TextSettings,
) -> Result<Vec<(String, String)>> {
    py.detach(|| {
        let file = SpellingsFile::read(&path)?;
        file.apply(settings.scorer(Options::default())?)?;
        Ok(file.pairs().to_vec())
    })
}

/// Each text as it would be compared.
#[pyfunction]
pub fn normalize(py: Python, texts: &Bound<PyList>, settings: TextSettings) -> Result<Vec<String>> {
    let scorer = settings.scorer(Options::default())?;
    let texts = texts::borrow_all(texts, format_args!("texts"))?;
    by_size(py, Size::of(texts.iter().map(|text| text.len())), Some(1), |stop| {
        let normalized = texts.iter().map(|text| {
            stop.check()?;
            Ok(scorer.normalize(text).into_owned())
        });
        normalized.collect()
    })
}
