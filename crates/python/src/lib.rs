//! The native half of the Python package. `python/ldp_welfare/_native.pyi` lists what it offers.
//!
//! Each function passes Python's values to the libraries, and their text and JSON back. Frames cross as Arrow
//! streams, and settings as TOML.

mod caller;
mod frames;
mod job;
mod predict;
mod present;
mod reply;
mod settings;
mod study;
mod trial;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::frames::Stream;
    #[pymodule_export]
    use crate::predict::{bounds, plan, risk, summary_columns};
    #[pymodule_export]
    use crate::present::{Figure, check, figure, figures, rates, report, table};
    #[pymodule_export]
    use crate::study::{draws, dry_run, overview, replay, status, sweep};
    #[pymodule_export]
    use crate::trial::{Protocol, Statement};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<PyModule>) -> PyResult<()> {
        welfare_tables::silence_decoder_panics();
        Ok(())
    }

    /// Runs `sys.argv` as the `welfare` command, and returns its exit status.
    #[pyfunction]
    fn main(py: Python) -> PyResult<u8> {
        let words: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
        Ok(py.detach(|| ldp_welfare::main(words)))
    }
}
