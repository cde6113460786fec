//! Measured risk over the channel's bound, which no estimator that uses the paper's messages can beat.

use welfare_sweep::{SummaryRow, worst_cases};

use super::risks::{DENSITY, GUIDE, Rows, by_estimator, density, measured, range_of};
use crate::chart::{Axis, Chart, Corner, Panel, Point};
use crate::pool::Group;

const BOUND: &str = "the best possible with these messages";

fn ratios(rows: &[&SummaryRow], x: fn(&SummaryRow) -> f64) -> Vec<Point> {
    rows.iter().filter_map(|row| measured(x(row), row.raw_mse, row.channel_bound?)).collect()
}

pub(super) fn risk_vs_bound(group: &Group) -> Option<Chart> {
    let bounded = group.rows.iter().copied().filter(|row| row.channel_bound > Some(0.0));
    let rows = worst_cases(bounded, |row| row.raw_mse.value);
    let (estimators, leading) = (by_estimator(&rows), group.leading().first().map(|row| &row.estimator));
    let own: &Rows = estimators.iter().find(|rows| Some(&rows[0].estimator) == leading).or(estimators.first())?;
    let (mut chart, name) = (Chart::default(), &own[0].estimator);
    let label = "largest raw MSE / bound";

    let mut every = Panel::new("every estimator", Axis::log(DENSITY), Axis::log(label).including(&[0.3, 1.0]));
    every.curve(BOUND, GUIDE, |_| 1.0);
    for rows in &estimators {
        chart.key(&rows[0].estimator, group.pool.style(&rows[0].estimator));
    }
    for rows in estimators.iter().rev() {
        every.series(&rows[0].estimator, group.pool.style(&rows[0].estimator).sized(0.7), ratios(rows, density));
    }
    let mut alone = Panel::new(format!("{name} alone"), Axis::strata(), Axis::linear(label).including(&[0.9, 1.0]));
    alone.curve(BOUND, GUIDE, |_| 1.0);
    alone.series(name, group.pool.style(name).sized(0.6), ratios(own, |row| row.d as f64));
    every.label("the bound", Corner::BelowRight, (0.0, 1.0));
    chart.panels = vec![every, alone];
    chart.key(BOUND, GUIDE);
    chart.caption = format!(
        "How far each estimator is from the best possible. Over {} designs, the risk of {name} is {} times the \
         channel's bound. No estimator that uses the paper's two messages has a worst case below that bound, which is \
         ours and is computed in the normal limit. Each point is the largest measured MSE before clipping over a \
         design's patterns, so it can lie below 1 by chance, or if the worst pattern was not run.",
        own.len(),
        range_of(ratios(own, density).iter().map(|point| point.y))
    );
    Some(chart)
}
