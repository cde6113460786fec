//! Writes Parquet through polars' own Parquet crate, one row group at a time.
//!
//! Most columns of our tables repeat one value for thousands of rows. Those are given as runs and
//! written as runs, so that they cost nothing per row.

mod differences;

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use polars_arrow::array::{Array, BooleanArray, PrimitiveArray, Utf8ViewArray};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field};
use polars_parquet::parquet::CowBuffer;
use polars_parquet::parquet::encoding::uleb128;
use polars_parquet::parquet::page::{DataPage, DataPageHeader, DataPageHeaderV1, DictPage};
use polars_parquet::write::{
    CompressionOptions, Compressor, Descriptor, DynIter, DynStreamingIterator, Encoding, FallibleStreamingIterator,
    FileWriter, KeyValue, Page, StatisticsOptions, Version, WriteOptions, array_to_page_simple,
};

use crate::error::{At, Error, Result};

/// A column's type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Signed, of 64 bits.
    Integer,
    /// Of 64 bits.
    Float,
    /// True or false.
    Boolean,
    /// UTF-8.
    Text,
}

/// One value of a column that is given as runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    /// No value, in a nullable column.
    Null,
    /// In a column of [`Kind::Integer`].
    Integer(i64),
    /// In a column of [`Kind::Float`].
    Float(f64),
    /// In a column of [`Kind::Text`].
    Text(&'a str),
}

