//! Measured risk over the channel's bound, which no estimator that uses the paper's messages can beat.

use welfare_sweep::worst_cases;

use super::risks::{GUIDE, by_estimator, density, measured, range_of};
use crate::chart::{Axis, Chart, Panel};
use crate::numbers::extremes;
use crate::pool::{Group, most_replicated};

const BOUND: &str = "the channel's bound: a floor for the paper's messages";
/// Ratios that all lie below this are too close together for a logarithmic axis.
const NARROW: f64 = 5.0;

pub(super) fn risk_vs_bound(group: &Group) -> Option<Chart> {
    let bounded = group.rows.iter().copied().filter(|row| row.channel_bound > Some(0.0));
    let rows = worst_cases(most_replicated(bounded), |row| row.raw_mse.value);
    let places: [f64; 2] = extremes(rows.iter().map(|row| density(row)))?.into();
    let (mut chart, estimators) = (Chart::default(), by_estimator(&rows));
    for rows in &estimators {
        let ratios: Vec<_> =
            rows.iter().filter_map(|row| measured(density(row), row.raw_mse, row.channel_bound?)).collect();
        let scale = if ratios.iter().all(|point| point.y < NARROW) { Axis::linear } else { Axis::log };
        let name = &rows[0].estimator;
        let title = format!("{name}: {} times the bound", range_of(ratios.iter().map(|point| point.y)));
        let [x, y] = [Axis::log("t / (d²L)").including(&places), scale("unclipped MSE / bound").including(&[1.0])];
        let mut panel = Panel { height: if estimators.len() > 3 { 0.7 } else { 1.0 }, ..Panel::new(title, x, y) };
        panel.curve(BOUND, chart.key(BOUND, GUIDE), |_| 1.0);
        panel.series(name, group.pool.style(name).sized(0.65), ratios);
        chart.panels.push(panel);
    }
    chart.caption =
        "How far each estimator is from the best possible. Each panel has its own scale. No estimator that \
        uses the paper's two messages has a worst case below the channel's bound, which is ours and is computed in the \
        normal limit. Each point is one design's largest measured MSE over its patterns, before clipping to the \
        target's range. It can lie below 1 by chance, or if the worst pattern was not run. The dense regime begins at \
        t / (d²L) = 1."
            .into();
    Some(chart)
}
