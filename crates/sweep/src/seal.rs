//! How `summary.parquet` vouches for itself, with no help from the store.
//!
//! Its metadata end with `content`, a digest of what it says, and `checksum`, the XXH3 digest of
//! all its bytes with the checksum's own digits taken as zeros. Version 0.1.0 wrote neither.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use welfare_tables::{At, Blame, Footer, Result, Value};
use xxhash_rust::xxh3::Xxh3Default;

use crate::digest::digest_of;
use crate::key::key;
use crate::summary::SummaryRow;

/// The checksum's digits before they are known.
const BLANK: &str = "0000000000000000";
/// What comes before them in the footer: the key, then Thrift's header for a text of 16 bytes.
const LEAD: &[u8] = b"checksum\x18\x10";
/// How far from the end they are looked for. At most a few kilobytes of schema follow them.
const TAIL: u64 = 1 << 18;

/// A digest of what a summary says, whichever build of the program wrote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Content {
    pub(crate) rows: u64,
    /// Of the experiment's text, the plan and the exhibits.
    rest: u64,
}

/// Takes the [`Content`] of a summary, row by row.
#[derive(Default)]
pub(crate) struct ContentHasher(Xxh3Default);

impl ContentHasher {
    pub(crate) fn add(&mut self, row: &SummaryRow) {
        for value in row.values() {
            let (kind, word, text) = match value {
                Value::Null => (0, 0, ""),
                Value::Integer(number) => (1, number as u64, ""),
                // Adding 0 turns −0 into 0, since a run of equal values is stored as its first.
                Value::Float(number) => (2, (number + 0.0).to_bits(), ""),
                Value::Text(text) => (3, text.len() as u64, text),
            };
            self.0.update(&[kind]);
            self.0.update(&word.to_le_bytes());
            self.0.update(text.as_bytes());
        }
    }

    /// `metadata` looks up a value of the summary's metadata.
    pub(crate) fn finish<'a>(self, metadata: impl Fn(&str) -> Option<&'a str>) -> Content {
        Content { rows: self.0.digest(), rest: key(&["experiment", "plan", "exhibits"].map(metadata)) as u64 }
    }
}

/// What a summary's checksum shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seal {
    /// Every byte is as a sweep wrote it.
    Sound(Content),
    /// Some byte is not.
    Broken,
    /// It has no checksum: version 0.1.0 or another program wrote it.
    Absent,
}

/// The place of the checksum's digits in a file, and the digits that belong there.
fn checksum(mut file: &File) -> io::Result<Option<(u64, String)>> {
    let (start, mut tail) = (file.metadata()?.len().saturating_sub(TAIL), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut tail)?;
    let Some(field) = tail.windows(LEAD.len() + BLANK.len()).rposition(|bytes| bytes.starts_with(LEAD)) else {
        return Ok(None);
    };
    let digits = field + LEAD.len();
    let place = start + digits as u64;
    file.rewind()?;
    let blanked = file.take(place).chain(BLANK.as_bytes()).chain(&tail[digits + BLANK.len()..]);
    Ok(Some((place, format!("{:016x}", digest_of(blanked)?))))
}

impl Seal {
    /// The entries that must end a summary's metadata, for [`Seal::stamp`] to complete.
    pub(crate) fn metadata(content: Content, path: &Path) -> Result<[(&'static str, String); 2]> {
        Ok([("content", serde_json::to_string(&content).blame(path)?), ("checksum", BLANK.into())])
    }

    /// Fills in the checksum of a file that is otherwise whole.
    pub(crate) fn stamp(mut file: &File) -> io::Result<()> {
        let (place, digits) = checksum(file)?.ok_or_else(|| io::Error::other("its checksum was not written"))?;
        file.seek(SeekFrom::Start(place))?;
        file.write_all(digits.as_bytes())
    }

    /// Checks every byte of the summary whose footer this is.
    pub(crate) fn read(path: &Path, footer: &Footer) -> Result<Self> {
        let (content, stated) = match (footer.get("content"), footer.get("checksum")) {
            (Some(content), Some(stated)) => (content, stated),
            (None, None) => return Ok(Self::Absent),
            _ => return Ok(Self::Broken),
        };
        let found = checksum(&File::open(path).at(path)?).at(path)?;
        Ok(match (found, serde_json::from_str(content)) {
            (Some((_, digits)), Ok(content)) if digits == stated => Self::Sound(content),
            _ => Self::Broken,
        })
    }
}
