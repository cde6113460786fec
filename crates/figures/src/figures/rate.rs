//! Risk against `ρ`, and length against `√ρ`, with a panel for each regime.

use welfare_core::{Interval, Regime, Target};
use welfare_sweep::{SummaryRow, worst_cases};

use super::risks::{BAND, GUIDE, RESOURCE, Risks, Rows, by_estimator, measured, range_of, spread};
use crate::chart::{Axis, BLACK, Chart, Corner, Fill, GREY, Marker, Panel, Point, Sample, Style};
use crate::numbers::{extremes, strata, typed};
use crate::paths::distinct;
use crate::pool::{Group, design_key, group_by, most_replicated};

/// By rising `ρ`.
const REGIMES: [Regime; 3] = [Regime::Dense, Regime::Intermediate, Regime::Saturated];
/// The most curves that can be told apart in one panel, in grey too.
const MOST_CURVES: usize = 6;
const BETWEEN: &str = "between the bounds";

/// What is drawn against the rate.
struct Quantity<'a> {
    /// For an axis.
    name: &'a str,
    /// The order that the paper gives it, by name and from `ρ`.
    order: (&'static str, fn(f64) -> f64),
    /// A row's point at some `x`, over a scale.
    point: &'a dyn Fn(&SummaryRow, f64, f64) -> Option<Point>,
    /// What no protocol can beat, and what the row's estimator is sure to keep to.
    bounds: fn(&SummaryRow) -> [Option<f64>; 2],
}

impl Quantity<'_> {
    fn order_at(&self, row: &SummaryRow) -> f64 {
        self.order.1(row.rho.unwrap_or(1.0))
    }

    /// In the saturated regime `ρ` is 1 throughout, so `t` takes its place.
    fn x(&self, row: &SummaryRow) -> f64 {
        if row.regime == Some(Regime::Saturated) { row.t } else { self.order_at(row) }
    }

    fn axis(&self, regime: Regime) -> Axis {
        let formula = match regime {
            Regime::Dense => "d²/(tL)",
            Regime::Intermediate => "ln²(e + d²L/t)/L²",
            Regime::Saturated => return Axis::log(RESOURCE),
        };
        Axis::log(&if self.order.0 == "ρ" { format!("ρ = {formula}") } else { self.order.0.into() })
    }

    fn points(&self, rows: &[&SummaryRow], scale: impl Fn(&SummaryRow) -> f64) -> Vec<Point> {
        let mut points: Vec<_> = rows.iter().filter_map(|row| (self.point)(row, self.x(row), scale(row))).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points
    }

    /// Each design's `x`, its lower bound, and the least upper bound among its estimators.
    fn band(&self, rows: &[&SummaryRow]) -> Vec<(f64, f64, f64)> {
        let of_design = |rows: Rows| {
            let low = rows.iter().find_map(|row| (self.bounds)(row)[0]).filter(|low| *low > 0.0)?;
            let private = rows.iter().filter(|row| row.private);
            Some((self.x(rows[0]), low, private.filter_map(|row| (self.bounds)(row)[1]).reduce(f64::min)?))
        };
        let designs = group_by(rows.iter().copied(), |row| design_key(row));
        let mut band: Vec<_> = designs.into_iter().filter_map(of_design).collect();
        band.sort_by(|a, b| a.0.total_cmp(&b.0));
        band
    }
}

/// The rows at one `d` and one `ε`, whose points are joined.
struct Line<'a> {
    name: String,
    fill: Fill,
    rows: Rows<'a>,
    /// Whether it has every estimator, and a band.
    is_whole: bool,
}

/// For up to three values of `d`, the rows at one `ε`. Those with the most regimes and designs are taken.
fn lines<'a>(rows: &[&'a SummaryRow]) -> Vec<Line<'a>> {
    let sweeps = group_by(rows.iter().copied(), |row| (row.d, row.epsilon.to_bits())).into_iter();
    let worth = |rows: &Rows| (distinct(rows, |row| row.regime).len(), distinct(rows, |row| row.n).len());
    let mut sweeps: Vec<_> = sweeps.map(|rows| (worth(&rows), rows)).collect();
    sweeps.sort_by_key(|(worth, rows)| (rows[0].d, std::cmp::Reverse((*worth, rows[0].epsilon.to_bits()))));
    sweeps.dedup_by_key(|(_, rows)| rows[0].d);
    let mut worths: Vec<_> = sweeps.iter().map(|sweep| sweep.0).collect();
    worths.sort_unstable();
    let least = worths[worths.len().saturating_sub(Fill::DARKENING.len())];
    let chosen = spread(
        sweeps.into_iter().filter(|sweep| sweep.0 >= least).map(|sweep| sweep.1).collect(),
        Fill::DARKENING.len(),
    );
    let fills = &Fill::DARKENING[Fill::DARKENING.len() - chosen.len()..];
    let line = |(rows, fill): (Rows<'a>, &Fill)| Line {
        name: format!("d = {}, ε = {}", strata(rows[0].d), typed(rows[0].epsilon)),
        fill: *fill,
        is_whole: true,
        rows,
    };
    chosen.into_iter().zip(fills).map(line).collect()
}

