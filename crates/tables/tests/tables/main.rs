//! The readers, on generated files and on damaged ones.

mod binary;
mod fuzzing;
mod numbers;
mod settings;
mod text;

use welfare_tables::{Result, Rows, Source};

/// The text of some columns in every row.
fn read(name: &str, bytes: impl Into<Vec<u8>>, columns: &[&str]) -> Result<Vec<Vec<String>>> {
    let (mut rows, mut table) = (Rows::open(Source::bytes(name, bytes.into()), columns)?, Vec::new());
    while let Some(row) = rows.next_row()? {
        table.push((0..columns.len()).map(|column| Ok(row.text(column)?.into())).collect::<Result<_>>()?);
    }
    Ok(table)
}

/// Reads a file that may hold anything. An error must name it.
fn assert_read_or_named(name: &str, bytes: Vec<u8>, columns: &[&str]) {
    if let Err(error) = read(name, bytes, columns) {
        assert!(error.to_string().starts_with(name), "{error}");
    }
}
