//! The Rust side of `trainyard.kaldi.Corpus`.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use trainyard_ctc::{Vocabulary, VocabularyOptions};
use trainyard_seq::Normalize;
use trainyard_speech::{self as speech, Corpus, CorpusOptions, Statistics, Targets};

use super::kaldi::lock;
use crate::arrays::whole;
use crate::ctc::labels;
use crate::error::{Error, Result};
use crate::threads;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Folder>()
}

/// The arguments of `trainyard.kaldi.Corpus`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Arguments<'py> {
    folder: PathBuf,
    targets: Option<String>,
    vocabulary: Option<Bound<'py, PyAny>>,
    blank: Option<Bound<'py, PyAny>>,
    words: Option<Bound<'py, PyAny>>,
    alignments: Option<PathBuf>,
    cmvn: Option<Bound<'py, PyAny>>,
    variance: bool,
    skip_missing: bool,
    n_jobs: Option<isize>,
}

impl Arguments<'_> {
    fn targets(&self) -> Result<Targets> {
        let spells = self.vocabulary.is_some() || self.blank.is_some() || self.words.is_some();
        if spells && self.targets.as_deref() != Some("text") {
            return Err(Error::value(
                "vocabulary, blank and words are only for the targets 'text'",
            ));
        }
        match (self.targets.as_deref(), &self.alignments) {
            (Some("alignments"), None) => Ok(Targets::Alignments),
            (Some("alignments"), Some(path)) => Ok(Targets::AlignmentsIn(path.clone())),
            (_, Some(_)) => Err(Error::value("alignments is only for the targets 'alignments'")),
            (Some("characters"), _) => Ok(Targets::Characters),
            (Some("text"), _) => Ok(Targets::Text(self.vocabulary()?.into())),
            (None, _) => Ok(Targets::None),
            (Some(other), _) => Err(Error::value(format!(
                "targets must be 'characters', 'text', 'alignments' or None, not '{other}'"
            ))),
        }
    }

    fn vocabulary(&self) -> Result<Vocabulary> {
        let Some(tokens) = &self.vocabulary else {
            let advice = "'characters' makes one from the texts";
            return Err(Error::value(format!("the targets 'text' need a vocabulary; {advice}")));
        };
        let listing = labels::listing(tokens, None)?;
        let blank = self.blank.as_ref().map(|blank| whole(blank, "blank")).transpose()?;
        let boundary = self.words.as_ref().map(labels::boundary).transpose()?;
        let options = VocabularyOptions { blank: blank.or(listing.blank), boundary };
        let vocabulary = Vocabulary::with_options(listing.tokens, options);
        vocabulary.map_err(|error| labels::advise(error.into(), ""))
    }

    fn options(&self) -> Result<CorpusOptions> {
        let statistics = match &self.cmvn {
            Some(name) if name.eq("utterance")? => Statistics::Utterance,
            Some(path) if path.ne("speaker")? => Statistics::Global(path.extract()?),
            _ => Statistics::Speaker,
        };
        let normalize = if self.variance { Normalize::MeanAndVariance } else { Normalize::Mean };
        let normalize = self.cmvn.is_some().then_some(normalize);
        Ok(CorpusOptions { normalize, statistics, skip_missing: self.skip_missing })
    }
}

#[pyclass(frozen, module = "trainyard._core.feeding")]
struct Folder {
    /// It answers questions, and is never read.
    corpus: Corpus,
    /// A clone to read, and the process whose files that has open.
    reading: Mutex<(Corpus, u32)>,
}

impl Folder {
    fn of(corpus: Corpus) -> Self {
        Self { reading: (corpus.clone(), std::process::id()).into(), corpus }
    }

    fn checked(&self, index: usize) -> PyResult<usize> {
        let count = self.corpus.len();
        let error =
            || PyIndexError::new_err(format!("there is no utterance {index} among {count}"));
        (index < count).then_some(index).ok_or_else(error)
    }
}

#[pymethods]
impl Folder {
    #[new]
    fn new(py: Python, arguments: Arguments) -> Result<Self> {
        let (folder, targets, options) =
            (&arguments.folder, arguments.targets()?, arguments.options()?);
        threads::run(py, arguments.n_jobs, |stop| {
            let opened = Corpus::open_until(folder, targets, &options, &|| stop.is_set());
            opened.map(Self::of).map_err(|error| match error.root() {
                speech::Error::Unmatched { .. } => {
                    Error::value(format!("{error}; skip_missing=True leaves such utterances out"))
                }
                _ => error.into(),
            })
        })
    }

    /// The utterances for which `is_chosen` holds.
    fn select(&self, is_chosen: Vec<bool>) -> Self {
        Self::of(self.corpus.partition(|index, _| is_chosen.get(index) == Some(&true)).0)
    }

    fn ids(&self) -> Vec<&str> {
        (0..self.corpus.len()).map(|index| self.corpus.id(index)).collect()
    }

    fn speakers(&self) -> Vec<&str> {
        (0..self.corpus.len()).map(|index| self.corpus.speaker(index)).collect()
    }

    fn lengths<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.corpus.lengths().map(|frames| frames as i64))
    }

    fn width(&self) -> usize {
        self.corpus.width()
    }

    fn tokens(&self) -> Option<&[String]> {
        self.corpus.vocabulary().map(Vocabulary::tokens)
    }

    fn skipped(&self) -> Vec<&str> {
        self.corpus.skipped().iter().map(|(id, _)| id.as_str()).collect()
    }

    fn features<'py>(&self, py: Python<'py>, index: usize) -> Result<Bound<'py, PyArray2<f32>>> {
        let index = self.checked(index)?;
        let features = py.detach(|| {
            let ((corpus, owner), process) = (&mut *lock(&self.reading), std::process::id());
            if std::mem::replace(owner, process) != process {
                corpus.close_files();
            }
            corpus.features(index)
        });
        Ok(features?.into_pyarray(py))
    }

    fn targets<'py>(&self, py: Python<'py>, index: usize) -> Result<Bound<'py, PyArray1<i64>>> {
        let targets = self.corpus.targets(self.checked(index)?);
        Ok(PyArray1::from_iter(py, targets.map(|label| label as i64)))
    }
}
