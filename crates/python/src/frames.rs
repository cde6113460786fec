//! Frames cross between Python and Rust through [Arrow's C stream interface], which copies no rows.
//!
//! [Arrow's C stream interface]: https://arrow.apache.org/docs/format/CDataInterface/PyCapsuleInterface.html

use std::ffi::CStr;
use std::fmt::Display;

use polars_arrow::array::StructArray;
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::ffi::{ArrowArrayStream, ArrowArrayStreamReader, export_iterator};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use welfare_tables::Frame;

/// The name by which the interface marks a capsule that holds a stream.
const STREAM: &CStr = c"arrow_array_stream";

fn refused(cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("a frame could not be read: {cause}"))
}

/// The rows of a polars frame, or nothing for `None`.
#[expect(unsafe_code, reason = "a C interface cannot be called without it")]
pub(crate) fn import(frame: &Bound<PyAny>) -> PyResult<Option<Frame>> {
    if frame.is_none() {
        return Ok(None);
    }
    let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(STREAM))?.cast::<ArrowArrayStream>();
    // SAFETY: a capsule of this name points at a valid stream, and this new one has no other user. The interface
    // says to move the stream out and to leave a released one, as `empty` is, for the capsule's destructor.
    let stream = Box::new(unsafe { pointer.replace(ArrowArrayStream::empty()) });
    // SAFETY: the stream keeps to the interface, which is all that `try_new` and `next` ask.
    let mut reader = unsafe { ArrowArrayStreamReader::try_new(stream) }.map_err(refused)?;
    let ArrowDataType::Struct(fields) = reader.field().dtype.clone() else { return Err(refused("it has no columns")) };
    let mut batches = Vec::new();
    // SAFETY: as above.
    while let Some(batch) = unsafe { reader.next() } {
        batches.extend(batch.map_err(refused)?.as_any().downcast_ref::<StructArray>().cloned());
    }
    Ok(Some(Frame { fields, batches }))
}

/// A frame that `polars.DataFrame` can take.
#[pyclass(frozen, module = "ldp_welfare._native")]
pub(crate) struct Stream(pub(crate) Frame);

#[pymethods]
impl Stream {
    /// The interface lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let Frame { fields, batches } = self.0.clone();
        let field = Field::new("".into(), ArrowDataType::Struct(fields), false);
        let stream = export_iterator(Box::new(batches.into_iter().map(|batch| Ok(batch.boxed()))), field);
        PyCapsule::new_with_value(py, stream, STREAM)
    }
}
