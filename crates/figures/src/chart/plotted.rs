//! The numbers of a figure, as one tidy table.

use std::fmt::{self, Debug, Formatter};
use std::io;

use plotters::style::RGBColor;
use welfare_tables::write_csv;

use super::panel::Frame;
use super::{BLACK, Layer, Panel, Point};

/// The table's header, by which an earlier file of ours is known.
pub(crate) const COLUMNS: [&str; 14] = [
    "panel", "title", "x_label", "y_label", "x_scale", "y_scale", "series", "part", "kind", "colour", "x", "y", "low",
    "high",
];

/// A figure's panels, each with the frame that it was drawn in.
pub(crate) struct Plotted(pub(super) Vec<(Panel, Frame)>);

impl Debug for Plotted {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} panels", self.0.len())
    }
}

/// What one call of a plotting library would draw.
struct Part<'a> {
    series: &'a str,
    kind: &'static str,
    colour: RGBColor,
    /// A `y` that is not finite is written as null.
    points: Vec<Point>,
}

fn parts<'a>(layer: &'a Layer, frame: &Frame) -> Vec<Part<'a>> {
    let grey = |level: &u8| RGBColor(*level, *level, *level);
    match layer {
        Layer::Series(series, style, points) => {
            let part = |kind, points| Part { series, kind, colour: style.colour, points };
            let line = style.line.map(|_| part("line", points.iter().map(|point| (point.x, point.y).into()).collect()));
            let shown = points.iter().copied().filter(|point| frame.shows(point));
            line.into_iter().chain(style.marker.map(|_| part("points", shown.collect()))).collect()
        }
        Layer::Curve(series, style, function) => {
            let points = frame.samples(function).into_iter().map(Point::from).collect();
            vec![Part { series, kind: "line", colour: style.colour, points }]
        }
        Layer::Band(series, level, points) => {
            let points = points.iter().map(|point| Point { y: f64::NAN, ..*point }).collect();
            vec![Part { series, kind: "band", colour: grey(level), points }]
        }
        Layer::Shade(series, level, from, to) => {
            let bar = Some((frame.y.value(0.0), frame.y.value(1.0)));
            let edge = |x: &f64| Point { x: frame.x.nearest(*x), y: f64::NAN, bar };
            vec![Part { series, kind: "shade", colour: grey(level), points: vec![edge(from), edge(to)] }]
        }
        Layer::Label(series, _, point) => {
            let point = (frame.x.nearest(point.x), frame.y.nearest(point.y));
            vec![Part { series, kind: "label", colour: BLACK, points: vec![point.into()] }]
        }
    }
}

/// The shortest text that reads back as the same number.
fn number(value: f64) -> String {
    if value.is_finite() { format!("{value:?}") } else { String::new() }
}

impl Plotted {
    pub(crate) fn csv(&self) -> io::Result<Vec<u8>> {
        let mut rows = vec![COLUMNS.map(String::from).to_vec()];
        for (place, (panel, frame)) in (1..).zip(&self.0) {
            let corners = [0.0, 1.0].map(|end| (frame.x.value(end), frame.y.value(end)).into());
            let outline = Part { series: "frame", kind: "frame", colour: BLACK, points: corners.into() };
            let drawn =
                panel.layers.iter().flat_map(|layer| parts(layer, frame)).filter(|part| !part.points.is_empty());
            for (order, part) in [outline].into_iter().chain(drawn).enumerate() {
                let (Panel { title, x, y, .. }, RGBColor(red, green, blue)) = (panel, part.colour);
                let (place, order, colour) =
                    (format!("{place}"), order.to_string(), format!("#{red:02x}{green:02x}{blue:02x}"));
                let texts: [&str; 10] = [
                    &place,
                    title,
                    &x.label,
                    &y.label,
                    x.scale_name(),
                    y.scale_name(),
                    part.series,
                    &order,
                    part.kind,
                    &colour,
                ];
                for point in &part.points {
                    let (low, high) = point.bar.unwrap_or((f64::NAN, f64::NAN));
                    rows.push(
                        texts.map(String::from).into_iter().chain([point.x, point.y, low, high].map(number)).collect(),
                    );
                }
            }
        }
        let mut bytes = Vec::new();
        write_csv(&mut bytes, rows)?;
        Ok(bytes)
    }
}
