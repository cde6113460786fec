//! One SVG, turned into files that need no system font.

use std::str::FromStr;

use resvg::{tiny_skia, usvg};
use welfare_tables::{Error, Result};

use crate::font::{Lettering, font, outlined};

/// Marks an SVG file as ours.
pub(crate) const SIGNATURE: &str = "<!-- ldp-welfare -->";
/// The keyword and text of the chunk that marks a PNG file as ours.
pub(crate) const SOFTWARE: (&str, &str) = ("Software", "ldp-welfare");
const METRES_AN_INCH: f32 = 0.0254;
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
                encode_png(&image).map_err(failure)
            }
        }
    }
}

/// A PNG file that states its resolution and its maker.
///
/// The image must be opaque, since its colours are held multiplied by their opacity.
fn encode_png(image: &tiny_skia::Pixmap) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let (mut bytes, dots) = (Vec::new(), (PNG_RESOLUTION / METRES_AN_INCH).round() as u32);
    let mut encoder = png::Encoder::new(&mut bytes, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: dots, yppu: dots, unit: png::Unit::Meter }));
    encoder.add_text_chunk(SOFTWARE.0.into(), SOFTWARE.1.into())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.data())?;
    writer.finish()?;
    Ok(bytes)
}
