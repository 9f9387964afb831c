//! Language models in files.

use trainyard_io::{IntoInput, Position};
pub use trainyard_lm::{Model, Note, State, WordId};

use crate::{Error, Result};

/// Opens a model: an ARPA file or a snapshot, plain or gzipped. Also says what was odd about it.
pub fn load(input: impl IntoInput) -> Result<(Model, Vec<Note>)> {
    let input = input.into_input()?;
    let path = input.path().to_owned();
    Model::read_arpa(input).map_err(|error| match error {
        trainyard_lm::Error::Line { line, cause } => {
            Error::from(*cause).at(&path, Position::Line(line))
        }
        cause => Error::from(cause).in_file(&path),
    })
}
