//! One SVG, turned into files that need no system font.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use resvg::{tiny_skia, usvg};
use welfare_tables::{At, Error, Result};

use crate::figures::is_figure_name;
use crate::font::{Lettering, font, outlined};

/// Marks an SVG file as ours.
const SIGNATURE: &str = "<!-- ldp-welfare -->";
/// Dots an inch in a PNG file, and CSS pixels in an inch.
const PNG_RESOLUTION: f32 = 300.0;
const CSS_RESOLUTION: f32 = 96.0;

/// A kind of image file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageFormat {
    /// With its text as outlines too.
    Svg,
    /// With the font embedded.
    Pdf,
    /// At 300 dots an inch.
    Png,
}

impl ImageFormat {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Svg, Self::Pdf, Self::Png];

    /// The ending of its files.
    pub fn ending(self) -> &'static str {
        ["svg", "pdf", "png"][self as usize]
    }
}

impl FromStr for ImageFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let format = Self::ALL.into_iter().find(|format| format.ending().eq_ignore_ascii_case(text.trim()));
        format.ok_or_else(|| Error::Input("the formats are svg, pdf and png".into()))
    }
}

/// A finished figure.
#[derive(Debug, Clone)]
pub struct Drawing {
    /// The stem of its files.
    pub name: String,
    /// What it shows.
    pub caption: String,
    /// With text that needs the font.
    pub(crate) svg: String,
    pub(crate) letterings: Vec<Lettering>,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("a figure could not be converted: {cause}"))
}

impl Drawing {
    /// The SVG that needs no font.
    pub(crate) fn outlined(&self, prefix: &str) -> String {
        outlined(&self.svg, &self.letterings, prefix)
    }

    fn tree(&self) -> Result<usvg::Tree> {
        let mut options = usvg::Options { dpi: CSS_RESOLUTION, ..Default::default() };
        options.fontdb_mut().load_font_source(usvg::fontdb::Source::Binary(std::sync::Arc::new(font())));
        usvg::Tree::from_str(&self.svg, &options).map_err(failure)
    }

    /// The content of a file. The same results give the same bytes.
    pub fn encode(&self, format: ImageFormat) -> Result<Vec<u8>> {
        match format {
            ImageFormat::Svg => Ok(format!("{}{SIGNATURE}\n", self.outlined("g")).into()),
            ImageFormat::Pdf => {
                svg2pdf::to_pdf(&self.tree()?, Default::default(), svg2pdf::PageOptions { dpi: CSS_RESOLUTION })
                    .map_err(failure)
            }
            ImageFormat::Png => {
                let (tree, scale) = (self.tree()?, PNG_RESOLUTION / CSS_RESOLUTION);
                let [width, height] =
                    [tree.size().width(), tree.size().height()].map(|side| (side * scale).round() as u32);
                let mut image = tiny_skia::Pixmap::new(width, height).ok_or_else(|| failure("it is too large"))?;
                image.fill(tiny_skia::Color::WHITE);
                resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut image.as_mut());
                image.encode_png().map_err(failure)
            }
        }
    }
}

/// Removes the figures in a folder that an earlier run drew and that the results no longer support,
/// and returns them. Unless the folder `is_ours`, a figure is known to be ours by its SVG file.
pub fn remove_stale(folder: &Path, is_ours: bool, current: &[Drawing]) -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_image =
            ImageFormat::ALL.iter().any(|format| path.extension().is_some_and(|ending| ending == format.ending()));
        let is_stale = is_image && is_figure_name(&name) && current.iter().all(|drawing| drawing.name != name);
        if is_stale
            && (is_ours || fs::read_to_string(path.with_extension("svg")).is_ok_and(|text| text.contains(SIGNATURE)))
        {
            removed.push(path);
        }
    }
    removed.iter().try_for_each(|path| fs::remove_file(path).at(path))?;
    Ok(removed)
}
