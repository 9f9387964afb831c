//! Language models in files: opening, estimating, saving and measuring them.

use std::io::{self, Write};
use std::path::Path;

use trainyard_io::snapshot::{self, Kind};
use trainyard_io::{IntoInput, Lines, Output, Place, Position};
pub use trainyard_lm::{
    Bounds, EstimateOptions, Estimator, Model, Note, Perplexity, State, WordId,
};

use crate::{Error, Result};

/// How a model is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The text that other tools read.
    Arpa,
    /// Our own, which loads much faster.
    Snapshot,
}

impl Format {
    /// A snapshot if the name ends in `.snapshot`, with or without `.gz`, and otherwise ARPA.
    pub fn of(path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().to_string_lossy().to_lowercase();
        if name.trim_end_matches(".gz").ends_with(".snapshot") {
            Self::Snapshot
        } else {
            Self::Arpa
        }
    }

    /// Writes a model to any stream.
    pub fn write(self, model: &Model, writer: impl Write) -> io::Result<()> {
        match self {
            Self::Arpa => model.write_arpa(writer),
            Self::Snapshot => {
                let (kind, length) = (Kind::LANGUAGE_MODEL, model.image_bytes());
                snapshot::write_with(writer, kind, length, |payload| model.write_image(payload))
            }
        }
    }
}

/// Opens a model: an ARPA file or a snapshot, plain or gzipped. Also says what was odd about it.
pub fn load(input: impl IntoInput) -> Result<(Model, Vec<Note>)> {
    let mut input = input.into_input()?;
    let path = input.path().to_owned();
    let loaded = if snapshot::is_snapshot(&mut input)? {
        let read = |payload: &mut dyn io::Read, length| Model::read_image(payload, length);
        snapshot::read_with(input, Kind::LANGUAGE_MODEL, read)?.map(|model| (model, Vec::new()))
    } else {
        Model::read_arpa(input.into_text())
    };
    loaded.map_err(|error| match error {
        trainyard_lm::Error::Line { line, cause } => placed(*cause, &path, Position::Line(line)),
        cause => placed(cause, &path, Position::File),
    })
}

/// Writes a model, and puts the file in place.
pub fn save(model: &Model, mut output: Output, format: Format) -> Result<()> {
    let written = format.write(model, &mut output);
    written.map_err(|cause| placed(cause.into(), output.path(), Position::File))?;
    Ok(output.commit()?)
}

/// Estimates a model from text files that have a sentence on each line.
pub fn estimate(
    texts: impl IntoIterator<Item: IntoInput>,
    options: EstimateOptions,
) -> Result<(Model, Vec<Note>)> {
    let mut estimator = Estimator::new(options)?;
    for text in texts {
        for_each_sentence(text, |sentence| estimator.add(sentence))?;
    }
    Ok(estimator.finish()?)
}

/// How well a model predicts a text file that has a sentence on each line.
pub fn perplexity(model: &Model, text: impl IntoInput) -> Result<Perplexity> {
    let text = text.into_input()?;
    let (path, mut perplexity) = (text.path().to_owned(), Perplexity::default());
    for_each_sentence(text, |sentence| perplexity.add(model, sentence))?;
    perplexity.checked().map_err(|cause| placed(cause, &path, Position::File))
}

fn for_each_sentence(
    text: impl IntoInput,
    mut take: impl FnMut(&str) -> trainyard_lm::Result<()>,
) -> Result<()> {
    let mut text = text.into_input()?;
    let path = text.path().to_owned();
    if snapshot::is_snapshot(&mut text)? {
        return Err(Error::ModelAsText.in_file(&path));
    }
    let mut lines = Lines::open(text)?;
    while let Some((number, line)) = lines.next()? {
        if line.trim_ascii() == "\\data\\" {
            return Err(Error::ModelAsText.in_file(&path));
        }
        take(line).map_err(|cause| placed(cause, &path, Position::Line(number)))?;
    }
    Ok(())
}

fn placed(cause: trainyard_lm::Error, path: &Path, position: Position) -> Error {
    match cause {
        // Callers look for failures of the system, such as a closed pipe, in this form.
        trainyard_lm::Error::Io(cause) => {
            let place = Place { path: path.to_owned(), position };
            match cause.kind() {
                io::ErrorKind::UnexpectedEof => trainyard_io::Error::Truncated { place }.into(),
                _ => trainyard_io::Error::Io { place, cause }.into(),
            }
        }
        cause => Error::from(cause).at(path, position),
    }
}
