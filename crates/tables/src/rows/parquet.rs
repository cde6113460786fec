//! The rows of a Parquet file, one row group at a time, with each value written out as text.

use std::cell::Cell;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use csv::ByteRecord;
use polars_arrow::array::{Array, BinaryViewArray, BooleanArray, PrimitiveArray, StaticArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, read_metadata};

use crate::error::{At, Error, Result};

/// Appends the value in a row to a record.
type Cells = Box<dyn Fn(usize, &mut ByteRecord) + Send>;

pub(super) struct ParquetSource {
    file: File,
    metadata: FileMetadata,
    fields: Vec<Field>,
    columns: Vec<Cells>,
    /// The next row group, the next row in the current one, and that one's length.
    group: usize,
    row: usize,
    length: usize,
    rows: u64,
}

thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would be caught and reported as a damaged file. A panic hook
/// can then stay silent.
pub fn is_decoding() -> bool {
    DECODING.get()
}

/// Runs polars' decoder, which panics on some damaged files.
fn decoding<T>(path: &Path, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    DECODING.set(true);
    let decoded = catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    decoded.unwrap_or_else(|_| Err(Error::at(path, "the Parquet data are damaged")))
}

fn cells(array: &dyn Array) -> Option<Cells> {
    macro_rules! try_as {
        ($array:ty, |$value:ident| $text:expr) => {
            if let Some(array) = array.as_any().downcast_ref::<$array>().cloned() {
                return Some(Box::new(move |row, record| match StaticArray::get(&array, row) {
                    Some($value) => record.push_field($text.as_ref()),
                    None => record.push_field(b""),
                }));
            }
        };
        ($buffer:ty: $($number:ty),+) => {
            $(try_as!(PrimitiveArray<$number>, |value| <$buffer>::new().format(value));)+
        };
    }
    match *array.dtype() {
        ArrowDataType::Null => return Some(Box::new(|_, record| record.push_field(b""))),
        ArrowDataType::Decimal(_, scale) => try_as!(PrimitiveArray<i128>, |value| format!("{value}e-{scale}")),
        ArrowDataType::Date32 | ArrowDataType::Timestamp(..) | ArrowDataType::Time32(_) | ArrowDataType::Time64(_) => {}
        _ => {
            try_as!(Utf8ViewArray, |value| value);
            try_as!(BinaryViewArray, |value| value);
            try_as!(BooleanArray, |value| if value { "true" } else { "false" });
            try_as!(itoa::Buffer: i8, i16, i32, i64, u8, u16, u32, u64);
            try_as!(ryu::Buffer: f32, f64);
        }
    }
    None
}

impl ParquetSource {
    /// `accept` gives the places of the wanted columns, which become places among those that are read.
    pub(super) fn open(
        path: &Path,
        accept: &mut impl FnMut(&[String]) -> Result<Option<Vec<Option<usize>>>>,
    ) -> Result<Option<(Self, Vec<Option<usize>>)>> {
        let mut file = File::open(path).at(path)?;
        let (metadata, schema) = decoding(path, || {
            let metadata =
                read_metadata(&mut file).map_err(|cause| format!("not a whole Parquet file ({cause})")).at(path)?;
            let schema = parquet_to_arrow_schema(metadata.schema().fields());
            Ok((metadata, schema))
        })?;
        let all: Vec<&Field> = schema.iter_values().collect();
        let Some(mut places) = accept(&all.iter().map(|field| field.name.to_string()).collect::<Vec<_>>())? else {
            return Ok(None);
        };
        let mut fields = Vec::new();
        for place in places.iter_mut().flatten() {
            fields.push(all[std::mem::replace(place, fields.len())].clone());
        }
        Ok(Some((Self { file, metadata, fields, columns: Vec::new(), group: 0, row: 0, length: 0, rows: 0 }, places)))
    }

    pub(super) fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.key_value_metadata.iter().flatten().find(|pair| pair.key == key)?.value.as_deref()
    }

    fn decode(&self, path: &Path, field: &Field) -> Result<Cells> {
        let unreadable =
            || Error::at(path, format!("column `{}` holds {:?}, not text or numbers", field.name, field.dtype));
        let group = &self.metadata.row_groups[self.group];
        let chunk = group.columns_under_root_iter(&field.name).and_then(|mut chunks| chunks.next());
        let chunk = chunk.filter(|_| !field.dtype.is_nested()).ok_or_else(unreadable)?;
        let (range, mut bytes) = (chunk.byte_range(), Vec::new());
        (&self.file).seek(SeekFrom::Start(range.start)).at(path)?;
        (&self.file).take(range.end - range.start).read_to_end(&mut bytes).at(path)?;
        let pages = BasicDecompressor::new(
            PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX),
            Vec::new(),
        );
        let types = vec![&chunk.descriptor().descriptor.primitive_type];
        let (arrays, _) = column_iter_to_arrays(vec![pages], types, field.clone(), None).at(path)?;
        let array = polars_arrow::compute::concatenate::concatenate_unchecked(&arrays).at(path)?;
        if array.len() != group.num_rows() {
            return Err(Error::at(
                path,
                format!("column `{}` is damaged: it has too few or too many rows", field.name),
            ));
        }
        cells(&*array).ok_or_else(unreadable)
    }

    #[inline]
    pub(super) fn read(&mut self, path: &Path, record: &mut ByteRecord) -> Result<bool> {
        while self.row == self.length {
            let Some(group) = self.metadata.row_groups.get(self.group) else { return Ok(false) };
            (self.row, self.length) = (0, group.num_rows());
            if self.length > 0 {
                self.columns = decoding(path, || self.fields.iter().map(|field| self.decode(path, field)).collect())?;
            }
            self.group += 1;
        }
        record.clear();
        self.columns.iter().for_each(|push| push(self.row, record));
        self.row += 1;
        self.rows += 1;
        Ok(true)
    }

    pub(super) fn place(&self) -> String {
        format!("row {}", self.rows)
    }
}
