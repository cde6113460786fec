//! Settles each panel's ranges and its place on the page.

use std::ops::Range;

use welfare_tables::{Error, Result};

use super::axis::Span;
use super::canvas::{LEADING, wrap};
use super::panel::Frame;
use super::{Chart, Layer, Panel, Point, Sharing};
use crate::font::{EM, Faces};

/// A column of a journal's page, 89 mm, and the page's text width, 170 mm.
const COLUMN: f64 = 2520.0;
const PAGE: f64 = 4820.0;
const UNITS_A_MILLIMETRE: f64 = 720.0 / 25.4;
pub(super) const MARGIN: f64 = 40.0;
pub(super) const TICK: f64 = 26.0;
/// The room under a frame, for its ticks and its label.
const UNDER: f64 = TICK + 2.0 * LEADING + 40.0;
/// The least width of a frame, and the least of the usual height: room for three or four ticks.
const LEAST_SIDE: f64 = 11.0 * EM;

/// A user's sizes for one figure.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sizes {
    /// In millimetres: for a figure that is one panel wide, and for any other.
    pub(crate) widths: [Option<f64>; 2],
    /// In points.
    pub(crate) font_size: Option<f64>,
}

/// A panel's place on the page.
pub(super) struct Placed {
    pub(super) frame: Frame,
    /// The room for the numbers and the label of `y`, if it shows them.
    pub(super) left: Option<f64>,
    pub(super) title: Vec<String>,
}

/// Its lengths are tenths of a point before `zoom`, at which text has the size [`EM`].
pub(super) struct Layout {
    pub(super) zoom: f64,
    pub(super) page: f64,
    pub(super) heading: Vec<String>,
    pub(super) panels: Vec<Placed>,
    /// Where the last row ends.
    pub(super) bottom: f64,
    /// Whether it has fewer columns than usual.
    pub(super) is_broken: bool,
}

fn y_values(panel: &Panel) -> impl Iterator<Item = f64> {
    let of_points = panel.points().flat_map(|point| {
        [point.y, point.bar.map_or(point.y, |bar| bar.1), point.bar.map_or(point.y, |bar| bar.0.max(point.y / 3.0))]
    });
    of_points.chain(panel.edges().map(|edge| edge.1)).chain(panel.y.includes.iter().copied())
}

fn x_span(panel: &Panel) -> Span {
    panel.x.span(panel.points().map(|point| point.x).chain(panel.edges().map(|edge| edge.0)))
}

/// Each panel's range of `y`.
fn y_spans(chart: &Chart, columns: usize) -> Vec<Span> {
    let together = match chart.sharing {
        Sharing::None => 1,
        Sharing::Rows => columns,
        Sharing::All => chart.panels.len().max(1),
    };
    let spans = chart.panels.chunks(together).flat_map(|panels| {
        let span = panels[0].y.span(panels.iter().flat_map(y_values));
        panels.iter().map(move |_| span)
    });
    spans.collect()
}

pub(super) fn y_ticks(span: &Span, height: f64) -> Vec<(f64, String)> {
    span.ticks(|_| 2.0 * EM / height)
}

/// Whether what a label names is still in view between a user's limits.
fn is_in_view(point: &Point, natural: [Span; 2], limited: [Span; 2]) -> bool {
    let is_kept = |axis: usize, value: f64| limited[axis].holds(natural[axis].nearest(value));
    natural == limited || (is_kept(1, point.y) && is_kept(0, point.x))
}

/// Each panel's two ranges. Labels that limits leave out of view are dropped.
fn settle_ranges(chart: &mut Chart, columns: usize) -> Vec<[Span; 2]> {
    let spans = y_spans(chart, columns);
    let settle = |(panel, y): (&mut Panel, Span)| {
        let natural = [x_span(panel), y];
        let limited = [panel.x.limited(natural[0]), panel.y.limited(natural[1])];
        panel.layers.retain(|layer| !matches!(layer, Layer::Label(.., point) if !is_in_view(point, natural, limited)));
        limited
    };
    chart.panels.iter_mut().zip(spans).map(settle).collect()
}

/// The panels of each row. A row that was meant to be read as one is broken, and never joined to the next.
fn rows(chart: &Chart, usual_columns: usize, columns: usize) -> Vec<Range<usize>> {
    let count = chart.panels.len();
    let run = if chart.is_grid() { usual_columns } else { count.max(1) };
    let broken = |first: usize| {
        let end = (first + run).min(count);
        (first..end).step_by(columns).map(move |start| start..(start + columns).min(end))
    };
    (0..count).step_by(run).flat_map(broken).collect()
}

/// Gives a panel that only its place told from the others in its row the title that heads its column.
fn repeat_column_titles(chart: &mut Chart, columns: usize) {
    let mut heads: Vec<String> = Vec::new();
    for row in chart.panels.chunks_mut(columns) {
        let is_alike = row.iter().all(|panel| panel.title == row[0].title);
        // A lone panel with a title of its own belongs to no column.
        if !is_alike || (row.len() == 1 && !row[0].title.is_empty()) {
            // What follows a colon is a finding about that panel alone.
            let subject = |title: &str| title.rsplit_once(": ").map_or(title, |parts| parts.0).to_string();
            heads = row.iter().map(|panel| subject(&panel.title)).collect();
            continue;
        }
        for (panel, head) in row.iter_mut().zip(&heads) {
            let separator = if panel.title.is_empty() { "" } else { "; " };
            panel.title = format!("{head}{separator}{}", panel.title);
        }
    }
}

