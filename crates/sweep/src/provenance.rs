//! What a result file says of its own making, in its Parquet metadata.

use std::path::Path;

use serde::Serialize;
use welfare_tables::{Error, Footer, Result};

/// The version of the layout of a result folder, its store included.
pub(crate) const FORMAT: u32 = 2;
/// The commit that this program was built from, or `unknown`.
pub const COMMIT: &str = env!("WELFARE_COMMIT");

/// What produced a result file.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Provenance {
    /// The experiment's name.
    pub name: String,
    /// The experiment's seed.
    pub seed: String,
    /// The program's version.
    pub version: String,
    /// The program's commit.
    pub commit: String,
}

pub(crate) fn metadata(name: &str, seed: u64) -> Vec<(&'static str, String)> {
    vec![
        ("format_version", FORMAT.to_string()),
        ("program", "ldp-welfare".into()),
        ("program_version", env!("CARGO_PKG_VERSION").into()),
        ("commit", COMMIT.into()),
        ("name", name.into()),
        ("seed", seed.to_string()),
    ]
}

pub(crate) fn check_format(path: &Path, format: &str) -> Result<()> {
    match format.parse::<u64>() {
        Ok(version) if version <= FORMAT.into() => Ok(()),
        _ => Err(Error::at(
            path,
            format!("it has format {format}, newer than this program's format {FORMAT}; use a newer welfare"),
        )),
    }
}

impl Provenance {
    /// Nothing for a file that another program wrote, and an error for a newer format.
    pub(crate) fn read(path: &Path, table: &Footer) -> Result<Option<Self>> {
        let Some(format) = table.get("format_version").filter(|_| table.get("program") == Some("ldp-welfare")) else {
            return Ok(None);
        };
        check_format(path, format)?;
        let text = |key| table.get(key).unwrap_or("unknown").to_string();
        Ok(Some(Self {
            name: text("name"),
            seed: text("seed"),
            version: text("program_version"),
            commit: text("commit"),
        }))
    }
}
