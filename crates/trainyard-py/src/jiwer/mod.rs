//! `trainyard._core.jiwer`: what `trainyard.jiwer` computes.

mod pipeline;

use foldhash::HashMap;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyType};
use pyo3::{IntoPyObjectExt, intern};
use trainyard_score::jiwer::{Chunk, Corpus, Rates};
use trainyard_score::{Counts, Op, Side, Stop};

use self::pipeline::{Input, Pipeline, step_of, strs};
use crate::error::{Error, Result};
use crate::score::effort::{Size, by_size, on_pool};
use crate::score::texts::borrow_all;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Pairs>()?;
    module.add_function(wrap_pyfunction!(measure, module)?)?;
    module.add_function(wrap_pyfunction!(rewrite, module)?)
}

type Object<'py> = Bound<'py, PyAny>;
/// The fields of an `AlignmentChunk`.
type ChunkFields<'py> = (&'py Bound<'py, PyString>, usize, usize, usize, usize);

/// References and hypotheses under their transforms. Tokens and chunks wait to be asked for.
#[pyclass(frozen, module = "trainyard._core.jiwer")]
struct Pairs([Input; 2]);

#[pymethods]
impl Pairs {
    #[new]
    fn new<'py>(
        reference: &Object<'py>,
        hypothesis: &Object<'py>,
        reference_transform: &Object<'py>,
        hypothesis_transform: &Object<'py>,
    ) -> Result<Self> {
        let mut pipeline = Pipeline::of(reference_transform)?;
        let references = pipeline.apply(reference, Side::Reference)?;
        if !hypothesis_transform.is(reference_transform) {
            pipeline = Pipeline::of(hypothesis_transform)?;
        }
        Ok(Self([references, pipeline.apply(hypothesis, Side::Hypothesis)?]))
    }

    /// The WER, MER, WIL and WIP, and the hits, substitutions, insertions and deletions.
    fn measures<'py>(&self, py: Python<'py>) -> Result<(Vec<Object<'py>>, [u64; 4])> {
        let counts = self.run(py, |corpus, stop| Ok(corpus.counts(stop)?))?;
        let rates = ["wer", "mer", "wil", "wip"].into_iter().map(|name| rate(py, name, counts));
        let Counts { hits, substitutions, insertions, deletions } = counts;
        Ok((rates.collect::<Result<_>>()?, [hits, substitutions, insertions, deletions]))
    }

    fn tokens<'py>(&self, py: Python<'py>, of_hypotheses: bool) -> Result<Bound<'py, PyList>> {
        let sentences = py.detach(|| self.0[usize::from(of_hypotheses)].sentences(Stop::NEVER))?;
        let lists = PyList::empty(py);
        // A corpus has few distinct tokens, so sharing their strings saves time and memory.
        let mut strings = HashMap::default();
        for tokens in sentences.tokens() {
            py.check_signals()?;
            let list = PyList::empty(py);
            for token in tokens {
                list.append(&*strings.entry(token).or_insert_with(|| PyString::new(py, token)))?;
            }
            lists.append(list)?;
        }
        Ok(lists)
    }

    fn chunks<'py>(&self, py: Python<'py>) -> Result<Vec<Vec<ChunkFields<'py>>>> {
        let fields = |Chunk { op, reference, hypothesis }| {
            let kind = match op {
                Op::Substitution => intern!(py, "substitute"),
                Op::Deletion => intern!(py, "delete"),
                Op::Insertion => intern!(py, "insert"),
                _ => intern!(py, "equal"),
            };
            (kind, reference.start, reference.end, hypothesis.start, hypothesis.end)
        };
        let alignments = self.run(py, |corpus, stop| Ok(corpus.chunks(stop)?))?;
        Ok(alignments.into_iter().map(|chunks| chunks.into_iter().map(fields).collect()).collect())
    }
}

impl Pairs {
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Corpus, Stop) -> Result<T> + Send,
    ) -> Result<T> {
        let [references, hypotheses] = &self.0;
        let corpus = |stop: Stop| -> Result<_> {
            Ok(Corpus::new(references.sentences(stop)?, hypotheses.sentences(stop)?)?)
        };
        if Size::of([references.bytes(), hypotheses.bytes()]).is_large() {
            return on_pool(py, None, |stop| work(&corpus(stop)?, stop));
        }
        // Steps can join and lengthen texts, so the size that counts is known only after them.
        let corpus = corpus(Stop::NEVER)?;
        by_size(py, Size::of(corpus.lengths()), None, |stop| work(&corpus, stop))
    }
}

/// One of `wer`, `mer`, `wil` and `wip`.
#[pyfunction]
fn measure<'py>(
    name: &str,
    reference: &Object<'py>,
    hypothesis: &Object<'py>,
    reference_transform: &Object<'py>,
    hypothesis_transform: &Object<'py>,
) -> Result<Object<'py>> {
    let pairs = Pairs::new(reference, hypothesis, reference_transform, hypothesis_transform)?;
    let counts = pairs.run(reference.py(), |corpus, stop| {
        Ok(if name == "wer" { corpus.totals(stop)? } else { corpus.counts(stop)? })
    })?;
    rate(reference.py(), name, counts)
}

/// Where a formula would divide by zero, jiwer gives an `int`.
fn rate<'py>(py: Python<'py>, name: &str, counts: Counts) -> Result<Object<'py>> {
    let rates = Rates::of(counts);
    let no_reference = counts.reference_length() == 0;
    let no_side = no_reference || counts.hypothesis_length() == 0;
    let (value, is_int) = match name {
        "wer" => (rates.wer, no_reference),
        "mer" => (rates.mer, no_reference),
        "wil" => (rates.wil, no_side),
        "wip" => (rates.wip, no_side),
        _ => return Err(Error::value(format!("there is no measure called {name:?}"))),
    };
    Ok(if is_int { (value as u64).into_bound_py_any(py)? } else { value.into_bound_py_any(py)? })
}

/// The texts after what the class `kind` does, with the settings of `transform`.
#[pyfunction]
fn rewrite<'py>(
    kind: &Bound<'py, PyType>,
    transform: &Object<'py>,
    texts: &Bound<'py, PyList>,
) -> Result<Bound<'py, PyList>> {
    let py = kind.py();
    let Some(step) = step_of(kind, transform)? else {
        return Err(Error::wrong_type(format!("{kind} does not rewrite text")));
    };
    let texts = borrow_all(texts, format_args!("input"))?;
    let size = Size::of(strs(&texts).map(str::len));
    let rewritten = by_size(py, size, Some(1), |stop| Ok(step.apply(strs(&texts), stop)?))?;
    Ok(PyList::new(py, rewritten)?)
}
