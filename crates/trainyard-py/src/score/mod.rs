//! `trainyard._core.score`: the evaluation behind `trainyard.Report`.

mod breakdowns;
pub mod effort;
mod evaluate;
mod source;
mod text;
pub mod texts;

use std::io::{self, Write};
use std::path::PathBuf;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use trainyard_io::Output;
use trainyard_score::{Counts, Interface, Op, Stop, System, Tally, Transcript, Utterance, View};
use trainyard_speech::write_counts;

use self::effort::{by_size, on_pool};
use self::evaluate::{Evaluated, Settings, evaluate};
use self::source::Source;
use crate::error::{Error, Result};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Evaluation>()?;
    module.add_class::<Source>()?;
    module.add_function(wrap_pyfunction!(text::normalize, module)?)?;
    module.add_function(wrap_pyfunction!(text::read_spellings, module)?)?;
    module.add_function(wrap_pyfunction!(breakdowns::names, module)?)?;
    module.add_function(wrap_pyfunction!(breakdowns::read_groups, module)?)?;
    module.add_function(wrap_pyfunction!(breakdowns::read_keywords, module)?)?;
    module.add_function(wrap_pyfunction!(source::read, module)?)
}

/// The fields of Python's `Counts`.
type CountFields = (Option<f64>, u64, u64, u64, u64, u64, u64);
/// Those, and what Python's `Totals` adds to them.
type TotalFields = (CountFields, (u64, u64, Option<f64>, Option<f64>, Option<f64>));
type Tokens<'a, T> = (T, Option<&'a str>, Option<&'a str>);
type ComparisonFields = (usize, usize, usize, usize, f64, f64, f64, (f64, f64), f64, f64);

/// Scored systems. Methods take a system's position.
#[pyclass(frozen, module = "trainyard._core.score")]
struct Evaluation {
    evaluated: Evaluated,
    /// The files that were read, which nothing may be saved over.
    inputs: Vec<PathBuf>,
    view: View,
    n_jobs: Option<isize>,
}

#[pymethods]
impl Evaluation {
    #[new]
    fn new(
        py: Python,
        reference: Py<Source>,
        systems: Vec<Py<Source>>,
        settings: Settings,
    ) -> Result<Self> {
        let sources = systems.iter().chain([&reference]).chain(settings.breakdowns.sources());
        let files = sources.filter_map(|source| source.get().file());
        let inputs = files.map(|file| file.path().to_owned()).collect();
        let evaluated = evaluate(py, reference, systems, &settings)?;
        Ok(Self { evaluated, inputs, view: settings.view(), n_jobs: settings.n_jobs })
    }

    /// The rules, the normaliser and all else that decided the counts, in one line.
    fn method(&self) -> Result<String> {
        Ok(self.system(0)?.report().method().to_string())
    }

    fn totals(&self, system: usize) -> Result<TotalFields> {
        Ok(total_fields(self.system(system)?.report().tally()))
    }

    fn interval(&self, py: Python, system: usize) -> Result<Option<(f64, f64)>> {
        let system = self.system(system)?;
        let interval = on_pool(py, self.n_jobs, |stop| Ok(system.interval_until(stop)?))?;
        Ok(interval.map(|interval| (interval.low, interval.high)))
    }

    fn comparison(&self, py: Python, system: usize) -> Result<Option<ComparisonFields>> {
        let (evaluation, system) = (self.evaluated.borrow_dependent(), self.system(system)?);
        let test = on_pool(py, self.n_jobs, |stop| Ok(evaluation.comparison_until(system, stop)?))?;
        Ok(test.map(|test| {
            (
                test.utterances,
                test.better,
                test.worse,
                test.blocks,
                test.first_error_rate,
                test.second_error_rate,
                test.difference,
                (test.interval.low, test.interval.high),
                test.probability_of_improvement,
                test.p_value,
            )
        }))
    }

    fn groups(&self, py: Python, system: usize) -> Result<Vec<(&str, TotalFields)>> {
        let (groups, system) = (self.evaluated.borrow_dependent().groups(), self.system(system)?);
        let tallies = py.detach(|| groups.map(|groups| groups.tallies(system.report())));
        Ok(tallies.into_iter().flatten().map(|(name, tally)| (name, total_fields(tally))).collect())
    }

    /// The counts of the keywords, and of the other tokens.
    fn keywords(&self, py: Python, system: usize) -> Result<Option<(CountFields, CountFields)>> {
        let (keywords, system) =
            (self.evaluated.borrow_dependent().keywords(), self.system(system)?);
        let counts = py.detach(|| keywords.map(|keywords| keywords.counts(system.report())));
        Ok(counts.map(|counts| (count_fields(counts.keywords), count_fields(counts.others))))
    }

    /// The ids of the missing hypotheses, and of the extra ones.
    fn unpaired(&self, system: usize) -> Result<(Vec<&str>, Vec<&str>)> {
        let report = self.system(system)?.report();
        Ok((ids(report.missing()), ids(report.extra())))
    }

    /// What seems to have been overlooked, in sentences. That may take scoring it all again.
    fn notes(&self, py: Python) -> Result<Vec<String>> {
        let inputs = self.evaluated.borrow_owner();
        let size = Source::size_of(inputs.systems.iter().chain([&inputs.reference]).map(Py::get));
        by_size(py, size, self.n_jobs, |stop| {
            let notes = self.evaluated.borrow_dependent().notes(Interface::Python, stop);
            stop.check()?;
            Ok(notes)
        })
    }

