//! Report files, as CSV or Parquet, with the columns `block`, `message` and `protocol`.
//!
//! | block | message |
//! |---|---|
//! | `baseline` | 1 for the sign `+1`, else 0 |
//! | `vector`, under `hadamard` | `2h + 1` for the sign `+1`, else `2h` |
//! | `vector`, under `signs` | `x`, then the message's bytes in hexadecimal |

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use welfare_core::ShortMessage;
use welfare_tables::{At, Column, Form, Kind, ParquetWriter, Result, Row, Rows, Value, normalised};

use crate::protocol::{Encoding, Protocol};

const NAMES: [&str; 3] = ["block", "message", "protocol"];
const BLOCKS: [&str; 2] = ["baseline", "vector"];
/// About the bytes of messages in one Parquet row group.
const GROUP_BYTES: usize = 1 << 19;

/// One person's message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Report<'a> {
    Baseline(bool),
    Short(ShortMessage),
    Signs(&'a [u8]),
}

fn short_number(message: ShortMessage) -> u32 {
    2 * message.row + u32::from(message.plus)
}

fn short_message(number: u32) -> Report<'static> {
    Report::Short(ShortMessage { row: number / 2, plus: number % 2 == 1 })
}

impl<'a> Report<'a> {
    /// The bytes of a packed report.
    pub(crate) fn width(protocol: &Protocol) -> usize {
        1 + if protocol.encoding() == Encoding::Signs { protocol.design().d().div_ceil(8) as usize } else { 4 }
    }

    /// Fills [`Self::width`] bytes: the kind, and then the message.
    pub(crate) fn pack(self, bytes: &mut [u8]) {
        let (kind, message): (u8, &[u8]) = match self {
            Self::Baseline(plus) => (plus.into(), &[]),
            Self::Short(message) => (2, &short_number(message).to_le_bytes()),
            Self::Signs(message) => (3, message),
        };
        bytes[0] = kind;
        bytes[1..=message.len()].copy_from_slice(message);
        bytes[1 + message.len()..].fill(0);
    }

    pub(crate) fn unpack(bytes: &'a [u8]) -> Self {
        match bytes[0] {
            2 => short_message(u32::from_le_bytes(bytes[1..].as_chunks().0[0])),
            3 => Self::Signs(&bytes[1..]),
            plus => Self::Baseline(plus == 1),
        }
    }

    fn block(self) -> &'static str {
        BLOCKS[usize::from(!matches!(self, Self::Baseline(_)))]
    }

    fn number(self) -> u32 {
        if let Self::Short(message) = self { short_number(message) } else { u32::from(self == Self::Baseline(true)) }
    }

    fn push_text(self, text: &mut String) {
        match self {
            Self::Signs(message) => text.extend(["x", &hex::encode(message)]),
            _ => text.push_str(itoa::Buffer::new().format(self.number())),
        }
    }
}

enum Sink<'a> {
    Csv {
        file: BufWriter<&'a File>,
        line: String,
    },
    /// With the packed reports of the row group that is being filled.
    Parquet {
        writer: Box<ParquetWriter<&'a File>>,
        packed: Vec<u8>,
    },
}

pub(crate) struct ReportWriter<'a> {
    sink: Sink<'a>,
    path: &'a Path,
    protocol: &'a Protocol,
    fingerprint: String,
}

impl<'a> ReportWriter<'a> {
    /// Writes to `file` in the format that `path` names.
    pub(crate) fn new(file: &'a File, path: &'a Path, protocol: &'a Protocol) -> Result<Self> {
        let sink = if Form::of(path)? == Form::Parquet {
            let message = if protocol.encoding() == Encoding::Signs { Kind::Text } else { Kind::Integer };
            let columns: Vec<_> = NAMES
                .iter()
                .zip([Kind::Text, message, Kind::Text])
                .map(|(name, kind)| (name.to_string(), kind, false))
                .collect();
            Sink::Parquet { writer: Box::new(ParquetWriter::new(file, path, &columns, false)?), packed: Vec::new() }
        } else {
            let mut file = BufWriter::with_capacity(1 << 16, file);
            writeln!(file, "{}", NAMES.join(",")).at(path)?;
            Sink::Csv { file, line: String::new() }
        };
        Ok(Self { sink, path, protocol, fingerprint: protocol.fingerprint() })
    }

