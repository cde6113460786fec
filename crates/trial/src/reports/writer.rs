//! Writes a report file, as CSV, as compressed CSV or as Parquet, or else a frame of the same columns.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use welfare_tables::{At, Column, Error, Form, Frame, FrameColumn, Kind, ParquetWriter, Result, Stop, Value};

use super::{NAMES, Report};
use crate::protocol::{Encoding, Protocol};

/// The random bytes of a new id. Among 10¹⁰ reports, two share one with a chance below 10⁻⁹.
pub(crate) const ID_BYTES: usize = 12;
/// The length of its text.
const ID_LETTERS: usize = 1 + 2 * ID_BYTES;
/// About the bytes of ids and messages that are formatted at a time, and make one Parquet row group.
const GROUP_BYTES: usize = 1 << 19;

enum Sink<'a, W: Write> {
    /// With the groups of items that are still to be formatted. In memory, threads can share that work at the end.
    Frame(&'a mut Frame, Vec<Vec<u8>>),
    Text(W),
    Gzip(Box<GzEncoder<BufWriter<W>>>),
    Parquet(Box<ParquetWriter<W>>),
}

pub(crate) struct ReportWriter<'a, W: Write> {
    sink: Sink<'a, W>,
    path: &'a Path,
    protocol: &'a Protocol,
    fingerprint: String,
    /// Items that wait to be written: each an id's bytes, and then a packed report.
    held: Vec<u8>,
    /// Lines that wait to be written, if the file is text.
    text: Vec<u8>,
}

/// An id's text. Its letter keeps a spreadsheet from reading it as a number.
fn push_id(id: &[u8], text: &mut Vec<u8>) {
    let mut digits = [b'r'; ID_LETTERS];
    hex::encode_to_slice(id, &mut digits[1..]).expect("there are two digits for each byte");
    text.extend(digits);
}

fn text_of(push: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut text = Vec::with_capacity(32);
    push(&mut text);
    String::from_utf8(text).expect("ids and messages are ASCII")
}

/// The id and the report of each item.
fn unpacked<'a>(
    held: &'a [u8],
    protocol: &Protocol,
) -> impl ExactSizeIterator<Item = (&'a [u8], Report<'a>)> + Clone + use<'a> {
    let items = held.chunks_exact(ID_BYTES + Report::width(protocol));
    items.map(|item| (&item[..ID_BYTES], Report::unpack(&item[ID_BYTES..])))
}

fn frame_columns(held: &[u8], protocol: &Protocol, fingerprint: &str) -> [FrameColumn; 4] {
    let items = unpacked(held, protocol);
    let (rows, reports) = (items.len(), items.clone().map(|(_, report)| report));
    let blocks = FrameColumn::texts(reports.clone().map(Report::block));
    let messages = match protocol.encoding() {
        Encoding::Signs => FrameColumn::texts(reports.map(|report| text_of(|text| report.push_text(text)))),
        Encoding::Hadamard => FrameColumn::integers(reports.map(|report| report.number().into()).collect()),
    };
    let ids = text_of(|text| items.for_each(|(id, _)| push_id(id, text)));
    let ids = FrameColumn::texts((0..rows).map(|row| &ids[row * ID_LETTERS..][..ID_LETTERS]));
    [blocks, messages, FrameColumn::repeated(fingerprint, rows), ids]
}

impl<'a> ReportWriter<'a, io::Sink> {
    /// Adds the reports to a frame.
    pub(crate) fn to_frame(frame: &'a mut Frame, protocol: &'a Protocol) -> Self {
        Self::with_sink(Sink::Frame(frame, Vec::new()), Path::new(""), protocol)
    }
}

impl<'a, W: Write> ReportWriter<'a, W> {
    /// Writes to `out` in the form that `path` names.
    pub(crate) fn new(out: W, path: &'a Path, protocol: &'a Protocol) -> Result<Self> {
        let sink = match Form::of(path)? {
            Form::Text => Sink::Text(out),
            Form::Gzip => Sink::Gzip(Box::new(GzEncoder::new(BufWriter::new(out), Compression::fast()))),
            Form::Workbook => return Err(Error::at(path, "reports are written as .csv, .csv.gz or .parquet")),
            Form::Parquet => {
                let message = if protocol.encoding() == Encoding::Signs { Kind::Text } else { Kind::Integer };
                let kinds = NAMES.iter().zip([Kind::Text, message, Kind::Text, Kind::Text]);
                let columns: Vec<_> = kinds.map(|(name, kind)| (name.to_string(), kind, false)).collect();
                Sink::Parquet(Box::new(ParquetWriter::new(out, path, &columns, false)?))
            }
        };
        Ok(Self::with_sink(sink, path, protocol))
    }

    fn with_sink(sink: Sink<'a, W>, path: &'a Path, protocol: &'a Protocol) -> Self {
        let text = format!("{}\n", NAMES.join(",")).into();
        Self { sink, path, protocol, fingerprint: protocol.fingerprint(), held: Vec::new(), text }
    }

    /// Writes one packed report.
    #[inline]
    pub(crate) fn add(&mut self, id: [u8; ID_BYTES], report: &[u8]) -> Result<()> {
        self.held.extend(id);
        self.held.extend(report);
        if self.held.len() >= GROUP_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        Stop::check()?;
        self.write_held()?;
        self.held.clear();
        Ok(())
    }

    fn write_held(&mut self) -> Result<()> {
        let items = unpacked(&self.held, self.protocol);
        let out: &mut dyn Write = match &mut self.sink {
            Sink::Text(out) => out,
            Sink::Gzip(out) => out,
            Sink::Frame(_, groups) => {
                groups.push(self.held.clone());
                return Ok(());
            }
            Sink::Parquet(writer) => {
                let (rows, reports) = (items.len(), items.clone().map(|(_, report)| report));
                let blocks = Column::Runs(reports.clone().map(|report| (Value::Text(report.block()), 1)).collect());
                let messages = match self.protocol.encoding() {
                    Encoding::Signs => {
                        Column::Texts(reports.map(|report| text_of(|text| report.push_text(text))).collect())
                    }
                    Encoding::Hadamard => Column::Integers(reports.map(|report| report.number().into()).collect()),
                };
                let fingerprints = Column::Runs(vec![(Value::Text(&self.fingerprint), rows)]);
                let ids = Column::Texts(items.map(|(id, _)| text_of(|text| push_id(id, text))).collect());
                return if rows == 0 { Ok(()) } else { writer.write(rows, [blocks, messages, fingerprints, ids]) };
            }
        };
        let middle = format!(",{},", self.fingerprint);
        for (id, report) in items {
            self.text.extend(report.block().as_bytes());
            self.text.push(b',');
            report.push_text(&mut self.text);
            self.text.extend(middle.as_bytes());
            push_id(id, &mut self.text);
            self.text.push(b'\n');
        }
        out.write_all(&self.text).at(self.path)?;
        self.text.clear();
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.sink {
            Sink::Frame(frame, groups) => {
                let columns = |held: Vec<u8>| frame_columns(&held, self.protocol, &self.fingerprint);
                let batches: Vec<_> = groups.into_par_iter().map(columns).collect();
                batches.into_iter().for_each(|columns| frame.push(NAMES, columns));
                Ok(())
            }
            Sink::Text(mut out) => out.flush().at(self.path),
            Sink::Gzip(encoder) => encoder.finish().and_then(|mut out| out.flush()).at(self.path),
            Sink::Parquet(writer) => writer.finish(&[]).map(drop),
        }
    }
}
