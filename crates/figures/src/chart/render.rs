//! Lays a chart out, at the size that it is to be printed, and gives its SVG.

use plotters::prelude::{IntoDrawingArea, SVGBackend, WHITE};
use plotters::style::text_anchor::HPos;
use welfare_tables::Result;

use super::axis::Span;
use super::canvas::{Canvas, LEADING, drawn, wrap};
use super::legend::Legend;
use super::panel::{Frame, ZERO};
use super::{BLACK, Chart, Dash, Panel, Sample, Sharing, Style};
use crate::font::{EM, Lettering, width};

/// A column of a journal's page, 89 mm, and the page's text width, 170 mm.
const COLUMN: f64 = 2520.0;
const PAGE: f64 = 4820.0;
const MARGIN: f64 = 40.0;
const TICK: f64 = 26.0;
/// The room under a frame, for its ticks and its label.
const UNDER: f64 = TICK + 2.0 * LEADING + 40.0;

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

fn y_ticks(span: &Span, height: f64) -> Vec<(f64, String)> {
    span.ticks(|_| 2.0 * EM / height)
}

/// `left` is the room for the numbers and the label of `y`, if the panel shows them.
fn draw_axes(canvas: &Canvas, panel: &Panel, frame: &Frame, left: Option<f64>) -> Result<()> {
    let (origin, middle) = (frame.at((0.0, 0.0)), frame.at((0.5, 0.5)));
    canvas.frame([frame.corner, frame.at((1.0, 0.0))], BLACK)?;
    for (place, text) in frame.x.ticks(|text| (width(text) + 1.2 * EM).max(3.0 * EM) / frame.size.0) {
        let (x, y) = frame.at((place, 0.0));
        // A label at the very end would run into the next panel, or off the page.
        if x + width(&text) / 2.0 <= frame.at((1.0, 0.0)).0 + 1.6 * MARGIN {
            canvas.line(&[(x, y), (x, y + TICK)], BLACK, 5, Dash::Solid)?;
            canvas.text(&text, (x, y + TICK + LEADING / 2.0 + 6.0), HPos::Center)?;
        }
    }
    for (place, text) in y_ticks(&frame.y, frame.size.1) {
        let (x, y) = frame.at((0.0, place));
        canvas.line(&[(x - TICK, y), (x, y)], BLACK, 5, Dash::Solid)?;
        if left.is_some() {
            canvas.text(&text, (x - TICK - 14.0, y), HPos::Right)?;
        }
    }
    canvas.text(&panel.x.label, (middle.0, origin.1 + TICK + 1.5 * LEADING + 10.0), HPos::Center)?;
    match left {
        Some(left) => canvas.upright_text(&panel.y.label, (origin.0 - left + LEADING / 2.0, middle.1)),
        None => Ok(()),
    }
}

/// A panel's place on the page.
struct Placed {
    frame: Frame,
    /// The room for the numbers and the label of `y`, if it shows them.
    left: Option<f64>,
    title: Vec<String>,
}

/// Places the panels, in rows from `top` down, and returns where the last row ends. Their frames are equally wide.
fn place_panels(chart: &Chart, columns: usize, (page, usual_height): (f64, f64), mut top: f64) -> (Vec<Placed>, f64) {
    let (spans, mut placed) = (y_spans(chart, columns), Vec::new());
    let height = |number: usize| usual_height * chart.panels[number / columns * columns].height;
    let left = |column: usize| {
        let ticks = (column..spans.len()).step_by(columns).flat_map(|number| y_ticks(&spans[number], height(number)));
        let widest = ticks.map(|tick| width(&tick.1)).fold(0.0, f64::max);
        (column == 0 || chart.sharing == Sharing::None).then_some(widest + LEADING + TICK + 24.0)
    };
    let lefts: Vec<_> = (0..columns).map(left).collect();
    let room = page - MARGIN - lefts.iter().map(|left| left.unwrap_or(TICK) + 2.0 * MARGIN).sum::<f64>();
    let across = room / columns as f64;
    for row in chart.panels.chunks(columns) {
        let titles: Vec<_> = row.iter().map(|panel| wrap(&panel.title, across + MARGIN)).collect();
        let (height, mut x) = (height(placed.len()), MARGIN);
        top += LEADING * titles.iter().map(Vec::len).max().unwrap_or(0) as f64 + 20.0;
        for ((panel, title), left) in row.iter().zip(titles).zip(&lefts) {
            x += left.unwrap_or(TICK);
            let frame = Frame { corner: (x, top), size: (across, height), x: x_span(panel), y: spans[placed.len()] };
            placed.push(Placed { frame, left: *left, title });
            x += across + 2.0 * MARGIN;
        }
        top += height + UNDER;
    }
    (placed, top)
}

/// Adds the keys that follow from the points alone.
fn complete_legend(chart: &mut Chart) {
    if chart.panels.iter().flat_map(Panel::points).any(|point| point.bar.is_some()) {
        chart.note("95% Monte Carlo interval, if not inside its marker", Sample::ErrorBar);
    }
    if chart.panels.iter().any(|panel| panel.points().any(|point| panel.y.lacks(point.y))) {
        chart.key("exactly 0, drawn on the axis", Style::marker(BLACK, ZERO).sized(0.7));
    }
}

/// The SVG of a chart under a heading, which may be empty, and its texts. Its size is in points.
pub(crate) fn render(mut chart: Chart, heading: &str) -> Result<(String, Vec<Lettering>)> {
    complete_legend(&mut chart);
    let count = chart.panels.len();
    let columns = chart.columns.unwrap_or(if count == 4 { 2 } else { count.clamp(1, 3) });
    let (page, height) = [(COLUMN, 1900.0), (PAGE, 1600.0), (PAGE, 1350.0)][columns.min(3) - 1];
    let (heading, legend) = (wrap(heading, page - 2.0 * MARGIN), Legend::new(&chart.legend, page - 2.0 * MARGIN));
    let (placed, bottom) = place_panels(&chart, columns, (page, height), MARGIN + LEADING * heading.len() as f64);
    let size = (page as u32, (bottom + legend.height + MARGIN).ceil() as u32);

    let (mut svg, letterings) = (String::new(), Default::default());
    {
        let canvas = Canvas(SVGBackend::with_string(&mut svg, size).into_drawing_area(), &letterings);
        drawn(canvas.0.fill(&WHITE))?;
        (0..).zip(&heading).try_for_each(|(line, text)| {
            canvas.text(text, (page / 2.0, MARGIN + LEADING * (f64::from(line) + 0.5)), HPos::Center)
        })?;
        for (panel, Placed { frame, left, title }) in chart.panels.iter().zip(&placed) {
            frame.draw(&canvas, panel)?;
            draw_axes(&canvas, panel, frame, *left)?;
            let (x, y) = frame.at((0.5, 1.0));
            (0..).zip(title.iter().rev()).try_for_each(|(line, text)| {
                canvas.text(text, (x, y - 10.0 - LEADING * (f64::from(line) + 0.5)), HPos::Center)
            })?;
        }
        legend.draw(&canvas, (MARGIN, bottom))?;
        drawn(canvas.0.present())?;
    }
    let points = format!(
        "<svg stroke-linejoin=\"round\" width=\"{}pt\" height=\"{}pt\"",
        f64::from(size.0) / 10.0,
        f64::from(size.1) / 10.0
    );
    let svg = svg
        .replacen(&format!("<svg width=\"{}\" height=\"{}\"", size.0, size.1), &points, 1)
        .replace(" opacity=\"1\"", "");
    Ok((svg, letterings.into_inner()))
}
