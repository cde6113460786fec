//! The rows of a text file, whose fields lie between commas, semicolons, tabs or runs of spaces.

use std::io::{BufReader, Cursor, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::header::{EARLY_ROWS, Header, texts};
use super::quotes::{has_swallowed_rows, is_break};
use super::{Position, Record};
use crate::error::{At, Error, Result};
use crate::source::Source;

/// The bytes among which the header is sought: room for tens of thousands of names.
const EARLY_BYTES: u64 = 1 << 20;
/// The separators, in the rounds in which they are tried. The semicolon comes first so that, in a
/// file of one column, `0,25` is one field. Spaces come last, since a title has them too.
const SEPARATORS: [&[u8]; 2] = [b";,\t", b" "];

const STRAY_QUOTE: &str = "a quotation mark (\") opens a field here that is never closed, or that swallows the rows \
                           below; if it is a ditto mark, write the value out";

/// A file with a line feed added. A row reaches its end only if a quotation mark is still open.
struct Input {
    bytes: Box<dyn Read + Send>,
    /// Whether a read has found nothing left, not even that line feed.
    has_ended: bool,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.bytes.read(buffer).inspect(|count| self.has_ended |= *count == 0)
    }
}

pub(super) struct TextRows {
    reader: Reader<Input>,
    separator: u8,
    /// The header's fields, without empty ones at its end.
    width: usize,
}

fn reader<R: Read>(input: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .buffer_capacity(1 << 16)
        .from_reader(input)
}

/// Reads a record, in which a run of spaces is one separator.
#[inline]
fn next<R: Read>(reader: &mut Reader<R>, separator: u8, record: &mut ByteRecord) -> csv::Result<bool> {
    let has_record = reader.read_byte_record(record)?;
    if separator == b' ' && record.iter().any(<[u8]>::is_empty) {
        let position = record.position().cloned();
        *record = record.iter().filter(|field| !field.is_empty()).collect();
        record.set_position(position);
    }
    Ok(has_record)
}

fn is_blank(field: &[u8]) -> bool {
    field.trim_ascii().is_empty()
}

fn width(header: &Header) -> usize {
    header.fields.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1)
}

/// The separator, and the number of records down to the header.
fn find_header(source: &Source, start: &[u8], header: &mut Header) -> Result<(u8, usize)> {
    let (path, mut record) = (source.name(), ByteRecord::new());
    for round in SEPARATORS {
        let mut candidates: Vec<_> = round.iter().map(|separator| (*separator, reader(start, *separator))).collect();
        for records in 1..=EARLY_ROWS {
            for (separator, candidate) in &mut candidates {
                next(candidate, *separator, &mut record).at(path)?;
                // A lone name with a tab after it is not the header of a file of semicolons.
                let is_misread = record.len() == 1 && record[0].contains(&b'\t');
                if !is_misread && header.accept(path, texts(&record))? {
                    return Ok((*separator, records));
                }
            }
        }
    }
    Err(header.missing(path, " (fields lie between commas, semicolons, tabs or spaces)"))
}

impl TextRows {
    pub(super) fn open(source: &Source, header: &mut Header) -> Result<Self> {
        let (mut text, mut start) = (source.open_text()?, Vec::new());
        text.by_ref().take(EARLY_BYTES).read_to_end(&mut start).at(source.name())?;
        let (separator, records) = find_header(source, &start, header)?;
        let bytes = Box::new(Cursor::new(start).chain(text).chain(&b"\n"[..]));
        let mut reader = reader(Input { bytes, has_ended: false }, separator);
        let mut names = ByteRecord::new();
        for _ in 0..records {
            next(&mut reader, separator, &mut names).at(source.name())?;
        }
        let rows = Self { reader, separator, width: width(header) };
        rows.check_header(source, &names)?;
        Ok(rows)
    }

    /// Refuses a header in which a stray quotation mark has made rows a part of some column's name.
    fn check_header(&self, source: &Source, names: &ByteRecord) -> Result<()> {
        let has_lone_mark = names.iter().any(|name| name.first().is_some_and(is_break));
        if has_lone_mark || (self.width > 1 && has_swallowed_rows(names, self.separator, self.width)) {
            return Err(Error::at(source.name(), format!("in a header, {STRAY_QUOTE}")));
        }
        Ok(())
    }

    /// Whether semicolons separate the fields, as they do where the comma is the decimal mark.
    pub(super) fn has_semicolons(&self) -> bool {
        self.separator == b';' && self.width > 1
    }

    #[inline]
    pub(super) fn read(&mut self, source: &Source, header: &mut Header, record: &mut Record) -> Result<bool> {
        let fields = &mut record.fields;
        while next(&mut self.reader, self.separator, fields).at(source.name())? {
            let has_breaks = fields.as_slice().iter().fold(false, |found, byte| found | is_break(byte));
            // A file of one column is read as if it had semicolons, and its empty rows may be commas.
            let is_filler = |byte: &u8| byte.is_ascii_whitespace() || (*byte == b',' && self.width == 1);
            // A separator within a field stood between quotation marks, which may be two ditto marks.
            if !has_breaks && fields.as_slice().iter().all(|byte| is_filler(byte) && *byte != self.separator) {
                continue;
            }
            let is_odd = fields.len() != self.width || has_breaks;
            if (is_odd || header.may_be_repeated_by(fields)) && header.accept_again(source.name(), fields) {
                self.width = width(header);
                self.check_header(source, fields)?;
                continue;
            }
            record.position =
                Position { offset: fields.position().map_or(0, csv::Position::byte), row: record.position.row + 1 };
            if is_odd && let Some(fault) = self.fault(fields, record.position) {
                return Err(Error::Input(format!("{}: {fault}", place(source, record.position))));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// What is wrong with a record that has swallowed other rows, or does not line up with the header.
    #[cold]
    fn fault(&self, fields: &ByteRecord, position: Position) -> Option<String> {
        if self.reader.get_ref().has_ended || has_swallowed_rows(fields, self.separator, self.width) {
            return Some(STRAY_QUOTE.into());
        }
        if fields.len() >= self.width && fields.iter().skip(self.width).all(is_blank) {
            return None;
        }
        let hint = if position.row == 1 && fields.len() == self.width + 1 {
            "; if the first field is a row name, as R writes it, save the file with `row.names = FALSE`"
        } else if fields.iter().any(|field| field.iter().any(|byte| *byte == self.separator || is_break(byte))) {
            "; a quotation mark (\") may have joined some"
        } else {
            ""
        };
        Some(format!("it has {} fields and the header has {}{hint}", fields.len(), self.width))
    }
}

/// The file and the line. The parser's own count lags after CRLF and blank lines, so they are counted anew.
pub(super) fn place(source: &Source, position: Position) -> String {
    let (name, row) = (source.name().display(), position.row);
    let Some(Ok(text)) = source.can_be_reread().then(|| source.open_text()) else {
        return format!("{name}: data row {row}");
    };
    let (mut feeds, mut returns) = (0u64, 0u64);
    for (offset, byte) in (0..).zip(BufReader::new(text).bytes().map_while(|byte| byte.ok())) {
        if offset >= position.offset && !is_break(&byte) {
            break;
        }
        feeds += u64::from(byte == b'\n');
        returns += u64::from(byte == b'\r');
    }
    format!("{name}: line {} (data row {row})", 1 + feeds.max(returns))
}
