//! The files that ldp-welfare reads and writes: tables as text, Parquet or workbooks, and settings as TOML.
//!
//! Every error names the file, and where it can the line, the column and the value.
//!
//! ```
//! use welfare_tables::{Rows, Source};
//!
//! let saved = Source::bytes("doses.csv", b"Our study\nDose;Site\n0,5;Leeds\n2;York\n".to_vec());
//! let (mut rows, mut doses) = (Rows::open(saved, &["dose"])?, Vec::new());
//! while let Some(row) = rows.next_row()? {
//!     doses.push(row.number(0)?);
//! }
//! assert_eq!(doses, [0.5, 2.0]);
//! # Ok::<(), welfare_tables::Error>(())
//! ```

mod csv_output;
mod error;
mod frame;
mod json_output;
mod parquet;
mod rows;
mod settings;
mod source;
mod staged;
mod stop;
mod text;

pub use csv_output::write_csv;
pub use error::{At, Blame, Error, Result};
pub use frame::{Frame, FrameColumn};
pub use json_output::write_json_lines;
pub use parquet::{Column, Kind, ParquetWriter, Value};
pub use rows::{Footer, Row, Rows, Scale, normalised, silence_decoder_panics};
pub use settings::{Fields, Node, nearest, read_settings};
pub use source::{DecimalMark, Form, Source};
pub use staged::{Staged, check_replaceable, write_whole};
pub use stop::Stop;
pub use text::{aligned, brief, brief_or_dash, grouped, magnitude, or_dash, percent, significant};
