use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Why a job stopped. Each message names the place and the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A file's content or a setting is at fault, so the same job would fail again.
    #[error("{0}")]
    Input(String),
    /// The system could not read or write a file, so the same job may succeed later.
    #[error("{}: {message}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The kind of failure.
        kind: ErrorKind,
        /// The system's words for it.
        message: String,
    },
    /// The caller has asked the job to [`Stop`](crate::Stop).
    #[error("stopped")]
    Stopped,
}

/// The result of anything that touches a file.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input, for which a whole file is at fault.
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// A failed read or write. What a decoder reports as invalid data is bad input.
    pub fn io(path: &Path, failure: &io::Error) -> Self {
        match failure.kind() {
            ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof => Self::at(path, failure),
            kind => Self::Io { path: path.into(), kind, message: failure.to_string() },
        }
    }
}

/// Adds a file's name to the failure of a read or a write.
pub trait At<T> {
    /// Names the file that the failure is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|failure| Error::io(path, &failure))
    }
}

impl<T> At<T> for csv::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|failure| match failure.kind() {
            csv::ErrorKind::Io(failure) => Error::io(path, failure),
            _ => Error::at(path, failure),
        })
    }
}

/// Turns another library's complaint about a file's content into an [`Error::Input`].
pub trait Blame<T> {
    /// Names the file whose content is at fault.
    fn blame(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> Blame<T> for std::result::Result<T, E> {
    fn blame(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::at(path, cause))
    }
}
