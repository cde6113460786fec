//! Risk as `d` grows, with `t` tied to it.

use welfare_core::{Rate, Regime, Target, log_factor};
use welfare_sweep::SummaryRow;

use super::risks::{GUIDE, Risks, Rows};
use crate::chart::{Axis, Chart, Panel};
use crate::numbers::{printed, superscript};
use crate::paths::{self, Path, distinct, elbow_rate};
use crate::pool::{Group, design_key};

pub(super) fn factor(value: f64) -> String {
    if value == 1.0 { String::new() } else { format!("{}·", printed(value)) }
}

/// The longest path `t = c·d²L` with its title, or else every dense cell with none.
fn dense_rows<'a>(group: &Group<'a>) -> Option<(Risks<'a>, String)> {
    let dense = group.rows.iter().copied().filter(|row| row.regime == Some(Regime::Dense));
    // The yardsticks' risk does not fall with `t`, so their ratios would flatten all others.
    let dense: Rows = dense.filter(|row| !["baseline-only", "no-data"].contains(&row.family.as_str())).collect();
    let all = Risks::of(&dense).filter(|risks| distinct(&risks.rows, |row| row.d).len() > 1)?;
    match paths::dense(&all.rows).first() {
        Some(path) => Some((
            Risks::of(&path.rows)?,
            format!("t = {}d²L, ε = {}", factor(path.constant), printed(path.rows[0].epsilon)),
        )),
        None => Some((all, String::new())),
    }
}

pub(super) fn log_gain_panel(group: &Group, chart: &mut Chart) -> Option<String> {
    let (risks, title) = dense_rows(group)?;
    let mut panel = Panel::new(&title, Axis::linear("L = ln(e·d)"), Axis::log(&format!("{} / ρ", risks.name())));
    risks.plot(group, chart, &mut panel, !title.is_empty(), |row| (log_factor(row.d as f64), row.rho.unwrap_or(1.0)));
    chart.panels.push(panel);
    Some(risks.explain())
}

pub(super) fn log_gain(group: &Group) -> Option<Chart> {
    let mut chart = Chart::default();
    let points = log_gain_panel(group, &mut chart)?;
    chart.caption = format!(
        "The factor L in the dense regime. A plug-in's risk/ρ grows in proportion to L; that of an estimator which attains the rate does not grow. {points}"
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
    let style = chart.key("mean, for the average effect", group.pool.style(&smooth.rows[0].estimator));
    panel.series(style, smooth.rows.iter().filter_map(|row| smooth.point(row, row.d as f64, 1.0 / row.t)));
    chart.panels.push(panel);
    chart.caption = format!(
        "What the kink costs. The average treatment effect has no kink, and its risk is of order 1/t at every d. That of the welfare is of order 1/t only while d is bounded. {}",
        risks.explain()
    );
    Some(chart)
}

/// A panel for each of the longest paths, by rising constant, with a guide that depends on `d`.
fn path_panels(
    group: &Group,
    find: for<'a> fn(&[&'a SummaryRow]) -> Vec<Path<'a>>,
    most: usize,
    title: fn(f64) -> String,
    (name, guide): (&str, fn(f64, f64) -> f64),
) -> Option<Chart> {
    let all = Risks::of(&group.rows)?;
    let mut paths: Vec<_> = find(&all.rows).into_iter().take(most).collect();
    paths.sort_by(|a, b| a.constant.total_cmp(&b.constant));
    let mut chart = Chart { shares_y: true, caption: all.explain(), ..Chart::default() };
    for Path { constant, rows } in paths {
        let (risks, heading) = (Risks::of(&rows)?, format!("{}, ε = {}", title(constant), printed(rows[0].epsilon)));
        let ends: Vec<_> = rows.iter().map(|row| guide(constant, row.d as f64)).collect();
        let mut panel = Panel::new(heading, Axis::strata(), Axis::log(risks.name()).including(&ends));
        panel.curve(GUIDE, move |d| guide(constant, d.max(2.0)));
        risks.plot(group, &mut chart, &mut panel, true, |row| (row.d as f64, 1.0));
        chart.panels.push(panel);
    }
    chart.key(name, GUIDE);
    Some(chart).filter(|chart| !chart.panels.is_empty())
}

pub(super) fn elbow(group: &Group) -> Option<Chart> {
    let chart = path_panels(
        group,
        paths::elbow,
        3,
        |scale| format!("t = {}d²", factor(scale)),
        ("(ln L / L)²", |_, d| elbow_rate(d)),
    )?;
    Some(Chart {
        caption: format!(
            "The elbow. Along t ∝ d² the paper's rate falls like (ln L / L)², while a plug-in's risk does not fall. {}",
            chart.caption
        ),
        ..chart
    })
}

pub(super) fn consistency(group: &Group) -> Option<Chart> {
    let chart = path_panels(
        group,
        paths::powers,
        6,
        |power| format!("t = d{}", superscript(power)),
        ("ρ(t, d)", |power, d| Rate::at(libm::pow(d, power), d).rho),
    )?;
    Some(Chart {
        caption: format!(
            "Consistency along t = dᵖ. By the paper, the risk can tend to 0 exactly when p is 2 or more. {}",
            chart.caption
        ),
        ..chart
    })
}
