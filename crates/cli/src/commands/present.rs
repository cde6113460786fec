//! `welfare figures`, `report` and `table`.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use welfare_figures::{ImageFormat, Pool, TableFormat, draw, remove_stale};
use welfare_sweep::Results;
use welfare_tables::{At, write_whole};

use crate::output::{print, say};

pub(super) fn open(folders: &[PathBuf]) -> Result<Vec<Results>> {
    let pooled = Results::open_all(folders)?;
    for results in pooled.iter().filter(|results| results.provenance.is_none()) {
        say(format!(
            "warning: {}: summary.parquet is not as a sweep wrote it; a new sweep restores it",
            results.folder.display()
        ));
    }
    Ok(pooled)
}

pub(super) fn figures(folders: &[PathBuf], out: Option<PathBuf>, formats: &[ImageFormat]) -> Result<()> {
    let (gallery, is_ours) = (draw(&Pool::new(open(folders)?))?, out.is_none());
    let out = out.unwrap_or_else(|| folders[0].join("figures"));
    fs::create_dir_all(&out).at(&out)?;
    let files = gallery
        .drawings
        .par_iter()
        .flat_map(|drawing| ImageFormat::ALL.into_par_iter().map(move |format| (drawing, format)));
    let files =
        files.map(|(drawing, format)| (drawing, format, out.join(format!("{}.{}", drawing.name, format.ending()))));
    // In the result folder, a file of another format from an earlier run is kept up to date too.
    let written = files.filter(|(_, format, path)| formats.contains(format) || (is_ours && path.exists())).map(
        |(drawing, format, path)| {
            write_whole(&path, &drawing.encode(format)?).map(|()| format!("{}\n", path.display()))
        },
    );
    let written = written.collect::<welfare_tables::Result<String>>()?;
    gallery.skipped.iter().for_each(|(name, needs)| say(format!("skipped {name}: it needs {needs}")));
    remove_stale(&out, is_ours, &gallery.drawings)?
        .iter()
        .for_each(|path| say(format!("removed {}: these results do not support it", path.display())));
    print(written)
}

pub(super) fn report(folders: &[PathBuf], out: Option<PathBuf>) -> Result<()> {
    let (page, out) =
        (welfare_figures::report(&Pool::new(open(folders)?))?, out.unwrap_or_else(|| folders[0].join("report.html")));
    out.parent().map_or(Ok(()), fs::create_dir_all).at(&out)?;
    write_whole(&out, page.as_bytes())?;
    print(out.to_string_lossy())
}

pub(super) fn table(folders: &[PathBuf], format: TableFormat, versus: Option<&str>, worst: bool) -> Result<()> {
    print(welfare_figures::table(&Pool::new(open(folders)?), format, versus, worst)?)
}
