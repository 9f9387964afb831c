//! Keyed matrices or label vectors from an ark, scp, npz or npy file, whichever it is.
//!
//! An npz gives an entry for each member, and an npy one that is named after the file. White space
//! in these names becomes `_`. An array with an extra axis is a batch, whose entries are named
//! `name-0`, `name-1` and so on.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use ndarray::{Array, Array2, ArrayD, Axis, Dimension, Ix0, Ix1};

use crate::error::{Error, Place, Result};
use crate::{Element, Float, Input, IntoInput, kaldi, npy};

/// A stream of `(key, value)`.
pub type Entries<T> = Box<dyn Iterator<Item = Result<(String, T)>> + Send>;

/// The order of a batch's first two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BatchOrder {
    /// Sequences, and then frames.
    BatchMajor,
    /// Frames, and then sequences, as PyTorch's CTC loss takes them.
    TimeMajor,
}

/// Streams matrices of frames by values, such as features. A batch has its sequences first.
pub fn matrices<T: Float>(input: impl IntoInput) -> Result<Entries<Array2<T>>> {
    let order = Some(BatchOrder::BatchMajor);
    entries(Source::open(input)?, order, |reader| Box::new(reader.matrices()), |matrix| matrix)
}

/// A matrix in either precision.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Stored as `f32`, or as numbers that are read into it.
    Single(Array2<f32>),
    /// Stored as `f64` or as text, or in an npz that holds `f64`.
    Double(Array2<f64>),
}

impl Matrix {
    /// Its rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Single(values) => values.dim(),
            Self::Double(values) => values.dim(),
        }
    }
}

/// Like [`matrices`], but neither rounds doubles nor spends memory on widening floats.
///
/// Without an `order`, an axis of length 1 is the batch's, and otherwise the first axis is. If
/// that would give more sequences than frames, it is an [`Error::AmbiguousBatch`].
pub fn matrices_as_stored(
    input: impl IntoInput,
    order: Option<BatchOrder>,
) -> Result<Entries<Matrix>> {
    Source::open(input)?.matrices_as_stored(order)
}

/// Streams vectors of integers, such as a label for each frame.
pub fn int_vectors(input: impl IntoInput) -> Result<Entries<Vec<i32>>> {
    Source::open(input)?.int_vectors()
}

/// The path in a Kaldi-style specifier such as `ark:feats.ark`, `scp,s,cs:feats.scp` or `ark:-`.
/// Any other path, and that of a file which exists, is returned as it is.
pub fn strip_specifier(path: &Path) -> PathBuf {
    split_specifier(path).map_or(path, |(_, file)| file).to_owned()
}

/// A specifier's options and its file.
fn split_specifier(path: &Path) -> Option<(Vec<&str>, &Path)> {
    let (options, file) = path.to_str()?.split_once(':')?;
    let options = Vec::from_iter(options.split(','));
    let is_specifier = options.contains(&"ark") || options.contains(&"scp");
    (is_specifier && !path.exists()).then_some((options, Path::new(file)))
}

/// More than numpy's longest header for plain numbers.
const NPY_START: usize = 4096;

/// An open ark, scp, npz or npy file, whose entries have yet to be read.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Npy(Input),
    Npz(npy::Archive),
    Kaldi(kaldi::Reader),
}

impl Source {
    /// Tells the format from the content.
    pub fn open(input: impl IntoInput) -> Result<Self> {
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

    /// Opens a path, or a Kaldi-style specifier such as `scp,p:feats.scp`.
    ///
    /// With the option `p`, as in Kaldi, an scp's unreadable entries are left out, and an ark ends
    /// at its first. Their errors go to `skipped`. The other options change nothing here.
    pub fn from_specifier(specifier: &Path, skipped: &Sender<Error>) -> Result<Self> {
        let (options, file) = split_specifier(specifier).unwrap_or((Vec::new(), specifier));
        let mut source = Self::open(file)?;
        if let Content::Kaldi(reader) = &mut source.content
            && options.contains(&"p")
        {
            reader.permit_errors(skipped.clone());
        }
        Ok(source)
    }

    /// The name used in messages.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// All that will be read: the file itself, and those that an scp points into.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.path.clone()];
        if let Content::Kaldi(reader) = &self.content {
            files.extend(reader.files());
        }
        files
    }

