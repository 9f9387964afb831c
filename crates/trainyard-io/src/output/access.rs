//! Who may use a file stays the same when it is replaced.

use std::fs::File;
use std::io;
use std::path::Path;

/// Gives `new` the owner, group and mode of `old`, if that exists.
#[cfg(unix)]
pub fn copy_access(old: &Path, new: &File) -> io::Result<()> {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    const GROUP_BITS: u32 = 0o070;
    let Ok(metadata) = old.metadata() else { return Ok(()) };
    // Only root may give a file away, and only a member may give it to a group.
    let _ = fchown(new, Some(metadata.uid()), None);
    let _ = fchown(new, None, Some(metadata.gid()));
    let mut mode = metadata.mode();
    if new.metadata()?.gid() != metadata.gid() {
        // Another group gets no more than everyone had.
        let everyone = (mode << 3) & GROUP_BITS;
        mode &= !GROUP_BITS | everyone;
    }
    #[cfg(target_os = "linux")]
    copy_access_lists(old, new)?;
    new.set_permissions(Permissions::from_mode(mode))
}

#[cfg(not(unix))]
pub fn copy_access(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}

/// With a list, a mode's group bits are only its upper bound: copied alone, they would loosen it.
#[cfg(target_os = "linux")]
fn copy_access_lists(old: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};

    const LONGEST_ATTRIBUTE: usize = 64 << 10;
    let mut list = vec![0; LONGEST_ATTRIBUTE];
    for name in ["system.posix_acl_access", "system.posix_acl_default"] {
        if let Ok(length) = getxattr(old, name, &mut list[..]) {
            fsetxattr(new, name, &list[..length], XattrFlags::empty())?;
        } else {
            // The new file may have inherited one from its folder.
            let _ = fremovexattr(new, name);
        }
    }
    Ok(())
}
