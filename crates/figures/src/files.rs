//! Puts figures and the report on disk, and takes them away when the results no longer support them.

use std::fmt::{self, Display, Formatter};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use welfare_tables::{At, Error, Result, write_whole};

use crate::earlier::{check_figure_path, check_report_path, is_report, remove_stale};
use crate::export::{Drawing, ImageFormat};
use crate::figures::draw;
use crate::pool::Pool;
use crate::report::report;

/// Where a result folder keeps its figures and its report.
const FIGURES: &str = "figures";
const REPORT: &str = "report.html";

/// What [`write_figures`] did. It displays as the files that it wrote, one to a line.
#[derive(Debug, Clone, Serialize)]
pub struct Written {
    /// The figures.
    #[serde(skip)]
    pub drawings: Vec<Drawing>,
    /// The files that it wrote.
    pub files: Vec<PathBuf>,
    /// The name of each figure that the results do not support, and what it needs.
    pub skipped: Vec<(&'static str, &'static str)>,
    /// The earlier files of such figures, which it removed.
    pub removed: Vec<PathBuf>,
}

impl Written {
    /// A line for each figure that was skipped, and each file that was removed.
    pub fn notes(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|(name, needs)| format!("skipped {name}: it needs {needs}"));
        let removed =
            self.removed.iter().map(|path| format!("removed {}: these results do not support it", path.display()));
        skipped.chain(removed).collect()
    }
}

impl Display for Written {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.files.iter().try_for_each(|path| writeln!(out, "{}", path.display()))
    }
}

fn first_folder(pool: &Pool) -> Result<&Path> {
    match pool.results().first() {
        Some(results) => Ok(&results.folder),
        None => Err(Error::Input("a result folder is needed".into())),
    }
}

/// Writes every figure that a pool supports into `out`, or else into its first folder's `figures/`.
///
/// Outside that folder, a file that is not an earlier figure is never replaced or removed.
pub fn write_figures(pool: &Pool, out: Option<&Path>, formats: &[ImageFormat]) -> Result<Written> {
    let (own, gallery) = (first_folder(pool)?.join(FIGURES), draw(pool)?);
    let out = out.unwrap_or(&own);
    fs::create_dir_all(out).at(out)?;
    let is_ours = fs::canonicalize(&own).ok() == Some(fs::canonicalize(out).at(out)?);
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
    let removed = remove_stale(out, is_ours, &gallery.drawings)?;
    let files = files.into_iter().map(|(.., path)| path).collect();
    Ok(Written { drawings: gallery.drawings, files, skipped: gallery.skipped, removed })
}

/// Writes the report to `out`, or else to the first folder's `report.html`, and returns its path.
///
/// A file that is not an earlier report is never replaced.
pub fn write_report(pool: &Pool, out: Option<&Path>) -> Result<PathBuf> {
    let own = first_folder(pool)?.join(REPORT);
    let out = out.unwrap_or(&own);
    check_report_path(out)?;
    let page = report(pool)?;
    if let Some(folder) = out.parent() {
        fs::create_dir_all(folder).at(out)?;
    }
    write_whole(out, page.as_bytes())?;
    Ok(out.into())
}

/// Removes the figures and the report that were drawn in a result folder, and returns their paths.
///
/// A sweep calls it before it replaces the summary that they show.
pub fn remove_drawn(folder: &Path) -> Result<Vec<PathBuf>> {
    let (figures, report) = (folder.join(FIGURES), folder.join(REPORT));
    let mut removed = if figures.is_dir() { remove_stale(&figures, true, &[])? } else { Vec::new() };
    if is_report(&report) {
        fs::remove_file(&report).at(&report)?;
        removed.push(report);
    }
    Ok(removed)
}