fn within<'a>(regime: Regime, rows: &[&'a SummaryRow]) -> Rows<'a> {
    rows.iter().copied().filter(|row| row.regime == Some(regime)).collect()
}

/// The estimators along the lines, over the band between the bounds.
fn regime_panel(group: &Group, regime: Regime, quantity: &Quantity, lines: &[Line]) -> Panel {
    let axis = Axis::log(quantity.name).including(if regime == Regime::Saturated { &[1.0] } else { &[] });
    let title =
        if regime == Regime::Saturated { "saturated regime: ρ = 1".into() } else { format!("{regime} regime") };
    let mut panel = Panel::new(title, quantity.axis(regime), axis);
    for line in lines.iter().filter(|line| line.is_whole) {
        panel.band(&format!("{BETWEEN}; {}", line.name), BAND, quantity.band(&within(regime, &line.rows)));
    }
    panel.curve(quantity.order.0, GUIDE, move |x| if regime == Regime::Saturated { 1.0 } else { x });
    for line in lines {
        for rows in by_estimator(&within(regime, &line.rows)).into_iter().rev() {
            let style = group.pool.style(&rows[0].estimator).filled(line.fill).sized(0.85).joined();
            panel.series(&format!("{}; {}", rows[0].estimator, line.name), style, quantity.points(&rows, |_| 1.0));
        }
    }
    panel
}

/// Where there would be too many curves to tell apart, leaves all but the largest `d` to one estimator.
fn thin_out(lines: &mut [Line], leading: &str) -> bool {
    let curves = |line: &Line| by_estimator(&line.rows).iter().filter(|rows| rows.len() > 1).count();
    let is_crowded = lines.len() > 1 && lines.iter().map(curves).sum::<usize>() > MOST_CURVES;
    let has_leading = |line: &Line| line.rows.iter().any(|row| row.estimator == leading);
    if !is_crowded || !lines.iter().all(has_leading) {
        return false;
    }
    for line in lines.iter_mut().rev().skip(1) {
        line.rows.retain(|row| row.estimator == leading);
        line.is_whole = false;
    }
    true
}

/// One estimator over the order, in every design. On this scale the Monte Carlo error shows.
fn ratio_panel(group: &Group, regime: Regime, quantity: &Quantity, rows: &[&SummaryRow], lines: &[Line]) -> Panel {
    let (estimator, mut others) = (&rows[0].estimator, within(regime, rows));
    let ratios = |rows: &[&SummaryRow]| quantity.points(rows, |row| quantity.order_at(row));
    // One range for all regimes shows that the ratio is of one size in them.
    let ends = extremes(ratios(rows).iter().map(|point| point.y)).map_or([1.0; 2], Into::into);
    let axis = Axis::log(&format!("ratio to {}", quantity.order.0)).including(&ends);
    let mut panel = Panel { height: 0.62, ..Panel::new(format!("{estimator} alone"), quantity.axis(regime), axis) };
    let mut joined = Vec::new();
    for line in lines {
        let is_on_line = |row: &mut &SummaryRow| (row.d, row.epsilon) == (line.rows[0].d, line.rows[0].epsilon);
        joined.push((line, others.extract_if(.., is_on_line).collect::<Rows>()));
    }
    let dots = ratios(&others).into_iter().map(|point| Point { bar: None, ..point });
    panel.series(&format!("{estimator}; other designs"), other_designs(), dots);
    for (line, rows) in joined {
        let style = group.pool.style(estimator).filled(line.fill).sized(0.6).joined();
        let points = ratios(&rows);
        // Only the outer lines of the dense regime have room for a name.
        if let [first, .., last] = points[..]
            && regime == Regime::Dense
            && lines.len() > 1
            && (line.fill == lines[0].fill || line.fill == Fill::Solid)
        {
            let (corner, end) =
                if line.fill == Fill::Solid { (Corner::BelowLeft, last) } else { (Corner::AboveLeft, first) };
            panel.label(format!("d = {}", strata(rows[0].d)), corner, end);
        }
        panel.series(&format!("{estimator}; {}", line.name), style, points);
    }
    panel
}

fn other_designs() -> Style {
    Style::marker(GREY, Marker::Circle).sized(0.35)
}

