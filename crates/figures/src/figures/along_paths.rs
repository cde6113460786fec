//! Risk in the dense regime as `d` grows.

use welfare_core::{Regime, Target, log_factor};
use welfare_sweep::SummaryRow;
use welfare_tables::significant;

use super::risks::{AVERAGE_EFFECT, GUIDE, Risks, Rows};
use crate::chart::{Axis, BLACK, Chart, Corner, Dash, Panel, Style};
use crate::numbers::{printed, strata};
use crate::paths::{self, distinct};
use crate::pool::{Group, design_key};

const PROPORTIONAL: &str = "in proportion to L";

/// The longest path `t = c·d²L` with its title, or else every dense cell with none.
fn dense_rows<'a>(group: &Group<'a>) -> Option<(Risks<'a>, String)> {
    let dense = group.rows.iter().copied().filter(|row| row.regime == Some(Regime::Dense));
    // The yardsticks' risk does not fall with `t`, so their ratios would flatten all others.
    let dense: Rows = dense.filter(|row| !["baseline-only", "no-data"].contains(&row.family.as_str())).collect();
    let all = Risks::of(&dense).filter(|risks| distinct(&risks.rows, |row| row.d).len() > 1)?;
    match paths::dense(&all.rows).first() {
        Some(path) => Some((all.among(&path.rows), path.title())),
        None => Some((all, String::new())),
    }
}

/// Marks the gap between the plug-in and the estimator that stands for the rate, at the largest `d`, and says it.
fn mark_gain(group: &Group, risks: &Risks, panel: &mut Panel) -> Option<String> {
    let last = |rows: Rows| {
        let label = rows.first()?.estimator.clone();
        let row = risks.rows.iter().filter(|row| row.estimator == label).max_by_key(|row| row.d)?;
        Some((label, row.d, risks.point(row, log_factor(row.d as f64), row.rho?)?))
    };
    let ((plug_in, d, theirs), (name, own_d, ours)) = (last(group.of_family(&["plug-in"]))?, last(group.attaining())?);
    (d == own_d && theirs.y > ours.y && ours.y > 0.0).then_some(())?;
    let gain = printed(significant(theirs.y / ours.y, 2));
    // The guide runs a little under the plug-in, which would hide it, and the bracket stands clear of the markers.
    panel.curve(PROPORTIONAL, GUIDE, move |log| 0.65 * theirs.y * log / theirs.x);
    let [near, far] = [1.05, 1.09].map(|factor| factor * ours.x);
    let bracket = [(near, ours.y), (far, ours.y), (far, theirs.y), (near, theirs.y)];
    panel.series("the gain", Style::line(BLACK, Dash::Solid), bracket);
    panel.label(format!("{gain} times"), Corner::AboveLeft, (far, (ours.y * theirs.y).sqrt()));
    Some(format!(" At d = {}, the largest MSE of {plug_in} here is {gain} times that of {name}.", strata(d)))
}

pub(super) fn log_gain(group: &Group) -> Option<Chart> {
    let ((risks, title), mut chart) = (dense_rows(group)?, Chart::default());
    let mut panel = Panel::new(&title, Axis::log("L = ln(e·d)"), Axis::log(&format!("{} / ρ", risks.name())));
    let gain = if title.is_empty() { None } else { mark_gain(group, &risks, &mut panel) };
    let place = |row: &SummaryRow| (log_factor(row.d as f64), row.rho.unwrap_or(1.0));
    risks.plot(group, &mut chart, &mut panel, !title.is_empty(), place);
    if gain.is_some() {
        chart.key(PROPORTIONAL, GUIDE);
    }
    chart.panels.push(panel);
    chart.caption = format!(
        "By the paper, in the dense regime and in the worst case, a plug-in loses a factor of L against the rate ρ, and an estimator that attains the rate \
         does not, so the gap widens with the strata.{} {}",
        gain.unwrap_or_default(),
        risks.explain()
    );
    Some(chart)
}

pub(super) fn kink_cost(group: &Group) -> Option<Chart> {
    let smooth: Rows = group.average_effect().collect();
    let ((risks, title), smooth) =
        (dense_rows(group).filter(|_| group.model.target == Target::Welfare)?, Risks::of(&smooth)?);
    let designs = distinct(&risks.rows, design_key);
    let matching: Rows = smooth.rows.iter().copied().filter(|row| designs.contains(&design_key(row))).collect();
    let smooth = Risks::of(&matching).unwrap_or(smooth);
    (smooth.name() == risks.name()).then_some(())?;
    let (mut chart, mut panel) =
        (Chart::default(), Panel::new(&title, Axis::strata(), Axis::log(&format!("t × {}", risks.name()))));
    risks.plot(group, &mut chart, &mut panel, !title.is_empty(), |row| (row.d as f64, 1.0 / row.t));
    let style = chart.key(AVERAGE_EFFECT, group.pool.style(&smooth.rows[0].estimator));
    let points = smooth.rows.iter().filter_map(|row| smooth.point(row, row.d as f64, 1.0 / row.t));
    panel.series(AVERAGE_EFFECT, style, points);
    chart.panels.push(panel);
    chart.caption = format!(
        "What the kink costs. The average treatment effect has no kink, and its risk is of order 1/t at every d. That of the welfare is of order 1/t only while d is bounded. {}",
        risks.explain()
    );
    Some(chart)
}
