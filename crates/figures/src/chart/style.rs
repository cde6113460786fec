//! One colour and one marker for each estimator. The markers alone tell them apart in grey.

use std::collections::HashMap;
use std::f64::consts::TAU;

use plotters::style::RGBColor;

pub(crate) const BLACK: RGBColor = RGBColor(0, 0, 0);
pub(crate) const GREY: RGBColor = RGBColor(120, 120, 120);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Marker {
    Circle,
    /// A regular polygon: its corners, and the turn of the first from straight up, in eighths.
    Polygon(u8, u8),
    /// A star, likewise.
    Star(u8, u8),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    Solid,
    Pale,
    Hollow,
}

impl Fill {
    /// For a rising quantity. More than three steps could not be told apart.
    pub(crate) const DARKENING: [Self; 3] = [Self::Hollow, Self::Pale, Self::Solid];
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Dash {
    Solid,
    Dashed,
    Dotted,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Style {
    pub(crate) colour: RGBColor,
    pub(crate) marker: Option<Marker>,
    pub(crate) fill: Fill,
    /// Of the marker, against the usual one.
    pub(crate) size: f64,
    pub(crate) line: Option<Dash>,
}

impl Style {
    pub(crate) const fn marker(colour: RGBColor, marker: Marker) -> Self {
        Self { colour, marker: Some(marker), fill: Fill::Solid, size: 1.0, line: None }
    }

    pub(crate) const fn line(colour: RGBColor, dash: Dash) -> Self {
        Self { marker: None, line: Some(dash), ..Self::marker(colour, Marker::Circle) }
    }

    pub(crate) fn filled(self, fill: Fill) -> Self {
        Self { fill, ..self }
    }

    pub(crate) fn sized(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub(crate) fn joined(self) -> Self {
        Self { line: Some(Dash::Solid), ..self }
    }

    pub(crate) fn bare_line(self) -> Self {
        Self::line(self.colour, Dash::Solid)
    }
}

/// A colour mixed with white.
pub(crate) fn pale(colour: RGBColor) -> RGBColor {
    let mix = |channel: u8| 255 - (f64::from(255 - channel) * 0.4) as u8;
    RGBColor(mix(colour.0), mix(colour.1), mix(colour.2))
}

impl Marker {
    /// Its corners around the origin, with about the area of the unit circle. A circle has none.
    pub(crate) fn corners(self) -> Vec<(f64, f64)> {
        let ring = |count: u8, turn: u8, radius: &dyn Fn(u8) -> f64| {
            let angle = |corner| TAU * (f64::from(corner) / f64::from(count) + f64::from(turn) / 8.0);
            (0..count)
                .map(|corner| (radius(corner) * libm::sin(angle(corner)), -radius(corner) * libm::cos(angle(corner))))
                .collect()
        };
        match self {
            Self::Circle => Vec::new(),
            Self::Polygon(count, turn) => ring(count, turn, &|_| 0.8 + 1.6 / f64::from(count)),
            Self::Star(count, turn) => ring(2 * count, turn, &|corner| if corner % 2 == 0 { 1.5 } else { 0.58 }),
        }
    }
}

/// The markers that a style file can name.
pub(crate) const MARKERS: [(&str, Marker); 12] = [
    ("circle", Marker::Circle),
    ("square", Marker::Polygon(4, 1)),
    ("diamond", Marker::Polygon(4, 0)),
    ("triangle", Marker::Polygon(3, 0)),
    ("triangle-down", Marker::Polygon(3, 4)),
    ("triangle-left", Marker::Polygon(3, 6)),
    ("triangle-right", Marker::Polygon(3, 2)),
    ("pentagon", Marker::Polygon(5, 0)),
    ("hexagon", Marker::Polygon(6, 0)),
    ("star", Marker::Star(5, 0)),
    ("plus", Marker::Star(4, 0)),
    ("cross", Marker::Star(4, 1)),
];

/// The colours are Okabe and Ito's and Paul Tol's, which colour-blind readers can tell apart.
const NAMED: [(&str, RGBColor, Marker); 12] = [
    ("minimax", RGBColor(0, 114, 178), Marker::Circle),
    ("calibrated", RGBColor(0, 158, 115), Marker::Polygon(4, 1)),
    ("plug-in", RGBColor(213, 94, 0), Marker::Polygon(3, 0)),
    ("paper", RGBColor(204, 121, 167), Marker::Polygon(4, 0)),
    ("cross-fit", RGBColor(230, 159, 0), Marker::Polygon(3, 4)),
    ("softmax", RGBColor(51, 34, 136), Marker::Star(5, 0)),
    ("table", RGBColor(136, 34, 85), Marker::Star(4, 1)),
    ("hybrid", RGBColor(86, 180, 233), Marker::Polygon(3, 2)),
    ("polynomial", RGBColor(153, 153, 51), Marker::Polygon(3, 6)),
    ("mean", RGBColor(40, 40, 40), Marker::Star(4, 0)),
    ("baseline-only", RGBColor(102, 68, 17), Marker::Polygon(5, 0)),
    ("no-data", RGBColor(17, 119, 51), Marker::Star(3, 0)),
];

/// The styles of a pool's estimators. A built-in name has the same style in every study.
pub(crate) struct Styles(HashMap<String, Style>);

impl Styles {
    pub(crate) fn new<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut styles = HashMap::new();
        let (taken, free): (Vec<_>, Vec<_>) =
            NAMED.into_iter().partition(|named| labels.clone().any(|label| label == named.0));
        styles
            .extend(taken.into_iter().map(|(name, colour, marker)| (name.to_string(), Style::marker(colour, marker))));
        // The styles of the four leading estimators are lent last. After those, markers change colour.
        let spare = free
            .iter()
            .filter(|one| !NAMED[..4].contains(one))
            .chain(free.iter().filter(|one| NAMED[..4].contains(one)));
        let mixed =
            (0..).map(|number| Style::marker(NAMED[(number + 1 + number / 12 % 11) % 12].1, NAMED[number % 12].2));
        let mut spare = spare.map(|(_, colour, marker)| Style::marker(*colour, *marker)).chain(mixed);
        for label in labels {
            if !styles.contains_key(label) {
                styles.extend(spare.next().map(|style| (label.to_string(), style)));
            }
        }
        Self(styles)
    }

    pub(crate) fn has(&self, label: &str) -> bool {
        self.0.contains_key(label)
    }

    pub(crate) fn set(&mut self, label: &str, style: Style) {
        self.0.insert(label.into(), style);
    }

    pub(crate) fn of(&self, label: &str) -> Style {
        self.0.get(label).copied().unwrap_or(Style::marker(GREY, Marker::Circle))
    }
}
