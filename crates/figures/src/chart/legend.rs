//! The legend, which lies under the panels and so never over data.

use plotters::style::text_anchor::HPos;
use welfare_tables::Result;

use super::canvas::{Canvas, LEADING, Place, wrap};
use super::{BLACK, GREY, Sample};
use crate::font::Faces;

const SAMPLE: f64 = 150.0;
const INDENT: f64 = SAMPLE + 30.0;
const GAP: f64 = 60.0;

/// Entries that run on like words, each with its place and its lines of text.
pub(super) struct Legend {
    entries: Vec<(Place, Sample, Vec<String>)>,
    pub(super) height: f64,
}

impl Legend {
    pub(super) fn new(faces: &Faces, entries: &[(String, Sample)], room: f64) -> Self {
        let (mut legend, mut x, mut top) = (Self { entries: Vec::new(), height: 0.0 }, 0.0, 0.0);
        for (text, sample) in entries {
            let (lines, needed) = (wrap(faces, text, room - INDENT), INDENT + faces.width(text));
            if x + needed > room {
                (x, top) = (0.0, legend.height);
            }
            legend.height = top + LEADING * lines.len() as f64;
            legend.entries.push(((x, top + LEADING / 2.0), *sample, lines));
            x += needed + GAP;
        }
        legend
    }

    pub(super) fn draw(&self, canvas: &Canvas, corner: Place) -> Result<()> {
        for (place, sample, lines) in &self.entries {
            let (x, y) = (corner.0 + place.0, corner.1 + place.1);
            match sample {
                Sample::Style(style) => {
                    style.line.map_or(Ok(()), |dash| canvas.line(&[(x, y), (x + SAMPLE, y)], style.colour, 7, dash))?;
                    canvas.marker((x + SAMPLE / 2.0, y), style)?;
                }
                Sample::ErrorBar => canvas.error_bar(x + SAMPLE / 2.0, [y + 32.0, y - 32.0], BLACK)?,
                Sample::Shade(level) => {
                    let corners = [(x + 20.0, y - 32.0), (x + SAMPLE - 20.0, y + 32.0)];
                    canvas.shade(corners, *level)?;
                    canvas.frame(corners, GREY)?;
                }
            }
            (0..).zip(lines).try_for_each(|(line, text)| {
                canvas.text(text, (x + INDENT, y + LEADING * f64::from(line)), HPos::Left)
            })?;
        }
        Ok(())
    }
}
