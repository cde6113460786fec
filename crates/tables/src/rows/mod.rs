//! Reads chosen columns of a CSV or Parquet file, row by row, as text.

mod csv;
mod parquet;

use std::cell::Cell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use ::csv::ByteRecord;
use unicode_normalization::UnicodeNormalization;

use self::csv::CsvSource;
use self::parquet::ParquetSource;
pub use self::parquet::is_decoding;
use crate::error::{Error, Result};

/// Whether a path is read and written as Parquet. Any other is CSV.
pub fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("parquet"))
}

/// Without surrounding spaces, nor the quotes that a space before them keeps a parser from seeing.
fn trimmed(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).map_or(text, str::trim)
}

/// The form in which names and labels are compared: trimmed, in lower case, with single spaces
/// and with accents composed.
pub fn normalised(text: &str) -> String {
    trimmed(text).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfc().collect()
}

/// Where each of `names` is in a header.
fn locate(names: &[String], header: &[String]) -> std::result::Result<Vec<Option<usize>>, String> {
    let header: Vec<String> = header.iter().map(|name| normalised(name)).collect();
    let place = |name: &String| {
        let wanted = normalised(name);
        let mut places = (0..header.len()).filter(|&place| header[place] == wanted);
        let first = places.next();
        if places.next().is_some() { Err(format!("two columns are named `{name}`")) } else { Ok(first) }
    };
    names.iter().map(place).collect()
}

enum Source {
    Csv(CsvSource),
    Parquet(ParquetSource),
}

/// A table being read. Memory does not grow with the rows, beyond one Parquet row group.
pub struct Rows {
    path: PathBuf,
    names: Vec<String>,
    /// For each name, its field in `record`.
    places: Vec<Option<usize>>,
    source: Source,
    record: ByteRecord,
    /// The decimal mark of the numbers so far.
    mark: Cell<Option<char>>,
}

impl Rows {
    /// Opens a table that has all of these columns.
    pub fn open(path: &Path, names: &[&str]) -> Result<Self> {
        let wanted = format!("the columns {}", names.join(", "));
        Self::open_some(path, names, &wanted, |found| found.iter().all(|found| *found))
    }

    /// Opens a table that has `enough` of these columns, which `wanted` says in words.
    ///
    /// A CSV file's header and separator are the first early line, and the one of comma, semicolon
    /// and tab, that give them. Names match whatever their letter case and surrounding spaces.
    pub fn open_some(path: &Path, names: &[&str], wanted: &str, enough: impl Fn(&[bool]) -> bool) -> Result<Self> {
        let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        let mut closest = (0, Vec::new());
        let mut accept = |header: &[String]| {
            let places = locate(&names, header).map_err(|cause| Error::at(path, cause))?;
            let found: Vec<bool> = places.iter().map(Option::is_some).collect();
            let score = 1 + 1000 * places.iter().flatten().count() + header.len().min(999);
            if score > closest.0 {
                closest = (score, header.to_vec());
            }
            Ok(enough(&found).then_some(places))
        };
        let opened = if is_parquet(path) {
            ParquetSource::open(path, &mut accept)?.map(|(source, places)| (Source::Parquet(source), places))
        } else {
            CsvSource::open(path, &mut accept)?.map(|(source, places)| (Source::Csv(source), places))
        };
        let Some((source, places)) = opened else {
            let seen: String = closest.1.join(", ").escape_debug().take(300).collect();
            let hint = if is_parquet(path) { "" } else { " (a CSV file is UTF-8, with commas, semicolons or tabs)" };
            let cause = if seen.is_empty() {
                "the file is empty".into()
            } else if closest.1.concat().contains('\0') {
                "the file is not UTF-8 text".into()
            } else {
                format!("the closest header has: {seen}")
            };
            return Err(Error::at(path, format!("no header has {wanted}{hint}; {cause}")));
        };
        Ok(Self { path: path.into(), names, places, source, record: ByteRecord::new(), mark: Cell::new(None) })
    }

    /// Whether the table has the column with this number among the names.
    pub fn has(&self, column: usize) -> bool {
        self.places[column].is_some()
    }

    /// A value of a Parquet file's metadata.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        match &self.source {
            Source::Csv(_) => None,
            Source::Parquet(source) => source.metadata(key),
        }
    }

    /// The next row. Lines of a CSV file that hold no value at all are passed over.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        let more = match &mut self.source {
            Source::Csv(source) => source.read(&self.path, &mut self.record)?,
            Source::Parquet(source) => source.read(&self.path, &mut self.record)?,
        };
        Ok(more.then_some(Row(self)))
    }
}

/// One row. Columns are numbered as the names that the table was opened with.
pub struct Row<'a>(&'a Rows);

impl Row<'_> {
    /// The field as it stands. A null or an absent column is empty.
    #[inline]
    pub fn bytes(&self, column: usize) -> &[u8] {
        self.0.places[column].and_then(|place| self.0.record.get(place)).unwrap_or_default()
    }

    /// The field as text, as it stands.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        std::str::from_utf8(self.bytes(column)).map_err(|_| self.error(column, "is not UTF-8 text"))
    }

    /// The field's value if it is a finite number, with a decimal point or a decimal comma.
    ///
    /// It is an error if the mark could as well separate thousands, or the file uses both marks.
    #[inline]
    pub fn try_number(&self, column: usize) -> Result<Option<f64>> {
        let text = trimmed(self.text(column)?);
        let (value, mark) = match text.parse::<f64>() {
            Ok(value) => (value, text.contains('.').then_some('.')),
            Err(_) => match text.replacen(',', ".", 1).replacen('−', "-", 1).parse() {
                Ok(value) => (value, text.chars().find(|mark| [',', '.'].contains(mark))),
                Err(_) => return Ok(None),
            },
        };
        if let Some(mark) = mark {
            let before = self.0.mark.get();
            if before.is_some_and(|before| before != mark) {
                return Err(self.error(
                    column,
                    "has another decimal mark than earlier numbers; use one, and no thousands separator",
                ));
            }
            let semicolons = matches!(&self.0.source, Source::Csv(source) if source.has_semicolons());
            if before.is_none() && (mark == ',') != semicolons && could_be_thousands(text, mark) {
                let usual = if semicolons { "with semicolons, use a decimal comma" } else { "use a decimal point" };
                return Err(self.error(
                    column,
                    format!("could have a decimal mark or a thousands separator; {usual} and no separator"),
                ));
            }
            self.0.mark.set(Some(mark));
        }
        Ok(value.is_finite().then_some(value))
    }

    /// The field as a finite number.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        self.try_number(column)?.ok_or_else(|| self.error(column, "is not a number"))
    }

    /// An error that gives the row, the column and the value, and then `cause`.
    #[cold]
    pub fn error(&self, column: usize, cause: impl Display) -> Error {
        let place = match &self.0.source {
            Source::Csv(source) => source.place(&self.0.path, &self.0.record),
            Source::Parquet(source) => source.place(),
        };
        let value: String = String::from_utf8_lossy(self.bytes(column)).chars().take(60).collect();
        let value = if value.trim().is_empty() { "the empty value".into() } else { format!("the value {value:?}") };
        Error::at(&self.0.path, format!("{place}, column `{}`: {value} {cause}", self.0.names[column]))
    }
}

/// Whether a number looks like `12,345`.
fn could_be_thousands(text: &str, mark: char) -> bool {
    text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3 && rest.parse::<u16>().is_ok()
    })
}
