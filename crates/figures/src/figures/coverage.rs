//! Every row's coverage against the nominal level.

use welfare_core::{PatternKind, clopper_pearson_lower, clopper_pearson_upper};
use welfare_sweep::SummaryRow;

use super::risks::{GUIDE, RESOURCE, Rows, by_estimator, extent};
use crate::chart::{Axis, BLACK, Chart, Fill, GREY, Marker, Panel, Point, Sharing, Style};
use crate::paths::distinct;
use crate::pool::{Group, group_by};

/// The kinds of row, from the bottom up.
const KINDS: [&str; 3] = ["vacuous: nearly the whole range", "other patterns", "exact ties"];

/// A row's coverage, with its exact binomial interval.
pub(super) fn coverage_point(x: f64, row: &SummaryRow) -> Option<Point> {
    let (covered, count) = (row.covered()?, row.replicates);
    let bar = (clopper_pearson_lower(covered, count, 0.025), clopper_pearson_upper(covered, count, 0.025));
    Some(Point { x, y: row.coverage.value?, bar: Some(bar) })
}

fn kind(row: &SummaryRow) -> usize {
    let is_tied = row.kind == PatternKind::Ties || (row.kind == PatternKind::LeastFavourable && row.theta == Some(0.0));
    if row.is_vacuous() { 0 } else { 1 + usize::from(is_tied) }
}

fn style_of(kind: usize, estimator: Style) -> Style {
    [Style::marker(GREY, Marker::Star(4, 1)).sized(0.7), estimator.filled(Fill::Hollow), estimator.sized(0.7)][kind]
}

pub(super) fn coverage(group: &Group) -> Option<Chart> {
    let rows: Rows = group.all_rows.iter().copied().filter(|row| row.coverage.value.is_some()).collect();
    // The bias at ties grows with the strata, so they are the axis wherever they vary.
    let (axis, x): (_, fn(&SummaryRow) -> f64) = match distinct(&rows, |row| row.d).len() {
        1 => (Axis::log(RESOURCE), |row| row.t),
        _ => (Axis::strata(), |row| row.d as f64),
    };
    let places: [f64; 2] = extent(rows.iter().map(|row| x(row)))?.into();
    let (mut chart, level) = (Chart { sharing: Sharing::All, ..Chart::default() }, group.model.level);
    let (estimators, nominal) = (by_estimator(&rows), format!("nominal level, {level}"));
    for rows in &estimators {
        let (first, (least, _)) = (rows[0], extent(rows.iter().filter_map(|row| row.coverage.value))?);
        // Rounded down, so that it never reads as more than it is.
        let least = (1000.0 * least + 1e-9).floor() / 1000.0;
        let finding =
            if rows.iter().all(|row| row.is_vacuous()) { "always vacuous".into() } else { format!("least {least}") };
        let title = format!("{} ({} interval): {finding}", first.estimator, first.interval);
        let mut panel =
            Panel::new(title, axis.clone().including(&places), Axis::linear("coverage").including(&[level, 1.0]));
        panel.height = if estimators.len() > 3 { 0.62 } else { 1.0 };
        panel.curve(&nominal, GUIDE, move |_| level);
        let mut kinds = group_by(rows.iter().copied(), |row| kind(row));
        kinds.sort_by_key(|rows| kind(rows[0]));
        for rows in kinds {
            let (kind, points) = (kind(rows[0]), rows.iter().filter_map(|row| coverage_point(x(row), row)));
            chart.key(KINDS[kind], style_of(kind, Style::marker(BLACK, Marker::Circle)));
            let style = style_of(kind, Style::marker(group.pool.style(&first.estimator).colour, Marker::Circle));
            panel.series(&format!("{}; {}", first.estimator, KINDS[kind]), style, points);
        }
        chart.panels.push(panel);
    }
    chart.key(nominal, GUIDE);
    let (shown, all) = (estimators.len(), group_by(&rows, |row| &row.estimator).len());
    let omitted =
        if shown < all { format!(" The first {shown} of {all} estimators are shown.") } else { String::new() };
    chart.caption = format!(
        "An interval is honest if its coverage is at or above the dashed line for every population, exact ties \
         included. Each point is one pattern in one design, with an exact binomial interval. A vacuous interval \
         covers by taking 90% of the target's range or more.{omitted}"
    );
    Some(chart)
}