/// The chart of one row for each design and estimator. Its caption says what the lower panels show.
fn by_regime(group: &Group, rows: &[&SummaryRow], quantity: &Quantity) -> Option<Chart> {
    let first = &rows.first()?.estimator;
    let leading = group.attaining().first().map(|row| &row.estimator);
    let leading = leading.filter(|label| rows.iter().any(|row| row.estimator == **label)).unwrap_or(first);
    let (mut lines, own) =
        (lines(rows), rows.iter().copied().filter(|row| row.estimator == *leading).collect::<Rows>());
    let is_thinned = thin_out(&mut lines, leading);
    let regimes: Vec<_> = REGIMES.into_iter().filter(|regime| !within(*regime, rows).is_empty()).collect();
    let mut chart = Chart { columns: Some(regimes.len()), ..Chart::default() };
    chart.panels.extend(regimes.iter().map(|regime| regime_panel(group, *regime, quantity, &lines)));
    for (regime, panel) in regimes.iter().zip(&mut chart.panels) {
        // Where no line reaches a regime, its own designs stand in, unjoined.
        if lines.iter().all(|line| within(*regime, &line.rows).is_empty()) {
            for rows in by_estimator(&within(*regime, rows)).into_iter().rev() {
                let (name, style) = (&rows[0].estimator, group.pool.style(&rows[0].estimator));
                panel.series(&format!("{name}; other designs"), style.sized(0.5), quantity.points(&rows, |_| 1.0));
            }
        }
    }
    chart.panels.extend(regimes.iter().map(|regime| ratio_panel(group, *regime, quantity, &own, &lines)));

    for rows in by_estimator(&lines.iter().flat_map(|line| line.rows.iter().copied()).collect::<Rows>()) {
        chart.key(&rows[0].estimator, group.pool.style(&rows[0].estimator).joined());
    }
    chart.key(format!("equal to {}", quantity.order.0), GUIDE);
    let largest = strata(lines.last()?.rows[0].d);
    if lines.iter().any(|line| line.is_whole && !quantity.band(&line.rows).is_empty()) {
        chart
            .note(if is_thinned { format!("{BETWEEN} at d = {largest}") } else { BETWEEN.into() }, Sample::Shade(BAND));
    }
    for line in &lines {
        chart.key(&line.name, Style::marker(BLACK, Marker::Circle).filled(line.fill));
    }
    if distinct(&own, |row| (row.d, row.epsilon.to_bits())).len() > lines.len() {
        chart.key("other designs", other_designs());
    }
    let ratios = quantity.points(&own, |row| quantity.order_at(row));
    chart.caption = format!(
        "Over {} designs, the ratio of {leading} to {} is {} (lower panels).",
        ratios.len(),
        quantity.order.0,
        range_of(ratios.iter().map(|point| point.y))
    );
    if is_thinned {
        chart.caption += &format!(" The other estimators are drawn at d = {largest} alone.");
    }
    Some(chart)
}

fn with_rate<'a>(group: &Group<'a>) -> Rows<'a> {
    group.rows.iter().copied().filter(|row| row.rho.is_some()).collect()
}

pub(super) fn risk_vs_rate(group: &Group) -> Option<Chart> {
    let risks = Risks::of(&with_rate(group))?;
    let quantity = Quantity {
        name: risks.name(),
        order: ("ρ", |rho| rho),
        point: &|row, x, scale| risks.point(row, x, scale),
        bounds: |row| [row.lower_bound, row.worst_mse],
    };
    let chart = by_regime(group, &risks.rows, &quantity)?;
    let caption = format!(
        "An estimator attains the paper's rate ρ if its risk stays within a constant factor of it in every regime. {} {} \
         Lines join the designs at one d, and one estimator can hide another with the same risk. The band runs from our lower bound, which holds for every locally private \
         protocol, to the least worst case that is guaranteed here.",
        chart.caption,
        risks.explain()
    );
    Some(Chart { caption, ..chart })
}

pub(super) fn paired_tv(group: &Group) -> Option<Chart> {
    (group.model.target == Target::PairedTv).then_some(())?;
    let chart = risk_vs_rate(group)?;
    let subject =
        "The total variation distance of a paired distribution from uniform has the same rate as the welfare.";
    Some(Chart { caption: format!("{subject} {}", chart.caption), ..chart })
}

pub(super) fn length_vs_rate(group: &Group) -> Option<Chart> {
    let rows = worst_cases(
        most_replicated(with_rate(group)).into_iter().filter(|row| row.interval != Interval::Wald),
        |row| row.length.value,
    );
    let quantity = Quantity {
        name: "largest mean length",
        order: ("√ρ", f64::sqrt),
        point: &|row, x, scale| measured(x, row.length, scale),
        bounds: |row| {
            let radius = row.radius.filter(|_| row.interval == Interval::Certified);
            [row.length_lower_bound, radius.map(|radius| (2.0 * radius).min(row.model().width()))]
        },
    };
    let chart = by_regime(group, &rows, &quantity)?;
    let caption = format!(
        "The paper's order for the length of an honest interval is √ρ. {} Each point is the largest mean length over a \
         design's patterns, and {} is the target's whole range. Wald intervals are left out, since they do not cover; a user's is drawn whether or not it does. Any \
         band runs from our lower bound to the shortest certified interval.",
        chart.caption,
        group.model.width()
    );
    Some(Chart { caption, ..chart })
}
