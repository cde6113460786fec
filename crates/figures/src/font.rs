//! The font of a figure: the one that is built into the program, or a user's with that one behind it.
//!
//! Many programs ignore a font that is embedded in SVG. So an SVG file shows its text as outlines,
//! under the same text made transparent, which can still be selected, searched and read aloud.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use ttf_parser::{Face, GlyphId, OutlineBuilder};

pub(crate) const FONT: &str = "DejaVu Sans";
/// The size of all text, in tenths of a point. For another size, the whole drawing is scaled.
pub(crate) const EM: f64 = 75.0;

pub(crate) fn font() -> &'static [u8] {
    dejavu::sans::regular()
}

static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(font(), 0).expect("the built-in font is sound"));

/// The built-in font's least and largest size behind a user's, which keep it legible and within its line.
const FALLBACK_SIZES: (f64, f64) = (0.8, 1.0);

/// The height of an x, in ems.
fn x_share(face: &Face) -> Option<f64> {
    Some(f64::from(face.glyph_bounding_box(face.glyph_index('x')?)?.y_max) / f64::from(face.units_per_em()))
}

/// A user's font file, if there is one. Its bytes are known to parse.
#[derive(Debug, Clone, Default)]
pub(crate) struct Font(Option<Arc<[u8]>>);

impl Font {
    /// Nothing unless the bytes are a TrueType or OpenType font with outlines.
    pub(crate) fn parse(bytes: Vec<u8>) -> Option<Self> {
        let face = Face::parse(&bytes, 0).ok()?;
        let has_outlines = (0..face.number_of_glyphs()).any(|glyph| face.glyph_bounding_box(GlyphId(glyph)).is_some());
        has_outlines.then(|| Self(Some(bytes.into())))
    }

    pub(crate) fn faces(&self) -> Faces<'_> {
        let own = self.0.as_ref().and_then(|bytes| Face::parse(bytes, 0).ok());
        let ratio = || Some(x_share(own.as_ref()?)? / x_share(&FACE)?);
        Faces { fallback: ratio().map_or(1.0, |ratio| ratio.clamp(FALLBACK_SIZES.0, FALLBACK_SIZES.1)), own }
    }
}

/// A font that is ready to measure and to draw. Its lengths are in the built-in font's units.
pub(crate) struct Faces<'a> {
    own: Option<Face<'a>>,
    /// The size of the built-in font's glyphs, at which its x is about as high as the user's.
    fallback: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Glyph {
    /// Whether it is from the user's font.
    is_own: bool,
    id: GlyphId,
}

impl Glyph {
    fn name(self, prefix: &str) -> String {
        format!("{prefix}{}{}", if self.is_own { "u" } else { "" }, self.id.0)
    }
}

impl Faces<'_> {
    pub(crate) fn is_built_in(&self) -> bool {
        self.own.is_none()
    }

    /// A character's glyph, unless both fonts lack it or its script needs shaping.
    fn glyph(&self, c: char) -> Option<Glyph> {
        let own = self.own.as_ref().and_then(|face| {
            let id = face.glyph_index(c).filter(|id| id.0 != 0)?;
            (c.is_whitespace() || face.glyph_bounding_box(id).is_some()).then_some(Glyph { is_own: true, id })
        });
        let glyph = own.or_else(|| Some(Glyph { is_own: false, id: FACE.glyph_index(c)? }));
        glyph.filter(|_| !('\u{590}'..'\u{1d00}').contains(&c))
    }

    /// A glyph's font, and the length of that font's unit.
    fn face(&self, glyph: Glyph) -> (&Face<'_>, f64) {
        match &self.own {
            Some(face) if glyph.is_own => (face, f64::from(FACE.units_per_em()) / f64::from(face.units_per_em())),
            _ => (&FACE, self.fallback),
        }
    }

    /// A character without a glyph counts as a square.
    fn advance(&self, c: char) -> f64 {
        let of_glyph = |glyph: Glyph| {
            let (face, unit) = self.face(glyph);
            Some(unit * f64::from(face.glyph_hor_advance(glyph.id)?))
        };
        self.glyph(c).and_then(of_glyph).unwrap_or(FACE.units_per_em().into())
    }

    fn x_height(&self) -> Option<i32> {
        let glyph = self.glyph('x')?;
        let (face, unit) = self.face(glyph);
        Some((unit * f64::from(face.glyph_bounding_box(glyph.id)?.y_max)) as i32)
    }

    /// In tenths of a point.
    pub(crate) fn width(&self, text: &str) -> f64 {
        text.chars().map(|c| self.advance(c)).sum::<f64>() * scale()
    }

    fn shape(&self, glyph: Glyph, prefix: &str) -> String {
        let (mut data, (face, unit)) = (PathData(String::new()), self.face(glyph));
        face.outline_glyph(glyph.id, &mut data);
        let scaling = if unit == 1.0 { String::new() } else { format!(" transform=\"scale({unit:.5})\"") };
        format!("<path id=\"{}\"{scaling} d=\"{}\"/>\n", glyph.name(prefix), data.0)
    }
}

fn scale() -> f64 {
    EM / f64::from(FACE.units_per_em())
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
    fn outline(&self, faces: &Faces, prefix: &str, used: &mut BTreeSet<Glyph>) -> Option<String> {
        let (mut x, mut glyphs) = (-self.before * faces.width(&self.text) / scale(), String::new());
        // The baseline is half the height of an x under the middle line.
        let y = -faces.x_height()? / 2;
        for c in self.text.chars() {
            let glyph = faces.glyph(c)?;
            used.insert(glyph);
            glyphs += &format!("<use href=\"#{}\" x=\"{x:.0}\"/>", glyph.name(prefix));
            x += faces.advance(c);
        }
        let (turn, (left, top), scale) = (if self.is_upright { " rotate(270)" } else { "" }, self.place, scale());
        Some(format!(
            "<g transform=\"translate({left} {top}){turn} scale({scale:.5} -{scale:.5}) translate(0 {y})\">{glyphs}</g>\n"
        ))
    }
}

/// An SVG document with outlines under its texts, which are `letterings` in order. The names of
/// its glyphs begin with `prefix`, which keeps documents on one page apart.
pub(crate) fn outlined(svg: &str, letterings: &[Lettering], faces: &Faces, prefix: &str) -> String {
    let (mut pieces, mut used) = (svg.split("<text "), BTreeSet::new());
    let mut document = pieces.next().unwrap_or_default().to_string();
    for (piece, lettering) in pieces.zip(letterings) {
        let start =
            lettering.outline(faces, prefix, &mut used).map(|outline| format!("{outline}<text fill-opacity=\"0\" "));
        document.extend([start.as_deref().unwrap_or("<text "), piece]);
    }
    let shape = |glyph| faces.shape(glyph, prefix);
    document.replacen('>', &format!(">\n<defs>\n{}</defs>", used.into_iter().map(shape).collect::<String>()), 1)
}
