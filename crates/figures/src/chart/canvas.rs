//! Lines, markers and text on a plotters drawing area, in tenths of a point.

use std::cell::RefCell;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use welfare_tables::{Error, Result};

use super::style::{Dash, Fill, Style, pale};
use crate::font::{EM, FONT, Faces, Lettering};

/// The distance between lines of text.
pub(super) const LEADING: f64 = 108.0;
const MARKER_RADIUS: f64 = 19.0;
/// Half the width of the cap of an error bar.
const CAP: f64 = 13.0;

pub(super) type Place = (f64, f64);

/// A text in lines of at most this width, broken at spaces where it can be.
pub(super) fn wrap(faces: &Faces, text: &str, room: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for c in text.chars() {
        let line = lines.len() - 1;
        lines[line].push(c);
        if faces.width(&lines[line]) > room {
            let split = lines[line].rfind(' ').map_or(lines[line].len() - c.len_utf8(), |space| space + 1);
            let rest = lines[line].split_off(split);
            lines.push(rest);
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}

/// A drawing area, the texts that have been put on it, and their font.
pub(super) struct Canvas<'a>(
    pub(super) DrawingArea<SVGBackend<'a>, Shift>,
    pub(super) &'a RefCell<Vec<Lettering>>,
    pub(super) &'a Faces<'a>,
);

fn pixel((x, y): Place) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

pub(super) fn drawn<T>(result: std::result::Result<T, impl std::fmt::Display>) -> Result<T> {
    result.map_err(|cause| Error::Input(format!("a figure could not be drawn: {cause}")))
}

impl Canvas<'_> {
    /// Fills a rectangle with a grey.
    pub(super) fn shade(&self, corners: [Place; 2], level: u8) -> Result<()> {
        drawn(self.0.draw(&Rectangle::new(corners.map(pixel), RGBColor(level, level, level).filled())))
    }

    /// Fills a polygon with a grey.
    pub(super) fn area(&self, corners: &[Place], level: u8) -> Result<()> {
        let pixels: Vec<_> = corners.iter().copied().map(pixel).collect();
        drawn(self.0.draw(&Polygon::new(pixels, RGBColor(level, level, level).filled())))
    }

    /// An upright line with a cap at each end.
    pub(super) fn error_bar(&self, x: f64, [bottom, top]: [f64; 2], colour: RGBColor) -> Result<()> {
        let cap = |y: f64| [(x, y), (x - CAP, y), (x + CAP, y), (x, y)];
        self.line(&[&cap(bottom)[1..], &cap(top)[..3]].concat(), colour, 4, Dash::Solid)
    }

    /// Outlines a rectangle. Plotters' own outline ignores the thickness.
    pub(super) fn frame(&self, [(left, top), (right, bottom)]: [Place; 2], colour: RGBColor) -> Result<()> {
        self.line(
            &[(left, top), (right, top), (right, bottom), (left, bottom), (left, top), (right, top)],
            colour,
            5,
            Dash::Solid,
        )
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
        let edge = (style.fill != Fill::Solid).then_some(edge);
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

    fn letter(&self, text: &str, place: Place, anchor: HPos, is_upright: bool) -> Result<()> {
        // Plotters writes an SVG font size of the given size over 1.24.
        let style = TextStyle::from((FONT, EM * 1.24)).pos(Pos::new(anchor, VPos::Center));
        let style = if is_upright { style.transform(FontTransform::Rotate270) } else { style };
        let before = match anchor {
            HPos::Left => 0.0,
            HPos::Center => 0.5,
            HPos::Right => 1.0,
        };
        self.1.borrow_mut().push(Lettering { text: text.trim().into(), place: pixel(place), before, is_upright });
        drawn(self.0.draw_text(text.trim(), &style, pixel(place)))
    }

    /// Text whose middle line passes through a place.
    pub(super) fn text(&self, text: &str, place: Place, anchor: HPos) -> Result<()> {
        self.letter(text, place, anchor, false)
    }

    /// The same, centred and reading upwards.
    pub(super) fn upright_text(&self, text: &str, place: Place) -> Result<()> {
        self.letter(text, place, HPos::Center, true)
    }
}
