//! Files that appear whole or not at all.
//!
//! On Linux a file is written with no name, so nothing is left whatever ends the process. Where
//! the system or the file system cannot do that, it has a temporary name until it is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::error::{At, Error, Result};

/// The start of a temporary name.
const PREFIX: &str = ".welfare-staged-";

/// The temporary names that this process has in use.
static NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn names() -> MutexGuard<'static, Vec<PathBuf>> {
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An entry of [`NAMES`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        names().retain(|path| *path != self.0);
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// How open(2) says to reach a nameless file without privileges.
    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Nothing where the file system has no such files, as on NFS.
    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    /// Fails if the name is taken.
    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub(super) fn create(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A file that is being written, and is gone unless it is published.
pub struct Staged {
    file: File,
    /// The file's temporary name, unless it has none.
    name: Option<(TempPath, Listed)>,
    /// Where a temporary name goes. It is on the file system of `path`.
    folder: PathBuf,
    path: PathBuf,
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(Path::new("")))
}

/// Makes something under a name in `folder` that is removed when it is dropped.
fn under_temporary_name<T>(
    builder: &tempfile::Builder,
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, (TempPath, Listed))> {
    let mut names = names();
    // The temporary name would mean nothing to the user, so it is left out of the error.
    let (made, name) = builder.make_in(folder, make).map_err(|cause| io::Error::from(cause.kind()))?.into_parts();
    let listed = Listed(name.to_path_buf());
    names.push(listed.0.clone());
    Ok((made, (name, listed)))
}

impl Staged {
    /// Starts the file that will be `path`.
    pub fn new(path: &Path) -> Result<Self> {
        Self::within(&folder_of(path), path)
    }

    /// Starts the file that will be `path`, in another folder of the same file system.
    pub fn within(folder: &Path, path: &Path) -> Result<Self> {
        if let Some(file) = nameless::create(folder) {
            return Ok(Self { file, name: None, folder: folder.into(), path: path.into() });
        }
        let made = under_temporary_name(tempfile::Builder::new().prefix(PREFIX), folder, |name| File::create_new(name));
        let (file, name) = made.at(path)?;
        Ok(Self { file, name: Some(name), folder: folder.into(), path: path.into() })
    }

    /// Starts a file of which no hidden copy may ever be left.
    ///
    /// If it needs a name, that is `<path>.partial`, which only its owner can read. One that a
    /// killed process has left is an error, until the user has deleted it.
    pub fn in_plain_sight(path: &Path) -> Result<Self> {
        let partial = path.with_added_extension("partial");
        if partial.symlink_metadata().is_ok() {
            return Err(Error::at(&partial, "an earlier run left this unfinished file; delete it, and never share it"));
        }
        match nameless::create(&folder_of(path)) {
            Some(file) => Ok(Self { file, name: None, folder: folder_of(path), path: path.into() }),
            None => Self::partial(path),
        }
    }

    fn partial(path: &Path) -> Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut builder = tempfile::Builder::new();
        builder.prefix(path.file_name().unwrap_or_default()).rand_bytes(0).suffix(".partial");
        let (file, name) = under_temporary_name(&builder, &folder_of(path), |name| options.open(name)).at(path)?;
        Ok(Self { file, name: Some(name), folder: folder_of(path), path: path.into() })
    }

    /// Removes every unfinished file that has a name, for a process that is about to exit.
    ///
    /// No other can be started until the value that is returned is dropped.
    #[must_use]
    pub fn abandon_all() -> impl Sized {
        let names = names();
        for path in names.iter() {
            // Nothing more can be done about a file that will not go.
            let _ = fs::remove_file(path);
        }
        names
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives the file its name, in the place of any other.
    pub fn publish(self) -> Result<()> {
        let path = self.path.clone();
        self.publish_as(&path)
    }

    /// Gives the file a name that was not known when it was started, in the place of any other.
    pub fn publish_as(self, path: &Path) -> Result<()> {
        // A network file system may report a full quota only now.
        self.file.sync_all().at(path)?;
        let (name, _listed) = match self.name {
            Some(name) => name,
            None => match nameless::link(&self.file, path) {
                // A link cannot replace a file, and a rename can.
                Err(failure) if failure.kind() == ErrorKind::AlreadyExists => {
                    let link = |name: &Path| nameless::link(&self.file, name);
                    under_temporary_name(tempfile::Builder::new().prefix(PREFIX), &self.folder, link).at(path)?.1
                }
                linked => return linked.at(path),
            },
        };
        name.persist(path).map_err(|failure| failure.error).at(path)
    }

    /// Gives the file its name, unless another file has that name.
    pub fn publish_new(self) -> Result<()> {
        self.file.sync_all().at(&self.path)?;
        match self.name {
            Some((name, _listed)) => name.persist_noclobber(&self.path).map_err(|failure| failure.error),
            None => nameless::link(&self.file, &self.path),
        }
        .at(&self.path)
    }
}

/// Replaces a file's content in one step.
pub fn write_whole(path: &Path, content: &[u8]) -> Result<()> {
    let staged = Staged::new(path)?;
    staged.file().write_all(content).at(path)?;
    staged.publish()
}

/// Refuses a path that holds anything but an empty file, or an earlier output of the same kind.
///
/// `kind` names that output in the message, as in "a report", and `is_earlier` recognises one.
pub fn check_replaceable(path: &Path, kind: &str, is_earlier: impl FnOnce(&Path) -> bool) -> Result<()> {
    let found = match fs::metadata(path) {
        Err(failure) if failure.kind() == ErrorKind::NotFound => return Ok(()),
        found => found.at(path)?,
    };
    if found.is_file() && (found.len() == 0 || is_earlier(path)) {
        return Ok(());
    }
    Err(Error::at(path, format!("it exists and is not {kind} that this program wrote, so it is not overwritten")))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn without_nameless_files_a_partial_one_is_visible_private_and_blocks_a_rerun() {
        let folder = tempfile::tempdir().unwrap();
        let [path, partial] = ["reports.csv", "reports.csv.partial"].map(|name| folder.path().join(name));
        let staged = Staged::partial(&path).unwrap();
        assert_eq!(fs::metadata(&partial).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(Staged::in_plain_sight(&path).is_err_and(|error| error.to_string().contains("delete it")));
        staged.publish_new().unwrap();
        assert!(path.exists() && !partial.exists());

        assert!(Staged::partial(&path).unwrap().publish_new().is_err());
        assert!(!partial.exists());
    }
}
