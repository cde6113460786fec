//! The rows of a CSV file.

use std::fs::File;
use std::io::{BufReader, Chain, Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::error::{At, Error, Result};

/// The lines, and the bytes, among which the header is sought.
const EARLY_LINES: usize = 20;
const EARLY_BYTES: u64 = 1 << 20;

/// A file with a line feed added. A row reaches its end only if a quotation mark is still open.
struct Input {
    bytes: Chain<Chain<Cursor<Vec<u8>>, File>, &'static [u8]>,
    has_ended: bool,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.bytes.read(buffer).inspect(|count| self.has_ended |= *count == 0)
    }
}

pub(super) struct CsvSource {
    reader: Reader<Input>,
    separator: u8,
    /// The header's fields, without empty ones at its end.
    width: usize,
    rows: u64,
}

fn reader<R: Read>(input: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .buffer_capacity(1 << 16)
        .from_reader(input)
}

fn is_break(byte: &u8) -> bool {
    (*byte == b'\n') | (*byte == b'\r')
}

fn is_blank(field: &[u8]) -> bool {
    field.trim_ascii().is_empty()
}

impl CsvSource {
    pub(super) fn open<T>(
        path: &Path,
        accept: &mut impl FnMut(&[String]) -> Result<Option<T>>,
    ) -> Result<Option<(Self, T)>> {
        let (mut file, mut start) = (File::open(path).at(path)?, Vec::new());
        file.by_ref().take(EARLY_BYTES).read_to_end(&mut start).at(path)?;
        // The semicolon comes first so that, in a file of one column, `0,25` is one field.
        let mut candidates = [b';', b',', b'\t'].map(|separator| (separator, reader(&start[..], separator)));
        let mut record = ByteRecord::new();
        for line in 0..EARLY_LINES {
            for (separator, candidate) in &mut candidates {
                candidate.read_byte_record(&mut record).at(path)?;
                let header: Vec<String> = record.iter().map(|name| String::from_utf8_lossy(name).into()).collect();
                // A lone name with a tab after it is not the header of a file of semicolons.
                let misread = header.len() == 1 && header[0].contains('\t');
                if let Some(places) = accept(&header)?.filter(|_| !misread) {
                    let width = header.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
                    let separator = *separator;
                    let bytes = Cursor::new(start.clone()).chain(file).chain(&b"\n"[..]);
                    let mut reader = reader(Input { bytes, has_ended: false }, separator);
                    for _ in 0..=line {
                        reader.read_byte_record(&mut record).at(path)?;
                    }
                    return Ok(Some((Self { reader, separator, width, rows: 0 }, places)));
                }
            }
        }
        Ok(None)
    }

    /// Whether semicolons separate the fields, as they do where the comma is the decimal mark.
    pub(super) fn has_semicolons(&self) -> bool {
        self.separator == b';' && self.width > 1
    }

    #[inline]
    pub(super) fn read(&mut self, path: &Path, record: &mut ByteRecord) -> Result<bool> {
        while self.reader.read_byte_record(record).at(path)? {
            // A file of one column is read as if it had semicolons, and its empty rows may be commas.
            if !record.as_slice().iter().all(|byte| byte.is_ascii_whitespace() || (*byte == b',' && self.width == 1)) {
                self.rows += 1;
                let has_breaks = record.as_slice().iter().fold(false, |found, byte| found | is_break(byte));
                if record.len() != self.width || has_breaks {
                    self.examine(path, record)?;
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Refuses a row whose fields do not line up with the header, or that has swallowed other rows.
    fn examine(&self, path: &Path, record: &ByteRecord) -> Result<()> {
        let is_row = |line: &[u8]| line.iter().filter(|byte| **byte == self.separator).count() + 1 >= self.width;
        let cause = if self.reader.get_ref().has_ended
            || record.iter().any(|field| field.split(is_break).skip(1).any(is_row))
        {
            "a quotation mark is not closed, or a quoted field holds what looks like other rows".into()
        } else if record.len() < self.width || !record.iter().skip(self.width).all(is_blank) {
            format!("it has {} fields and the header has {}", record.len(), self.width)
        } else {
            return Ok(());
        };
        Err(Error::at(path, format!("{}: {cause}", self.place(path, record))))
    }

    /// The parser's own count of lines lags after CRLF and blank lines, so they are counted anew.
    pub(super) fn place(&self, path: &Path, record: &ByteRecord) -> String {
        // A pipe cannot be read again.
        if !path.is_file() {
            return format!("data row {}", self.rows);
        }
        let start = record.position().map_or(0, csv::Position::byte);
        let bytes =
            File::open(path).into_iter().flat_map(|file| BufReader::new(file).bytes().map_while(|byte| byte.ok()));
        let before = (0..).zip(bytes).take_while(|(at, byte)| *at < start || is_break(byte));
        let (feeds, returns) = before.fold((0, 0), |(feeds, returns), (_, byte)| {
            (feeds + u64::from(byte == b'\n'), returns + u64::from(byte == b'\r'))
        });
        format!("line {} (data row {})", 1 + feeds.max(returns), self.rows)
    }
}
