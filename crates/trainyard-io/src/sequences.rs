//! Keyed matrices or label vectors from an ark, scp, npz or npy file, whichever it is.
//!
//! An npz gives one entry for each member. An npy gives one entry, named after the file, or, if it
//! has an extra leading axis, one for each index along it, named `file-0`, `file-1` and so on.

use std::path::{Path, PathBuf};

use ndarray::{Array, Array2, ArrayD, Axis, Dimension, Ix1};

use crate::error::{Place, Result};
use crate::{Element, Float, Input, IntoInput, kaldi, npy};

/// A stream of `(key, value)`.
pub type Entries<T> = Box<dyn Iterator<Item = Result<(String, T)>> + Send>;

/// Streams matrices of frames by values, such as features or a model's scores.
pub fn matrices<T: Float>(input: impl IntoInput) -> Result<Entries<Array2<T>>> {
    entries(Source::open(input)?, |reader| Box::new(reader.matrices()), |matrix| matrix)
}

/// A matrix in either precision.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Stored as `f32`, or as numbers that are read into it.
    Single(Array2<f32>),
    /// Stored as `f64` or as text, or in an npz that holds `f64`.
    Double(Array2<f64>),
}

/// Like [`matrices`], but neither rounds doubles nor spends memory on widening floats.
pub fn matrices_as_stored(input: impl IntoInput) -> Result<Entries<Matrix>> {
    fn from_kaldi(reader: kaldi::Reader) -> Entries<Matrix> {
        let convert = |object: kaldi::Object| match object {
            kaldi::Object::DoubleMatrix(_) | kaldi::Object::DoubleVector(_) => {
                object.into_matrix().map(Matrix::Double)
            }
            _ => object.into_matrix().map(Matrix::Single),
        };
        Box::new(reader.converted(convert, kaldi::Reader::NOT_A_MATRIX))
    }
    let mut source = Source::open(input)?;
    let holds_doubles = match &mut source.content {
        Content::Npy(input) => npy::holds_doubles(input.peek(NPY_START)?),
        Content::Npz(archive) => archive.holds_doubles(),
        Content::Kaldi(_) => false,
    };
    if holds_doubles {
        entries(source, from_kaldi, Matrix::Double)
    } else {
        entries(source, from_kaldi, Matrix::Single)
    }
}

/// Streams vectors of integers, such as a label for each frame.
pub fn int_vectors(input: impl IntoInput) -> Result<Entries<Vec<i32>>> {
    entries(
        Source::open(input)?,
        |reader| Box::new(reader.int_vectors()),
        |labels: Array<_, Ix1>| labels.to_vec(),
    )
}

/// The path in a Kaldi-style specifier such as `ark:feats.ark`, `scp,s,cs:feats.scp` or `ark:-`.
/// Any other path, and that of a file which exists, is returned as it is.
pub fn strip_specifier(path: &Path) -> PathBuf {
    let is_specifier = |options: &str| options.split(',').any(|word| matches!(word, "ark" | "scp"));
    match path.to_str().and_then(|text| text.split_once(':')) {
        Some((options, rest)) if is_specifier(options) && !path.exists() => rest.into(),
        _ => path.to_owned(),
    }
}

/// More than numpy's longest header for plain numbers.
const NPY_START: usize = 4096;

struct Source {
    path: PathBuf,
    content: Content,
}

enum Content {
    Npy(Input),
    Npz(npy::Archive),
    Kaldi(kaldi::Reader),
}

impl Source {
    fn open(input: impl IntoInput) -> Result<Self> {
        let mut input = input.into_input()?;
        let path = input.path().to_owned();
        let head = input.peek(npy::MAGIC.len())?;
        let content = if head == npy::MAGIC {
            Content::Npy(input)
        } else if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
            Content::Npz(npy::Archive::open(input)?)
        } else {
            Content::Kaldi(kaldi::Reader::open(input)?)
        };
        Ok(Self { path, content })
    }
}

fn entries<T: Element, D: Dimension + 'static, V: 'static>(
    Source { path, content }: Source,
    from_kaldi: fn(kaldi::Reader) -> Entries<V>,
    from_array: fn(Array<T, D>) -> V,
) -> Result<Entries<V>> {
    let stem = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = match stem.trim_end_matches(".gz").trim_end_matches(".npy") {
        "-" | "" => "utterance".to_owned(),
        stem => stem.replace(char::is_whitespace, "_"),
    };
    let axes = D::NDIM.unwrap_or_default();
    let entry = move |key: String, mut array: ArrayD<T>| {
        // Models return a batch of one for a single utterance.
        if array.ndim() == axes + 1 && array.shape()[0] == 1 {
            array = array.remove_axis(Axis(0));
        }
        let shape = array.raw_dim();
        let array = array.into_dimensionality().map_err(|_| {
            let cause = format!("expected {axes} axes, found the shape {:?}", shape.slice());
            Place::entry(&path, &key).malformed(cause)
        })?;
        Ok((key, from_array(array)))
    };
    match content {
        Content::Npy(input) => {
            let array = npy::read::<T>(input)?;
            if array.ndim() != axes + 1 || array.shape()[0] == 1 {
                return Ok(Box::new(std::iter::once_with(move || entry(stem, array))));
            }
            Ok(Box::new((0..array.shape()[0]).map(move |index| {
                entry(format!("{stem}-{index}"), array.index_axis(Axis(0), index).to_owned())
            })))
        }
        Content::Npz(mut archive) => {
            let names = archive.names().to_vec();
            Ok(Box::new(names.into_iter().map(move |name| {
                let array = archive.read(&name)?;
                entry(name, array)
            })))
        }
        Content::Kaldi(reader) => Ok(from_kaldi(reader)),
    }
}
