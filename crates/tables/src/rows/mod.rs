//! Reads chosen columns of a table, row by row, as text.

mod cells;
mod frame;
mod header;
mod numbers;
mod parquet;
mod quotes;
mod text;
mod workbook;

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use csv::ByteRecord;

use self::cells::Float;
use self::frame::FrameRows;
pub use self::header::normalised;
use self::header::{Header, trimmed};
use self::numbers::Numbers;
pub use self::numbers::Scale;
pub use self::parquet::Footer;
use self::parquet::ParquetRows;
use self::text::TextRows;
use self::workbook::SheetRows;
use crate::error::{Error, Result};
use crate::source::{DecimalMark, Form, Source};
use crate::stop::Stop;

thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });

/// Rows between two looks at whether to stop: a few milliseconds of reading.
const ROWS_BETWEEN_CHECKS: u64 = 1 << 14;

/// Keeps the panic hook silent when a decoder panics, since that is caught and reported as a damaged file.
pub fn silence_decoder_panics() {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !DECODING.get() {
            report_panic(panic);
        }
    }));
}

/// Runs another library's decoder, which may panic on a damaged file.
fn decoding<T>(path: &Path, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    DECODING.set(true);
    let decoded = catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    decoded.unwrap_or_else(|_| Err(Error::at(path, "the file's data are damaged")))
}

/// Where a row is: enough for its reader to put that into words later.
#[derive(Debug, Clone, Copy, Default)]
struct Position {
    /// The byte at which a row of text starts, or the number of a Parquet part.
    offset: u64,
    /// Counted from 1: among the rows of data, within a Parquet part, or as a sheet shows it.
    row: u64,
}

/// The row in hand.
#[derive(Default)]
struct Record {
    fields: ByteRecord,
    /// For each field, whether the file holds it as a number. It is empty for a file of text.
    is_number: Vec<bool>,
    /// The fields that are stored as `f64`, in their places. It ends with the last such column.
    floats: Vec<Option<Float>>,
    position: Position,
}

enum Reader {
    Text(TextRows),
    Parquet(ParquetRows),
    Sheet(SheetRows),
    Frame(FrameRows),
}

impl Reader {
    fn open(source: &Source, header: &mut Header) -> Result<Self> {
        if let Some(frame) = &source.frame {
            return Ok(Self::Frame(FrameRows::open(source.name(), frame.clone(), header)?));
        }
        Ok(match source.form()? {
            Form::Parquet => Self::Parquet(ParquetRows::open(source, header)?),
            Form::Workbook => Self::Sheet(SheetRows::open(source, header)?),
            Form::Text | Form::Gzip => Self::Text(TextRows::open(source, header)?),
        })
    }
}

/// A table being read. Memory does not grow with the rows, beyond one Parquet row group or one sheet.
pub struct Rows {
    source: Source,
    header: Header,
    reader: Reader,
    record: Record,
    numbers: Numbers,
}

impl Rows {
    /// Opens a table that has all of these columns.
    pub fn open(source: impl Into<Source>, names: &[&str]) -> Result<Self> {
        let wanted = format!("the columns {}", names.join(", "));
        Self::open_some(source, names, &wanted, |found| found.iter().all(|found| *found))
    }

    /// Opens a table that has `enough` of these columns, which `wanted` says in words.
    ///
    /// The header is the first early row that has them, whatever their letter case and surrounding
    /// spaces. For text, the separator is the one that makes it so.
    pub fn open_some(
        source: impl Into<Source>,
        names: &[&str],
        wanted: &str,
        enough: fn(&[bool]) -> bool,
    ) -> Result<Self> {
        let (source, mut header) = (source.into(), Header::new(names, wanted, enough));
        let reader = Reader::open(&source, &mut header)?;
        let usual = match &reader {
            Reader::Text(text) if text.has_semicolons() => DecimalMark::Comma,
            _ => DecimalMark::Point,
        };
        let numbers = Numbers::new(source.decimal_mark, usual, names.len());
        Ok(Self { source, header, reader, record: Record::default(), numbers })
    }

    /// Says what a column's numbers can be.
    pub fn set_scale(&mut self, column: usize, scale: Scale) {
        self.numbers.set_scale(column, scale);
    }

