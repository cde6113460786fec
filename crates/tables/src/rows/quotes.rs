//! Tells a quoted field of several lines from a stray quotation mark that has swallowed rows.
//!
//! A ditto mark, or a mark for inches, opens a field that runs on to the next such mark. The
//! record may then have just the right number of fields, made of parts of two people's rows.

use csv::ByteRecord;

pub(super) fn is_break(byte: &u8) -> bool {
    (*byte == b'\n') | (*byte == b'\r')
}

/// Whether a record's lines would each be a whole row, were its quotation marks plain characters.
pub(super) fn has_swallowed_rows(record: &ByteRecord, separator: u8, width: usize) -> bool {
    let is_spaced = record.iter().skip(1).any(|field| field.starts_with(b" "));
    // The fields on each line of the file that the record covers.
    let mut lines = vec![0];
    for field in record {
        let stands_alone =
            field.iter().find(|byte| **byte != b' ').is_none_or(|byte| *byte == separator || is_break(byte));
        // Prose has a space after each comma. A row has none, unless the whole file does.
        let may_be_prose = !stands_alone && !is_spaced;
        let mut count = lines.pop().unwrap_or(0) + 1;
        for (place, byte) in field.iter().enumerate() {
            if is_break(byte) {
                lines.push(std::mem::replace(&mut count, 1));
            } else if *byte == separator && !(may_be_prose && field.get(place + 1) == Some(&b' ')) {
                count += 1;
            }
        }
        lines.push(count);
    }
    match &lines[..] {
        [first, middle @ .., last] => (*first >= width && *last >= width) || middle.iter().any(|line| *line >= width),
        _ => false,
    }
}
