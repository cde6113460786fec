//! What most figures plot: each design's largest risk over patterns.

use welfare_core::{PatternKind, Rate};
use welfare_sweep::{Measured, SummaryRow, worst_cases};

use crate::chart::{BLACK, Chart, Dash, GREY, Panel, Point, Style};
use crate::numbers::{extremes, from_to};
use crate::pool::{Group, group_by, most_replicated};

pub(super) const GUIDE: Style = Style::line(BLACK, Dash::Dashed);
pub(super) const BOUND: Style = Style::line(GREY, Dash::Solid);
/// The greys of the saturated and the intermediate regime.
pub(super) const SHADES: [u8; 2] = [216, 238];
/// The grey of the band between the bounds.
pub(super) const BAND: u8 = 214;
pub(super) const RESOURCE: &str = "t = nε²";
pub(super) const AVERAGE_EFFECT: &str = "mean, for the average effect";
/// The most estimators in one figure.
const MOST_ESTIMATORS: usize = 24;

pub(super) type Rows<'a> = Vec<&'a SummaryRow>;

/// A measured value over `scale`, with a bar of 1.96 standard errors each way.
pub(super) fn measured(x: f64, value: Measured, scale: f64) -> Option<Point> {
    let y = value.value? / scale;
    Some(Point { x, y, bar: value.mcse.map(|mcse| (y - 1.96 * mcse / scale, y + 1.96 * mcse / scale)) })
}

/// The root of a mean square, with its standard error by the delta method.
pub(super) fn root(mse: Measured) -> Measured {
    let value = mse.value.map(f64::sqrt);
    Measured { value, mcse: mse.mcse.zip(value.filter(|root| *root > 0.0)).map(|(mcse, root)| mcse / (2.0 * root)) }
}

pub(super) fn by_estimator<'a>(rows: &[&'a SummaryRow]) -> Vec<Rows<'a>> {
    group_by(rows.iter().copied(), |row| &row.estimator).into_iter().take(MOST_ESTIMATORS).collect()
}

/// At most `most` items, evenly spread, with the first and the last among them.
pub(super) fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let last = items.len().max(2) - 1;
    let chosen: Vec<_> = (0..most).map(|step| (step * last + (most - 1) / 2) / (most - 1).max(1)).collect();
    (0..)
        .zip(items)
        .filter(|(place, _)| last < most || chosen.binary_search(place).is_ok())
        .map(|(_, item)| item)
        .collect()
}

/// The worst row of each design and estimator. They are all measured, or else all predicted.
pub(super) struct Risks<'a> {
    pub(super) rows: Rows<'a>,
    is_measured: bool,
    /// Whether the pattern `least-favourable` was among those run.
    is_searched: bool,
}

