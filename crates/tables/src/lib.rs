//! The files that ldp-welfare reads and writes: tables as CSV or Parquet, and settings as TOML.
//!
//! Every error names the file, and where it can the line, the column and the value.

mod error;
mod output;
mod parquet;
mod rows;
mod settings;

pub use error::{At, Error, Result};
pub use output::{Staged, write_csv, write_whole};
pub use parquet::{Column, Kind, ParquetWriter, Value};
pub use rows::{Row, Rows, is_decoding, is_parquet, normalised};
pub use settings::{Fields, Node, nearest, read_settings};
