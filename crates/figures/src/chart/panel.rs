//! Draws one panel's layers inside its frame, and nothing outside it.

use std::collections::HashSet;

use welfare_tables::Result;

use super::axis::Span;
use super::canvas::{Canvas, Place};
use super::{Dash, Layer, Marker, Panel, Point, Style};

/// Marks a value of 0 on a logarithmic axis, under its marker.
pub(super) const ZERO: Marker = Marker::Polygon(3, 4);
/// The side of a square in which a series draws one marker, as more could not be told apart.
const GRAIN: f64 = 6.0;
/// The markers of one series at that grain. A larger series gets a coarser one.
const MANY: f64 = 500.0;

pub(super) struct Frame {
    /// The top left corner.
    pub(super) corner: Place,
    pub(super) size: Place,
    pub(super) x: Span,
    pub(super) y: Span,
}

/// The part of a segment that lies in the unit square (Liang and Barsky).
fn clip(from: Place, to: Place) -> Option<[Place; 2]> {
    let (mut enter, mut leave) = (0.0f64, 1.0f64);
    for (start, step) in [(from.0, to.0 - from.0), (from.1, to.1 - from.1)] {
        if !step.is_finite() || (step == 0.0 && !(0.0..=1.0).contains(&start)) {
            return None;
        }
        if step != 0.0 {
            let (a, b) = (-start / step, (1.0 - start) / step);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
    }
    let at = |share: f64| {
        if share == 1.0 { to } else { (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)) }
    };
    (enter <= leave).then(|| [at(enter), at(leave)])
}

impl Frame {
    /// From the unit square to the canvas.
    pub(super) fn at(&self, (x, y): Place) -> Place {
        (self.corner.0 + x * self.size.0, self.corner.1 + (1.0 - y) * self.size.1)
    }

    fn line(&self, canvas: &Canvas, style: &Style, points: impl Iterator<Item = Place>) -> Result<()> {
        let Some(dash) = style.line else { return Ok(()) };
        let places: Vec<_> = points.map(|(x, y)| (self.x.place(x), self.y.place(y))).collect();
        let mut runs: Vec<Vec<Place>> = Vec::new();
        for [from, to] in places.windows(2).filter_map(|pair| clip(pair[0], pair[1])) {
            match runs.last_mut().filter(|run| run.last() == Some(&self.at(from))) {
                Some(run) => run.push(self.at(to)),
                None => runs.push(vec![self.at(from), self.at(to)]),
            }
        }
        runs.iter().try_for_each(|run| canvas.line(run, style.colour, 8, dash))
    }

    fn markers(&self, canvas: &Canvas, style: &Style, points: &[Point]) -> Result<()> {
        let (mut taken, grain) = (HashSet::new(), GRAIN * (points.len() as f64 / MANY).sqrt().clamp(1.0, 4.0));
        for point in points.iter().filter(|_| style.marker.is_some()) {
            let (x, y) = (self.x.place(point.x), self.y.place(point.y));
            let place = self.at((x, y.max(0.0)));
            if !(0.0..=1.0).contains(&x)
                || y > 0.98
                || !taken.insert(((place.0 / grain) as i32, (place.1 / grain) as i32))
            {
                continue;
            }
            if y == f64::NEG_INFINITY {
                canvas.marker((place.0, place.1 + 34.0), &Style { size: 0.7, ..Style::marker(super::BLACK, ZERO) })?;
            } else if let Some((low, high)) = point.bar {
                let ends = [low, high].map(|end| self.at((x, self.y.place(end).clamp(0.0, 1.0))));
                // A bar that is shorter than its marker would not be seen.
                if ends[0].1 - ends[1].1 > 24.0 {
                    canvas.line(&ends, style.colour, 5, Dash::Solid)?;
                }
            }
            canvas.marker(place, style)?;
        }
        Ok(())
    }

    pub(super) fn draw(&self, canvas: &Canvas, panel: &Panel) -> Result<()> {
        for layer in &panel.layers {
            match layer {
                Layer::Shade(level, from, to) => {
                    let [from, to] = [from, to].map(|x| self.x.place(*x).clamp(0.0, 1.0));
                    canvas.shade([self.at((from, 1.0)), self.at((to, 0.0))], *level)?;
                }
                Layer::Curve(style, function) => {
                    let along = (0..=400).map(|step| self.x.value(f64::from(step) / 400.0));
                    self.line(canvas, style, along.map(|x| (x, function(x))))?;
                }
                Layer::Series(style, points) => {
                    self.line(canvas, style, points.iter().map(|point| (point.x, point.y)))?;
                    self.markers(canvas, style, points)?;
                }
            }
        }
        Ok(())
    }
}