impl<'a> Risks<'a> {
    pub(super) fn of(rows: &[&'a SummaryRow]) -> Option<Self> {
        let is_measured = rows.iter().any(|row| row.mse.value.is_some());
        let is_searched = rows.iter().any(|row| row.kind == PatternKind::LeastFavourable);
        let rows = worst_cases(most_replicated(rows.iter().copied()), |row| {
            if is_measured { row.mse.value } else { row.predicted_mse }
        });
        (!rows.is_empty()).then_some(Self { rows, is_measured, is_searched })
    }

    /// Those of its rows that lie on a path.
    pub(super) fn among(&self, rows: &[&'a SummaryRow]) -> Self {
        Self { rows: rows.into(), ..*self }
    }

    /// For an axis.
    pub(super) fn name(&self) -> &'static str {
        if self.is_measured { "largest MSE" } else { "predicted raw MSE" }
    }

    /// For a caption.
    pub(super) fn explain(&self) -> String {
        let estimators = group_by(&self.rows, |row| &row.estimator).len();
        let shown = if estimators > MOST_ESTIMATORS {
            format!(" The first {MOST_ESTIMATORS} of {estimators} estimators are shown.")
        } else {
            String::new()
        };
        let unsearched = if self.rows.iter().any(|row| row.is_external()) {
            " A user's estimator is not run at a least-favourable pattern of its own, so its worst case may be higher."
        } else if !self.is_searched {
            " No least-favourable pattern was run, so the worst case may be higher, and may behave otherwise."
        } else {
            ""
        };
        match self.is_measured {
            true => format!("Each point is the largest measured MSE over a design's patterns.{unsearched}{shown}"),
            false => format!(
                "Each point is the largest predicted MSE before clipping over a design's patterns; nothing was simulated.{unsearched}{shown}"
            ),
        }
    }

    pub(super) fn point(&self, row: &SummaryRow, x: f64, scale: f64) -> Option<Point> {
        measured(x, row.mse, scale).or(row.predicted_mse.map(|mse| (x, mse / scale).into()))
    }

    /// Adds each estimator's points. `place` gives a row's `x`, and what its risk is divided by.
    /// Points at one `ε` are joined if they are `on_a_path`.
    pub(super) fn plot(
        &self,
        group: &Group,
        chart: &mut Chart,
        panel: &mut Panel,
        on_a_path: bool,
        place: impl Fn(&SummaryRow) -> (f64, f64),
    ) {
        let estimators = by_estimator(&self.rows);
        let styles: Vec<_> =
            estimators.iter().map(|rows| chart.key(&rows[0].estimator, group.pool.style(&rows[0].estimator))).collect();
        for (rows, style) in estimators.into_iter().zip(styles).rev() {
            for rows in group_by(rows, |row| on_a_path.then_some(row.epsilon.to_bits())) {
                let mut points: Vec<_> =
                    rows.iter().filter_map(|row| self.point(row, place(row).0, place(row).1)).collect();
                points.sort_by(|a, b| a.x.total_cmp(&b.x));
                panel.series(&rows[0].estimator, if on_a_path { style.joined() } else { style }, points);
            }
        }
    }
}

/// Points by rising `x`, with one for each `x`.
pub(super) fn in_order(points: impl IntoIterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = points.into_iter().collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points.dedup_by_key(|point| point.0);
    points
}

/// The rows of up to `most` groups, spread among those that come near the most values of `n`, and
/// have at least `least`. Each group has one `d` and one `ε`.
pub(super) fn longest_sweeps<'a>(rows: &[&'a SummaryRow], least: usize, most: usize) -> Vec<Rows<'a>> {
    let sweeps = group_by(most_replicated(rows.iter().copied()), |row| (row.d, row.epsilon.to_bits()));
    let mut sweeps: Vec<_> =
        sweeps.into_iter().map(|rows| (crate::paths::distinct(&rows, |row| row.n).len(), rows)).collect();
    let longest = sweeps.iter().map(|sweep| sweep.0).max().unwrap_or(0);
    sweeps.retain(|sweep| sweep.0 >= least.max(longest / 2));
    sweeps.sort_by_key(|(length, rows)| (rows[0].d, std::cmp::Reverse((*length, rows[0].epsilon.to_bits()))));
    if sweeps.len() > most {
        sweeps.dedup_by_key(|(_, rows)| rows[0].d);
    }
    spread(sweeps.into_iter().map(|sweep| sweep.1).collect(), most)
}

/// For a caption: how many of the group's pairs of `d` and `ε` are shown.
pub(super) fn shown(group: &Group, sweeps: &[Rows]) -> String {
    let pairs = crate::paths::distinct(&group.rows, |row| (row.d, row.epsilon.to_bits())).len();
    if sweeps.len() < pairs {
        format!(", for {} of the {pairs} pairs of d and ε", sweeps.len())
    } else {
        String::new()
    }
}

pub(super) fn title(row: &SummaryRow) -> String {
    format!("d = {}, ε = {}", crate::numbers::strata(row.d), crate::numbers::typed(row.epsilon))
}

/// How far a design lies into the dense regime, which begins at 1.
pub(super) fn density(row: &SummaryRow) -> f64 {
    row.t / Rate::boundaries(row.d as f64).1
}

/// The extremes of some numbers in words, as `0.12 to 0.76`.
pub(super) fn range_of(values: impl IntoIterator<Item = f64>) -> String {
    extremes(values).map_or_default(from_to)
}
