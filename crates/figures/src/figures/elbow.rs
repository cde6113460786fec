//! Whether the risk tends to 0: along `t ∝ d²`, and along other powers of `d`.
//!
//! At the sizes that can be simulated the risk has not settled to its order. So each figure has a measured panel, with
//! no order drawn in it, and a computed one.

use welfare_core::log_factor;

use super::limit::{self, APPROXIMATE, BETWEEN};
use super::risks::{BAND, BOUND, GUIDE, Risks, in_order, spread};
use crate::chart::{Axis, BLACK, Chart, Corner, Dash, Fill, Panel, Sample, Style};
use crate::numbers::typed;
use crate::paths::{self, elbow_rate};
use crate::pool::Group;

const CHANNEL: &str = "computed: a floor for the paper's messages";
const ORDER: &str = "a constant times (ln L / L)²";
const DOTTED: Style = Style::line(BLACK, Dash::Dotted);
const COMPUTED: &str = "computed up to L = 10⁶";
/// The least risk that a computed panel shows. Past the elbow a band drops below any such floor almost at once.
const FLOOR: f64 = 1e-14;

fn computed_panel() -> Panel {
    Panel::new(COMPUTED, limit::axis(), Axis::log("least possible risk"))
}

pub(super) fn elbow(group: &Group) -> Option<Chart> {
    let all = Risks::of(&group.rows)?;
    let path = paths::elbow(&all.rows).into_iter().next()?;
    let (risks, mut chart) = (all.among(&path.rows), Chart::default());
    let mut panel = Panel::new(path.title(), Axis::strata(), Axis::log(risks.name()));
    let bound = in_order(path.rows.iter().filter_map(|row| Some((row.d as f64, row.channel_bound?))));
    let has_bound = !bound.is_empty();
    panel.series(CHANNEL, DOTTED, bound);
    risks.plot(group, &mut chart, &mut panel, true, |row| (row.d as f64, 1.0));
    chart.panels.push(panel);
    if has_bound {
        chart.key(CHANNEL, DOTTED);
    }
    chart.caption = format!(
        "By the paper, along t ∝ d² a plug-in's worst case does not fall as the strata multiply, and the least possible risk does. {}",
        risks.explain()
    );
    if let Some(bounds) = limit::along(group, path.formula) {
        let (mut panel, last) = (computed_panel(), bounds[bounds.len() - 1]);
        let constant = libm::exp(last.ln_lower.midpoint(last.ln_upper)) / elbow_rate(last.log_factor);
        panel.title = format!("the same path, {COMPUTED}");
        let leading = group.leading().first()?.estimator.clone();
        let own: Vec<_> = risks.rows.iter().filter(|row| row.estimator == leading).collect();
        if let Some(largest) = risks.rows.iter().filter(|row| row.replicates > 0).map(|row| row.d).max() {
            limit::shade_simulated(&mut chart, &mut panel, largest);
        }
        panel.band(BETWEEN, BAND, limit::band(&bounds, |_| 0.0));
        let points = own.iter().filter_map(|row| risks.point(row, log_factor(row.d as f64), 1.0));
        panel.series(&leading, group.pool.style(&leading).sized(0.7), points);
        panel.series(ORDER, GUIDE, bounds.iter().map(|at| (at.log_factor, constant * elbow_rate(at.log_factor))));
        chart.panels.push(panel);
        chart.note(BETWEEN, Sample::Shade(BAND));
        chart.key(ORDER, GUIDE);
        chart.caption += &format!(
            " On the right it settles to the paper's order, (ln L / L)², whose constant is set at the last L. {APPROXIMATE}"
        );
    }
    Some(chart)
}

pub(super) fn consistency(group: &Group) -> Option<Chart> {
    let risks = Risks::of(&group.leading())?;
    let mut paths = paths::powers(&risks.rows);
    // Of those that are as long as the third longest, the lowest and the highest power are always drawn.
    let least = paths.iter().take(Fill::DARKENING.len()).map(|path| path.rows.len()).min()?;
    paths.retain(|path| path.rows.len() >= least);
    paths.sort_by(|a, b| a.constant.total_cmp(&b.constant));
    let paths = spread(paths, Fill::DARKENING.len());
    let (estimator, mut chart) = (&paths.first()?.rows[0].estimator, Chart::default());
    let mut measured = Panel::new(format!("{estimator}, along t = dᵖ"), Axis::strata(), Axis::log(risks.name()));
    let mut computed = computed_panel();
    for (path, fill) in paths.iter().zip(Fill::DARKENING) {
        let name = format!("p = {}", typed(path.constant));
        let mut points: Vec<_> = path.rows.iter().filter_map(|row| risks.point(row, row.d as f64, 1.0)).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let style = chart.key(
            format!("{name}, ε = {}", typed(path.formula.epsilon)),
            group.pool.style(estimator).filled(fill).joined(),
        );
        measured.label(&name, Corner::BelowLeft, *points.last()?);
        measured.series(&path.title(), style, points);
        let bounds = limit::along(group, path.formula).unwrap_or_default();
        let band: Vec<_> = limit::band(&bounds, |_| 0.0).take_while(|(_, low, _)| *low > FLOOR).collect();
        if let Some(&(x, low, high)) = band.last() {
            computed.band(&path.title(), BAND, band.iter().copied());
            // Bands overlap at first, so each goes under the lines of the others.
            computed.layers.rotate_right(1);
            computed.series(&format!("{name}, lower bound"), BOUND, band.iter().map(|edges| (edges.0, edges.1)));
            computed.series(&format!("{name}, upper bound"), BOUND, band.iter().map(|edges| (edges.0, edges.2)));
            let is_cut_short = band.len() < bounds.len();
            let (corner, y) = if is_cut_short { (Corner::AboveRight, high) } else { (Corner::BelowLeft, low) };
            computed.label(&name, corner, (x, y));
        }
    }
    chart.caption = format!(
        "Along t = dᵖ, the paper says that the risk can tend to 0 exactly when p is 2 or more. {}",
        risks.explain()
    );
    chart.panels.push(measured);
    if !computed.layers.is_empty() {
        computed.y = computed.y.including(&[0.3]);
        chart.panels.push(computed);
        chart.note(BETWEEN, Sample::Shade(BAND));
        chart.caption += &format!(" On the right, a band that levels off shows that it cannot. {APPROXIMATE}");
    }
    Some(chart)
}
