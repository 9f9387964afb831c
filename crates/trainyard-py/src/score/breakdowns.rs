//! The keywords of `trainyard.score` that name the systems and divide their totals.

use std::path::PathBuf;

use pyo3::prelude::*;
use trainyard_io::transcript;
use trainyard_score::{Evaluation, Groups, Keywords, Scorer, Syntax};
use trainyard_speech::system_names;

use super::effort::on_pool;
use super::evaluate::place;
use super::source::{Source, advise};
use crate::error::Result;

/// What `_scoring_breakdowns.breakdowns` returns.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Breakdowns {
    pub names: Vec<String>,
    /// Its texts are the groups' names.
    groups: Option<Py<Source>>,
    keywords: Option<Py<Source>>,
    /// Whether each text of `keywords` is a list with a keyword on each line. If not, it is a
    /// keyword or, after an id, a list with spaces between them.
    are_lines: bool,
}

impl Breakdowns {
    pub fn sources(&self) -> impl Iterator<Item = &Py<Source>> {
        self.groups.iter().chain(&self.keywords)
    }

    pub fn apply<'a>(
        &self,
        mut evaluation: Evaluation<'a>,
        scorer: &Scorer,
        reference: &Source,
    ) -> Result<Evaluation<'a>> {
        let scorer = scorer.with_syntax(reference.syntax(), Syntax::Plain);
        let references = reference.transcripts();
        if let Some(map) = self.groups.as_ref().map(Py::get) {
            let groups = if map.has_ids() {
                Groups::by_id(&scorer, references.clone(), map.transcripts())
            } else {
                Ok(Groups::new(map.texts()))
            };
            evaluation =
                evaluation.with_groups(groups.map_err(|error| place(error, reference, map))?)?;
        }
        if let Some(lists) = self.keywords.as_ref().map(Py::get) {
            let entries = lists.transcripts();
            let keywords = match (lists.has_ids(), self.are_lines) {
                (true, true) => Keywords::by_id(&scorer, references, entries, str::lines),
                (true, false) => {
                    Keywords::by_id(&scorer, references, entries, str::split_whitespace)
                }
                (false, true) => Ok(Keywords::for_each(&scorer, lists.texts().map(str::lines))),
                (false, false) => Ok(Keywords::shared(&scorer, lists.texts())),
            };
            let keywords = keywords.map_err(|error| place(error, reference, lists))?;
            evaluation = evaluation.with_keywords(keywords)?;
        }
        Ok(evaluation)
    }
}

/// A short name for each system.
#[pyfunction]
pub fn names(reference: &Source, systems: Vec<Py<Source>>) -> Vec<String> {
    let files: Option<Vec<_>> = systems.iter().map(|system| system.get().file()).collect();
    match (reference.file(), files) {
        (Some(reference), Some(files)) => system_names(reference, &files),
        _ => systems.iter().map(|system| system.get().name.clone()).collect(),
    }
}

#[pyfunction]
pub fn read_groups(py: Python, path: PathBuf, field: Option<&str>) -> Result<Source> {
    on_pool(py, Some(1), |_| Ok(transcript::read_groups(&path, field).map_err(advise)?.into()))
}

#[pyfunction]
pub fn read_keywords(py: Python, path: PathBuf, reference: &Source) -> Result<Source> {
    let ids = reference.transcripts().map(|one| one.id).filter(|_| reference.has_ids());
    py.detach(|| Ok(transcript::read_keywords(&path, ids)?.into()))
}
