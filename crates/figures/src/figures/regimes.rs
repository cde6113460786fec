//! The plane of designs, its three regimes, and how far each design's risk is from `ρ`.

use plotters::style::RGBColor;
use welfare_core::Rate;
use welfare_tables::significant;

use super::risks::{BOUND, Risks, Rows, SHADES, density, range_of};
use crate::chart::{Axis, Chart, Corner, Fill, Marker, Panel, Style};
use crate::numbers::extremes;
use crate::pool::{Group, group_by};

/// The classes of risk over `ρ`: each one's name, its upper edge, and a look that differs in shape and darkens.
const CLASSES: [(&str, f64, RGBColor, Marker, Fill); 5] = [
    ("below 0.01", 0.01, RGBColor(90, 90, 90), Marker::Polygon(3, 4), Fill::Hollow),
    ("0.01 to 0.1", 0.1, RGBColor(0, 114, 178), Marker::Circle, Fill::Hollow),
    ("0.1 to 1", 1.0, RGBColor(0, 114, 178), Marker::Polygon(4, 1), Fill::Solid),
    ("1 to 10", 10.0, RGBColor(0, 0, 0), Marker::Polygon(3, 0), Fill::Solid),
    ("above 10", f64::INFINITY, RGBColor(0, 0, 0), Marker::Star(4, 1), Fill::Solid),
];
/// The points along the curved boundary.
const STEPS: u32 = 40;

/// Adds the ground and the name of each regime, under designs that lie between these values of `d` and of `t/(d²L)`.
fn add_regimes(panel: &mut Panel, (least_d, most_d): (f64, f64), (lowest, highest): (f64, f64)) {
    // They reach well past the frame, at which they are cut.
    let (from, to) = (least_d / 8.0, most_d * 8.0);
    let strata = (0..=STEPS).map(|step| from * libm::pow(to / from, f64::from(step) / f64::from(STEPS)));
    let saturated = |d: f64| {
        let (saturated, dense) = Rate::boundaries(d.max(2.0));
        saturated / dense
    };
    panel.band("intermediate", SHADES[1], strata.clone().map(|d| (d, saturated(d), 1.0)));
    panel.band("saturated", SHADES[0], strata.map(|d| (d, 0.0, saturated(d))));
    panel.curve("where the dense regime begins", BOUND, |_| 1.0);
    panel.curve("where the saturated regime ends", BOUND, saturated);
    let [bottom, top] = [lowest.min(saturated(most_d)) / 3.0, highest.max(1.0) * 10.0];
    panel.x = panel.x.clone().down_to(least_d).up_to(most_d);
    panel.y = panel.y.clone().including(&[bottom, top]).down_to(bottom);
    panel.label("dense", Corner::BelowLeft, (f64::MAX, f64::MAX));
    panel.label("intermediate", Corner::AboveLeft, (f64::MAX, libm::pow(saturated(most_d), 0.85)));
    panel.label("saturated", Corner::AboveRight, (0.0, 0.0));
}

pub(super) fn regimes(group: &Group) -> Option<Chart> {
    let risks = Risks::of(&group.leading().into_iter().filter(|row| row.rho.is_some()).collect::<Rows>())?;
    // Designs at several `ε` can share a place, which then shows the largest ratio.
    let mut ratios: Vec<_> =
        risks.rows.iter().filter_map(|row| Some((*row, risks.point(row, 0.0, row.rho?)?.y))).collect();
    ratios.sort_by(|a, b| b.1.total_cmp(&a.1));
    let places = group_by(&ratios, |(row, _)| (row.d, significant(row.t, 2).to_bits()));
    let (estimator, mut chart) = (&risks.rows[0].estimator, Chart::default());
    let mut panel = Panel::new(format!("{estimator}: {} / ρ", risks.name()), Axis::strata(), Axis::log("t / (d²L)"));
    let (strata, densities) = (risks.rows.iter().map(|row| row.d as f64), risks.rows.iter().map(|row| density(row)));
    add_regimes(&mut panel, extremes(strata)?, extremes(densities)?);
    let class_of = |ratio: f64| CLASSES.iter().position(|class| ratio < class.1);
    for (number, (name, _, colour, marker, fill)) in CLASSES.into_iter().enumerate() {
        let members = places.iter().map(|designs| designs[0]).filter(|(_, ratio)| class_of(*ratio) == Some(number));
        let points: Vec<_> = members.map(|(row, _)| (row.d as f64, density(row))).collect();
        if !points.is_empty() {
            panel.series(
                name,
                chart.key(format!("MSE/ρ {name}"), Style::marker(colour, marker).filled(fill)).sized(0.85),
                points,
            );
        }
    }
    chart.panels.push(panel);
    chart.caption = format!(
        "Where the designs lie among the three regimes. Across them all, the largest MSE of {estimator} is {} times ρ. {}",
        range_of(ratios.iter().map(|(_, ratio)| *ratio)),
        risks.explain()
    );
    Some(chart)
}
