//! Draws one panel's layers inside its frame, and nothing outside it.

use std::collections::HashSet;

use plotters::style::text_anchor::HPos;
use welfare_tables::Result;

use super::axis::Span;
use super::canvas::{Canvas, LEADING, Place};
use super::{Corner, Layer, Marker, Panel, Point, Style};

/// Marks a value of 0 on a logarithmic axis, under its marker.
pub(super) const ZERO: Marker = Marker::Polygon(3, 4);
/// The side of a square in which a series draws one marker, as more could not be told apart.
const GRAIN: f64 = 8.0;
/// The markers of one series at that grain. A larger series gets a coarser one.
const MANY: f64 = 500.0;

/// An error bar that is shorter than this would lie inside its marker.
const SHORTEST_BAR: f64 = 22.0;
/// How far a line may stray from a point that it leaves out, which is a tenth of its thickness.
const STRAY: f64 = 0.8;
/// The room between a label and its point, or the frame.
const LABEL_GAP: f64 = 20.0;

/// The steps in which a curve crosses its panel.
const CURVE_STEPS: u32 = 400;
/// Stands for an infinite place, such as that of 0 on a logarithmic axis.
const FAR: f64 = 1e12;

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

/// The part of a polygon that lies in the unit square (Sutherland and Hodgman).
fn clip_polygon(mut corners: Vec<Place>) -> Vec<Place> {
    let depths: [fn(Place) -> f64; 4] = [|at| at.0, |at| 1.0 - at.0, |at| at.1, |at| 1.0 - at.1];
    for depth in depths {
        let mut kept = Vec::new();
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if depth(from) >= 0.0 {
                kept.push(from);
            }
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                let share = depth(from) / (depth(from) - depth(to));
                kept.push((from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)));
            }
        }
        corners = kept;
    }
    corners
}

/// A line without the points that make no visible difference. Curves have hundreds, and most lie straight.
fn simplified(places: &[Place]) -> Vec<Place> {
    let is_straight = |run: &[Place]| {
        let (from, to) = (run[0], run[run.len() - 1]);
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        run.iter().all(|at| ((at.0 - from.0) * dy - (at.1 - from.1) * dx).abs() <= STRAY * (dx * dx + dy * dy).sqrt())
    };
    let (mut kept, mut start) = (vec![places[0]], 0);
    for end in 2..places.len() {
        if !is_straight(&places[start..=end]) {
            start = end - 1;
            kept.push(places[start]);
        }
    }
    kept.extend(places.last());
    kept
}

impl Frame {
    /// From the unit square to the canvas.
    pub(super) fn at(&self, (x, y): Place) -> Place {
        (self.corner.0 + x * self.size.0, self.corner.1 + (1.0 - y) * self.size.1)
    }

    /// The points through which a curve is drawn.
    pub(super) fn samples(&self, function: &dyn Fn(f64) -> f64) -> Vec<Place> {
        let along = (0..=CURVE_STEPS).map(|step| self.x.value(f64::from(step) / f64::from(CURVE_STEPS)));
        along.map(|x| (x, function(x))).collect()
    }

    /// Whether a point gets its marker. A 0 on a logarithmic axis is drawn on the frame, unless a user's limit cuts it off.
    pub(super) fn shows(&self, point: &Point) -> bool {
        let y = self.y.place(point.y);
        let shows_y =
            if self.y.is_limited { self.y.holds(point.y) } else { y == f64::NEG_INFINITY || (0.0..=0.99).contains(&y) };
        self.x.holds(point.x) && shows_y
    }

    fn line(&self, canvas: &Canvas, style: &Style, points: impl Iterator<Item = Place>) -> Result<()> {
        let Some(dash) = style.line else { return Ok(()) };
        let places: Vec<_> = points.map(|(x, y)| (self.x.place(x), self.y.place(y))).collect();
        let mut runs: Vec<Vec<Place>> = Vec::new();
        for [from, to] in places.array_windows().filter_map(|&[from, to]| clip(from, to)) {
            match runs.last_mut().filter(|run| run.last() == Some(&self.at(from))) {
                Some(run) => run.push(self.at(to)),
                None => runs.push(vec![self.at(from), self.at(to)]),
            }
        }
        runs.iter().try_for_each(|run| canvas.line(&simplified(run), style.colour, 7, dash))
    }