    fn speakers(&self, py: Python, system: usize) -> Result<Vec<(&str, TotalFields)>> {
        let system = self.system(system)?;
        let tallies = py.detach(|| self.evaluated.borrow_dependent().speakers(system));
        Ok(tallies.into_iter().map(|(name, tally)| (name, total_fields(tally))).collect())
    }

    fn commonest(&self, py: Python, system: usize, op: &str) -> Result<Vec<Tokens<'_, u64>>> {
        let errors = [Op::Substitution, Op::Deletion, Op::Insertion];
        let Some(op) = errors.into_iter().find(|error| error.name() == op) else {
            let choices = errors.map(Op::name).join(", ");
            return Err(Error::value(format!(
                "there is no error called {op:?}; choose from {choices}"
            )));
        };
        let report = self.system(system)?.report();
        let confusions = py.detach(|| report.commonest(op));
        Ok(confusions.iter().map(|one| (one.count, one.reference, one.hypothesis)).collect())
    }

    /// An utterance's counts, and its position, id, reference and hypothesis.
    fn utterance(
        &self,
        system: usize,
        index: usize,
    ) -> Result<(CountFields, usize, &str, &str, &str)> {
        let Utterance { index, id, alignment, .. } = self.scored(system, index)?;
        let counts = count_fields(alignment.counts());
        Ok((counts, *index, id.unwrap_or_default(), alignment.reference(), alignment.hypothesis()))
    }

    fn steps(&self, system: usize, index: usize) -> Result<Vec<Tokens<'_, &'static str>>> {
        let pairs = self.scored(system, index)?.alignment.pairs();
        Ok(pairs.map(|pair| (pair.op.name(), pair.reference, pair.hypothesis)).collect())
    }

    fn text(&self, py: Python) -> Result<String> {
        let evaluation = self.evaluated.borrow_dependent();
        self.render(py, self.view.interval, |out| evaluation.write_text(out, &self.view))
    }

    fn json(&self, py: Python) -> Result<String> {
        self.render(py, true, |out| self.evaluated.borrow_dependent().write_json(out, &self.view))
    }

    fn html(&self, py: Python) -> Result<String> {
        self.render(py, true, |out| self.evaluated.borrow_dependent().write_html(out, &self.view))
    }

    fn save_csv(&self, py: Python, path: PathBuf) -> Result<()> {
        trainyard_io::check_not_replacing(&path, &self.inputs)?;
        let evaluation = self.evaluated.borrow_dependent();
        on_pool(py, self.n_jobs, |_| Ok(write_counts(evaluation, Output::create(&path)?)?))
    }

    /// Writes the whole page or nothing.
    fn save_html(&self, py: Python, path: PathBuf) -> Result<()> {
        trainyard_io::check_not_replacing(&path, &self.inputs)?;
        let page = self.html(py)?;
        py.detach(|| {
            let mut output = Output::create(&path)?;
            output.write_all(page.as_bytes())?;
            Ok(output.commit()?)
        })
    }
}

impl Evaluation {
    fn system(&self, system: usize) -> Result<&System<'_>> {
        let systems = self.evaluated.borrow_dependent().systems();
        Ok(systems.get(system).ok_or_else(|| PyIndexError::new_err("there is no such system"))?)
    }

    fn scored(&self, system: usize, index: usize) -> Result<&Utterance<'_>> {
        let found = self.system(system)?.report().utterances().get(index);
        Ok(found.ok_or_else(|| PyIndexError::new_err("there is no such utterance"))?)
    }

    fn render(
        &self,
        py: Python,
        has_intervals: bool,
        write: impl FnOnce(&mut Buffer) -> io::Result<()> + Send,
    ) -> Result<String> {
        on_pool(py, self.n_jobs, |stop| {
            let evaluation = self.evaluated.borrow_dependent();
            if has_intervals || evaluation.systems().len() > 1 {
                for system in evaluation.systems() {
                    system.interval_until(stop)?;
                    evaluation.comparison_until(system, stop)?;
                }
            }
            let mut buffer = Buffer { bytes: Vec::new(), stop };
            write(&mut buffer)?;
            Ok(String::from_utf8(buffer.bytes)?)
        })
    }
}

/// Memory that takes no more once the caller has lost patience.
struct Buffer<'a> {
    bytes: Vec<u8>,
    stop: Stop<'a>,
}

impl Write for Buffer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stop.check().map_err(io::Error::other)?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn ids<'a>(transcripts: &[Transcript<'a>]) -> Vec<&'a str> {
    transcripts.iter().map(|one| one.id).collect()
}

fn count_fields(counts: Counts) -> CountFields {
    let Counts { hits, substitutions, deletions, insertions } = counts;
    let (rate, errors, length) = (counts.error_rate(), counts.errors(), counts.reference_length());
    (rate, errors, length, hits, substitutions, deletions, insertions)
}

fn total_fields(tally: Tally) -> TotalFields {
    let counts = tally.counts();
    let added = (
        tally.utterances(),
        tally.wrong_utterances(),
        tally.sentence_error_rate(),
        counts.match_error_rate(),
        counts.word_information_lost(),
    );
    (count_fields(counts), added)
}
