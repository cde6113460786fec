//! JSON for programs to read.

use std::io::{self, Write};

use serde::Serialize;

/// Writes one JSON object to a line.
pub fn write_json_lines(mut out: impl Write, objects: impl IntoIterator<Item: Serialize>) -> io::Result<()> {
    for object in objects {
        serde_json::to_writer(&mut out, &object)?;
        writeln!(out)?;
    }
    Ok(())
}
