//! The rows of one sheet of a workbook. The whole sheet is held in memory.

use std::io::Cursor;

use calamine::{Data, Range, Reader, open_workbook_auto_from_rs};

use super::header::{EARLY_ROWS, Header, normalised, texts};
use super::{Position, Record, decoding};
use crate::error::{Blame, Error, Result};
use crate::source::Source;

pub(super) struct SheetRows {
    name: String,
    cells: Range<Data>,
    /// The next row of `cells`.
    next: usize,
}

impl SheetRows {
    /// Opens the sheet that the source names, or else the only one that has the wanted columns.
    pub(super) fn open(source: &Source, header: &mut Header) -> Result<Self> {
        let (path, bytes) = (source.name(), source.read_all()?);
        let mut workbook = decoding(path, || {
            let opened = open_workbook_auto_from_rs(Cursor::new(&bytes[..]));
            opened.map_err(|_| "it is not a whole workbook, or it has a password").blame(path)
        })?;
        let mut names = workbook.sheet_names();
        if let Some(wanted) = &source.sheet {
            let all = names.join(", ");
            names.retain(|name| normalised(name) == normalised(wanted));
            if names.is_empty() {
                return Err(Error::at(path, format!("it has no sheet `{wanted}`; its sheets are {all}")));
            }
        }
        let mut found: Option<(Self, Header)> = None;
        for name in names {
            let cells = decoding(path, || workbook.worksheet_range(&name).blame(path))?;
            let mut sheet = Self { name, cells, next: 0 };
            if !sheet.find_header(source, header)? {
                continue;
            }
            if let Some((first, _)) = found {
                let both = format!("`{}` and `{}`", first.name, sheet.name);
                return Err(Error::at(
                    path,
                    format!("the sheets {both} both have the columns; choose one with --sheet"),
                ));
            }
            found = Some((sheet, header.clone()));
        }
        let (sheet, its_header) = found.ok_or_else(|| header.missing(path, " in any sheet"))?;
        *header = its_header;
        Ok(sheet)
    }

    fn find_header(&mut self, source: &Source, header: &mut Header) -> Result<bool> {
        let mut record = Record::default();
        for _ in 0..EARLY_ROWS {
            if self.fill(&mut record) && header.accept(source.name(), texts(&record.fields))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads the next row that holds a value.
    fn fill(&mut self, record: &mut Record) -> bool {
        while self.next < self.cells.height() {
            record.fields.clear();
            record.is_number.clear();
            for cell in &self.cells[self.next] {
                record.is_number.push(matches!(cell, Data::Int(_) | Data::Float(_)));
                let text = match cell {
                    // A date is stored as a count of days, which must not pass for a measurement.
                    Data::DateTime(_) => format!("a date or a time ({cell})"),
                    _ => cell.to_string(),
                };
                record.fields.push_field(text.as_bytes());
            }
            self.next += 1;
            record.position.row = u64::from(self.cells.start().map_or(0, |(row, _)| row)) + self.next as u64;
            if !record.fields.as_slice().trim_ascii().is_empty() {
                return true;
            }
        }
        false
    }

    pub(super) fn read(&mut self, source: &Source, header: &mut Header, record: &mut Record) -> bool {
        while self.fill(record) {
            if !(header.may_be_repeated_by(&record.fields) && header.accept_again(source.name(), &record.fields)) {
                return true;
            }
        }
        false
    }

    pub(super) fn place(&self, source: &Source, position: Position) -> String {
        format!("{}: sheet `{}`, row {}", source.name().display(), self.name, position.row)
    }
}
