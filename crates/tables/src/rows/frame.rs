//! The rows of a frame, with each value as text.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use polars_arrow::array::Array;

use super::Record;
use super::cells::{Cells, cells, fill, unreadable};
use super::header::Header;
use crate::error::Result;
use crate::frame::Frame;

pub(super) struct FrameRows {
    frame: Arc<Frame>,
    /// For each field of a record, its column in the frame.
    wanted: Vec<usize>,
    next_batch: usize,
    /// The current batch's columns, and its rows that are still to be read.
    columns: Vec<Cells>,
    rows: Range<usize>,
}

impl FrameRows {
    /// The header's places become places among the columns that are read.
    pub(super) fn open(name: &Path, frame: Arc<Frame>, header: &mut Header) -> Result<Self> {
        if !header.accept(name, frame.fields.iter().map(|field| field.name.to_string()).collect())? {
            return Err(header.missing(name, ""));
        }
        let mut wanted = Vec::new();
        for place in header.places.iter_mut().flatten() {
            wanted.push(*place);
            *place = wanted.len() - 1;
        }
        Ok(Self { frame, wanted, next_batch: 0, columns: Vec::new(), rows: 0..0 })
    }

    /// Moves on to the next batch, if there is one.
    fn advance(&mut self, name: &Path, record: &mut Record) -> Result<bool> {
        let (fields, wanted) = (&self.frame.fields, self.wanted.iter());
        let Some(batch) = self.frame.batches.get(self.next_batch) else { return Ok(false) };
        let column = |&place: &usize| cells(&*batch.values()[place]).ok_or_else(|| unreadable(name, &fields[place]));
        self.columns = wanted.clone().map(column).collect::<Result<_>>()?;
        record.is_number = wanted.map(|&place| fields[place].dtype.is_numeric()).collect();
        (self.rows, self.next_batch) = (0..Array::len(batch), self.next_batch + 1);
        Ok(true)
    }

    #[inline]
    pub(super) fn read(&mut self, name: &Path, record: &mut Record) -> Result<bool> {
        loop {
            if let Some(row) = self.rows.next() {
                fill(record, &self.columns, row);
                record.position.row += 1;
                return Ok(true);
            }
            if !self.advance(name, record)? {
                return Ok(false);
            }
        }
    }
}