    /// Writes one packed report.
    pub(crate) fn add(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.sink {
            Sink::Csv { file, line } => {
                let report = Report::unpack(bytes);
                line.clear();
                line.extend([report.block(), ","]);
                report.push_text(line);
                line.extend([",", &self.fingerprint, "\n"]);
                file.write_all(line.as_bytes()).at(self.path)
            }
            Sink::Parquet { packed, .. } => {
                packed.extend(bytes);
                if packed.len() >= GROUP_BYTES { self.flush() } else { Ok(()) }
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        let (writer, packed) = match &mut self.sink {
            Sink::Csv { file, .. } => return file.flush().at(self.path),
            Sink::Parquet { packed, .. } if packed.is_empty() => return Ok(()),
            Sink::Parquet { writer, packed } => (writer, std::mem::take(packed)),
        };
        let reports = packed.chunks_exact(Report::width(self.protocol)).map(Report::unpack);
        let text = |report: Report| {
            let mut text = String::new();
            report.push_text(&mut text);
            text
        };
        let messages = match self.protocol.encoding() {
            Encoding::Signs => Column::Texts(reports.clone().map(text).collect()),
            Encoding::Hadamard => Column::Integers(reports.clone().map(|report| report.number().into()).collect()),
        };
        let (rows, blocks) = (reports.len(), reports.map(|report| (Value::Text(report.block()), 1)).collect());
        writer.write(rows, [Column::Runs(blocks), messages, Column::Runs(vec![(Value::Text(&self.fingerprint), rows)])])
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.flush()?;
        let Sink::Parquet { writer, .. } = self.sink else { return Ok(()) };
        writer.finish(&[]).map(drop)
    }
}

/// Whether a field says a word, as it was written or as a spreadsheet has saved it.
#[inline]
fn says(row: &Row, column: usize, word: &str) -> Result<bool> {
    Ok(row.bytes(column) == word.as_bytes() || normalised(row.text(column)?) == word)
}

#[inline]
fn number_below(row: &Row, limit: u32) -> Result<u32> {
    let digit = |number: u32, byte: &u8| number.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?);
    let plain = row.bytes(1).iter().try_fold(0, digit).filter(|number| *number < limit && !row.bytes(1).is_empty());
    if let Some(number) = plain {
        return Ok(number);
    }
    let number = row
        .try_number(1)?
        .filter(|number| (0.0..f64::from(limit)).contains(number) && f64::from(*number as u32) == *number);
    number
        .map(|number| number as u32)
        .ok_or_else(|| row.error(1, format!("is not a whole number from 0 to {}", limit - 1)))
}

/// Visits each report of a file, and refuses any that the protocol cannot have given.
pub(crate) fn for_each_report(protocol: &Protocol, path: &Path, mut visit: impl FnMut(Report)) -> Result<()> {
    let (mut rows, fingerprint, d) = (Rows::open(path, &NAMES)?, protocol.fingerprint(), protocol.design().d() as u32);
    let mut signs = vec![0; Report::width(protocol) - 1];
    while let Some(row) = rows.next_row()? {
        if !says(&row, 2, &fingerprint)? {
            return Err(row.error(2, format!("is the fingerprint of another protocol; this one has {fingerprint}")));
        }
        let is_vector = row.bytes(0) != BLOCKS[0].as_bytes() && says(&row, 0, BLOCKS[1])?;
        visit(match protocol.encoding() {
            _ if !is_vector && !says(&row, 0, BLOCKS[0])? => return Err(row.error(0, "is neither baseline nor vector")),
            _ if !is_vector => Report::Baseline(number_below(&row, 2)? == 1),
            Encoding::Hadamard => short_message(number_below(&row, 2 * d.next_power_of_two())?),
            Encoding::Signs => {
                let digits = row.text(1)?.trim().strip_prefix(['x', 'X']);
                if digits.is_none_or(|digits| hex::decode_to_slice(digits, &mut signs).is_err()) {
                    return Err(row.error(1, format!("is not x and {} hexadecimal digits", 2 * signs.len())));
                }
                Report::Signs(&signs)
            }
        });
    }
    Ok(())
}
