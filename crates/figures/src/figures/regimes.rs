//! The `(d, t)` plane, coloured by risk/ρ.

use plotters::style::RGBColor;
use welfare_core::Rate;
use welfare_sweep::{SummaryRow, worst_cases};

use super::risks::GUIDE;
use crate::chart::{Axis, BLACK, Chart, Dash, Marker, Panel, Style};
use crate::numbers::printed;
use crate::pool::Group;

/// The edges of the classes of risk/ρ, and their colours, which are steps of viridis and darken as the ratio rises.
const EDGES: [f64; 6] = [0.03, 0.1, 0.3, 1.0, 3.0, 10.0];
const COLOURS: [RGBColor; 7] = [
    RGBColor(233, 213, 27),
    RGBColor(144, 215, 67),
    RGBColor(53, 183, 121),
    RGBColor(33, 145, 140),
    RGBColor(49, 104, 142),
    RGBColor(68, 57, 131),
    RGBColor(68, 1, 84),
];

pub(super) fn regimes(group: &Group) -> Option<Chart> {
    let leading: Vec<_> = group.leading().into_iter().filter(|row| row.rho.is_some()).collect();
    let first = leading.first()?;
    let resource = Axis::log("t = nε²").including(&<[f64; 2]>::from(Rate::boundaries(first.d as f64)));
    let mut panel = Panel::new(format!("{}: largest MSE / ρ", first.estimator), Axis::strata(), resource);
    let (mut chart, boundary) = (Chart::default(), Style::line(BLACK, Dash::Solid));
    let [predicted, measured] = [false, true].map(|is_measured| {
        worst_cases(leading.iter().copied(), |row| row.risk().filter(|_| row.mse.value.is_some() == is_measured))
    });
    let boundaries = |d: f64| Rate::boundaries(if d >= 2.0 { d } else { f64::NAN });
    let class = |row: &SummaryRow| {
        let ratio = row.risk()? / row.rho?;
        Some(EDGES.partition_point(|edge| *edge <= ratio))
    };
    let markers = [(&predicted, Marker::Polygon(4, 1)), (&measured, Marker::Circle)];
    for (rows, marker) in markers {
        for (number, colour) in COLOURS.into_iter().enumerate() {
            panel.series(
                Style::marker(colour, marker),
                rows.iter().filter(|row| class(row) == Some(number)).map(|row| (row.d as f64, row.t)),
            );
        }
    }
    for (number, colour) in COLOURS
        .into_iter()
        .enumerate()
        .filter(|(number, _)| predicted.iter().chain(&measured).any(|row| class(row) == Some(*number)))
    {
        let text = match (
            number.checked_sub(1).map(|below| printed(EDGES[below])),
            EDGES.get(number).map(|edge| printed(*edge)),
        ) {
            (Some(low), Some(high)) => format!("{low}–{high}"),
            (Some(low), None) => format!("above {low}"),
            (None, high) => format!("below {}", high.unwrap_or_default()),
        };
        chart.key(text, Style { size: 1.5, ..Style::marker(colour, Marker::Circle) });
    }
    if !predicted.is_empty() {
        chart.key("predicted, before clipping", Style::marker(BLACK, markers[0].1));
    }
    panel.curve(chart.key("dense above", boundary), move |d| boundaries(d).1);
    panel.curve(chart.key("saturated below", GUIDE), move |d| boundaries(d).0);
    chart.panels.push(panel);
    chart.caption = "The plane of d and t. The dense regime lies above the solid line, t = d²L, the saturated one below the dashed line, and the \
                     intermediate one between them. Colour gives the largest MSE over patterns, divided by ρ. Circles are measured, and squares predicted."
        .into();
    Some(chart)
}
