//! The rows of a Parquet file or of a folder of them, one row group at a time, with each value as text.

use std::fs;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use polars_arrow::datatypes::Field;
use polars_parquet::parquet::error::ParquetResult;
use polars_parquet::parquet::page::CompressedPage;
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, read_metadata};
use polars_parquet_format::FileMetaData;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;
use polars_parquet_format::thrift::{self, ProtocolErrorKind};

use super::cells::{Cells, cells, fill, unreadable};
use super::header::Header;
use super::{Position, Record, decoding};
use crate::error::{At, Blame, Error, Result};
use crate::source::{Form, Seekable, Source};

/// What Hive, Spark and Arrow name the folder of a null value.
const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";

/// No page is larger than its column. The same limit counts a page's header by its size in memory,
/// which is a few hundred bytes, so it needs some room on top.
const HEADER_ROOM: usize = 1 << 16;

/// What a Parquet file says of itself.
pub struct Footer {
    metadata: FileMetadata,
    fields: Vec<Field>,
}

impl Footer {
    /// Reads the end of a file, and none of its rows.
    pub fn read(path: &Path) -> Result<Self> {
        Self::of(path, &mut Source::from(path).open()?)
    }

    fn of(path: &Path, file: &mut Box<dyn Seekable>) -> Result<Self> {
        decoding(path, || {
            if has_overlong_list(file).unwrap_or(false) {
                return Err(Error::at(path, "not a whole Parquet file (its footer is damaged)"));
            }
            let metadata =
                read_metadata(file).map_err(|cause| format!("not a whole Parquet file ({cause})")).blame(path)?;
            let fields = parquet_to_arrow_schema(metadata.schema().fields()).into_iter_values().collect();
            Ok(Self { metadata, fields })
        })
    }

    /// A value of its metadata.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.metadata.key_value_metadata.iter().flatten().find(|pair| pair.key == key)?.value.as_deref()
    }

    /// The number of its rows.
    pub fn row_count(&self) -> u64 {
        self.metadata.num_rows as u64
    }

    /// Whether it has a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name)
    }
}

/// Whether a footer claims a list that is longer than the footer itself.
///
/// `read_metadata` would reserve memory on its word, and end the process if that failed. This slower
/// parser takes a limit. Every other fault, a failed read included, is left for `read_metadata` to name.
fn has_overlong_list(file: &mut Box<dyn Seekable>) -> io::Result<bool> {
    // A file ends with the footer, its length in four bytes, and four letters.
    let (mut length, mut footer) = ([0; 4], Vec::new());
    file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    file.seek(SeekFrom::End(-8 - i64::from(length)))?;
    file.by_ref().take(length.into()).read_to_end(&mut footer)?;
    // The limit counts a value by its size in memory: at most a word for itself and one for its place in a list.
    let mut parser = TCompactInputProtocol::new(&footer[..], 16 * footer.len());
    let parsed = FileMetaData::read_from_in_protocol(&mut parser);
    Ok(matches!(parsed, Err(thrift::Error::Protocol(fault)) if fault.kind == ProtocolErrorKind::SizeLimit))
}

/// One file of a table, and the columns that folders named `column=value` give it.
struct Part {
    source: Source,
    partitions: Vec<(String, String)>,
}