    /// See [`matrices_as_stored`].
    pub fn matrices_as_stored(mut self, order: Option<BatchOrder>) -> Result<Entries<Matrix>> {
        fn from_kaldi(reader: kaldi::Reader) -> Entries<Matrix> {
            let convert = |object: kaldi::Object| match object {
                kaldi::Object::DoubleMatrix(_) | kaldi::Object::DoubleVector(_) => {
                    object.into_matrix().map(Matrix::Double)
                }
                _ => object.into_matrix().map(Matrix::Single),
            };
            Box::new(reader.converted(convert, kaldi::Reader::NOT_A_MATRIX))
        }
        let holds_doubles = match &mut self.content {
            Content::Npy(input) => npy::holds_doubles(input.peek(NPY_START)?),
            Content::Npz(archive) => archive.holds_doubles(),
            Content::Kaldi(_) => false,
        };
        if holds_doubles {
            entries(self, order, from_kaldi, Matrix::Double)
        } else {
            entries(self, order, from_kaldi, Matrix::Single)
        }
    }

    /// See [`int_vectors`].
    pub fn int_vectors(self) -> Result<Entries<Vec<i32>>> {
        entries(
            self,
            Some(BatchOrder::BatchMajor),
            |reader| Box::new(reader.int_vectors()),
            |labels: Array<_, Ix1>| labels.to_vec(),
        )
    }

    /// Streams single integers, such as the length of each sequence. A vector is a batch of them.
    pub fn integers(self) -> Result<Entries<i32>> {
        entries(
            self,
            Some(BatchOrder::BatchMajor),
            |reader| Box::new(reader.integers()),
            Array::<i32, Ix0>::into_scalar,
        )
    }

    /// Whether this is an npy file, which has no keys of its own.
    pub fn is_npy(&self) -> bool {
        matches!(self.content, Content::Npy(_))
    }
}

fn entries<T: Element, D: Dimension + 'static, V: 'static>(
    Source { path, content }: Source,
    order: Option<BatchOrder>,
    from_kaldi: fn(kaldi::Reader) -> Entries<V>,
    from_array: fn(Array<T, D>) -> V,
) -> Result<Entries<V>> {
    let convert = move |entry: Result<(String, Array<T, D>)>| {
        entry.map(|(key, array)| (key, from_array(array)))
    };
    match content {
        Content::Npy(input) => {
            let stem = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = match stem.trim_end_matches(".gz").trim_end_matches(".npy") {
                "-" | "" => "utterance",
                stem => stem,
            };
            Ok(Box::new(unbatch(&path, stem, npy::read::<T>(input)?, order)?.map(convert)))
        }
        Content::Npz(mut archive) => {
            let names = archive.names().to_vec();
            let members = names.into_iter().flat_map(move |name| {
                let entries = archive.read(&name).and_then(|all| unbatch(&path, &name, all, order));
                entries.unwrap_or_else(|fault| Box::new(std::iter::once(Err(fault))))
            });
            Ok(Box::new(members.map(convert)))
        }
        Content::Kaldi(reader) => Ok(from_kaldi(reader)),
    }
}

/// The one sequence that an array is, or those of the batch that it is.
fn unbatch<T: Element, D: Dimension + 'static>(
    path: &Path,
    name: &str,
    mut array: ArrayD<T>,
    order: Option<BatchOrder>,
) -> Result<Entries<Array<T, D>>> {
    let (axes, place) = (D::NDIM.unwrap_or_default(), Place::entry(path, name));
    if axes == 0 && matches!(array.shape(), [_, 1]) {
        // Single values may stand in a column.
        array.index_axis_inplace(Axis(1), 0);
    }
    if array.ndim() == axes {
        array.insert_axis_inplace(Axis(0));
    } else if array.ndim() != axes + 1 {
        let shape = array.shape();
        return Err(place.malformed(format!("expected {axes} axes, found the shape {shape:?}")));
    } else if axes > 0 {
        match (order, array.shape()[0], array.shape()[1]) {
            (Some(BatchOrder::TimeMajor), ..) | (None, _, 1) => array.swap_axes(0, 1),
            (None, first @ 2.., second) if first > second => {
                return Err(Error::AmbiguousBatch { place, first, second });
            }
            _ => {}
        }
    }
    let key = name.replace(char::is_whitespace, "_");
    let fixed = |array: ArrayD<T>| array.into_dimensionality().expect("the axes were counted");
    Ok(match array.shape()[0] {
        1 => Box::new(std::iter::once(Ok((key, fixed(array.remove_axis(Axis(0))))))),
        count => Box::new((0..count).map(move |index| {
            Ok((format!("{key}-{index}"), fixed(array.index_axis(Axis(0), index).to_owned())))
        })),
    })
}