    fn markers(&self, canvas: &Canvas, style: &Style, points: &[Point]) -> Result<()> {
        let (mut taken, grain) = (HashSet::new(), GRAIN * (points.len() as f64 / MANY).sqrt().clamp(1.0, 4.0));
        for point in points.iter().filter(|_| style.marker.is_some()) {
            let (x, y) = (self.x.place(point.x), self.y.place(point.y));
            let place = self.at((x, y.max(0.0)));
            if !self.shows(point) || !taken.insert(((place.0 / grain) as i32, (place.1 / grain) as i32)) {
                continue;
            }
            if y == f64::NEG_INFINITY {
                canvas.marker((place.0, place.1 + 34.0), &Style { size: 0.7, ..Style::marker(super::BLACK, ZERO) })?;
            } else if let Some((low, high)) = point.bar {
                let ends = [low, high].map(|end| self.at((x, self.y.place(end).clamp(0.0, 1.0))));
                if ends[0].1 - ends[1].1 > SHORTEST_BAR * style.size {
                    canvas.error_bar(place.0, ends.map(|end| end.1), style.colour)?;
                }
            }
            canvas.marker(place, style)?;
        }
        Ok(())
    }

    /// The place of a point, or the nearest in the frame.
    fn nearest(&self, x: f64, y: f64) -> Place {
        self.at((self.x.place(x).clamp(0.0, 1.0), self.y.place(y).clamp(0.0, 1.0)))
    }

    fn band(&self, canvas: &Canvas, level: u8, points: &[Point]) -> Result<()> {
        let edges = points.iter().filter_map(|point| Some((point.x, point.bar?)));
        let lower = edges.clone().map(|(x, (low, _))| (x, low));
        let outline: Vec<_> = lower.chain(edges.rev().map(|(x, (_, high))| (x, high))).collect();
        if self.x.is_limited || self.y.is_limited {
            let place = |(x, y): &Place| (self.x.place(*x).clamp(-FAR, FAR), self.y.place(*y).clamp(-FAR, FAR));
            let inside: Vec<_> =
                clip_polygon(outline.iter().map(place).collect()).into_iter().map(|at| self.at(at)).collect();
            if inside.is_empty() {
                return Ok(());
            }
            if points.len() > 1 {
                return canvas.area(&inside, level);
            }
        }
        let corners: Vec<_> = outline.into_iter().map(|(x, y)| self.nearest(x, y)).collect();
        match corners[..] {
            // One design has no area, and gets a narrow one.
            [low, high] => canvas.shade(
                [
                    ((high.0 - LABEL_GAP).max(self.corner.0), high.1),
                    ((low.0 + LABEL_GAP).min(self.corner.0 + self.size.0), low.1),
                ],
                level,
            ),
            _ => canvas.area(&corners, level),
        }
    }

    fn label(&self, canvas: &Canvas, text: &str, corner: Corner, point: &Point) -> Result<()> {
        let ((x, y), length) = (self.nearest(point.x, point.y), canvas.2.width(text));
        let is_left = matches!(corner, Corner::AboveLeft | Corner::BelowLeft);
        let is_above = matches!(corner, Corner::AboveLeft | Corner::AboveRight);
        let left = if is_left { x - LABEL_GAP - length } else { x + LABEL_GAP };
        let middle = y + LEADING * if is_above { -0.55 } else { 0.55 };
        let ((least_x, least_y), (most_x, most_y)) = (self.corner, self.at((1.0, 0.0)));
        let left = left.min(most_x - LABEL_GAP - length).max(least_x + LABEL_GAP);
        canvas.text(text, (left, middle.min(most_y - LEADING / 2.0).max(least_y + LEADING / 2.0)), HPos::Left)
    }

    pub(super) fn draw(&self, canvas: &Canvas, panel: &Panel) -> Result<()> {
        for layer in &panel.layers {
            match layer {
                Layer::Shade(_, level, from, to) => {
                    let [from, to] = [from, to].map(|x| self.x.place(*x).clamp(0.0, 1.0));
                    canvas.shade([self.at((from, 1.0)), self.at((to, 0.0))], *level)?;
                }
                Layer::Band(_, level, points) => self.band(canvas, *level, points)?,
                Layer::Curve(_, style, function) => self.line(canvas, style, self.samples(function).into_iter())?,
                Layer::Series(_, style, points) => {
                    self.line(canvas, style, points.iter().map(|point| (point.x, point.y)))?;
                    self.markers(canvas, style, points)?;
                }
                Layer::Label(text, corner, point) => self.label(canvas, text, *corner, point)?,
            }
        }
        Ok(())
    }
}
