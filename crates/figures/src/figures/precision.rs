//! Error and interval length against `n`, for planning a trial.

use welfare_sweep::{Measured, worst_cases};

use super::risks::{by_estimator, in_order, longest_sweeps, measured, title};
use crate::chart::{Axis, Chart, Panel};
use crate::pool::Group;

/// The root of a mean square, with its standard error by the delta method.
fn root(mse: Measured) -> Measured {
    let value = mse.value.map(f64::sqrt);
    Measured { value, mcse: mse.mcse.zip(value.filter(|root| *root > 0.0)).map(|(mcse, root)| mcse / (2.0 * root)) }
}

pub(super) fn precision(group: &Group) -> Option<Chart> {
    let (sweeps, width) = (longest_sweeps(&group.rows, 2, 3), group.model.width());
    sweeps.first()?;
    let (mut chart, mut lengths) = (Chart::default(), Vec::new());
    for rows in &sweeps {
        let [mut error, mut length] = ["root of the MSE", "interval length"]
            .map(|label| Panel::new(title(rows[0]), Axis::log("participants, n"), Axis::log(label)));
        for rows in by_estimator(rows) {
            let style = group.pool.style(&rows[0].estimator);
            chart.key(format!("{} ({})", rows[0].estimator, rows[0].interval), style.joined());
            // Clipping keeps any error, and any interval, within the width of the range.
            error.series(
                style.bare_line(),
                in_order(rows.iter().map(|row| (row.n as f64, row.worst_mse.sqrt().min(width)))),
            );
            length.series(
                style.bare_line(),
                in_order(rows.iter().map(|row| (row.n as f64, (2.0 * row.radius).min(width)))),
            );
            let worst = worst_cases(rows.iter().copied(), |row| row.mse.value);
            error.series(style, worst.iter().filter_map(|row| measured(row.n as f64, root(row.mse), 1.0)));
            let worst = worst_cases(rows.iter().copied(), |row| row.length.value);
            length.series(style, worst.iter().filter_map(|row| measured(row.n as f64, row.length, 1.0)));
        }
        chart.panels.push(error);
        lengths.push(length);
    }
    chart.panels.extend(lengths);
    chart.caption = "Precision against the size of a trial. Lines are bounds for every population of the model: the root of the worst-case MSE, and \
                     twice the radius. Points are the largest measured values over patterns. A wald interval is short because it does not cover."
        .into();
    Some(chart)
}
