use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use ndarray::ArrayD;
use zip::ZipArchive;
use zip::result::ZipError;

use super::values::read_array;
use crate::error::{Fault, Place, Result};
use crate::input::DEFLATE_RATIO;
use crate::{Element, IntoInput};

/// An npz file, stored or compressed, whose arrays are read one at a time.
#[derive(Debug)]
pub struct Archive {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
    names: Vec<String>,
    most_bytes: u64,
}

impl Archive {
    /// Reads the list of members.
    pub fn open(input: impl IntoInput) -> Result<Self> {
        let input = input.into_input()?;
        let place = input.place();
        let file = input.into_file()?;
        let open = || {
            let most_bytes = file.metadata()?.len().saturating_mul(DEFLATE_RATIO);
            let zip = ZipArchive::new(BufReader::new(file))?;
            if zip.metadata().has_duplicate_names() {
                return Err("two members have the same name".into());
            }
            let stem = |name: &str| name.strip_suffix(".npy").unwrap_or(name).to_owned();
            let names = zip.file_names().map(|name| name.map(|name| stem(&name)));
            let names = names.collect::<Result<_, _>>()?;
            Ok(Self { path: place.path.clone(), zip, names, most_bytes })
        };
        open().map_err(|fault: Fault| place.error(fault))
    }

    /// The arrays' names, in the file's order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether any array holds `f64`.
    pub(crate) fn holds_doubles(&mut self) -> bool {
        (0..self.zip.len()).any(|index| self.zip.by_index(index).is_ok_and(super::holds_doubles))
    }

    /// Reads the array called `name`.
    pub fn read<T: Element>(&mut self, name: &str) -> Result<ArrayD<T>> {
        let index = self.zip.index_for_name(&format!("{name}.npy"));
        let index = index.or_else(|| self.zip.index_for_name(name));
        let mut read = || {
            let mut member = self.zip.by_index(index.ok_or("there is no such array")?)?;
            let most_left = member.size().min(self.most_bytes);
            read_array(&mut member, most_left)
        };
        read().map_err(|fault| Place::entry(&self.path, name).error(fault))
    }
}

impl From<ZipError> for Fault {
    fn from(cause: ZipError) -> Self {
        match cause {
            ZipError::Io(cause) => Self::Io(cause),
            other => Self::Malformed(format!("not a whole npz file: {other}")),
        }
    }
}