    /// Whether the table has the column with this number among the names.
    #[inline]
    pub fn has(&self, column: usize) -> bool {
        self.header.places[column].is_some()
    }

    /// The names of all its columns, wanted or not.
    pub fn header(&self) -> &[String] {
        &self.header.fields
    }

    /// The next row. Rows that hold no value at all, and repeats of the header, are passed over.
    ///
    /// A number that has two readings is an error only at the end of the table, so nothing that
    /// was read may be used until this has returned `None`.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        let Self { source, header, record, .. } = self;
        let has_row = match &mut self.reader {
            Reader::Text(text) => text.read(source, header, record)?,
            Reader::Parquet(parts) => parts.read(header, record)?,
            Reader::Sheet(sheet) => sheet.read(source, header, record),
            Reader::Frame(frame) => frame.read(source.name(), record)?,
        };
        if has_row {
            if record.position.row.is_multiple_of(ROWS_BETWEEN_CHECKS) {
                Stop::check()?;
            }
            return Ok(Some(Row(self)));
        }
        match self.numbers.doubt() {
            Some((column, text, position, readings)) => Err(self.error(position, column, text, readings)),
            None => Ok(None),
        }
    }

    #[cold]
    fn error(&self, position: Position, column: usize, value: &str, cause: impl Display) -> Error {
        let place = match &self.reader {
            Reader::Text(_) => text::place(&self.source, position),
            Reader::Parquet(parts) => parts.place(position),
            Reader::Sheet(sheet) => sheet.place(&self.source, position),
            Reader::Frame(_) => format!("{}: row {}", self.source.name().display(), position.row),
        };
        let value: String = value.chars().take(60).collect();
        let value = if value.trim().is_empty() { "the empty value".into() } else { format!("the value {value:?}") };
        Error::Input(format!("{place}, column `{}`: {value} {cause}", self.header.names[column]))
    }
}

/// One row. Columns are numbered as the names that the table was opened with.
pub struct Row<'a>(&'a Rows);

impl Row<'_> {
    /// Whether the header above this row has the column. Joined files may differ in that.
    #[inline]
    pub fn has(&self, column: usize) -> bool {
        self.0.has(column)
    }

    /// The field as it stands. A null or an absent column is empty.
    #[inline]
    pub fn bytes(&self, column: usize) -> &[u8] {
        if let Some(float) = self.float(column) {
            return float.text();
        }
        self.0.header.places[column].and_then(|place| self.0.record.fields.get(place)).unwrap_or_default()
    }

    #[inline]
    fn float(&self, column: usize) -> Option<&Float> {
        self.0.record.floats.get(self.0.header.places[column]?)?.as_ref()
    }

    /// Whether the file holds the field as a number, as Parquet and a workbook can, and not as text.
    #[inline]
    pub fn is_stored_as_number(&self, column: usize) -> bool {
        self.0.header.places[column].is_some_and(|place| self.0.record.is_number.get(place) == Some(&true))
    }

    /// The field as text, as it stands.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        std::str::from_utf8(self.bytes(column)).map_err(|_| self.error(column, "is not UTF-8 text; save it as UTF-8"))
    }

    /// The field's value if it is a finite number. A mark that does not fit the file is an error.
    #[inline]
    pub fn try_number(&self, column: usize) -> Result<Option<f64>> {
        if let Some(Float { value, .. }) = self.float(column) {
            return Ok(value.is_finite().then_some(*value));
        }
        let text = self.text(column)?;
        let value = if self.is_stored_as_number(column) {
            text.parse().ok()
        } else {
            let read = self.0.numbers.read(column, trimmed(text), || self.0.record.position);
            read.map_err(|cause| self.error(column, cause))?
        };
        Ok(value.filter(|value: &f64| value.is_finite()))
    }

    /// The field as a finite number.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        self.try_number(column)?.ok_or_else(|| self.error(column, "is not a number"))
    }

    /// An error that gives the row, the column and the value, and then `cause`.
    #[cold]
    pub fn error(&self, column: usize, cause: impl Display) -> Error {
        self.0.error(self.0.record.position, column, &String::from_utf8_lossy(self.bytes(column)), cause)
    }
}
