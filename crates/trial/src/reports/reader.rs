//! Reads a report file, and refuses any report that the protocol cannot have given.

use welfare_tables::{Result, Row, Rows, Scale, Source, normalised};
use xxhash_rust::xxh3::xxh3_128;

use super::{BLOCKS, NAMES, Report, short_message};
use crate::protocol::{Encoding, Protocol};

/// The numbers of the columns.
const BLOCK: usize = 0;
const MESSAGE: usize = 1;
const PROTOCOL: usize = 2;
const ID: usize = 3;

/// A digest of a report's `id`, in which letter case and surrounding spaces do not count.
pub(crate) type Id = [u8; 16];

pub(crate) struct ReportReader<'a> {
    protocol: &'a Protocol,
    fingerprint: String,
    rows: Rows,
    /// The last message of signs.
    signs: Vec<u8>,
}

/// Whether a field says a word, as it was written or as a spreadsheet has saved it.
#[inline]
fn says(row: &Row, column: usize, word: &str) -> Result<bool> {
    Ok(row.bytes(column) == word.as_bytes() || normalised(row.text(column)?) == word)
}

#[inline]
fn number_below(row: &Row, limit: u32) -> Result<u32> {
    let (bytes, digit) = (row.bytes(MESSAGE), |number: u32, byte: &u8| {
        number.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?)
    });
    if let Some(number) = bytes.iter().try_fold(0, digit)
        && number < limit
        && !bytes.is_empty()
    {
        return Ok(number);
    }
    match row.try_number(MESSAGE)? {
        Some(number) if (0.0..f64::from(limit)).contains(&number) && number.fract() == 0.0 => Ok(number as u32),
        _ => Err(row.error(MESSAGE, format!("is not a whole number from 0 to {}", limit - 1))),
    }
}

/// Reads a message of signs into `signs`, and returns the group that it names if there are several.
fn read_signs(row: &Row, groups: u64, signs: &mut [u8]) -> Result<Option<u32>> {
    let digits = 2 * signs.len();
    let malformed = || {
        let group = if groups > 1 { "g, a group's number, " } else { "" };
        row.error(MESSAGE, format!("is not {group}x and {digits} hexadecimal digits"))
    };
    let (name, hexadecimal) = row.text(MESSAGE)?.trim().split_once(['x', 'X']).ok_or_else(malformed)?;
    hex::decode_to_slice(hexadecimal, signs).map_err(|_| malformed())?;
    if groups == 1 {
        return if name.is_empty() { Ok(None) } else { Err(malformed()) };
    }
    let group: u64 = name.strip_prefix(['g', 'G']).and_then(|number| number.parse().ok()).ok_or_else(malformed)?;
    if group >= groups {
        return Err(row.error(MESSAGE, format!("names group {group}, and the groups are 0 to {}", groups - 1)));
    }
    Ok(Some(group as u32))
}

/// Nothing for an empty field, or for the word that R or NumPy writes in one.
#[inline]
fn id(row: &Row) -> Result<Option<Id>> {
    let digest = |text: &[u8]| (!matches!(text, b"" | b"na" | b"nan")).then(|| xxh3_128(text).to_le_bytes());
    let is_plain =
        row.bytes(ID).iter().fold(true, |all, byte| all & (byte.is_ascii_digit() | byte.is_ascii_lowercase()));
    Ok(if is_plain { digest(row.bytes(ID)) } else { digest(normalised(row.text(ID)?).as_bytes()) })
}

impl<'a> ReportReader<'a> {
    pub(crate) fn open(protocol: &'a Protocol, file: &Source) -> Result<Self> {
        let wanted = "the columns block, message, protocol";
        let mut rows =
            Rows::open_some(file.clone(), &NAMES, wanted, |has| has[BLOCK] && has[MESSAGE] && has[PROTOCOL])?;
        rows.set_scale(MESSAGE, if protocol.short_messages() > 1000 { Scale::Large } else { Scale::Small });
        Ok(Self { protocol, fingerprint: protocol.fingerprint(), rows, signs: vec![0; protocol.sign_bytes()] })
    }

    /// The next report, and its id if it has one.
    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<(Report<'_>, Option<Id>)>> {
        let Some(row) = self.rows.next_row()? else { return Ok(None) };
        if !says(&row, PROTOCOL, &self.fingerprint)? {
            let cause = format!("is the fingerprint of another protocol; this one has {}", self.fingerprint);
            return Err(row.error(PROTOCOL, cause));
        }
        let [baseline, vector] = BLOCKS;
        let is_vector = row.bytes(BLOCK) != baseline.as_bytes() && says(&row, BLOCK, vector)?;
        if !is_vector && !says(&row, BLOCK, baseline)? {
            return Err(row.error(BLOCK, "is neither baseline nor vector"));
        }
        let report = match self.protocol.encoding() {
            _ if !is_vector => Report::Baseline(number_below(&row, 2)? == 1),
            Encoding::Hadamard => short_message(number_below(&row, self.protocol.short_messages())?),
            Encoding::Signs => {
                let group = read_signs(&row, self.protocol.design().groups(), &mut self.signs)?;
                Report::Signs(group, &self.signs)
            }
        };
        Ok(Some((report, id(&row)?)))
    }
}