/// One column of one row group.
pub enum Column<'a> {
    /// Values, each with the number of rows that it fills.
    Runs(Vec<(Value<'a>, usize)>),
    /// One number a row.
    Floats(Vec<f64>),
    /// One whole number a row, stored as differences. The column may not be nullable.
    Integers(Vec<i64>),
    /// The whole numbers of each range in turn, stored as differences.
    Ranges(Vec<Range<i64>>),
    /// One truth value a row.
    Booleans(Vec<bool>),
    /// One text a row.
    Texts(Vec<String>),
    /// A column of one value a row, and runs of rows that have their value or are null.
    Nullable(Box<Column<'a>>, &'a [(bool, usize)]),
}

/// A Parquet file being written.
pub struct ParquetWriter<W: Write> {
    writer: FileWriter<BufWriter<W>>,
    path: PathBuf,
}

/// The tables that we write are valid, so only the writing itself can fail.
fn failure(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::io(path, &std::io::Error::other(cause.to_string()))
}

fn push_varint(bytes: &mut Vec<u8>, number: u64) {
    let mut encoded = [0; 10];
    let length = uleb128::encode(number, &mut encoded);
    bytes.extend(&encoded[..length]);
}

/// Appends one run of Parquet's run-length encoding, of a value `width` bytes wide.
fn push_run(bytes: &mut Vec<u8>, value: u32, width: usize, rows: usize) {
    push_varint(bytes, 2 * rows as u64);
    bytes.extend(&value.to_le_bytes()[..width]);
}

/// A dictionary page of the distinct values, and a data page of runs of their numbers.
fn run_pages(runs: &[(Value, usize)], descriptor: &Descriptor, rows: usize) -> Vec<Page> {
    let (mut dictionary, mut numbers, mut present, mut keys) = (Vec::new(), HashMap::new(), Vec::new(), Vec::new());
    for run in runs.chunk_by(|a, b| a.0 == b.0) {
        let (value, rows) = (run[0].0, run.iter().map(|part| part.1).sum());
        if rows == 0 {
            continue;
        }
        push_run(&mut present, u32::from(value != Value::Null), 1, rows);
        let plain = match value {
            Value::Null => continue,
            Value::Integer(value) => value.to_le_bytes().to_vec(),
            Value::Float(value) => value.to_le_bytes().to_vec(),
            Value::Text(text) => [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat(),
        };
        let next = numbers.len() as u32;
        let number = numbers.entry(plain).or_insert_with_key(|plain| {
            dictionary.extend(plain);
            next
        });
        keys.push((*number, rows));
    }
    let mut data = Vec::new();
    if descriptor.max_def_level > 0 {
        data.extend((present.len() as u32).to_le_bytes());
        data.extend(present);
    }
    let bits = numbers.len().max(2).next_power_of_two().ilog2();
    data.push(bits as u8);
    keys.into_iter().for_each(|(number, rows)| push_run(&mut data, number, bits.div_ceil(8) as usize, rows));
    vec![
        Page::Dict(DictPage::new(CowBuffer::Owned(dictionary), numbers.len(), false)),
        data_page(data, Encoding::RleDictionary, descriptor, rows),
    ]
}

fn data_page(data: Vec<u8>, encoding: Encoding, descriptor: &Descriptor, rows: usize) -> Page {
    let header = DataPageHeader::V1(DataPageHeaderV1 {
        num_values: rows as i32,
        encoding: encoding.into(),
        definition_level_encoding: Encoding::Rle.into(),
        repetition_level_encoding: Encoding::Rle.into(),
        statistics: None,
    });
    Page::Data(DataPage::new(header, CowBuffer::Owned(data), descriptor.clone(), rows))
}

/// The pages of a column. `present` says which rows are not null, unless all are.
fn pages(
    column: Column,
    present: Option<Bitmap>,
    descriptor: &Descriptor,
    options: WriteOptions,
    rows: usize,
) -> std::result::Result<Vec<Page>, String> {
    let as_differences = |data| match descriptor.max_def_level {
        0 => Ok(vec![data_page(data, Encoding::DeltaBinaryPacked, descriptor, rows)]),
        _ => Err("whole numbers that may be null must be given as runs".to_string()),
    };
    let array: Box<dyn Array> = match column {
        Column::Runs(runs) => return Ok(run_pages(&runs, descriptor, rows)),
        Column::Nullable(column, runs) => {
            let flags = || runs.iter().flat_map(|(is_present, rows)| std::iter::repeat_n(*is_present, *rows)).collect();
            return pages(*column, runs.iter().any(|run| !run.0).then(flags), descriptor, options, rows);
        }
        Column::Ranges(ranges) => {
            return as_differences(match &ranges[..] {
                [only] => differences::encode_counting(only.start, rows),
                _ => differences::encode(&ranges.into_iter().flatten().collect::<Vec<_>>()),
            });
        }
        Column::Integers(values) => return as_differences(differences::encode(&values)),
        Column::Floats(values) => Box::new(PrimitiveArray::from_vec(values)),
        Column::Booleans(values) => Box::new(BooleanArray::from(Bitmap::from(values))),
        Column::Texts(values) => Box::new(Utf8ViewArray::from_slice_values(values)),
    };
    let page = array_to_page_simple(
        &*array.with_validity(present),
        descriptor.primitive_type.clone(),
        options,
        Encoding::Plain,
    );
    page.map(|page| vec![page]).map_err(|cause| cause.to_string())
}

impl<W: Write> ParquetWriter<W> {
    /// Starts a table of columns `(name, kind, nullable)`. `path` is for messages. Random numbers
    /// do not shrink, so tables of them are faster without `compress`.
    pub fn new(out: W, path: &Path, columns: &[(String, Kind, bool)], compress: bool) -> Result<Self> {
        let field = |(name, kind, nullable): &(String, Kind, bool)| {
            let kind = match kind {
                Kind::Integer => ArrowDataType::Int64,
                Kind::Float => ArrowDataType::Float64,
                Kind::Boolean => ArrowDataType::Boolean,
                Kind::Text => ArrowDataType::Utf8View,
            };
            Field::new(name.into(), kind, *nullable)
        };
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: if compress { CompressionOptions::Snappy } else { CompressionOptions::Uncompressed },
            data_page_size: None,
        };
        let schema: ArrowSchema = columns.iter().map(field).collect();
        let writer = FileWriter::try_new(BufWriter::with_capacity(1 << 16, out), schema, options)
            .map_err(|cause| failure(path, cause))?;
        Ok(Self { writer, path: path.into() })
    }

    /// Writes a row group, whose columns each have `rows` rows.
    pub fn write<'a>(&mut self, rows: usize, columns: impl IntoIterator<Item = Column<'a>>) -> Result<()> {
        let (options, mut chunks) = (self.writer.options(), Vec::new());
        for (column, leaf) in columns.into_iter().zip(self.writer.parquet_schema().columns()) {
            let pages =
                pages(column, None, &leaf.descriptor, options, rows).map_err(|cause| failure(&self.path, cause))?;
            let pages = Compressor::new(pages.into_iter().map(Ok), options.compression, Vec::new());
            chunks.push(Ok(DynStreamingIterator::new(FallibleStreamingIterator::map_err(pages, Into::into))));
        }
        self.writer.write(rows as u64, DynIter::new(chunks.into_iter())).map_err(|cause| failure(&self.path, cause))
    }

    /// Writes the footer, with these keys and values as the file's metadata.
    pub fn finish(mut self, metadata: &[(&str, String)]) -> Result<W> {
        let pairs = metadata.iter().map(|(key, value)| KeyValue { key: key.to_string(), value: Some(value.clone()) });
        self.writer.end(Some(pairs.collect())).map_err(|cause| failure(&self.path, cause))?;
        self.writer.into_inner().into_inner().map_err(|cause| cause.into_error()).at(&self.path)
    }
}