/// Lists the files below a folder. Writers keep their own notes under names that start with `_` or `.`.
fn list_parts(folder: &Path, partitions: &[(String, String)], parts: &mut Vec<Part>) -> Result<()> {
    let entries = fs::read_dir(folder).at(folder)?.map(|entry| Ok(entry.at(folder)?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name == "_delta_log" {
            return Err(Error::at(folder, "this is a Delta table, whose parts include deleted rows; export it"));
        } else if name.starts_with(['_', '.']) {
            continue;
        } else if path.is_dir() {
            let mut partitions = partitions.to_vec();
            partitions.extend(name.split_once('=').map(|(key, value)| (key.into(), value.replace(NULL_FOLDER, ""))));
            list_parts(&path, &partitions, parts)?;
        } else if Form::of(&path) == Ok(Form::Parquet) {
            parts.push(Part { source: path.into(), partitions: partitions.to_vec() });
        } else {
            return Err(Error::at(&path, "a folder is read as Parquet parts, and this is not named as one"));
        }
    }
    Ok(())
}

/// The rows that the headers of a column's pages claim.
///
/// The decoder reserves memory on their word, and a failure to get it ends the process instead of
/// unwinding. So they are checked first.
fn rows_in(pages: PageReader) -> ParquetResult<usize> {
    let mut rows = 0usize;
    for page in pages {
        if let CompressedPage::Data(page) = page? {
            rows = rows.saturating_add(page.num_values());
        }
    }
    Ok(rows)
}

/// Where a wanted column's values come from.
enum Origin {
    File(Field),
    Folder(String),
}

/// The part that is being read.
struct OpenPart {
    file: Box<dyn Seekable>,
    footer: Footer,
    /// One for each field of a record.
    origins: Vec<Origin>,
    next_group: usize,
}

impl OpenPart {
    /// The header's places become places among the columns that are read.
    fn new(part: &Part, header: &mut Header) -> Result<Self> {
        let (path, mut file) = (part.source.name(), part.source.open()?);
        let footer = Footer::of(path, &mut file)?;
        let partitions: Vec<_> = part.partitions.iter().filter(|(name, _)| !footer.has_column(name)).collect();
        let names = footer.fields.iter().map(|field| field.name.to_string());
        if !header.accept(path, names.chain(partitions.iter().map(|(name, _)| name.clone())).collect())? {
            return Err(header.missing(path, ""));
        }
        let mut origins = Vec::new();
        for place in header.places.iter_mut().flatten() {
            origins.push(match footer.fields.get(*place) {
                Some(field) => Origin::File(field.clone()),
                None => Origin::Folder(partitions[*place - footer.fields.len()].1.clone()),
            });
            *place = origins.len() - 1;
        }
        Ok(Self { file, footer, origins, next_group: 0 })
    }

    /// One column of the next row group.
    fn decode(&mut self, path: &Path, column: usize) -> Result<Cells> {
        let field = match &self.origins[column] {
            Origin::File(field) => field,
            Origin::Folder(value) => {
                let value = value.clone();
                return Ok(Box::new(move |_, record| record.fields.push_field(value.as_bytes())));
            }
        };
        let unreadable = || unreadable(path, field);
        let group = &self.footer.metadata.row_groups[self.next_group];
        let chunk = group.columns_under_root_iter(&field.name).and_then(|mut chunks| chunks.next());
        let chunk = chunk.filter(|_| !field.dtype.is_nested()).ok_or_else(unreadable)?;
        let (range, mut bytes) = (chunk.byte_range(), Vec::new());
        self.file.seek(SeekFrom::Start(range.start)).at(path)?;
        self.file.by_ref().take(range.end - range.start).read_to_end(&mut bytes).at(path)?;
        let damaged =
            || Error::at(path, format!("column `{}` is damaged: it has too few or too many rows", field.name));
        let (largest_page, bytes) = (bytes.len() + HEADER_ROOM, Cursor::new(bytes.into()));
        let pages = || PageReader::new(Cursor::clone(&bytes), chunk, Vec::new(), largest_page);
        if rows_in(pages()).blame(path)? != group.num_rows() {
            return Err(damaged());
        }
        let pages = BasicDecompressor::new(pages(), Vec::new());
        let types = vec![&chunk.descriptor().descriptor.primitive_type];
        let (arrays, _) = column_iter_to_arrays(vec![pages], types, field.clone(), None).blame(path)?;
        let array = polars_arrow::compute::concatenate::concatenate_unchecked(&arrays).blame(path)?;
        if array.len() != group.num_rows() {
            return Err(damaged());
        }
        cells(&*array).ok_or_else(unreadable)
    }
}

pub(super) struct ParquetRows {
    parts: Vec<Part>,
    /// The part with the number `position.offset`.
    open: OpenPart,
    /// The position of the last row that was read.
    position: Position,
    /// The current row group's columns, and its rows that are still to be read.
    columns: Vec<Cells>,
    rows: std::ops::Range<usize>,
}

impl ParquetRows {
    pub(super) fn open(source: &Source, header: &mut Header) -> Result<Self> {
        let mut parts = Vec::new();
        if source.is_folder() {
            list_parts(source.name(), &[], &mut parts)?;
        } else {
            parts.push(Part { source: source.clone(), partitions: Vec::new() });
        }
        let first = parts.first().ok_or_else(|| Error::at(source.name(), "the folder holds no Parquet file"))?;
        let open = OpenPart::new(first, header)?;
        Ok(Self { parts, open, position: Position::default(), columns: Vec::new(), rows: 0..0 })
    }

    /// Moves on to the next row group or part, if there is one.
    fn advance(&mut self, header: &mut Header, record: &mut Record) -> Result<bool> {
        let (number, open) = (self.position.offset as usize, &mut self.open);
        let Some(group) = open.footer.metadata.row_groups.get(open.next_group) else {
            let Some(next) = self.parts.get(number + 1) else { return Ok(false) };
            header.forget();
            (self.open, self.position) = (OpenPart::new(next, header)?, Position { offset: number as u64 + 1, row: 0 });
            return Ok(true);
        };
        self.rows = 0..group.num_rows();
        if !self.rows.is_empty() {
            let path = self.parts[number].source.name();
            self.columns =
                decoding(path, || (0..open.origins.len()).map(|column| open.decode(path, column)).collect())?;
        }
        let is_number = |origin: &Origin| matches!(origin, Origin::File(field) if field.dtype.is_numeric());
        record.is_number = open.origins.iter().map(is_number).collect();
        open.next_group += 1;
        Ok(true)
    }

    #[inline]
    pub(super) fn read(&mut self, header: &mut Header, record: &mut Record) -> Result<bool> {
        loop {
            if let Some(row) = self.rows.next() {
                fill(record, &self.columns, row);
                self.position.row += 1;
                record.position = self.position;
                return Ok(true);
            }
            if !self.advance(header, record)? {
                return Ok(false);
            }
        }
    }

    pub(super) fn place(&self, position: Position) -> String {
        format!("{}: row {}", self.parts[position.offset as usize].source.name().display(), position.row)
    }
}
