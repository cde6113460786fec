//! The values of an Arrow array, as text.

use std::path::Path;

use csv::ByteRecord;
use polars_arrow::array::{Array, BinaryViewArray, BooleanArray, PrimitiveArray, StaticArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field};

use crate::error::Error;

/// Appends the value in a row to a record.
pub(super) type Cells = Box<dyn Fn(usize, &mut ByteRecord) + Send>;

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
