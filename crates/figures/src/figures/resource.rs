//! Risk against the resource `t = nε²`, at a fixed `d`.

use welfare_core::{Rate, Target};
use welfare_sweep::{SummaryRow, worst_cases, yardstick};

use super::risks::{
    AVERAGE_EFFECT, BOUND, GUIDE, RESOURCE, Risks, Rows, SHADES, by_estimator, in_order, longest_sweeps, measured,
    shown, spread, title,
};
use crate::chart::{Axis, BLACK, Chart, Dash, Fill, GREY, Layer, Marker, Panel, Sample, Sharing, Style};
use crate::numbers::{strata, typed};
use crate::paths::same_resource;
use crate::pool::{Group, group_by};

/// Adds the largest measured error before and after clipping, and the prediction of the first.
fn plot_estimators(group: &Group, chart: &mut Chart, panel: &mut Panel, rows: &[&SummaryRow]) {
    for rows in by_estimator(rows).into_iter().rev() {
        let (name, style) = (&rows[0].estimator, group.pool.style(&rows[0].estimator));
        let worst = |value: fn(&SummaryRow) -> Option<f64>| worst_cases(rows.iter().copied(), value);
        let clipped = worst(|row| row.mse.value);
        // Both lists have one row for each measured design, in one order.
        let raw = worst(|row| row.raw_mse.value).into_iter().zip(&clipped);
        let apart: Vec<_> = raw
            .filter(|(raw, clipped)| raw.raw_mse.value > clipped.mse.value.map(|mse| 1.25 * mse))
            .map(|pair| pair.0)
            .collect();
        if !apart.is_empty() {
            chart.key("MSE before clipping, where larger", Style::marker(BLACK, Marker::Circle).filled(Fill::Hollow));
        }
        panel.series(
            name,
            style.bare_line(),
            in_order(worst(|row| row.predicted_mse).iter().filter_map(|row| Some((row.t, row.predicted_mse?)))),
        );
        panel.series(
            &format!("{name}, before clipping"),
            style.filled(Fill::Hollow),
            apart.iter().filter_map(|row| measured(row.t, row.raw_mse, 1.0)),
        );
        panel.series(name, style, clipped.iter().filter_map(|row| measured(row.t, row.mse, 1.0)));
    }
}

pub(super) fn risk_vs_resource(group: &Group) -> Option<Chart> {
    let sweeps = longest_sweeps(&group.rows, 3, 6);
    sweeps.first()?;
    let mut chart = Chart { sharing: Sharing::All, ..Chart::default() };
    by_estimator(&sweeps.concat())
        .iter()
        .for_each(|rows| _ = chart.key(&rows[0].estimator, group.pool.style(&rows[0].estimator).joined()));
    let no_data = group.model.width() * group.model.width() / 4.0;
    for rows in &sweeps {
        let (d, has_rate) = (rows[0].d as f64, rows[0].rho.is_some());
        let mut panel = Panel::new(
            title(rows[0]),
            Axis::log(RESOURCE),
            Axis::log("largest MSE").up_to(32.0 * no_data).including(&[no_data]),
        );
        if has_rate {
            let (saturated, dense) = Rate::boundaries(d);
            panel.layers.extend([
                Layer::Shade("saturated".into(), SHADES[0], 0.0, saturated),
                Layer::Shade("intermediate".into(), SHADES[1], saturated, dense),
            ]);
            panel.curve("ρ(t, d)", chart.key("ρ(t, d)", GUIDE), move |t| Rate::at(t, d).rho);
        }
        panel.curve("risk with no data", chart.key("risk with no data", Style::line(GREY, Dash::Dotted)), move |_| {
            no_data
        });
        if group.model.target == Target::Welfare {
            let designs = spread(group_by(rows.iter().copied(), |row| row.n), 200);
            let risks = designs.iter().filter_map(|rows| Some((rows[0].t, yardstick(rows[0])?.worst_mse)));
            panel.series(
                "risk with the baseline only",
                chart.key("risk with the baseline only", Style::line(BLACK, Dash::Dotted)),
                in_order(risks),
            );
        }
        let bounds = rows.iter().filter_map(|row| Some((row.t, row.lower_bound?))).filter(|point| point.1 > 0.0);
        panel.series("lower bound", chart.key("lower bound", BOUND), in_order(bounds));
        plot_estimators(group, &mut chart, &mut panel, rows);
        chart.panels.push(panel);
    }
    let has_rate = sweeps.iter().any(|rows| rows[0].rho.is_some());
    if has_rate {
        let names = [("saturated", SHADES[0]), ("intermediate", SHADES[1]), ("dense", 255)];
        names.into_iter().for_each(|(name, shade)| chart.note(name, Sample::Shade(shade)));
    }
    chart.caption = format!(
        "Risk against t{}. Filled points are the largest measured MSE over patterns. Coloured lines predict the \
         MSE before clipping, which is drawn hollow where it is a quarter larger or more, and may leave the top of a panel.{}",
        shown(group, &sweeps),
        if has_rate { " ρ jumps at t = d²L." } else { "" }
    );
    Some(chart)
}

