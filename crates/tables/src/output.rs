//! Files that appear whole or not at all, and text that stays text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::error::{At, Error, Result};

/// The temporary files of this process.
static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn open_files() -> MutexGuard<'static, Vec<PathBuf>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An entry of [`OPEN`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        open_files().retain(|path| *path != self.0);
    }
}

/// A file under a hidden temporary name, which is removed unless it is published.
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
    _listed: Listed,
}

impl Staged {
    /// The start of every temporary name. A killed process can leave such a file behind.
    pub const PREFIX: &str = ".welfare-staged-";

    /// Starts the file that will be `path`, in that path's folder.
    pub fn new(path: &Path) -> Result<Self> {
        Self::within(path.parent().unwrap_or(Path::new("")), path)
    }

    /// The same in another folder of the same file system.
    pub fn within(folder: &Path, path: &Path) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut open = open_files();
        let file = builder.prefix(Self::PREFIX).tempfile_in(Path::new(".").join(folder));
        let file = file.map_err(|cause| io::Error::from(cause.kind())).at(path)?;
        open.push(file.path().into());
        Ok(Self { _listed: Listed(file.path().into()), file, path: path.into() })
    }

    /// Removes every temporary file and ends the process, as a handler of Ctrl-C must.
    pub fn abandon_all_and_exit(status: i32) -> ! {
        let open = open_files();
        open.iter().for_each(|path| drop(std::fs::remove_file(path)));
        std::process::exit(status)
    }

    /// The open file.
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Gives the file its name, in the place of any other.
    pub fn publish(self) -> Result<()> {
        let path = self.path.clone();
        self.publish_as(&path)
    }

    /// The same under a name that was not known when the file was started.
    pub fn publish_as(self, path: &Path) -> Result<()> {
        self.file.persist(path).map(drop).map_err(|failure| Error::at(path, failure.error))
    }

    /// Flushes the file to disk and gives it its name, unless another file has that name.
    pub fn publish_new(self) -> Result<()> {
        self.file().sync_all().at(&self.path)?;
        self.file.persist_noclobber(&self.path).map(drop).map_err(|failure| Error::at(&self.path, failure.error))
    }
}

/// Replaces a file's content in one step.
pub fn write_whole(path: &Path, content: &[u8]) -> Result<()> {
    let staged = Staged::new(path)?;
    staged.file().write_all(content).at(path)?;
    staged.publish()
}

/// Text for a CSV field. What a spreadsheet would run as a formula gets an apostrophe in front.
fn csv_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Writes rows of fields as CSV, none of which a spreadsheet will run.
pub fn write_csv<R: IntoIterator<Item: AsRef<str>>>(
    out: impl Write,
    rows: impl IntoIterator<Item = R>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let plain = |failure: csv::Error| match failure.into_kind() {
        csv::ErrorKind::Io(failure) => failure,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in rows {
        row.into_iter().try_for_each(|field| writer.write_field(csv_text(field.as_ref()).as_bytes())).map_err(plain)?;
        writer.write_record(None::<&[u8]>).map_err(plain)?;
    }
    writer.flush()
}
