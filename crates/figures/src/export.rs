//! One SVG, turned into files that need no system font.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use resvg::{tiny_skia, usvg};
use welfare_tables::{Error, Result};

use crate::chart::Plotted;
use crate::font::{Font, Lettering, font, outlined};

/// Marks an SVG file as ours.
pub(crate) const SIGNATURE: &str = "<!-- ldp-welfare -->";
/// The keyword and text of the chunk that marks a PNG file as ours.
pub(crate) const SOFTWARE: (&str, &str) = ("Software", "ldp-welfare");
const METRES_AN_INCH: f32 = 0.0254;
/// Dots an inch in a PNG file, and CSS pixels in an inch.
const PNG_RESOLUTION: f32 = 300.0;
const CSS_RESOLUTION: f32 = 96.0;

/// A kind of file for a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageFormat {
    /// With its text as outlines too.
    Svg,
    /// With the built-in font embedded. A user's font is drawn as outlines.
    Pdf,
    /// At 300 dots an inch.
    Png,
    /// The plotted numbers, as one tidy table.
    Csv,
}

impl ImageFormat {
    /// Every format.
    pub const ALL: [Self; 4] = [Self::Svg, Self::Pdf, Self::Png, Self::Csv];

    /// The ending of its files.
    pub fn ending(self) -> &'static str {
        ["svg", "pdf", "png", "csv"][self as usize]
    }
}

impl FromStr for ImageFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let format = Self::ALL.into_iter().find(|format| format.ending().eq_ignore_ascii_case(text.trim()));
        format.ok_or_else(|| Error::Input("the formats are svg, pdf, png and csv".into()))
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
    pub(crate) font: Font,
    pub(crate) plotted: Arc<Plotted>,
    /// Whether it has a style or a choice of rows. No report has its caption then, so its SVG file does.
    pub(crate) is_customised: bool,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("a figure could not be converted: {cause}"))
}

impl Drawing {
    /// The SVG that needs no font.
    pub(crate) fn outlined(&self, prefix: &str) -> String {
        outlined(&self.svg, &self.letterings, &self.font.faces(), prefix)
    }

    fn svg_file(&self) -> String {
        let mut svg = self.outlined("g");
        if self.is_customised {
            let caption = self
                .caption
                .replace(char::is_control, " ")
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            svg = svg.replacen('>', &format!(">\n<desc>{caption}</desc>"), 1);
        }
        format!("{svg}{SIGNATURE}\n")
    }

    /// The SVG that is converted to PDF and PNG, with the built-in font at hand.
    fn svg_to_convert(&self) -> Cow<'_, str> {
        // Where a user's font lacks one character, usvg would set the whole text in another. Our outlines do not.
        if self.font.faces().is_built_in() { Cow::Borrowed(&self.svg) } else { Cow::Owned(self.outlined("g")) }
    }

    /// The content of a file. The same results give the same bytes.
    pub fn encode(&self, format: ImageFormat) -> Result<Vec<u8>> {
        match format {
            ImageFormat::Svg => Ok(self.svg_file().into()),
            ImageFormat::Csv => self.plotted.csv().map_err(failure),
            ImageFormat::Pdf => pdf(&self.svg_to_convert()),
            ImageFormat::Png => encode_png(&rasterise(&self.svg_to_convert())?).map_err(failure),
        }
    }
}

/// svg2pdf reads SVG with its own release of usvg, whose trees are not resvg's.
fn pdf(svg: &str) -> Result<Vec<u8>> {
    use svg2pdf::usvg::{Options, Tree, fontdb::Source};

    let mut options = Options { dpi: CSS_RESOLUTION, ..Default::default() };
    options.fontdb_mut().load_font_source(Source::Binary(Arc::new(font())));
    let tree = Tree::from_str(svg, &options).map_err(failure)?;
    svg2pdf::to_pdf(&tree, Default::default(), svg2pdf::PageOptions { dpi: CSS_RESOLUTION }).map_err(failure)
}

/// The drawing on white, at [`PNG_RESOLUTION`].
fn rasterise(svg: &str) -> Result<tiny_skia::Pixmap> {
    let fonts = usvg::FontdbResolver::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(font())));
        fonts
    });
    let options = usvg::Options { dpi: CSS_RESOLUTION, ..Default::default() };
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &options, &resolvers).map_err(failure)?;

    let scale = PNG_RESOLUTION / CSS_RESOLUTION;
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * scale).round() as u32);
    let mut image = tiny_skia::Pixmap::new(width, height).ok_or_else(|| failure("it is too large"))?;
    image.fill(tiny_skia::Color::WHITE);
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut image.as_mut());
    Ok(image)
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
