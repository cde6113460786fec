//! A journal: checksummed records that one process appends and nobody rewrites.
//!
//! A record holds a value, or the numbers of some replicates in a row. It is a header of six
//! little-endian words, and then its bytes:
//!
//! ```text
//! key (two words) | first replicate | bytes + 2³² × numbers a replicate | XXH3 of the bytes | XXH3 of the five words before
//! ```
//!
//! A value has 0 for its first replicate and for the numbers a replicate. Where the intervals of a
//! record have one radius, 2⁴⁰ is added to the fourth word, and the bytes are that radius and then the estimates.

use std::fs::File;
use std::io::{self, BufReader, IoSlice, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use welfare_tables::{At, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::radius;
use crate::key::Key;

const HEADER: usize = 48;
pub(super) const ENDING: &str = ".journal";

/// Where a record is, and what its header says.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Record {
    pub(super) key: Key,
    /// Its first replicate.
    pub(crate) start: u64,
    /// In bytes.
    length: u32,
    /// The numbers of one replicate, or 0 for a value.
    pub(super) width: u8,
    /// Whether it holds a radius and the estimates, which load as three numbers a replicate.
    is_packed: bool,
    checksum: u64,
    /// The journal's number in the store, and the place of the header in it.
    pub(crate) journal: u32,
    pub(super) offset: u64,
}

impl Record {
    /// The bytes of one replicate, once loaded. A value counts as one replicate.
    pub(super) fn stride(&self) -> usize {
        if self.width == 0 { self.length.max(1) as usize } else { 8 * usize::from(self.width) }
    }

    /// The replicate after its last.
    pub(super) fn end(&self) -> u64 {
        let length = u64::from(self.length);
        let count = if self.is_packed { (length / 8).saturating_sub(1) } else { length / self.stride() as u64 };
        self.start.saturating_add(count)
    }

    fn header(&self) -> [u8; HEADER] {
        let length = u64::from(self.length) | u64::from(self.width) << 32 | u64::from(self.is_packed) << 40;
        let words = [self.key as u64, (self.key >> 64) as u64, self.start, length, self.checksum].map(u64::to_le_bytes);
        let mut header = [0; HEADER];
        header[..40].copy_from_slice(words.as_flattened());
        header[40..].copy_from_slice(&xxh3_64(words.as_flattened()).to_le_bytes());
        header
    }

    fn from_header(header: &[u8; HEADER], journal: u32, offset: u64) -> Option<Self> {
        let word = |index: usize| u64::from_le_bytes(header.as_chunks().0[index]);
        let (key, length) = (Key::from(word(0)) | Key::from(word(1)) << 64, word(3));
        let record = Self {
            key,
            start: word(2),
            length: length as u32,
            width: (length >> 32) as u8,
            // Any other record with this bit fails the comparison below.
            is_packed: length >> 32 == 1 << 8 | 3,
            checksum: word(4),
            journal,
            offset,
        };
        (record.header() == *header).then_some(record)
    }

    /// Reads its bytes, and says whether they are the ones that were written.
    pub(super) fn load(&self, mut file: &File, bytes: &mut Vec<u8>) -> io::Result<bool> {
        bytes.resize(self.length as usize, 0);
        file.seek(SeekFrom::Start(self.offset + HEADER as u64))?;
        file.read_exact(bytes)?;
        let is_sound = xxh3_64(bytes) == self.checksum;
        if self.is_packed {
            *bytes = radius::unpack(bytes);
        }
        Ok(is_sound)
    }
}

/// What a journal's headers say. The bytes of a record are checked when they are read.
pub(super) struct Scan {
    pub(super) records: Vec<Record>,
    /// The length of the file, and of its part that is whole records.
    pub(super) length: u64,
    pub(super) whole: u64,
}

pub(super) fn scan(path: &Path, journal: u32) -> io::Result<Scan> {
    let file = File::open(path)?;
    let mut scan = Scan { records: Vec::new(), length: file.metadata()?.len(), whole: 0 };
    let (mut reader, mut header) = (BufReader::new(file), [0; HEADER]);
    while scan.whole + HEADER as u64 <= scan.length {
        reader.read_exact(&mut header)?;
        let end = |record: &Record| scan.whole + HEADER as u64 + u64::from(record.length);
        let Some(record) =
            Record::from_header(&header, journal, scan.whole).filter(|record| end(record) <= scan.length)
        else {
            break;
        };
        reader.seek_relative(record.length.into())?;
        scan.whole = end(&record);
        scan.records.push(record);
    }
    Ok(scan)
}

/// This process's journal. Each record goes straight to the file, so a kill loses only the work in hand.
pub(super) struct Writer {
    file: File,
    pub(super) path: PathBuf,
    journal: u32,
    pub(super) length: u64,
    /// After a failed write the file may end in half a record, and nothing may follow that.
    failure: Option<welfare_tables::Error>,
}

impl Writer {
    pub(super) fn create(folder: &Path, prefix: &str, journal: u32) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        let create = |path: &Path| File::create_new(path);
        let file = builder.prefix(prefix).rand_bytes(16).suffix(ENDING).make_in(folder, create).at(folder)?;
        let (file, path) = file.keep().map_err(|failure| failure.error).at(folder)?;
        Ok(Self { file, path: folder.join(path.file_name().unwrap_or_default()), journal, length: 0, failure: None })
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.file.sync_all().at(&self.path)
    }

    pub(super) fn append(&mut self, entry: &Entry) -> Result<Record> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let record = Record { journal: self.journal, offset: self.length, ..entry.record };
        let header = record.header();
        let written = self.file.write_vectored(&[IoSlice::new(&header), IoSlice::new(entry.bytes)]).and_then(|count| {
            self.file.write_all(&header[count.min(HEADER)..])?;
            self.file.write_all(&entry.bytes[count.saturating_sub(HEADER)..])
        });
        written.at(&self.path).inspect_err(|failure| self.failure = Some(failure.clone()))?;
        self.length += (HEADER + entry.bytes.len()) as u64;
        Ok(record)
    }
}

/// A record that is ready to be appended.
pub(super) struct Entry<'a> {
    record: Record,
    bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The same, for bytes that hold what [`radius::pack`] gave.
    pub(super) fn packed(self) -> Self {
        Self { record: Record { is_packed: true, ..self.record }, ..self }
    }

    pub(super) fn new(key: Key, start: u64, width: u8, bytes: &'a [u8]) -> Self {
        Self {
            record: Record {
                key,
                start,
                length: bytes.len() as u32,
                width,
                is_packed: false,
                checksum: xxh3_64(bytes),
                journal: 0,
                offset: 0,
            },
            bytes,
        }
    }
}
