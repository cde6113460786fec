//! Zipper plots (Morris, White and Crowther, 2019): single intervals at exact ties.

use std::cmp::Reverse;

use welfare_sweep::Zipper;

use super::risks::GUIDE;
use crate::chart::{Axis, BLACK, Chart, Dash, GREY, Marker, Panel, Sharing, Style, pale};
use crate::numbers::{printed, strata};
use crate::pool::Group;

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
    let first = zippers
        .iter()
        .find(|zipper| leading.first().is_some_and(|row| row.estimator == zipper.estimator))
        .unwrap_or(&zippers[0]);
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
            name,
            Style { marker: is_short.then_some(Marker::Circle), size: 0.3, ..style },
            [(lower - truth, y), (upper - truth, y)],
        );
    }
    panel.series("the truth", group.pool.style(&zipper.estimator).bare_line(), [(0.0, 0.0), (0.0, 101.0)]);
    let level = 100.0 * group.model.level;
    panel.curve("nominal level", GUIDE, move |_| level);
    panel
}

pub(super) fn zipper(group: &Group) -> Option<Chart> {
    let (zippers, mut chart) = (chosen_zippers(group), Chart { sharing: Sharing::All, ..Chart::default() });
    let Zipper { design, intervals, truth, .. } = zippers.first()?;
    let errors = zippers
        .iter()
        .flat_map(|zipper| zipper.intervals.iter().flat_map(|ends| [ends[1] - zipper.truth, ends[2] - zipper.truth]));
    let ends = errors.fold([0.0f64; 2], |[low, high], end| [low.min(end), high.max(end)]);
    chart.panels = zippers.iter().map(|zipper| zipper_panel(group, &mut chart, zipper, &ends)).collect();
    chart.key(format!("nominal level, {}", group.model.level), GUIDE);
    let (count, d, t) = (intervals.len(), strata(design.d()), printed(design.t()));
    chart.caption = format!(
        "Which intervals miss, and on which side. These are the first {count} intervals at exact ties, with d = {d} \
         and t = {t}, ordered by the size of the error. The upright line is the truth, {}.",
        printed(*truth)
    );
    Some(chart)
}
