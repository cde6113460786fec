//! Lays a chart out, at the size that it is to be printed, and gives its SVG.

use plotters::prelude::{IntoDrawingArea, SVGBackend, WHITE};
use plotters::style::text_anchor::HPos;
use welfare_tables::Result;

use super::axis::Span;
use super::canvas::{Canvas, LEADING, drawn, wrap};
use super::legend::Legend;
use super::panel::{Frame, ZERO};
use super::{BLACK, Chart, Dash, Panel, Sample, Style};
use crate::font::{EM, Lettering, width};

/// A column of a journal's page, 89 mm, and the page's text width, 170 mm.
const COLUMN: f64 = 2520.0;
const PAGE: f64 = 4820.0;
const MARGIN: f64 = 40.0;
const TICK: f64 = 26.0;
/// The room under a frame, for its ticks and its label.
const UNDER: f64 = TICK + 2.0 * LEADING + 40.0;

fn y_values(panel: &Panel) -> impl Iterator<Item = f64> {
    panel.points().flat_map(|point| {
        [point.y, point.bar.map_or(point.y, |bar| bar.1), point.bar.map_or(point.y, |bar| bar.0.max(point.y / 3.0))]
    })
}

fn y_ticks(span: &Span, height: f64) -> Vec<(f64, String)> {
    span.ticks(|_| 2.0 * EM / height)
}

fn draw_axes(canvas: &Canvas, panel: &Panel, frame: &Frame, left: f64) -> Result<()> {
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
        canvas.text(&text, (x - TICK - 14.0, y), HPos::Right)?;
    }
    canvas.text(&panel.x.label, (middle.0, origin.1 + TICK + 1.5 * LEADING + 10.0), HPos::Center)?;
    canvas.upright_text(&panel.y.label, (origin.0 - left + LEADING / 2.0, middle.1))
}

/// The SVG of a chart under a heading, which may be empty, and its texts. Its size is in points.
pub(crate) fn render(mut chart: Chart, heading: &str) -> Result<(String, Vec<Lettering>)> {
    if chart.panels.iter().any(|panel| panel.points().any(|point| panel.y.lacks(point.y))) {
        chart.note(
            "exactly 0, drawn on the axis".into(),
            Sample::Style(Style { size: 0.7, ..Style::marker(BLACK, ZERO) }),
        );
    }
    let panels = &chart.panels;
    let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let (page, height) = [(COLUMN, 1900.0), (PAGE, 1600.0), (PAGE, 1350.0)][columns - 1];
    let own_span = |panel: &Panel| panel.y.span(y_values(panel));
    let spans: Vec<_> = panels
        .iter()
        .map(|panel| {
            if chart.shares_y {
                panel.y.span(panels.iter().flat_map(|other| y_values(other).chain(other.y.includes.iter().copied())))
            } else {
                own_span(panel)
            }
        })
        .collect();
    let widest = |span: &Span| y_ticks(span, height).iter().map(|tick| width(&tick.1)).fold(0.0, f64::max);
    let cell = (page - MARGIN) / columns as f64;
    let left = |column: usize| {
        spans.iter().skip(column).step_by(columns).map(widest).fold(0.0, f64::max) + LEADING + TICK + 24.0
    };
    let titles: Vec<_> = (0..)
        .zip(panels)
        .map(|(number, panel)| wrap(&panel.title, cell - 2.0 * MARGIN - left(number % columns)))
        .collect();
    let above = LEADING * titles.iter().map(Vec::len).max().unwrap_or(0) as f64 + 20.0;
    let (heading, legend) = (wrap(heading, page - 2.0 * MARGIN), Legend::new(&chart.legend, page - 2.0 * MARGIN));
    let (top, row_height) = (MARGIN + LEADING * heading.len() as f64, above + height + UNDER);
    let bottom = top + row_height * panels.len().div_ceil(columns) as f64;
    let size = (page as u32, (bottom + legend.height + MARGIN).ceil() as u32);

    let (mut svg, letterings) = (String::new(), Default::default());
    {
        let canvas = Canvas(SVGBackend::with_string(&mut svg, size).into_drawing_area(), &letterings);
        drawn(canvas.0.fill(&WHITE))?;
        (0..).zip(&heading).try_for_each(|(line, text)| {
            canvas.text(text, (page / 2.0, MARGIN + LEADING * (f64::from(line) + 0.5)), HPos::Center)
        })?;
        for (number, (panel, title)) in panels.iter().zip(&titles).enumerate() {
            let (column, row) = (number % columns, number / columns);
            let frame = Frame {
                corner: (MARGIN + cell * column as f64 + left(column), top + row_height * row as f64 + above),
                size: (cell - left(column) - 2.0 * MARGIN, height),
                x: panel.x.span(panel.points().map(|point| point.x)),
                y: spans[number],
            };
            frame.draw(&canvas, panel)?;
            draw_axes(&canvas, panel, &frame, left(column))?;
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
