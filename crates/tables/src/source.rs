//! Where a table comes from, and the form that its name promises.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::{At, Error, Result};
use crate::frame::Frame;

/// The first two bytes of a gzip stream (RFC 1952).
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The first four bytes of a Parquet file, and its last.
const PARQUET: &[u8] = b"PAR1";

/// Forms that are not read: their endings, their name, and the way out.
const FOREIGN: [(&[&str], &str, &str); 6] = [
    (&["dta"], "a Stata file", "save it as CSV, with `export delimited`"),
    (&["sav", "zsav", "por"], "an SPSS file", "save it as CSV, with `SAVE TRANSLATE /TYPE=CSV /FIELDNAMES`"),
    (&["sas7bdat", "xpt"], "a SAS file", "save it as CSV, with `PROC EXPORT DBMS=CSV`"),
    (&["rds", "rda", "rdata"], "an R data file", "save it as CSV, with `write.csv(data, file, row.names = FALSE)`"),
    (&["feather", "arrow"], "an Arrow file", "save it as Parquet or CSV"),
    (&["zip", "bz2", "xz", "zst", "7z", "tar", "tgz"], "an archive", "unpack it; only gzip is read directly"),
];

/// The form of a table's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Fields between separators.
    Text,
    /// Fields between separators, compressed with gzip.
    Gzip,
    /// Parquet.
    Parquet,
    /// A spreadsheet's own file.
    Workbook,
}

impl Form {
    /// The form that a name's ending promises. One that is not read is an error that says what to do.
    pub fn of(path: &Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if let Some((_, name, way_out)) = FOREIGN.iter().find(|form| form.0.contains(&ending.as_str())) {
            return Err(Error::at(path, format!("this names {name}, which is not read or written; {way_out}")));
        }
        Ok(match ending.as_str() {
            "parquet" | "pq" => Self::Parquet,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Workbook,
            "gz" => Self::Gzip,
            _ => Self::Text,
        })
    }
}

/// The character between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl DecimalMark {
    /// The mark itself.
    pub fn character(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

impl FromStr for DecimalMark {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "." => Ok(Self::Point),
            "," => Ok(Self::Comma),
            _ => Err(Error::Input(format!("{text:?} is neither \".\" nor \",\""))),
        }
    }
}

/// A table to read: a file, a folder of Parquet parts, or a file's bytes or a frame in memory.
#[derive(Debug, Clone)]
pub struct Source {
    /// Gives the form, and stands in messages.
    name: PathBuf,
    /// The content, if it is not to be read from `name`.
    bytes: Option<Arc<[u8]>>,
    /// The rows themselves, if there is no file at all.
    pub(crate) frame: Option<Arc<Frame>>,
    /// The form, unless the name gives it.
    form: Option<Form>,
    /// The sheet of a workbook. It is needed only if several have the wanted columns.
    pub sheet: Option<String>,
    /// The decimal mark of numbers that are written as text. The other mark may then group thousands.
    pub decimal_mark: Option<DecimalMark>,
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { name: path.as_ref().into(), bytes: None, frame: None, form: None, sheet: None, decimal_mark: None }
    }
}

pub(crate) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// Text in UTF-8, from UTF-8 or from the encoding that a byte-order mark names.
pub(crate) fn decoded<R: Read + Send>(bytes: R) -> impl Read + Send {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl Source {
    /// The bytes of a file that would have this name.
    pub fn bytes(name: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { bytes: Some(bytes.into()), ..Self::from(name.into()) }
    }

    /// A frame, which goes by this name in messages.
    pub fn frame(name: impl Into<PathBuf>, frame: Frame) -> Self {
        Self { frame: Some(frame.into()), ..Self::from(name.into()) }
    }

    /// All that a stream holds, in memory. It is Parquet if it starts and ends as that does, and otherwise text.
    pub fn read(name: &str, mut stream: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).at(Path::new(name))?;
        let form = if bytes.starts_with(PARQUET) && bytes.ends_with(PARQUET) { Form::Parquet } else { Form::Text };
        Ok(Self { form: Some(form), ..Self::bytes(name, bytes) })
    }

    pub(crate) fn form(&self) -> Result<Form> {
        match self.form {
            Some(form) => Ok(form),
            None if self.is_folder() => Ok(Form::Parquet),
            None => Form::of(&self.name),
        }
    }

    /// The table's path, or the name that its bytes were given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Whether the table can be read more than once, as a pipe cannot.
    pub fn can_be_reread(&self) -> bool {
        self.bytes.is_some() || self.frame.is_some() || self.name.is_file() || self.name.is_dir()
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.bytes.is_none() && self.name.is_dir()
    }

    pub(crate) fn open(&self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.bytes {
            Some(bytes) => Box::new(Cursor::new(bytes.clone())),
            None => Box::new(File::open(&self.name).at(&self.name)?),
        })
    }

    /// The table's content as UTF-8. Gzip is known by its first bytes, since a pipe has no name to go by.
    pub(crate) fn open_text(&self) -> Result<Box<dyn Read + Send>> {
        let mut bytes = BufReader::new(self.open()?);
        let is_compressed = bytes.fill_buf().at(&self.name)?.starts_with(&GZIP);
        Ok(if is_compressed { Box::new(decoded(MultiGzDecoder::new(bytes))) } else { Box::new(decoded(bytes)) })
    }

    pub(crate) fn read_all(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        io::copy(&mut self.open()?, &mut bytes).at(&self.name)?;
        Ok(bytes)
    }
}
