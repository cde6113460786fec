//! Coverage, length and error in one design, as every stratum's contrast moves away from a tie.

use welfare_core::{Model, PatternKind};
use welfare_sweep::SummaryRow;

use super::coverage::{coverage_point, interval_name};
use super::risks::{GUIDE, Rows, by_estimator, measured, spread};
use crate::chart::{Axis, Chart, Panel, Point, Sharing};
use crate::numbers::{printed, strata, typed};
use crate::paths::distinct;
use crate::pool::{Group, design_key, group_by};

/// The fewest sizes that make a curve, and the most levels that fit across a page.
const LEAST_SIZES: usize = 3;
const MOST_LEVELS: usize = 4;

/// A row's point at some `x`.
type Reading = fn(f64, &SummaryRow) -> Option<Point>;

/// The size of every contrast, in units of its noise.
fn size(row: &SummaryRow) -> f64 {
    row.sigmas.unwrap_or(0.0)
}

/// The design with the most sizes of one kind of pattern, and its ties, at every level.
fn chosen_rows<'a>(group: &Group<'a>) -> Option<Rows<'a>> {
    let is_comparable = |row: &&SummaryRow| Model { level: group.model.level, ..row.model() } == group.model;
    let simulated = group.pool.rows().filter(is_comparable).filter(|row| row.replicates > 0);
    // At the end of the target's range, clipping and not the contrast sets the length and the error.
    let inside = simulated.filter(|row| row.truth < group.model.range().1);
    let designs = group_by(inside, |row| (design_key(row), row.baseline.map(f64::to_bits)));
    let sweeps = designs.iter().flat_map(|rows| {
        [PatternKind::Alternating, PatternKind::Constant].map(|kind| {
            rows.iter().copied().filter(|row| [kind, PatternKind::Ties].contains(&row.kind)).collect::<Rows>()
        })
    });
    let sizes = |rows: &Rows| distinct(rows, |row| size(row).to_bits()).len();
    // Among equals, many strata in the dense regime show the bias best.
    let worth = |rows: &Rows| (sizes(rows), rows[0].regime, rows[0].d, rows[0].n);
    sweeps.filter(|rows| sizes(rows) >= LEAST_SIZES).max_by_key(worth)
}

fn panel(group: &Group, chart: &mut Chart, rows: &[&SummaryRow], (axis, reading): &(Axis, Reading)) -> Panel {
    let sizes: Vec<_> = rows.iter().map(|row| size(row)).collect();
    let mut panel = Panel::new("", Axis::linear("effect / noise, τ/σ").including(&sizes), axis.clone());
    let estimators = by_estimator(rows);
    for rows in &estimators {
        chart.key(interval_name(rows[0]), group.pool.style(&rows[0].estimator).joined());
    }
    for mut rows in estimators.into_iter().rev() {
        // Where folders overlap, the row with the most replicates counts.
        rows.sort_by(|a, b| size(a).total_cmp(&size(b)).then(b.replicates.cmp(&a.replicates)));
        rows.dedup_by_key(|row| size(row));
        let (style, points) =
            (group.pool.style(&rows[0].estimator), rows.iter().filter_map(|row| reading(size(row), row)));
        panel.series(&interval_name(rows[0]), style.sized(0.7).joined(), points);
    }
    panel
}

/// Whether every level has the same errors.
fn have_one_error(levels: &[Rows]) -> bool {
    let errors = |rows: &Rows<'_>| distinct(rows, |row| (row.estimator.clone(), row.mse.value.map(f64::to_bits)));
    levels.iter().all(|rows| errors(rows) == errors(&levels[0]))
}

pub(super) fn near_ties(group: &Group) -> Option<Chart> {
    let mut levels = group_by(chosen_rows(group)?, |row| row.level.to_bits());
    levels.sort_by_key(|rows| rows[0].level.to_bits());
    // One figure has all the levels, so only one of their groups draws it.
    let first = levels.iter().map(|rows| rows[0]).min_by_key(|row| row.level != 0.9)?;
    (first.level == group.model.level).then_some(())?;
    let omitted = if levels.len() > MOST_LEVELS {
        format!(" {MOST_LEVELS} of the {} levels are drawn.", levels.len())
    } else {
        String::new()
    };
    let levels = spread(levels, MOST_LEVELS);
    let readings: [(Axis, Reading); 3] = [
        (Axis::linear("coverage").including(&[1.0]), coverage_point),
        (Axis::log("mean length"), |x, row| measured(x, row.length, 1.0)),
        (Axis::log("MSE"), |x, row| measured(x, row.mse, 1.0)),
    ];
    let (mut chart, design) = (Chart::default(), format!("d = {}, t = {}", strata(first.d), printed(first.t)));
    for (number, reading) in readings.iter().enumerate() {
        // An estimate depends on the level only if it is tuned for length.
        let is_shared = number == 2 && levels.len() > 1 && have_one_error(&levels);
        for rows in levels.iter().take(if is_shared { 1 } else { MOST_LEVELS }) {
            let (mut panel, level) = (panel(group, &mut chart, rows, reading), rows[0].level);
            if number == 0 {
                panel.y = panel.y.including(&[level, 1.0]);
                panel.curve("nominal level", GUIDE, move |_| level);
            }
            panel.title = if is_shared { format!("every level; {design}") } else { format!("level {level}") };
            if number == 2 && levels.len() == 1 {
                panel.title.clone_from(&design);
            }
            panel.is_wide = is_shared;
            panel.height = if levels.len() > 1 { 0.62 } else { 1.0 };
            chart.panels.push(panel);
        }
    }
    if levels.len() > 1 {
        (chart.columns, chart.sharing) = (Some(levels.len()), Sharing::Rows);
    }
    chart.key("nominal level", GUIDE);
    chart.caption = format!(
        "An interval must cover near ties as well as at them, and length is what it pays for that. Every stratum's \
         contrast has the size τ, and σ = d/(δ√n) is the noise of one, with δ = tanh(ε/2). Curves that coincide hide each other. Here d = {}, ε = {} and t = {}.{omitted}",
        strata(first.d),
        typed(first.epsilon),
        printed(first.t)
    );
    Some(chart)
}
