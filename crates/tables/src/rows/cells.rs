//! The values of an Arrow array, as text.

use core::fmt::NumBuffer;

use std::cell::OnceCell;
use std::path::Path;

use polars_arrow::array::{Array, BinaryViewArray, BooleanArray, PrimitiveArray, StaticArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field};

use super::Record;
use crate::error::Error;

/// Appends the value in a row to a record.
pub(super) type Cells = Box<dyn Fn(usize, &mut Record) + Send>;

/// The longest that `ryu` makes a float, as in `-2.2250738585072014e-308`.
const FLOAT_LETTERS: usize = 24;

/// A stored `f64`. Most are only used as numbers, so the slow work of spelling one waits until it is asked for.
#[derive(Clone)]
pub(super) struct Float {
    pub(super) value: f64,
    spelling: OnceCell<([u8; FLOAT_LETTERS], usize)>,
}

impl Float {
    pub(super) fn text(&self) -> &[u8] {
        let (letters, length) = self.spelling.get_or_init(|| {
            let (mut buffer, mut letters) = (ryu::Buffer::new(), [0; FLOAT_LETTERS]);
            let text = buffer.format(self.value);
            letters[..text.len()].copy_from_slice(text.as_bytes());
            (letters, text.len())
        });
        &letters[..*length]
    }
}

/// Cells whose fields are empty, and whose values go among the record's floats.
fn floats(array: PrimitiveArray<f64>) -> Cells {
    Box::new(move |row, record| {
        let float = StaticArray::get(&array, row).map(|value| Float { value, spelling: OnceCell::new() });
        record.floats.resize(record.fields.len(), None);
        record.floats.push(float);
        record.fields.push_field(b"");
    })
}

/// Fills a record with one row of some columns.
#[inline]
pub(super) fn fill(record: &mut Record, columns: &[Cells], row: usize) {
    record.fields.clear();
    record.floats.clear();
    columns.iter().for_each(|push| push(row, record));
}

/// The error for a column that has no [`cells`].
pub(super) fn unreadable(path: &Path, field: &Field) -> Error {
    Error::at(path, format!("column `{}` holds {:?}, not text or numbers", field.name, field.dtype))
}

/// Nothing for an array of dates, times or lists.
pub(super) fn cells(array: &dyn Array) -> Option<Cells> {
    macro_rules! try_as {
        ($array:ty, |$value:ident| $text:expr) => {
            if let Some(array) = array.as_any().downcast_ref::<$array>().cloned() {
                return Some(Box::new(move |row, record| match StaticArray::get(&array, row) {
                    Some($value) => record.fields.push_field($text.as_ref()),
                    None => record.fields.push_field(b""),
                }));
            }
        };
        (integers: $($integer:ty),+) => {
            $(try_as!(PrimitiveArray<$integer>, |value| value.format_into(&mut NumBuffer::new()));)+
        };
    }
    match *array.dtype() {
        ArrowDataType::Null => return Some(Box::new(|_, record| record.fields.push_field(b""))),
        ArrowDataType::Float64 => return array.as_any().downcast_ref().cloned().map(floats),
        ArrowDataType::Decimal(_, scale) => try_as!(PrimitiveArray<i128>, |value| format!("{value}e-{scale}")),
        ArrowDataType::Date32 | ArrowDataType::Timestamp(..) | ArrowDataType::Time32(_) | ArrowDataType::Time64(_) => {}
        _ => {
            try_as!(Utf8ViewArray, |value| value);
            try_as!(BinaryViewArray, |value| value);
            try_as!(BooleanArray, |value| if value { "true" } else { "false" });
            try_as!(integers: i8, i16, i32, i64, i128, u8, u16, u32, u64);
            try_as!(PrimitiveArray<f32>, |value| ryu::Buffer::new().format(value));
        }
    }
    None
}
