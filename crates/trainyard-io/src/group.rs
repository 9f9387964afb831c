use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use crate::Output;
use crate::error::{Place, Result};

/// Files of one folder that appear together or not at all.
///
/// ```
/// use trainyard_io::{OutputGroup, npy};
///
/// let parent = tempfile::tempdir()?;
/// let mut group = OutputGroup::new(parent.path().join("shuffled"))?;
/// for name in ["features.npy", "targets.npy"] {
///     let mut writer = npy::Writer::<f32>::new(group.create(name)?, &[2])?;
///     writer.write(&[1.0, 2.0])?;
///     writer.commit()?; // Still hidden.
/// }
/// group.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A new folder appears in one step, and so, on Linux, does the replacement of a folder that holds
/// nothing else. Otherwise the old files are moved into a hidden folder and the new ones moved in,
/// which is undone on failure. A kill between those renames can leave files absent from their
/// place, but never an old one beside a new one.
#[derive(Debug)]
pub struct OutputGroup {
    folder: PathBuf,
    staging: TempDir,
    names: Vec<String>,
}

impl OutputGroup {
    /// Starts a group for `folder`, which need not exist.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
        let start = || {
            let folder = given.canonicalize().or_else(|_| std::path::absolute(given))?;
            let home = if folder.exists() { &folder } else { folder.parent().unwrap_or(&folder) };
            fs::create_dir_all(home)?;
            let staging = hidden_folder(home)?;
            Ok(Self { folder, staging, names: Vec::new() })
        };
        start().map_err(|cause: io::Error| Place::file(given).error(cause))
    }

    /// Starts the file `name`. It must be committed before the group is.
    pub fn create(&mut self, name: &str) -> Result<Output> {
        let path = self.folder.join(name);
        let is_plain = Path::new(name).components().eq([Component::Normal(name.as_ref())]);
        if !is_plain || path.is_dir() || self.names.iter().any(|used| used == name) {
            return Err(Place::file(&path).malformed("not a free name for a file of this folder"));
        }
        self.names.push(name.to_owned());
        Output::named(&self.staging.path().join(name), &path)
    }

    /// Puts all the files in place.
    pub fn commit(self) -> Result<()> {
        if let Some(name) = self.names.iter().find(|name| !self.staging.path().join(name).exists())
        {
            let place = Place::file(&self.folder.join(name));
            return Err(place.malformed("the file was not finished, so none of its group is saved"));
        }
        let moved = if !self.folder.exists() {
            fs::rename(self.staging.path(), &self.folder)
        } else if self.exchange_folder().is_ok() {
            Ok(())
        } else {
            self.replace_files()
        };
        moved.map_err(|cause| Place::file(&self.folder).error(cause))
    }

    /// Swaps the folder for one with the new files, if it holds nothing but the old ones.
    #[cfg(target_os = "linux")]
    fn exchange_folder(&self) -> io::Result<()> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use std::os::unix::fs::{MetadataExt, chown};

        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path != self.staging.path() && !self.names.iter().any(|name| path.ends_with(name)) {
                return Err(io::ErrorKind::DirectoryNotEmpty.into());
            }
        }
        // The user's shell would be left in a deleted folder.
        if std::env::current_dir()? == self.folder {
            return Err(io::ErrorKind::ResourceBusy.into());
        }
        let twin = hidden_folder(self.folder.parent().ok_or(io::ErrorKind::NotFound)?)?;
        for name in &self.names {
            fs::hard_link(self.staging.path().join(name), twin.path().join(name))?;
        }
        let metadata = fs::metadata(&self.folder)?;
        chown(twin.path(), Some(metadata.uid()), Some(metadata.gid()))?;
        fs::set_permissions(twin.path(), metadata.permissions())?;
        fs::File::open(twin.path())?.sync_all()?;
        Ok(renameat_with(CWD, twin.path(), CWD, &self.folder, RenameFlags::EXCHANGE)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn exchange_folder(&self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn replace_files(&self) -> io::Result<()> {
        let mut old = hidden_folder(&self.folder)?;
        let moves = |from: &Path, to: &Path| -> Vec<_> {
            let present = self.names.iter().filter(|name| from.join(name).exists());
            present.map(|name| (from.join(name), to.join(name))).collect()
        };
        let all = [moves(&self.folder, old.path()), moves(self.staging.path(), &self.folder)];
        let all = all.concat();
        for (done, (from, to)) in all.iter().enumerate() {
            if let Err(cause) = fs::rename(from, to) {
                let undone =
                    all[..done].iter().rev().all(|(from, to)| fs::rename(to, from).is_ok());
                old.disable_cleanup(!undone);
                return Err(cause);
            }
        }
        Ok(())
    }
}

fn hidden_folder(home: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(".trainyard-").tempdir_in(home)
}
