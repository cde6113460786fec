//! `welfare figures`, `report` and `table`.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use welfare_figures::{ImageFormat, Pool, TableFormat, check_figure_path, check_report_path, draw, remove_stale};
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
    let gallery = draw(&Pool::new(open(folders)?))?;
    let own = folders[0].join("figures");
    let out = out.unwrap_or_else(|| own.clone());
    fs::create_dir_all(&out).at(&out)?;
    let is_ours = fs::canonicalize(own).ok() == Some(fs::canonicalize(&out).at(&out)?);
    let mut files = Vec::new();
    for drawing in &gallery.drawings {
        for format in ImageFormat::ALL {
            let path = out.join(format!("{}.{}", drawing.name, format.ending()));
            // In the result folder, a file of another format from an earlier run is kept up to date too.
            if formats.contains(&format) || (is_ours && path.exists()) {
                files.push((drawing, format, path));
            }
        }
    }
    if !is_ours {
        files.iter().try_for_each(|(_, format, path)| check_figure_path(path, *format))?;
    }
    files.par_iter().try_for_each(|(drawing, format, path)| write_whole(path, &drawing.encode(*format)?))?;
    gallery.skipped.iter().for_each(|(name, needs)| say(format!("skipped {name}: it needs {needs}")));
    remove_stale(&out, is_ours, &gallery.drawings)?
        .iter()
        .for_each(|path| say(format!("removed {}: these results do not support it", path.display())));
    print(files.iter().map(|(.., path)| format!("{}\n", path.display())).collect::<String>())
}

pub(super) fn report(folders: &[PathBuf], out: Option<PathBuf>) -> Result<()> {
    let out = out.unwrap_or_else(|| folders[0].join("report.html"));
    check_report_path(&out)?;
    let page = welfare_figures::report(&Pool::new(open(folders)?))?;
    out.parent().map_or(Ok(()), fs::create_dir_all).at(&out)?;
    write_whole(&out, page.as_bytes())?;
    print(out.to_string_lossy())
}

pub(super) fn table(folders: &[PathBuf], format: TableFormat, versus: Option<&str>, worst: bool) -> Result<()> {
    let pooled = open(folders)?;
    // An estimator's name is a keyword, whose label is in lower case however it was typed.
    let is_label = |label: &str| pooled.iter().flat_map(|results| &results.rows).any(|row| row.estimator == label);
    let versus = versus.map(|typed| match typed.to_lowercase() {
        name if !is_label(typed) && is_label(&name) => name,
        _ => typed.into(),
    });
    print(welfare_figures::table(&Pool::new(pooled), format, versus.as_deref(), worst)?)
}
