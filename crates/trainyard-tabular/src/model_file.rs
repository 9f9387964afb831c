use trainyard_boost::Model;
use trainyard_io::{IntoInput, snapshot};

use crate::{Error, Result};

/// Most bytes in a LightGBM text model.
const TEXT_BYTES: u64 = 2 << 30;

/// Loads a snapshot of a model, or a LightGBM text model.
pub fn load_model(input: impl IntoInput) -> Result<Model> {
    let mut input = input.into_input()?;
    if snapshot::is_snapshot(&mut input)? {
        return Ok(snapshot::load(input, snapshot::Kind::MODEL)?);
    }
    let (place, mut input) = (input.place(), input.into_text());
    if input.peek(5)?.trim_ascii_end() != b"tree" {
        return Err(Error::NotAModel { place });
    }
    let text = input.read_text(TEXT_BYTES, "bytes in a LightGBM model")?;
    Model::from_lightgbm(&text).map_err(|cause| Error::Model { place, cause })
}
