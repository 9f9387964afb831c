use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use super::destination::follow_links;
use super::hidden::{self, Hidden};
use super::staged::{Ready, Staged, sync_folder_of};
use super::{Output, check_not_replacing};
use crate::error::{Place, Result};

/// [`Output`]s of one folder that appear together or not at all.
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
/// On Linux, a folder that holds nothing else changes in one step. Otherwise the old files are
/// moved aside and the new ones moved in, which is undone on failure. A kill between those renames
/// can leave files absent from their place, but never an old one beside a new one.
#[derive(Debug)]
pub struct OutputGroup {
    /// Each file's path, and where it arrives once it is committed.
    members: Vec<(PathBuf, Receiver<Option<Staged>>)>,
    folder: Folder,
}

/// A folder that was made for the group goes again if it stays empty.
#[derive(Debug)]
struct Folder {
    given: PathBuf,
    resolved: PathBuf,
    is_new: bool,
}

impl Folder {
    fn create(given: &Path) -> io::Result<Self> {
        given.parent().map_or(Ok(()), fs::create_dir_all)?;
        let resolved = follow_links(given)?;
        let is_new = !resolved.exists();
        fs::create_dir_all(&resolved)?;
        hidden::sweep(&resolved);
        Ok(Self { given: given.to_owned(), resolved, is_new })
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.is_new {
            let _ = fs::remove_dir(&self.resolved);
        }
    }
}

impl OutputGroup {
    /// Starts a group for `folder`, which need not exist.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
        let folder = Folder::create(given).map_err(|cause| Place::file(given).error(cause))?;
        Ok(Self { members: Vec::new(), folder })
    }

    /// Starts the file `name`. It must be committed before the group is.
    pub fn create(&mut self, name: &str) -> Result<Output> {
        let path = self.folder.given.join(name);
        if !Path::new(name).components().eq([Component::Normal(name.as_ref())]) {
            return Err(Place::file(&path).malformed("not a name for a file of this folder"));
        }
        check_not_replacing(&path, self.members.iter().map(|(other, _)| other))?;
        let (sender, receiver) = mpsc::channel();
        let output = Output { group: Some(sender), ..Output::create(&path)? };
        self.members.push((path, receiver));
        Ok(output)
    }

    /// Puts all the files in place.
    pub fn commit(self) -> Result<()> {
        let mut files = Vec::new();
        for (path, receiver) in &self.members {
            let place = Place::file(path);
            let Ok(staged) = receiver.try_recv() else {
                let cause = "the file was not finished, so none of its group is saved";
                return Err(place.malformed(cause));
            };
            let ready = staged.map(Staged::into_ready).transpose();
            files.extend(ready.map_err(|cause| place.error(cause))?);
        }
        let folder = &self.folder.resolved;
        let saved = match exchange_folder(folder, &files) {
            Ok(()) => sync_folder_of(folder),
            Err(_) => replace_files(&mut files),
        };
        saved.map_err(|cause| Place::file(&self.folder.given).error(cause))
    }
}

/// Swaps `folder` for a twin with the new files, if nobody could tell it from replacing them.
#[cfg(target_os = "linux")]
fn exchange_folder(folder: &Path, files: &[Ready]) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let is_ours =
        |path: &Path| files.iter().any(|file| file.target == path || file.hidden.path() == path);
    let holds_others = fs::read_dir(folder)?.any(|entry| !entry.is_ok_and(|e| is_ours(&e.path())));
    // The user's shell would be left in a deleted folder.
    if holds_others || std::env::current_dir()? == folder {
        return Err(io::ErrorKind::ResourceBusy.into());
    }
    let twin = Hidden::claim(folder, |path| fs::create_dir(path).and_then(|()| File::open(path)))?;
    super::access::copy_access(folder, twin.file())?;
    let owners = |metadata: fs::Metadata| (metadata.uid(), metadata.gid());
    if owners(twin.file().metadata()?) != owners(folder.metadata()?) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    for file in files {
        let name = file.target.strip_prefix(folder).map_err(io::Error::other)?;
        fs::hard_link(file.hidden.path(), twin.path().join(name))?;
    }
    twin.file().sync_all()?;
    Ok(renameat_with(CWD, twin.path(), CWD, folder, RenameFlags::EXCHANGE)?)
}

#[cfg(not(target_os = "linux"))]
fn exchange_folder(_: &Path, _: &[Ready]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn replace_files(files: &mut [Ready]) -> io::Result<()> {
    let (mut set_aside, mut placed) = (Vec::new(), Vec::new());
    let mut replace = || {
        for file in files.iter().filter(|file| file.target.is_file()) {
            let aside = Hidden::claim(&file.target, |path| File::create_new(path))?;
            fs::rename(&file.target, aside.path())?;
            set_aside.push((aside, file.target.clone()));
        }
        for file in files.iter_mut() {
            file.hidden.rename(&file.target)?;
            placed.push(file.target.clone());
        }
        placed.iter().try_for_each(|target| sync_folder_of(target))
    };
    let result = replace();
    if result.is_err() {
        // The first failure is the one to report. An old file that cannot go back is not removed.
        for target in placed {
            let _ = fs::remove_file(target);
        }
        for (mut aside, target) in set_aside {
            aside.keep();
            let _ = fs::rename(aside.path(), target);
        }
    }
    result
}
