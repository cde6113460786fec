//! Error and interval length against `n`, for planning a trial.

use welfare_core::{Interval, Target};
use welfare_sweep::worst_cases;

use super::risks::{by_estimator, in_order, longest_sweeps, measured, root, shown, title};
use crate::chart::{Axis, Chart, Panel};
use crate::pool::Group;

pub(super) fn precision(group: &Group) -> Option<Chart> {
    let (sweeps, width) = (longest_sweeps(&group.rows, 2, 3), group.model.width());
    sweeps.first()?;
    let (mut chart, mut lengths) = (Chart::default(), Vec::new());
    for rows in &sweeps {
        let [mut error, mut length] = ["root of the MSE", "interval length"]
            .map(|label| Panel::new(title(rows[0]), Axis::log("participants, n"), Axis::log(label)));
        let estimators = by_estimator(rows);
        for first in estimators.iter().map(|rows| rows[0]) {
            chart.key(format!("{} ({})", first.estimator, first.interval), group.pool.style(&first.estimator).joined());
        }
        for rows in estimators.into_iter().rev() {
            let (name, style) = (&rows[0].estimator, group.pool.style(&rows[0].estimator));
            // Clipping keeps any error, and any interval, within the width of the range.
            error.series(
                name,
                style.bare_line(),
                in_order(rows.iter().filter_map(|row| Some((row.n as f64, row.worst_mse?.sqrt().min(width))))),
            );
            let worst = worst_cases(rows.iter().copied(), |row| row.mse.value);
            error.series(name, style, worst.iter().filter_map(|row| measured(row.n as f64, root(row.mse), 1.0)));
            let ignores_kink = rows[0].interval == Interval::Wald && group.model.target != Target::Ate;
            if !ignores_kink && rows.iter().any(|row| row.half_length().is_some()) {
                length.series(
                    name,
                    style.bare_line(),
                    in_order(rows.iter().filter_map(|row| Some((row.n as f64, (2.0 * row.radius?).min(width))))),
                );
                let worst = worst_cases(rows.iter().copied(), |row| row.length.value);
                length.series(name, style, worst.iter().filter_map(|row| measured(row.n as f64, row.length, 1.0)));
            }
        }
        chart.panels.push(error);
        lengths.extend(Some(length).filter(|panel| !panel.layers.is_empty()));
    }
    chart.panels.extend(lengths);
    chart.caption = format!(
        "Precision against the size of a trial{}. Lines are bounds for every population of the model: the root of the worst-case MSE, and \
         twice the radius. Points are the largest measured values over patterns. Intervals that ignore a kink are left out.",
        shown(group, &sweeps)
    );
    Some(chart)
}
