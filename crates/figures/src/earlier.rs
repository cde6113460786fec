//! Tells our earlier figures and reports from other files, which are never replaced or removed.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use welfare_tables::{At, Result, check_replaceable};

use crate::chart::COLUMNS;
use crate::export::{Drawing, ImageFormat, SIGNATURE, SOFTWARE};
use crate::figures::is_figure_name;
use crate::report::TITLE;

/// The bytes within which a report has its title.
const REPORT_HEAD: u64 = 1024;
/// What svg2pdf writes of itself, and of our font, which is also that of the transparent text over a user's font.
const PDF_PRODUCER: &str = "/Producer (svg2pdf)";
const PDF_FONT: &str = "+DejaVuSans";

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// Whether the SVG file of this name, whatever the path's own ending, is ours.
fn has_signed_svg(path: &Path) -> bool {
    fs::read_to_string(path.with_extension("svg")).is_ok_and(|text| text.trim_end().ends_with(SIGNATURE))
}

fn is_our_pdf(path: &Path) -> bool {
    let Ok(bytes) = fs::read(path) else { return false };
    holds(&bytes, PDF_PRODUCER) && (holds(&bytes, PDF_FONT) || has_signed_svg(path))
}

fn is_our_png(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let Ok(image) = png::Decoder::new(BufReader::new(file)).read_info() else { return false };
    let (texts, resolution) = (&image.info().uncompressed_latin1_text, image.info().pixel_dims);
    let is_signed = texts.iter().any(|chunk| (chunk.keyword.as_str(), chunk.text.as_str()) == SOFTWARE);
    // Version 0.1.0 wrote pixels and nothing else.
    is_signed || (texts.is_empty() && resolution.is_none() && has_signed_svg(path))
}

fn is_our_csv(path: &Path) -> bool {
    let header = COLUMNS.join(",") + "\n";
    let mut head = vec![0; header.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == header.as_bytes()
}

/// Whether a file with a figure's name is ours whatever it holds. A CSV file never is: it may be a user's data.
pub(crate) fn is_ours_by_name(is_our_folder: bool, format: ImageFormat) -> bool {
    is_our_folder && format != ImageFormat::Csv
}

pub(crate) fn is_figure(path: &Path, format: ImageFormat) -> bool {
    match format {
        ImageFormat::Svg => has_signed_svg(path),
        ImageFormat::Pdf => is_our_pdf(path),
        ImageFormat::Png => is_our_png(path),
        ImageFormat::Csv => is_our_csv(path),
    }
}

pub(crate) fn is_report(path: &Path) -> bool {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(REPORT_HEAD).read_to_end(&mut head)).is_ok()
        && holds(&head, &format!("<title>{TITLE}"))
}

/// Refuses a path that holds a file other than an earlier figure in this format.
pub(crate) fn check_figure_path(path: &Path, format: ImageFormat) -> Result<()> {
    check_replaceable(path, "a figure", |path| is_figure(path, format))
}

/// Refuses a path that holds a file other than an earlier report.
pub(crate) fn check_report_path(path: &Path) -> Result<()> {
    check_replaceable(path, "a report", is_report)
}

/// Removes the figures in a folder that the results no longer support, and returns them.
///
/// If the folder `is_ours`, so is every image with a figure's name. Elsewhere its content must show that.
pub(crate) fn remove_stale(folder: &Path, is_ours: bool, current: &[Drawing]) -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let (name, ending) = (path.file_stem().unwrap_or_default().to_string_lossy(), path.extension());
        let Some(format) = ImageFormat::ALL.into_iter().find(|format| ending == Some(format.ending().as_ref())) else {
            continue;
        };
        let is_stale = is_figure_name(&name) && current.iter().all(|drawing| drawing.name != name);
        if is_stale && (is_ours_by_name(is_ours, format) || is_figure(&path, format)) {
            removed.push(path);
        }
    }
    removed.iter().try_for_each(|path| fs::remove_file(path).at(path))?;
    Ok(removed)
}
