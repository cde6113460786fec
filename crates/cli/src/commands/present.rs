//! `welfare figures`, `report` and `table`.

use std::path::PathBuf;

use anyhow::Result;
use welfare_figures::{Condition, ImageFormat, Pool, StyleSheet, TableFormat, TableOptions, write_only, write_report};
use welfare_sweep::Results;

use crate::output::{print, say_all, warn};

fn open(folders: &[PathBuf]) -> Result<Pool> {
    let pooled = Results::open_all(folders)?;
    warn(pooled.iter().filter_map(Results::warning));
    Ok(Pool::new(pooled))
}

pub(super) fn figures(
    folders: &[PathBuf],
    out: Option<PathBuf>,
    formats: &[ImageFormat],
    only: &[String],
    conditions: &[Condition],
    style: Option<PathBuf>,
) -> Result<()> {
    let mut pool = open(folders)?.keeping(conditions)?;
    if let Some(path) = style {
        pool = pool.styled(StyleSheet::open(&path)?)?;
    }
    let written = write_only(&pool, only, out.as_deref(), formats)?;
    say_all(written.notes());
    print(written)
}

pub(super) fn report(folders: &[PathBuf], out: Option<PathBuf>) -> Result<()> {
    print(write_report(&open(folders)?, out.as_deref())?.display())
}

pub(super) fn table(folders: &[PathBuf], format: TableFormat, options: &TableOptions) -> Result<()> {
    let table = welfare_figures::table(&open(folders)?, format, options)?;
    warn(table.warning);
    print(table.text)
}
