//! Risk against `ρ`, and length against `√ρ`.

use welfare_core::{Interval, Regime, Target};
use welfare_sweep::{SummaryRow, worst_cases};

use super::along_paths::log_gain_panel;
use super::risks::{BOUND, GUIDE, Risks, Rows, by_estimator, measured};
use crate::chart::{Axis, BLACK, Chart, Fill, Marker, Panel, Point, Style};
use crate::pool::Group;

const REGIMES: [(Regime, Fill); 3] =
    [(Regime::Dense, Fill::Solid), (Regime::Intermediate, Fill::Hollow), (Regime::Saturated, Fill::Pale)];

pub(super) fn with_rate<'a>(group: &Group<'a>) -> Rows<'a> {
    group.rows.iter().copied().filter(|row| row.rho.is_some()).collect()
}

/// Adds each estimator's points, filled by regime.
pub(super) fn plot_by_regime(
    group: &Group,
    chart: &mut Chart,
    panel: &mut Panel,
    rows: &[&SummaryRow],
    point: impl Fn(&SummaryRow) -> Option<Point>,
) {
    let estimators = by_estimator(rows);
    let styles: Vec<_> =
        estimators.iter().map(|rows| chart.key(&rows[0].estimator, group.pool.style(&rows[0].estimator))).collect();
    for (regime, fill) in REGIMES.into_iter().filter(|(regime, _)| rows.iter().any(|row| row.regime == Some(*regime))) {
        chart.key(regime.name(), Style::marker(BLACK, Marker::Circle).filled(fill));
        for (rows, style) in estimators.iter().zip(&styles).rev() {
            panel.series(
                style.filled(fill),
                rows.iter().filter(|row| row.regime == Some(regime)).filter_map(|row| point(row)),
            );
        }
    }
}

fn risk_panel(group: &Group, chart: &mut Chart) -> Option<String> {
    let risks = Risks::of(&with_rate(group))?;
    let mut panel = Panel::new("", Axis::log("minimax rate, ρ(t, d)"), Axis::log(risks.name()));
    panel.curve(GUIDE, |rho| rho);
    panel.series(
        BOUND,
        risks.rows.iter().filter_map(|row| Some((row.rho?, row.lower_bound?))).filter(|point| point.1 > 0.0),
    );
    plot_by_regime(group, chart, &mut panel, &risks.rows, |row| risks.point(row, row.rho?, 1.0));
    chart.key("MSE = ρ", GUIDE);
    chart.key("lower bound", BOUND);
    chart.panels.push(panel);
    Some(risks.explain())
}

pub(super) fn risk_vs_rate(group: &Group) -> Option<Chart> {
    let mut chart = Chart::default();
    let points = risk_panel(group, &mut chart)?;
    chart.caption = format!(
        "Risk against the paper's rate ρ. An estimator that attains the rate runs parallel to the dashed line. {points} \
         The lower bound is ours, and holds for every locally private protocol."
    );
    Some(chart)
}

pub(super) fn paired_tv(group: &Group) -> Option<Chart> {
    let mut chart = Chart::default();
    let points = risk_panel(group, &mut chart).filter(|_| group.model.target == Target::PairedTv)?;
    let beside = log_gain_panel(group, &mut chart).map_or("", |_| " Beside it, risk/ρ in the dense regime as d grows.");
    chart.caption = format!(
        "The total variation distance of a paired distribution from uniform, for which the paper gives the same rate ρ.{beside} {points}"
    );
    Some(chart)
}

pub(super) fn length_vs_rate(group: &Group) -> Option<Chart> {
    let rows =
        worst_cases(with_rate(group).into_iter().filter(|row| row.interval != Interval::Wald), |row| row.length.value);
    rows.first()?;
    let (mut chart, mut panel) =
        (Chart::default(), Panel::new("", Axis::log("√ρ(t, d)"), Axis::log("mean interval length")));
    panel.curve(GUIDE, |root| root);
    panel.series(
        BOUND,
        rows.iter().filter_map(|row| Some((row.rho?.sqrt(), row.length_lower_bound?))).filter(|point| point.1 > 0.0),
    );
    plot_by_regime(group, &mut chart, &mut panel, &rows, |row| measured(row.rho?.sqrt(), row.length, 1.0));
    chart.key("length = √ρ", GUIDE);
    chart.key("lower bound", BOUND);
    chart.panels.push(panel);
    chart.caption = format!(
        "The largest mean length over patterns against √ρ, the paper's order for an honest interval. A length of {} is the \
         target's whole range. Wald intervals are left out, since they do not cover. The lower bound is ours.",
        group.model.width()
    );
    Some(chart)
}
