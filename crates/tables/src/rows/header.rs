//! Finds the wanted columns in a table's header.

use std::path::Path;

use csv::ByteRecord;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};

/// The rows among which a header is sought, which leaves room for a title above it.
pub(super) const EARLY_ROWS: usize = 20;

/// A field without surrounding spaces, nor the quotes that a space before them keeps a parser from seeing.
/// Joining files leaves a byte-order mark inside the text, and that goes too.
#[inline]
pub(super) fn trimmed(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    match text.strip_circumfix('"', '"') {
        Some(quoted) => quoted.trim(),
        None => text,
    }
}

/// The form in which names and labels are compared: trimmed, in lower case, with single spaces
/// and with accents composed.
pub fn normalised(text: &str) -> String {
    trimmed(text).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfc().collect()
}

pub(super) fn texts(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|field| String::from_utf8_lossy(field).into()).collect()
}

/// The columns that a caller wants, and where the header in force has them.
#[derive(Clone)]
pub(super) struct Header {
    pub(super) names: Vec<String>,
    /// Whether a table that has these of the names will do, and that rule in words.
    enough: fn(&[bool]) -> bool,
    wanted: String,
    /// For each name, its field in a row.
    pub(super) places: Vec<Option<usize>>,
    /// The header in force or, until there is one, the row that came closest.
    pub(super) fields: Vec<String>,
    /// How many of the names `fields` has.
    found: usize,
}

impl Header {
    pub(super) fn new(names: &[&str], wanted: &str, enough: fn(&[bool]) -> bool) -> Self {
        let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        Self { places: vec![None; names.len()], names, enough, wanted: wanted.into(), fields: Vec::new(), found: 0 }
    }

    /// The place of each name in a row, and whether the row has enough of them to be a header.
    fn locate(&self, path: &Path, fields: &[String]) -> Result<(Vec<Option<usize>>, bool)> {
        let fields: Vec<String> = fields.iter().map(|name| normalised(name)).collect();
        let mut places = Vec::new();
        for name in &self.names {
            let wanted = normalised(name);
            let mut matches = (0..fields.len()).filter(|&place| fields[place] == wanted);
            places.push(matches.next());
            if matches.next().is_some() {
                return Err(Error::at(path, format!("two columns are named `{name}`")));
            }
        }
        let has: Vec<bool> = places.iter().map(Option::is_some).collect();
        Ok((places, (self.enough)(&has)))
    }

    /// Takes a row as the header if it has enough of the names.
    pub(super) fn accept(&mut self, path: &Path, fields: Vec<String>) -> Result<bool> {
        let (places, is_enough) = self.locate(path, &fields)?;
        let found = places.iter().flatten().count();
        if is_enough || (found, fields.len()) > (self.found, self.fields.len()) {
            (self.found, self.fields) = (found, fields);
        }
        if is_enough {
            self.places = places;
        }
        Ok(is_enough)
    }

    /// Drops the header in force, so that a message shows the next one.
    pub(super) fn forget(&mut self) {
        (self.fields, self.found) = (Vec::new(), 0);
    }

    /// A quick test that every repeat of the header passes, and hardly any other row.
    #[inline]
    pub(super) fn may_be_repeated_by(&self, record: &ByteRecord) -> bool {
        let Some(place) = self.places.iter().flatten().max() else { return false };
        let field = record.get(*place).unwrap_or_default();
        field == self.fields[*place].as_bytes()
            || record.as_slice().starts_with("\u{feff}".as_bytes())
            || self.names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(field))
    }

    /// Takes a later row as the header if it is one, as where files have been joined.
    #[cold]
    pub(super) fn accept_again(&mut self, path: &Path, record: &ByteRecord) -> bool {
        let fields = texts(record);
        let Ok((places, true)) = self.locate(path, &fields) else { return false };
        (self.places, self.fields) = (places, fields);
        true
    }

    /// The error for a table in which no row was accepted.
    pub(super) fn missing(&self, path: &Path, hint: &str) -> Error {
        let closest: String = self.fields.join(", ").escape_debug().take(300).collect();
        let cause = if closest.is_empty() {
            "the file is empty".into()
        } else if self.fields.concat().contains('\0') {
            "the file is neither UTF-8 text nor UTF-16 with a byte-order mark".into()
        } else {
            format!("the closest header has: {closest}")
        };
        Error::at(path, format!("no header has {}{hint}; {cause}", self.wanted))
    }
}
