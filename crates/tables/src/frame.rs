//! A table in memory, in Arrow's layout, which Python's frames share without a copy.

use std::fmt;

use polars_arrow::array::{Array, Int64Array, MutableBinaryViewArray, StructArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field};

/// Rows in batches. Each batch has an array for each of the fields.
#[derive(Clone, Default)]
pub struct Frame {
    /// The columns' names and types.
    pub fields: Vec<Field>,
    /// The rows, in order.
    pub batches: Vec<StructArray>,
}

/// Its rows may be private, so they are not shown.
impl fmt::Debug for Frame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Frame").field("fields", &self.fields).finish_non_exhaustive()
    }
}

/// One column of one batch.
pub struct FrameColumn(Box<dyn Array>);

impl FrameColumn {
    /// One whole number a row.
    pub fn integers(values: Vec<i64>) -> Self {
        Self(Int64Array::from_vec(values).boxed())
    }

    /// One text a row.
    pub fn texts<T: AsRef<str>>(values: impl Iterator<Item = T>) -> Self {
        Self(MutableBinaryViewArray::<str>::from_values_iter(values).freeze().boxed())
    }

    /// One text in every row, which is held once.
    pub fn repeated(text: &str, rows: usize) -> Self {
        let mut array = MutableBinaryViewArray::with_capacity(rows);
        array.extend_constant(rows, Some(text));
        Self(Utf8ViewArray::from(array).boxed())
    }
}

impl Frame {
    /// Adds some rows.
    ///
    /// # Panics
    /// If the columns differ in length, or in their names and types from those of an earlier batch.
    pub fn push<const N: usize>(&mut self, names: [&str; N], columns: [FrameColumn; N]) {
        let arrays = columns.map(|column| column.0);
        let field = |(name, array): (&str, &dyn Array)| Field::new(name.into(), array.dtype().clone(), true);
        let fields: Vec<_> = names.into_iter().zip(arrays.iter().map(AsRef::as_ref)).map(field).collect();
        assert!(self.batches.is_empty() || fields == self.fields, "every batch has the same columns");
        let rows = arrays.first().map_or(0, |array| array.len());
        self.batches.push(StructArray::new(ArrowDataType::Struct(fields.clone()), rows, arrays.into(), None));
        self.fields = fields;
    }
}