impl Layout {
    /// Lays a chart out in as many of its usual columns as the page can hold.
    pub(super) fn new(chart: &mut Chart, heading: &str, sizes: Sizes, faces: &Faces) -> Result<Self> {
        let count = chart.panels.len();
        let usual_columns = chart.columns.unwrap_or(if count == 4 { 2 } else { count.clamp(1, 3) });
        let (usual_page, usual_height) = [(COLUMN, 1900.0), (PAGE, 1600.0), (PAGE, 1350.0)][usual_columns.min(3) - 1];
        let width = sizes.widths[usize::from(usual_columns > 1)].map_or(usual_page, |width| width * UNITS_A_MILLIMETRE);
        let zoom = sizes.font_size.map_or(1.0, |points| 10.0 * points / EM);
        let (page, spans) = ((width / zoom).round(), settle_ranges(chart, usual_columns));
        // The figures are made to fit their usual page in the built-in font.
        let is_usual = page == usual_page && faces.is_built_in() && !spans.iter().flatten().any(|span| span.is_limited);
        for columns in (1..=usual_columns).rev() {
            let is_broken = columns < usual_columns;
            if columns + 1 == usual_columns && chart.is_grid() {
                repeat_column_titles(chart, usual_columns);
            }
            // Frames keep their shape as the page changes, but a stack of them is kept low.
            let stretch = page / usual_page * if is_broken { 1.4 } else { 1.0 };
            let height = |row: &Range<usize>| {
                let panels = &chart.panels[row.clone()];
                let labels = panels.iter().map(|panel| faces.width(&panel.y.label) - LEADING).fold(0.0, f64::max);
                ((usual_height * stretch).max(LEAST_SIDE) * panels[0].height).max(if is_usual { 0.0 } else { labels })
            };
            let rows: Vec<_> = rows(chart, usual_columns, columns).into_iter().map(|row| (height(&row), row)).collect();
            let heading = wrap(faces, heading, page - 2.0 * MARGIN);
            let bottom = MARGIN + LEADING * heading.len() as f64;
            let mut layout = Self { zoom: width / page, page, heading, panels: Vec::new(), bottom, is_broken };
            layout.place(chart, &spans, &rows, columns, faces);
            if is_usual || layout.holds(chart, faces) {
                return Ok(layout);
            }
        }
        Err(Error::Input(format!(
            "a width of {:.0} mm cannot hold its panels with text of {} points; give a larger `width` or a smaller `font-size`",
            width / UNITS_A_MILLIMETRE,
            sizes.font_size.unwrap_or(EM / 10.0)
        )))
    }

    /// Places the panels, in rows of the given heights. Their frames are equally wide.
    fn place(
        &mut self,
        chart: &Chart,
        spans: &[[Span; 2]],
        rows: &[(f64, Range<usize>)],
        columns: usize,
        faces: &Faces,
    ) {
        let left = |column: usize| {
            let members = rows.iter().filter_map(|(height, row)| Some((*height, row.clone().nth(column)?)));
            let ticks = members.clone().flat_map(|(height, number)| y_ticks(&spans[number][1], height));
            let widest = ticks.map(|tick| faces.width(&tick.1)).fold(0.0, f64::max);
            let has_own_range = column == 0
                || chart.sharing == Sharing::None
                || members.clone().any(|(_, number)| spans[number][1] != spans[number - 1][1]);
            has_own_range.then_some(widest + LEADING + TICK + 24.0)
        };
        let lefts: Vec<_> = (0..columns).map(left).collect();
        let room = self.page - MARGIN - lefts.iter().map(|left| left.unwrap_or(TICK) + 2.0 * MARGIN).sum::<f64>();
        let across = room / columns as f64;
        for (height, row) in rows {
            let last_edge = self.page - 2.0 * MARGIN;
            let across =
                if chart.panels[row.start].is_wide { last_edge - MARGIN - lefts[0].unwrap_or(TICK) } else { across };
            let titles: Vec<_> =
                row.clone().map(|number| wrap(faces, &chart.panels[number].title, across + MARGIN)).collect();
            self.bottom += LEADING * titles.iter().map(Vec::len).max().unwrap_or(0) as f64 + 20.0;
            let mut start = MARGIN;
            for ((&[x, y], title), left) in spans[row.clone()].iter().zip(titles).zip(&lefts) {
                start += left.unwrap_or(TICK);
                let frame = Frame { corner: (start, self.bottom), size: (across, *height), x, y };
                self.panels.push(Placed { frame, left: *left, title });
                start += across + 2.0 * MARGIN;
            }
            self.bottom += height + UNDER;
        }
    }

    /// Whether each frame is wide enough for its ticks, the label of `x` and the words inside it.
    fn holds(&self, chart: &Chart, faces: &Faces) -> bool {
        chart.panels.iter().zip(&self.panels).all(|(panel, placed)| {
            let inside = panel.layers.iter().filter_map(|layer| match layer {
                Layer::Label(text, ..) => Some(faces.width(text) + MARGIN),
                _ => None,
            });
            let least = LEAST_SIDE.max(faces.width(&panel.x.label) - MARGIN);
            placed.frame.size.0 >= inside.fold(least, f64::max)
        })
    }
}
