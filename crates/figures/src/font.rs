//! The one font of all figures, which is built into the program.
//!
//! Many programs ignore a font that is embedded in SVG. So an SVG file shows its text as outlines,
//! under the same text made transparent, which can still be selected, searched and read aloud.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId, OutlineBuilder};

pub(crate) const FONT: &str = "DejaVu Sans";
/// The size of all text, in tenths of a point.
pub(crate) const EM: f64 = 75.0;

pub(crate) fn font() -> &'static [u8] {
    dejavu::sans::regular()
}

static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(font(), 0).expect("the built-in font is sound"));

/// A character's glyph, unless the font lacks it or its script needs shaping.
fn glyph(c: char) -> Option<GlyphId> {
    FACE.glyph_index(c).filter(|_| !('\u{590}'..'\u{1d00}').contains(&c))
}

/// In the font's own units. A character without a glyph counts as a square.
fn advance(c: char) -> f64 {
    glyph(c).and_then(|glyph| FACE.glyph_hor_advance(glyph)).unwrap_or(FACE.units_per_em()).into()
}

fn scale() -> f64 {
    EM / f64::from(FACE.units_per_em())
}

pub(crate) fn width(text: &str) -> f64 {
    text.chars().map(advance).sum::<f64>() * scale()
}

/// A text of a figure, whose middle line passes through a place.
#[derive(Debug, Clone)]
pub(crate) struct Lettering {
    pub(crate) text: String,
    pub(crate) place: (i32, i32),
    /// The share of its width that comes before the place.
    pub(crate) before: f64,
    pub(crate) is_upright: bool,
}

struct PathData(String);

impl OutlineBuilder for PathData {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0 += &format!("M{x} {y}");
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0 += &format!("L{x} {y}");
    }

    fn quad_to(&mut self, a: f32, b: f32, x: f32, y: f32) {
        self.0 += &format!("Q{a} {b} {x} {y}");
    }

    fn curve_to(&mut self, a: f32, b: f32, c: f32, d: f32, x: f32, y: f32) {
        self.0 += &format!("C{a} {b} {c} {d} {x} {y}");
    }

    fn close(&mut self) {
        self.0.push('Z');
    }
}

impl Lettering {
    /// Nothing if a character has no glyph. Such a text is left to the reader's own fonts.
    fn outline(&self, prefix: &str, used: &mut BTreeSet<GlyphId>) -> Option<String> {
        let (mut x, mut glyphs) = (-self.before * width(&self.text) / scale(), String::new());
        // The baseline is half the height of an x under the middle line.
        let y = -FACE.glyph_bounding_box(glyph('x')?)?.y_max / 2;
        for c in self.text.chars() {
            let glyph = glyph(c)?;
            used.insert(glyph);
            glyphs += &format!("<use href=\"#{prefix}{}\" x=\"{x:.0}\"/>", glyph.0);
            x += advance(c);
        }
        let (turn, (left, top), scale) = (if self.is_upright { " rotate(270)" } else { "" }, self.place, scale());
        Some(format!(
            "<g transform=\"translate({left} {top}){turn} scale({scale:.5} -{scale:.5}) translate(0 {y})\">{glyphs}</g>\n"
        ))
    }
}

/// An SVG document with outlines under its texts, which are `letterings` in order. The names of
/// its glyphs begin with `prefix`, which keeps documents on one page apart.
pub(crate) fn outlined(svg: &str, letterings: &[Lettering], prefix: &str) -> String {
    let (mut pieces, mut used) = (svg.split("<text "), BTreeSet::new());
    let mut document = pieces.next().unwrap_or_default().to_string();
    for (piece, lettering) in pieces.zip(letterings) {
        let start = lettering.outline(prefix, &mut used).map(|outline| format!("{outline}<text fill-opacity=\"0\" "));
        document.extend([start.as_deref().unwrap_or("<text "), piece]);
    }
    let shape = |glyph: GlyphId| {
        let mut data = PathData(String::new());
        FACE.outline_glyph(glyph, &mut data);
        format!("<path id=\"{prefix}{}\" d=\"{}\"/>\n", glyph.0, data.0)
    };
    document.replacen('>', &format!(">\n<defs>\n{}</defs>", used.into_iter().map(shape).collect::<String>()), 1)
}
