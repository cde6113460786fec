//! Lines, markers and text on a plotters drawing area, in tenths of a point.

use std::sync::Once;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use welfare_tables::{Error, Result};

use super::style::{Dash, Fill, Style, pale};

pub(crate) const FONT: &str = "DejaVu Sans";
/// The size of all text, and the distance between its lines.
pub(super) const EM: f64 = 75.0;
pub(super) const LEADING: f64 = 108.0;
const MARKER_RADIUS: f64 = 19.0;

pub(super) type Place = (f64, f64);

pub(crate) fn font() -> &'static [u8] {
    dejavu::sans::regular()
}

fn text_style() -> TextStyle<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| assert!(plotters::style::register_font(FONT, FontStyle::Normal, font()).is_ok()));
    // Plotters writes an SVG font size of the given size over 1.24.
    (FONT, EM * 1.24).into_font().into()
}

/// The width of a text, a little too large. A character that the font lacks counts as a square.
pub(super) fn width(text: &str) -> f64 {
    let wide = text.chars().filter(|c| *c >= '\u{2e80}').count() as f64;
    text_style().font.box_size(text).map_or(0.0, |size| size.0.into()) + wide * EM / 2.0
}

/// A text in lines of at most this width, broken at spaces where it can be.
pub(super) fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for c in text.chars() {
        let line = lines.len() - 1;
        lines[line].push(c);
        if width(&lines[line]) > room {
            let split = lines[line].rfind(' ').map_or(lines[line].len() - c.len_utf8(), |space| space + 1);
            let rest = lines[line].split_off(split);
            lines.push(rest);
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}

pub(super) struct Canvas<'a>(pub(super) DrawingArea<SVGBackend<'a>, Shift>);

fn pixel((x, y): Place) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

pub(super) fn drawn<T>(result: std::result::Result<T, impl std::fmt::Display>) -> Result<T> {
    result.map_err(|cause| Error(format!("a figure could not be drawn: {cause}")))
}

impl Canvas<'_> {
    pub(super) fn rectangle(&self, corners: [Place; 2], style: ShapeStyle) -> Result<()> {
        drawn(self.0.draw(&Rectangle::new(corners.map(pixel), style)))
    }

    pub(super) fn line(&self, places: &[Place], colour: RGBColor, thickness: u32, dash: Dash) -> Result<()> {
        let mut pixels: Vec<_> = places.iter().copied().map(pixel).collect();
        pixels.dedup();
        let style = colour.stroke_width(thickness);
        drawn(match dash {
            _ if pixels.len() < 2 => Ok(()),
            Dash::Solid => self.0.draw(&PathElement::new(pixels, style)),
            Dash::Dashed => self.0.draw(&DashedPathElement::new(pixels, 45, 28, style)),
            Dash::Dotted => self.0.draw(&DashedPathElement::new(pixels, 10, 22, style)),
        })
    }

    pub(super) fn marker(&self, (x, y): Place, style: &Style) -> Result<()> {
        let Some(marker) = style.marker else { return Ok(()) };
        let (radius, edge) = (MARKER_RADIUS * style.size, style.colour.stroke_width(5));
        let inside = match style.fill {
            Fill::Solid => Some(style.colour.filled()),
            Fill::Pale => Some(pale(style.colour).filled()),
            Fill::Hollow => None,
        };
        let edge = (style.fill != Fill::Solid || marker == super::Marker::Bar).then_some(edge);
        let corners: Vec<_> =
            marker.corners().into_iter().map(|(dx, dy)| pixel((x + radius * dx, y + radius * dy))).collect();
        if corners.is_empty() {
            return inside
                .into_iter()
                .chain(edge)
                .try_for_each(|style| drawn(self.0.draw(&Circle::new(pixel((x, y)), radius as i32, style))));
        }
        inside.map_or(Ok(()), |style| drawn(self.0.draw(&Polygon::new(&corners[..], style))))?;
        edge.map_or(Ok(()), |style| {
            drawn(self.0.draw(&PathElement::new([&corners[..], &corners[..2]].concat(), style)))
        })
    }

    /// Text whose middle line passes through a place.
    pub(super) fn text(&self, text: &str, place: Place, anchor: HPos) -> Result<()> {
        drawn(self.0.draw_text(text, &text_style().pos(Pos::new(anchor, VPos::Center)), pixel(place)))
    }

    /// The same, centred and reading upwards.
    pub(super) fn upright_text(&self, text: &str, place: Place) -> Result<()> {
        let style = text_style().transform(FontTransform::Rotate270).pos(Pos::new(HPos::Center, VPos::Center));
        drawn(self.0.draw_text(text, &style, pixel(place)))
    }
}
