//! Channels side by side: error and interval length against `ε` and against `d`.

use welfare_core::Interval;
use welfare_sweep::{Measured, SummaryRow, worst_cases};

use super::risks::{Rows, by_estimator, measured, root};
use crate::chart::{Axis, Chart, Panel};
use crate::numbers::{strata, typed};
use crate::paths::distinct;
use crate::pool::{Group, group_by};

/// Rows along one axis, with a panel's title and the axis's label.
struct Sweep<'a> {
    rows: Rows<'a>,
    title: String,
    label: &'static str,
    place: fn(&SummaryRow) -> f64,
}

/// Among the rows that share `n` and `fixed`, those with the most values of `place`, if there are two or more.
fn longest<'a>(
    rows: &[&'a SummaryRow],
    fixed: fn(&SummaryRow) -> f64,
    place: fn(&SummaryRow) -> f64,
) -> Option<Rows<'a>> {
    let values = |rows: &Rows| distinct(rows, |row| place(row).to_bits()).len();
    let sweeps = group_by(rows.iter().copied(), |row| (row.n, fixed(row).to_bits())).into_iter();
    sweeps.filter(|rows| values(rows) > 1 && rows.iter().any(|row| row.groups > 1)).max_by_key(values)
}

fn sweeps<'a>(rows: &[&'a SummaryRow]) -> Vec<Sweep<'a>> {
    let (epsilon, d) = (|row: &SummaryRow| row.epsilon, |row: &SummaryRow| row.d as f64);
    let title = |fixed: String, rows: &Rows| format!("{fixed}, n = {}", welfare_tables::grouped(rows[0].n));
    let by_epsilon = longest(rows, d, epsilon).map(|rows| Sweep {
        title: title(format!("d = {}", strata(rows[0].d)), &rows),
        rows,
        label: "privacy budget, ε",
        place: epsilon,
    });
    let by_strata = longest(rows, epsilon, d).map(|rows| Sweep {
        title: title(format!("ε = {}", typed(rows[0].epsilon)), &rows),
        rows,
        label: "strata, d",
        place: d,
    });
    by_epsilon.into_iter().chain(by_strata).collect()
}

/// What a row shows on one vertical axis.
type Reading = fn(&SummaryRow) -> Option<Measured>;

pub(super) fn mechanisms(group: &Group) -> Option<Chart> {
    let simulated: Rows = group.rows.iter().copied().filter(|row| row.mse.value.is_some()).collect();
    let (sweeps, mut chart) = (sweeps(&simulated), Chart::default());
    sweeps.first()?;
    let readings: [(_, Reading); 2] = [
        ("root of the largest MSE", |row| Some(root(row.mse))),
        ("interval length", |row| (row.interval != Interval::Wald).then_some(row.length)),
    ];
    for (label, reading) in readings {
        for sweep in &sweeps {
            let mut panel = Panel::new(&sweep.title, Axis::log(sweep.label), Axis::log(label));
            for rows in by_estimator(&sweep.rows) {
                let name = &rows[0].estimator;
                let style = chart.key(name, group.pool.style(name).joined());
                let worst = worst_cases(rows, |row| reading(row)?.value);
                let mut points: Vec<_> =
                    worst.iter().filter_map(|row| measured((sweep.place)(row), reading(row)?, 1.0)).collect();
                points.sort_by(|a, b| a.x.total_cmp(&b.x));
                if !points.is_empty() {
                    panel.series(name, style, points);
                }
            }
            chart.panels.extend(Some(panel).filter(|panel| !panel.layers.is_empty()));
        }
    }
    chart.caption = "Ways to send a message, at one size of trial. Each point is the largest measured value over a \
        design's patterns. Intervals that ignore the kink are left out. The paper's channel has one group; all others \
        go beyond the paper."
        .into();
    Some(chart)
}
