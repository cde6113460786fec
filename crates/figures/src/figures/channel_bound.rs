//! Measured risk beside the channel's bound, which no estimator that uses the paper's messages can beat.

use welfare_core::PatternKind;
use welfare_sweep::{SummaryRow, worst_cases};

use super::along_paths::factor;
use super::rate::plot_by_regime;
use super::risks::{GUIDE, Risks, Rows, by_estimator, in_order, measured};
use crate::chart::{Axis, Chart, Panel};
use crate::numbers::{printed, superscript};
use crate::paths::{self, Path, distinct};
use crate::pool::Group;

/// The fewest values of `d` that show a trend.
const LEAST_SIZES: usize = 3;
const BOUND_NAME: &str = "channel's bound";

/// One measured row for each design and estimator: where folders overlap, that with the most replicates.
fn best_measured<'a>(rows: impl Iterator<Item = &'a SummaryRow>) -> Rows<'a> {
    worst_cases(rows, |row| row.mse.value.map(|_| row.replicates as f64))
}

fn largest_d(rows: &[&SummaryRow]) -> Option<u64> {
    rows.iter().map(|row| row.d).max()
}

/// The path that goes furthest in `d`, with the estimators that go all the way.
fn furthest<'a>(paths: impl IntoIterator<Item = Path<'a>>) -> Option<Path<'a>> {
    let long = paths.into_iter().filter(|path| distinct(&path.rows, |row| row.d).len() >= LEAST_SIZES);
    let path = long.min_by_key(|path| std::cmp::Reverse(largest_d(&path.rows)))?;
    let reaching = by_estimator(&path.rows).into_iter().filter(|rows| largest_d(rows) == largest_d(&path.rows));
    Some(Path { constant: path.constant, rows: reaching.flatten().collect() })
}

pub(super) fn reach(group: &Group) -> Option<Chart> {
    let is_central_tie = |row: &&SummaryRow| row.kind == PatternKind::Ties && row.baseline == Some(0.5);
    let ties = best_measured(group.all_rows.iter().copied().filter(is_central_tie));
    let below_the_elbow = paths::powers(&ties).into_iter().filter(|path| path.constant < 2.0);
    let titled = [
        furthest(paths::dense(&ties)).map(|path| (format!("t = {}d²L", factor(path.constant)), path)),
        furthest(paths::elbow(&ties)).map(|path| (format!("t = {}d²", factor(path.constant)), path)),
        furthest(below_the_elbow).map(|path| (format!("t = d{}", superscript(path.constant)), path)),
    ];
    let (mut chart, mut has_bound) = (Chart::default(), false);
    for (title, Path { rows, .. }) in titled.into_iter().flatten() {
        let Some(risks) = Risks::of(&rows) else { continue };
        let heading = format!("{title}, ε = {}", printed(rows[0].epsilon));
        let mut panel = Panel::new(heading, Axis::strata(), Axis::log("MSE at ties / ρ"));
        let bound = in_order(rows.iter().filter_map(|row| Some((row.d as f64, row.channel_bound? / row.rho?))));
        has_bound |= !bound.is_empty();
        risks.plot(group, &mut chart, &mut panel, true, |row| (row.d as f64, row.rho.unwrap_or(1.0)));
        panel.series(GUIDE, bound);
        chart.panels.push(panel);
    }
    chart.caption =
        "Measured MSE at exact ties over ρ, along the paths that go furthest in d. Bars of 1.96 Monte Carlo \
                     standard errors show where they outgrow the marker."
            .into();
    if has_bound {
        chart.key(format!("{BOUND_NAME} / ρ"), GUIDE);
        chart.caption += " The channel's bound is ours, and is computed in the normal limit. It bounds the worst case, so \
                          the MSE at ties may lie below it.";
    }
    Some(chart).filter(|chart| !chart.panels.is_empty())
}

pub(super) fn risk_vs_bound(group: &Group) -> Option<Chart> {
    let is_chosen = |row: &&SummaryRow| {
        row.kind == PatternKind::LeastFavourable && row.regime.is_some() && row.channel_bound > Some(0.0)
    };
    let mut chart = Chart::default();
    for (title, rows) in [("every estimator", group.rows.clone()), ("minimax alone", group.of_family(&["minimax"]))] {
        let rows = best_measured(rows.into_iter().filter(is_chosen));
        if rows.is_empty() {
            continue;
        }
        let mut panel = Panel::new(title, Axis::log("t = nε²"), Axis::log("raw MSE / bound").including(&[1.0]));
        panel.curve(GUIDE, |_| 1.0);
        plot_by_regime(group, &mut chart, &mut panel, &rows, |row| measured(row.t, row.raw_mse, row.channel_bound?));
        chart.panels.push(panel);
    }
    chart.key(BOUND_NAME, GUIDE);
    chart.caption = "Measured MSE before clipping, at each estimator's own least-favourable pattern, over the channel's \
                     bound. No estimator that uses the paper's two messages has a worst case below that bound, which is \
                     ours and is computed in the normal limit. Bars are 1.96 Monte Carlo standard errors."
        .into();
    Some(chart).filter(|chart| !chart.panels.is_empty())
}
