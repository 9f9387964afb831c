//! Tests of the public interface.

mod corpus;
mod decoder;
mod decoding;
mod files;
mod lm;
mod shuffle;
mod spellings;
mod timed;

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;

use ndarray::Array2;
use tempfile::TempDir;
use trainyard_speech::Result;

/// Logits of `classes` columns that peak at each class of `path`.
fn peaks(classes: usize, path: &[usize]) -> Array2<f32> {
    let score = |(frame, class): (usize, usize)| if path[frame] == class { 6.0 } else { -1.0 };
    Array2::from_shape_fn((path.len(), classes), score)
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{expected:?} is not in: {message}");
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// A specifier such as `scp,p:` for the file `name`.
    fn specify(&self, options: &str, name: &str) -> PathBuf {
        format!("{options}:{}", self.path(name).display()).into()
    }
}
