//! Draws a chart, at the size that it is to be printed, and gives its SVG.

use plotters::prelude::{IntoDrawingArea, SVGBackend, WHITE};
use plotters::style::text_anchor::HPos;
use welfare_tables::Result;

use super::canvas::{Canvas, LEADING, drawn};
use super::layout::{Layout, MARGIN, Placed, Sizes, TICK, y_ticks};
use super::legend::Legend;
use super::panel::{Frame, ZERO};
use super::{BLACK, Chart, Dash, Panel, Plotted, Sample, Style};
use crate::font::{EM, Faces, Lettering};

/// `left` is the room for the numbers and the label of `y`, if the panel shows them.
fn draw_axes(canvas: &Canvas, panel: &Panel, frame: &Frame, left: Option<f64>) -> Result<()> {
    let (origin, middle) = (frame.at((0.0, 0.0)), frame.at((0.5, 0.5)));
    let width = |text: &str| canvas.2.width(text);
    canvas.frame([frame.corner, frame.at((1.0, 0.0))], BLACK)?;
    for (place, text) in frame.x.ticks(|text| (width(text) + 1.2 * EM).max(3.0 * EM) / frame.size.0) {
        let (x, y) = frame.at((place, 0.0));
        // A label at the very end would run into the next panel, or off the page.
        let is_clear = !frame.x.is_limited || x - width(&text) / 2.0 >= origin.0 - left.unwrap_or(MARGIN);
        if is_clear && x + width(&text) / 2.0 <= frame.at((1.0, 0.0)).0 + 1.6 * MARGIN {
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

/// Adds the keys that follow from the points alone.
fn complete_legend(chart: &mut Chart) {
    if chart.panels.iter().flat_map(Panel::points).any(|point| point.bar.is_some()) {
        chart.note("95% Monte Carlo interval, if not inside its marker", Sample::ErrorBar);
    }
    if chart.panels.iter().any(|panel| panel.y.limits.is_none() && panel.points().any(|point| panel.y.lacks(point.y))) {
        chart.key("exactly 0, drawn on the axis", Style::marker(BLACK, ZERO).sized(0.7));
    }
}

pub(crate) struct Rendered {
    /// Its size is in points.
    pub(crate) svg: String,
    pub(crate) letterings: Vec<Lettering>,
    pub(crate) plotted: Plotted,
    /// Whether it has fewer columns than its caption may speak of.
    pub(crate) is_broken: bool,
}

/// Draws a chart under a heading, which may be empty.
pub(crate) fn render(mut chart: Chart, heading: &str, sizes: Sizes, faces: &Faces) -> Result<Rendered> {
    complete_legend(&mut chart);
    let Layout { zoom, page, heading, panels: placed, bottom, is_broken } =
        Layout::new(&mut chart, heading, sizes, faces)?;
    let legend = Legend::new(faces, &chart.legend, page - 2.0 * MARGIN);
    let size = (page as u32, (bottom + legend.height + MARGIN).ceil() as u32);

    let (mut svg, letterings) = (String::new(), Default::default());
    {
        let canvas = Canvas(SVGBackend::with_string(&mut svg, size).into_drawing_area(), &letterings, faces);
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
        (zoom * f64::from(size.0)).round() / 10.0,
        (zoom * f64::from(size.1)).round() / 10.0
    );
    let svg = svg
        .replacen(&format!("<svg width=\"{}\" height=\"{}\"", size.0, size.1), &points, 1)
        .replace(" opacity=\"1\"", "");
    let framed = chart.panels.into_iter().zip(placed.into_iter().map(|placed| placed.frame));
    Ok(Rendered { svg, letterings: letterings.into_inner(), plotted: Plotted(framed.collect()), is_broken })
}
