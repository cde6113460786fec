//! What a command prints, in both of its forms.

use std::fmt::Display;

use serde::Serialize;
use welfare_tables::{Error, Result};

/// The command's text, and what it prints with `--json`.
pub(crate) type Reply = (String, Vec<u8>);

/// One JSON object to a line.
pub(crate) fn json_lines(objects: impl IntoIterator<Item: Serialize>) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    welfare_tables::write_json_lines(&mut lines, objects).map_err(|cause| Error::Input(cause.to_string()))?;
    Ok(lines)
}

pub(crate) fn reply(answer: &(impl Display + Serialize)) -> Result<Reply> {
    Ok((answer.to_string(), json_lines([answer])?))
}
