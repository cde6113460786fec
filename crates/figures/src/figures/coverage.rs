//! Every row's coverage against the nominal level.

use welfare_core::{Interval, clopper_pearson_lower, clopper_pearson_upper};
use welfare_sweep::SummaryRow;

use super::risks::{GUIDE, RESOURCE, Rows, by_estimator, measured};
use crate::chart::{Axis, BLACK, Chart, Dash, Fill, Marker, Panel, Point, Sharing, Style};
use crate::numbers::extremes;
use crate::paths::distinct;
use crate::pool::{Group, group_by};

/// The most estimators side by side. Up to that many, their lengths are drawn under their coverages.
const MOST_ACROSS: usize = 4;
/// The two kinds of row, each with its look. The second is drawn on top.
const KINDS: [(&str, Fill, f64); 2] = [("other patterns", Fill::Hollow, 0.95), ("exact ties", Fill::Solid, 0.6)];
const WHOLE: &str = "the target's whole range";

/// A row's coverage, with its exact binomial interval.
pub(super) fn coverage_point(x: f64, row: &SummaryRow) -> Option<Point> {
    let (covered, count) = (row.covered()?, row.replicates);
    let bar = (clopper_pearson_lower(covered, count, 0.025), clopper_pearson_upper(covered, count, 0.025));
    Some(Point { x, y: row.coverage.value?, bar: Some(bar) })
}

/// An estimator's label, with the kind of its interval unless the label says it.
pub(super) fn interval_name(row: &SummaryRow) -> String {
    if row.coverage.value.is_none() || row.estimator.contains(row.interval.name()) {
        return row.estimator.clone();
    }
    format!("{} ({})", row.estimator, if row.interval == Interval::Wald { "Wald" } else { row.interval.name() })
}

/// Adds a point for each of one estimator's rows.
fn plot(group: &Group, panel: &mut Panel, rows: &[&SummaryRow], point: impl Fn(&SummaryRow) -> Option<Point>) {
    let (estimator, colour) = (&rows[0].estimator, group.pool.style(&rows[0].estimator).colour);
    for ((name, fill, size), are_ties) in KINDS.into_iter().zip([false, true]) {
        let points = rows.iter().filter(|row| row.is_tied() == are_ties).filter_map(|row| point(row));
        let style = Style::marker(colour, Marker::Circle).filled(fill).sized(size);
        panel.series(&format!("{estimator}; {name}"), style, points);
    }
}

/// What one estimator's rows show, in a few words that stay on one line.
fn finding(rows: &[&SummaryRow]) -> String {
    let least = rows.iter().filter_map(|row| row.coverage.value).fold(1.0, f64::min);
    // Rounded down, so that it never reads as more than it is.
    let least = (1000.0 * least + 1e-9).floor() / 1000.0;
    if least >= rows[0].level && rows.iter().all(|row| row.is_vacuous()) {
        "always vacuous".into()
    } else {
        format!("least\u{a0}{least}")
    }
}

pub(super) fn coverage(group: &Group) -> Option<Chart> {
    let rows: Rows = group.all_rows.iter().copied().filter(|row| row.coverage.value.is_some()).collect();
    // The bias at ties grows with the strata, so they are the axis wherever they vary.
    let (axis, x): (_, fn(&SummaryRow) -> f64) = match distinct(&rows, |row| row.d).len() {
        1 => (Axis::log(RESOURCE), |row| row.t),
        _ => (Axis::strata(), |row| row.d as f64),
    };
    let axis = axis.including(&<[f64; 2]>::from(extremes(rows.iter().map(|row| x(row)))?));
    let (estimators, level, width) = (by_estimator(&rows), group.model.level, group.model.width());
    let (nominal, columns) = (format!("nominal level, {level}"), estimators.len().min(MOST_ACROSS));
    let mut chart = Chart { columns: Some(columns), sharing: Sharing::Rows, ..Chart::default() };
    for (name, fill, size) in KINDS.into_iter().rev() {
        chart.key(name, Style::marker(BLACK, Marker::Circle).filled(fill).sized(size));
    }
    let least = rows.iter().filter_map(|row| row.coverage.value).fold(level, f64::min);
    for rows in &estimators {
        let title = format!("{}: {}", interval_name(rows[0]), finding(rows));
        let mut panel = Panel::new(title, axis.clone(), Axis::linear("coverage").including(&[least, 1.0]));
        panel.curve(&nominal, chart.key(&nominal, GUIDE), move |_| level);
        plot(group, &mut panel, rows, |row| coverage_point(x(row), row));
        chart.panels.push(Panel { height: 0.75, ..panel });
    }
    for rows in estimators.iter().filter(|_| estimators.len() <= MOST_ACROSS) {
        let mut panel = Panel::new("", axis.clone(), Axis::linear("mean length").including(&[0.0, width]));
        panel.curve(WHOLE, chart.key(WHOLE, Style::line(BLACK, Dash::Dotted)), move |_| width);
        plot(group, &mut panel, rows, |row| measured(x(row), row.length, 1.0));
        chart.panels.push(Panel { height: 0.55, ..panel });
    }
    let (shown, all) = (estimators.len(), group_by(&rows, |row| &row.estimator).len());
    let omitted =
        if shown < all { format!(" The first {shown} of {all} estimators are shown.") } else { String::new() };
    chart.caption = format!(
        "An interval is honest if its coverage is at or above the dashed line for every population, exact ties \
         included. Each point is one pattern in one design, with an exact binomial interval. A vacuous interval \
         takes 90% of the target's range or more.{omitted}"
    );
    Some(chart)
}
