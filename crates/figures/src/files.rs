//! Puts figures and the report on disk, and takes them away when the results no longer support them.

use std::fmt::{self, Display, Formatter};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use welfare_tables::{At, Error, Result, write_whole};

use crate::earlier::{check_figure_path, check_report_path, is_figure, is_ours_by_name, is_report, remove_stale};
use crate::export::{Drawing, ImageFormat};
use crate::figures::draw_only;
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
    /// A line for each entry of the style that applies to nothing.
    pub unused: Vec<String>,
}

impl Written {
    /// A line for each figure that was skipped, each file that was removed, and each unused entry of the style.
    pub fn notes(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|(name, needs)| format!("skipped {name}: it needs {needs}"));
        let removed =
            self.removed.iter().map(|path| format!("removed {}: these results do not support it", path.display()));
        skipped.chain(removed).chain(self.unused.iter().cloned()).collect()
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
    write_only(pool, &[], out, formats)
}

/// The same for the named figures, or for all if none is named: see [`draw_only`].
///
/// If figures are named, or the pool's rows were chosen, no file is removed.
pub fn write_only(pool: &Pool, names: &[String], out: Option<&Path>, formats: &[ImageFormat]) -> Result<Written> {
    let (own, gallery) = (first_folder(pool)?.join(FIGURES), draw_only(pool, names)?);
    let out = out.unwrap_or(&own);
    fs::create_dir_all(out).at(out)?;
    let is_ours = fs::canonicalize(&own).ok() == Some(fs::canonicalize(out).at(out)?);
    let mut files = Vec::new();
    for drawing in &gallery.drawings {
        for format in ImageFormat::ALL {
            let path = out.join(format!("{}.{}", drawing.name, format.ending()));
            // In the result folder, a file of another format from an earlier run is kept up to date too.
            let is_earlier =
                || is_ours && path.exists() && (is_ours_by_name(is_ours, format) || is_figure(&path, format));
            if formats.contains(&format) || is_earlier() {
                files.push((drawing, format, path));
            }
        }
    }
    let mut doubtful = files.iter().filter(|(_, format, _)| !is_ours_by_name(is_ours, *format));
    doubtful.try_for_each(|(_, format, path)| check_figure_path(path, *format))?;
    files.par_iter().try_for_each(|(drawing, format, path)| write_whole(path, &drawing.encode(*format)?))?;
    let is_whole = names.is_empty() && pool.conditions.is_empty();
    let removed = if is_whole { remove_stale(out, is_ours, &gallery.drawings)? } else { Vec::new() };
    let files = files.into_iter().map(|(.., path)| path).collect();
    Ok(Written { drawings: gallery.drawings, files, skipped: gallery.skipped, removed, unused: pool.notes().into() })
}

/// Writes one figure in the format that the path's ending names. A file that is not an earlier figure is never replaced.
pub fn write_drawing(drawing: &Drawing, path: &Path) -> Result<()> {
    let format = path.extension().unwrap_or_default().to_string_lossy().parse()?;
    check_figure_path(path, format)?;
    write_whole(path, &drawing.encode(format)?)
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
