//! From what is measured to what is computed: risk over `ρ`, as `L` goes from 2 to a million.

use welfare_core::{CandidateRate, PathBounds, PatternKind, log_factor};
use welfare_sweep::{SummaryRow, worst_cases};
use welfare_tables::significant;

use super::limit::{self, APPROXIMATE, BETWEEN};
use super::risks::{BAND, by_estimator, measured, spread};
use crate::chart::{Axis, BLACK, Chart, Corner, Dash, Panel, Sample, Sharing, Style};
use crate::numbers::{formula, printed};
use crate::paths::{self, Path, distinct};
use crate::pool::Group;

/// The fewest values of `d` that show a trend, and the most markers that fit where `L` can be simulated.
const LEAST_SIZES: usize = 3;
const MOST_SIZES: usize = 5;
/// The risk over `ρ` that the panels show. With more, the band would be too thin to read.
const SHOWN: [f64; 2] = [1e-4, 1e5];
/// The largest squared error at central ties, once an estimate is clipped to the welfare's range of 1/4 to 3/4.
const LARGEST_SQUARED_ERROR: f64 = 1.0 / 16.0;
const RIVAL: Style = Style::line(BLACK, Dash::Dotted);
const ALGORITHM: &str = "computed: the paper's Algorithm 1";

fn largest_d(rows: &[&SummaryRow]) -> Option<u64> {
    rows.iter().map(|row| row.d).max()
}

/// The path that goes furthest in `d`.
fn furthest<'a>(paths: impl IntoIterator<Item = Path<'a>>) -> Option<Path<'a>> {
    let long = paths.into_iter().filter(|path| distinct(&path.rows, |row| row.d).len() >= LEAST_SIZES);
    long.min_by_key(|path| std::cmp::Reverse(largest_d(&path.rows)))
}

/// A path of each kind that has rows at ties, with the rival that falls away on it. `d²/t` rises on all three.
fn chosen_paths<'a>(group: &Group<'a>) -> Vec<(Path<'a>, &'static str)> {
    let is_central_tie = |row: &&SummaryRow| row.kind == PatternKind::Ties && row.baseline == Some(0.5);
    let ties = group.all_rows.iter().copied().filter(is_central_tie);
    // Where folders overlap, the row with the most replicates counts.
    let ties = worst_cases(ties, |row| row.mse.value.map(|_| row.replicates as f64));
    let kinds = [
        (paths::dense(&ties), "d=2,t=-1,L=-2"),
        (paths::elbow(&ties), "L=-2"),
        (paths::powers(&ties).into_iter().filter(|path| path.constant < 2.0).collect(), "L=-2"),
    ];
    kinds.into_iter().filter_map(|(paths, rival)| furthest(paths).map(|path| (path, rival))).collect()
}

/// Adds a rival rate over `ρ`, scaled to start from the middle of the band, and its name where it ends.
fn add_rival(panel: &mut Panel, powers: &str, bounds: &[PathBounds]) {
    let rival: CandidateRate = powers.parse().expect("the rivals are well formed");
    let Some(start) = bounds.first() else { return };
    let shift = start.ln_lower.midpoint(start.ln_upper) - rival.ln_at(start);
    let ratio = |at: &PathBounds| libm::exp((rival.ln_at(at) + shift - at.ln_rho).clamp(-100.0, 100.0));
    let points: Vec<_> = bounds.iter().map(|at| (at.log_factor, ratio(at))).collect();
    let is_rising = points[points.len() - 1].1 > points[0].1;
    // The name goes a little short of where the line leaves, clear of Algorithm 1 and of the band.
    let (named, corner) = match is_rising {
        true => (points.iter().rfind(|point| point.1 < 30.0), Corner::BelowRight),
        false => (points.iter().rfind(|point| point.1 > 3.0 * SHOWN[0]), Corner::BelowLeft),
    };
    panel.series(&formula(&rival), RIVAL, points.iter().copied());
    if let Some(point) = named {
        panel.label(formula(&rival), corner, *point);
    }
}

fn path_panel(group: &Group, chart: &mut Chart, path: &Path, rival: &str) -> Option<Panel> {
    let (bounds, rows) = (limit::along(group, path.formula)?, &path.rows);
    let axis = Axis::log("risk / ρ (markers: MSE at ties)").down_to(SHOWN[0]).up_to(SHOWN[1]);
    let mut panel = Panel::new(path.title(), limit::axis(), axis);
    panel.height = 1.3;
    let reached = log_factor(largest_d(rows)? as f64);
    let estimators = by_estimator(rows);
    for rows in &estimators {
        chart.key(format!("measured: {}", rows[0].estimator), group.pool.style(&rows[0].estimator));
    }
    limit::shade_simulated(chart, &mut panel, largest_d(rows)?);
    panel.band(BETWEEN, BAND, limit::band(&bounds, |at| at.ln_rho));
    let clipped = |at: &PathBounds| at.ln_paper_squared_bias.min(libm::log(LARGEST_SQUARED_ERROR));
    let algorithm = bounds.iter().map(|at| (at.log_factor, libm::exp(clipped(at) - at.ln_rho)));
    if let [.., before, last] = algorithm.clone().collect::<Vec<_>>()[..]
        && last.1 > 10.0 * SHOWN[1]
        && (last.1 / before.1 - 1.0).abs() < 0.1
    {
        panel.label(format!("settles at {}·ρ ↑", printed(significant(last.1, 1))), Corner::BelowLeft, (3e3, f64::MAX));
    }
    panel.series(ALGORITHM, Style::line(group.pool.style("paper").colour, Dash::Dashed), algorithm);
    let beyond = &bounds[bounds.partition_point(|at| at.log_factor < reached)..];
    for powers in ["d=2,t=-1", rival] {
        add_rival(&mut panel, powers, beyond);
    }
    for mut rows in estimators.into_iter().rev() {
        let (name, style) = (format!("measured: {}", rows[0].estimator), group.pool.style(&rows[0].estimator));
        rows.sort_by_key(|row| row.d);
        let rows = spread(rows, MOST_SIZES);
        let points = rows.iter().filter_map(|row| measured(log_factor(row.d as f64), row.mse, row.rho?));
        panel.series(&name, style.sized(0.85), points);
    }
    Some(panel)
}

pub(super) fn reach(group: &Group) -> Option<Chart> {
    let (mut chart, paths) = (Chart { sharing: Sharing::All, ..Chart::default() }, chosen_paths(group));
    for (path, rival) in &paths {
        let panel = path_panel(group, &mut chart, path, rival)?;
        chart.panels.push(panel);
    }
    let reached = log_factor(paths.iter().filter_map(|(path, _)| largest_d(&path.rows)).max()? as f64);
    chart.note(BETWEEN, Sample::Shade(BAND));
    chart.key(ALGORITHM, Style::line(group.pool.style("paper").colour, Dash::Dashed));
    chart.key("a rival rate, over ρ", RIVAL);
    chart.caption = format!(
        "If ρ is the right rate, the least possible risk over ρ levels off as the strata multiply, and a rival rate \
         leaves it. Simulation stops at L = {}, and computation goes on. {APPROXIMATE} Markers are measured MSEs at \
         exact ties, for at most {MOST_SIZES} values of d. The dashed line is the squared bias there of Algorithm 1 \
         as written, after clipping, in the normal limit; it jumps where the algorithm changes branch. Each rival is scaled to start from the band's middle.",
        printed(reached)
    );
    Some(chart)
}
