//! Coverage against the nominal level, and zipper plots at ties.

use std::cmp::Reverse;

use welfare_core::{clopper_pearson_lower, clopper_pearson_upper};
use welfare_sweep::{SummaryRow, Zipper, worst_cases};

use super::risks::{GUIDE, by_estimator, spread};
use crate::chart::{Axis, BLACK, Chart, Dash, Fill, GREY, Marker, Panel, Point, Style, pale};
use crate::numbers::{printed, strata};
use crate::pool::Group;

/// The most designs that are drawn for one estimator.
const MOST_DESIGNS: usize = 12;

fn coverage_point(x: f64, row: &SummaryRow) -> Option<Point> {
    let (covered, count) = (row.covered()?, row.replicates);
    let bar = (clopper_pearson_lower(covered, count, 0.025), clopper_pearson_upper(covered, count, 0.025));
    Some(Point { x, y: row.coverage.value?, bar: Some(bar) })
}

fn misses(zipper: &Zipper) -> usize {
    zipper.intervals.iter().filter(|[_, lower, upper]| !(lower..=upper).contains(&&zipper.truth)).count()
}

/// The leading estimator's zipper and the one that misses most, from the folder whose `d` is nearest
/// to 64, where both the bias and the noise show.
fn chosen_zippers<'a>(group: &Group<'a>) -> Vec<&'a Zipper> {
    let zippers = group.pool.results().iter().map(|results| &results.exhibits.zippers);
    let comparable =
        zippers.filter(|zippers| zippers.first().is_some_and(|zipper| *zipper.design.model() == group.model));
    let Some(zippers) = comparable.max_by_key(|zippers| {
        (
            zippers.len() > 1,
            zippers[0].design.rate().map(|rate| rate.regime),
            Reverse(zippers[0].design.d().ilog2().abs_diff(6)),
        )
    }) else {
        return Vec::new();
    };
    let leading = group.leading();
    let first = zippers.iter().find(|zipper| zipper.estimator == leading[0].estimator).unwrap_or(&zippers[0]);
    [first]
        .into_iter()
        .chain(zippers.iter().rev().filter(|zipper| *zipper != first).max_by_key(|zipper| misses(zipper)))
        .collect()
}

fn zipper_panel(group: &Group, chart: &mut Chart, zipper: &Zipper, ends: &[f64]) -> Panel {
    let (truth, count) = (zipper.truth, zipper.intervals.len() as f64);
    let title = format!("{} at ties", zipper.estimator);
    let mut panel =
        Panel::new(title, Axis::linear("interval − truth").including(ends), Axis::linear("centile of |error|"));
    let mut intervals = zipper.intervals.clone();
    intervals.sort_by(|a, b| (a[0] - truth).abs().total_cmp(&(b[0] - truth).abs()));
    for (rank, [_, lower, upper]) in (1..).zip(intervals) {
        let (name, colour) = if (lower..=upper).contains(&truth) { ("covers", pale(GREY)) } else { ("misses", BLACK) };
        let (style, y) = (chart.key(name, Style::line(colour, Dash::Solid)), 100.0 * f64::from(rank) / count);
        // An interval that is too short to draw as a line still leaves a dot.
        let is_short = upper - lower < 0.01 * (ends[1] - ends[0]);
        panel.series(
            Style { marker: is_short.then_some(Marker::Circle), size: 0.3, ..style },
            [(lower - truth, y), (upper - truth, y)],
        );
    }
    panel.series(group.pool.style(&zipper.estimator).bare_line(), [(0.0, 0.0), (0.0, 101.0)]);
    let level = 100.0 * group.model.level;
    panel.curve(GUIDE, move |_| level);
    panel
}

pub(super) fn coverage(group: &Group) -> Option<Chart> {
    let rows = worst_cases(group.all_rows.iter().copied(), |row| row.coverage.value.map(|coverage| -coverage));
    rows.first()?;
    let (mut chart, level) = (Chart::default(), group.model.level);
    let mut panel = Panel::new(
        "least over patterns",
        Axis::blank("designs, by estimator"),
        Axis::linear("coverage").including(&[level, 1.0]),
    );
    panel.curve(GUIDE, move |_| level);
    for (place, mut rows) in (0..).zip(by_estimator(&rows)) {
        rows.sort_by(|a, b| a.coverage.value.unwrap_or(0.0).total_cmp(&b.coverage.value.unwrap_or(0.0)));
        let (rows, start) = (spread(rows, MOST_DESIGNS), f64::from(place));
        let style =
            chart.key(format!("{} ({})", rows[0].estimator, rows[0].interval), group.pool.style(&rows[0].estimator));
        for (is_vacuous, fill) in [(false, Fill::Solid), (true, Fill::Hollow)] {
            let placed = (0..).zip(&rows).filter(|(_, row)| row.is_vacuous() == is_vacuous);
            let x = |rank: u32| start + 0.7 * (f64::from(rank) + 0.5) / rows.len() as f64;
            panel.series(
                Style { size: 0.85, ..style.filled(fill) },
                placed.filter_map(|(rank, row)| coverage_point(x(rank), row)),
            );
        }
    }
    chart.key("vacuous", Style::marker(BLACK, Marker::Circle).filled(Fill::Hollow));
    chart.key(format!("nominal level, {level}"), GUIDE);
    chart.panels.push(panel);
    let zippers = chosen_zippers(group);
    let errors = zippers
        .iter()
        .flat_map(|zipper| zipper.intervals.iter().flat_map(|ends| [ends[1] - zipper.truth, ends[2] - zipper.truth]));
    let ends = errors.fold([0.0f64; 2], |[low, high], end| [low.min(end), high.max(end)]);
    for zipper in &zippers {
        let panel = zipper_panel(group, &mut chart, zipper, &ends);
        chart.panels.push(panel);
    }
    let beside = zippers.first().map_or("A zipper plot needs the pattern ties.".into(), |Zipper { design, intervals, .. }| {
        let (count, d, t) = (intervals.len(), strata(design.d()), printed(design.t()));
        format!("Each zipper plot shows the first {count} intervals at exact ties, with d = {d} and t = {t}, ordered by the size of the error.")
    });
    chart.caption = format!(
        "Each design's least coverage over patterns, with exact 95% binomial intervals. An estimator's designs run from the least covered to \
         the most, and at most {MOST_DESIGNS} are drawn, the least among them. A vacuous interval is 90% of the target's range or more. {beside}"
    );
    Some(chart)
}