pub(super) fn two_strata(group: &Group) -> Option<Chart> {
    let all =
        Risks::of(&group.rows.iter().copied().filter(|row| row.d == 2 && row.target != Target::Ate).collect::<Rows>())?;
    let risks = Risks::of(longest_sweeps(&all.rows, 3, 1).first()?)?;
    let (mut chart, first) = (Chart::default(), risks.rows[0]);
    let mut panel = Panel::new(title(first), Axis::log(RESOURCE), Axis::log(risks.name()));
    panel.curve("min(1, 1/t)", GUIDE, |t| t.recip().min(1.0));
    panel.series("lower bound", BOUND, in_order(risks.rows.iter().filter_map(|row| Some((row.t, row.lower_bound?)))));
    risks.plot(group, &mut chart, &mut panel, true, |row| (row.t, 1.0));
    let smooth: Rows = group.average_effect().filter(|row| (row.d, row.epsilon) == (2, first.epsilon)).collect();
    if let Some(smooth) = Risks::of(&smooth).filter(|smooth| smooth.name() == risks.name()) {
        let style = chart.key(AVERAGE_EFFECT, group.pool.style(&smooth.rows[0].estimator));
        panel.series(AVERAGE_EFFECT, style, smooth.rows.iter().filter_map(|row| smooth.point(row, row.t, 1.0)));
    }
    chart.key("min(1, 1/t)", GUIDE);
    chart.key("lower bound", BOUND);
    chart.panels.push(panel);
    chart.caption = format!("Two strata, where the paper's rate is of order min(1, 1/t). {}", risks.explain());
    Some(chart)
}

pub(super) fn collapse(group: &Group) -> Option<Chart> {
    let sets = same_resource(&Risks::of(&group.leading())?.rows);
    let sets = group_by(sets, |set| set[0].d)
        .into_iter()
        .filter(|sets| sets.len() > 1)
        .max_by_key(|sets| sets.concat().len())?;
    let risks = Risks::of(&sets.concat())?;
    let (first, mut chart) = (risks.rows[0], Chart { sharing: Sharing::All, ..Chart::default() });
    let heading = format!("{}, d = {}", first.estimator, strata(first.d));
    let mut panels =
        ["participants, n", RESOURCE].map(|label| Panel::new(&heading, Axis::log(label), Axis::log(risks.name())));
    let mut budgets = group_by(risks.rows.iter().copied(), |row| row.epsilon.to_bits());
    budgets.sort_by_key(|rows| rows[0].epsilon.to_bits());
    // Rings of rising size stay visible when they coincide.
    for (ring, mut rows) in (0..).zip(spread(budgets, 4)) {
        rows.sort_by_key(|row| row.n);
        let style = Style { size: 0.6 + 0.6 * f64::from(ring), ..group.pool.style(&first.estimator) };
        let name = format!("ε = {}", typed(rows[0].epsilon));
        let style = chart.key(&name, style.filled(if ring == 0 { Fill::Solid } else { Fill::Hollow }));
        panels[0].series(&name, style.joined(), rows.iter().filter_map(|row| risks.point(row, row.n as f64, 1.0)));
        panels[1].series(&name, style, rows.iter().filter_map(|row| risks.point(row, row.t, 1.0)));
    }
    chart.panels.extend(panels);
    chart.caption = format!(
        "The risk depends on n and ε through t alone, up to the factor (ε/2δ)², which is 1.17 at ε = 1: curves that differ against n fall together against t. {}",
        risks.explain()
    );
    Some(chart)
}
