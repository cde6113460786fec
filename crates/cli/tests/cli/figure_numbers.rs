//! What the figures plot, read from their CSV and held to the shipped summaries and to `welfare bounds`.

use std::assert_matches;
use std::path::Path;

use welfare_sweep::SummaryRow;

use crate::{Study, assert_close, number, read_table};

/// One row of a figure's CSV. A missing number is NaN.
#[derive(Debug)]
struct Plotted {
    panel: usize,
    series: String,
    kind: String,
    x: f64,
    y: f64,
    low: f64,
    high: f64,
}

/// A figure of one shipped experiment, and that experiment's summary.
fn drawn(study: &Study, experiment: &str, figure: &str) -> (Vec<Plotted>, Vec<SummaryRow>) {
    let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results").join(experiment);
    for name in ["experiment.toml", "summary.parquet"] {
        study.write(&format!("r/{name}"), std::fs::read(shipped.join(name)).unwrap());
    }
    study.ok(&format!("figures r --only {figure} --format csv --out o"));
    let columns = ["panel", "series", "kind", "x", "y", "low", "high"];
    let plotted = read_table(&study.path(&format!("o/{figure}.csv")), &columns).into_iter().map(|row| {
        let [x, y, low, high] = [3, 4, 5, 6].map(|column| row[column].parse().unwrap_or(f64::NAN));
        Plotted { panel: row[0].parse().unwrap(), series: row[1].clone(), kind: row[2].clone(), x, y, low, high }
    });
    (plotted.collect(), study.summary("r"))
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// Each design's largest value over one estimator's patterns, in order of size.
fn largest(rows: &[SummaryRow], estimator: &str, value: fn(&SummaryRow) -> f64) -> Vec<f64> {
    let mut by_design = std::collections::HashMap::new();
    for row in rows.iter().filter(|row| row.estimator == estimator) {
        let most = by_design.entry((row.n, row.d, row.epsilon.to_bits())).or_insert(0.0);
        *most = value(row).max(*most);
    }
    sorted(by_design.into_values())
}

#[test]
fn reach_has_the_bounds_and_its_rivals_leave_them() {
    let study = Study::new();
    let (plotted, _) = drawn(&study, "reach", "reach");
    let paths = ["--scale 16 --d-power 2 --log-power 1", "--d-power 2", "--d-power 1.75"];
    for (panel, path) in (1..).zip(paths) {
        let of_kind = |kind: &'static str| plotted.iter().filter(move |row| row.panel == panel && row.kind == kind);
        let band: Vec<_> = of_kind("band").collect();
        let last = band[band.len() - 1];
        assert_eq!((band[0].x, last.x), (2.0, 1e6));
        for edge in band.iter().step_by(17) {
            let bounds = &study.ok(&format!("bounds --json --log-factor {} {path}", edge.x)).json()[0];
            assert_close(edge.low, number(bounds, "lower_over_rho"), 1e-9);
            assert_close(edge.high, number(bounds, "upper_over_rho"), 1e-9);
        }
        let rivals: Vec<_> = of_kind("line").filter(|row| row.x == 1e6 && !row.series.contains("Algorithm")).collect();
        assert_matches!(rivals[..], [rising, falling] if rising.y > last.high && falling.y < last.low, "{path}");
    }
}

/// The line comes from a formula and the markers from simulation. From d = 256 their standard errors are under 1%,
/// and the variance that the line leaves out is under 2%, so a false alarm is out of reach. The plug-in is the fault.
#[test]
fn the_computed_line_of_algorithm_1_passes_through_its_measured_points() {
    let (plotted, _) = drawn(&Study::new(), "reach", "reach");
    let dense = |words: &'static str| plotted.iter().filter(move |row| row.panel == 1 && row.series.contains(words));
    let line: Vec<_> = dense("Algorithm 1").collect();
    let gaps = |series| {
        let gap = |point: &Plotted| {
            let pair = line.windows(2).find(|pair| pair[1].x >= point.x).unwrap();
            let share = (point.x - pair[0].x) / (pair[1].x - pair[0].x);
            (point.y / (pair[0].y + share * (pair[1].y - pair[0].y)) - 1.0).abs()
        };
        sorted(dense(series).filter(|point| point.x > 6.0).map(gap))
    };
    assert_matches!(gaps("measured: paper")[..], [_, _, most] if most < 0.1);
    assert!(gaps("measured: plug-in")[0] > 0.1);
}

#[test]
fn every_design_is_in_the_figures_of_ratios() {
    let points = |plotted: &[Plotted], is_chosen: &dyn Fn(&Plotted) -> bool| {
        sorted(plotted.iter().filter(|row| row.kind == "points" && is_chosen(row)).map(|row| row.y))
    };
    let (plotted, rows) = drawn(&Study::new(), "dense", "risk-vs-rate");
    let expected = largest(&rows, "minimax", |row| row.mse.value.unwrap() / row.rho.unwrap());
    assert_eq!((expected.len(), points(&plotted, &|row| row.panel == 2)), (24, expected));

    let (plotted, mut rows) = drawn(&Study::new(), "resource", "risk-vs-bound");
    rows.retain(|row| row.channel_bound.is_some());
    for estimator in ["minimax", "calibrated", "plug-in", "paper"] {
        let expected = largest(&rows, estimator, |row| row.raw_mse.value.unwrap() / row.channel_bound.unwrap());
        assert!(expected.len() > 40);
        assert_eq!(points(&plotted, &|row| row.series == estimator), expected);
    }
}

#[test]
fn coverage_has_every_pattern_and_near_ties_every_level() {
    let (plotted, rows) = drawn(&Study::new(), "near-ties", "coverage");
    let ours = plotted.iter().filter(|row| row.kind == "points" && row.panel <= 4).map(|row| row.y);
    assert_eq!(sorted(ours), sorted(rows.iter().map(|row| row.coverage.value.unwrap())));

    let (plotted, rows) = drawn(&Study::new(), "levels", "near-ties");
    for (panel, level) in (1..).zip([0.8, 0.9, 0.95, 0.99]) {
        let is_plotted = |row: &&Plotted| row.panel == panel && row.kind == "points" && row.series == "plug-in (Wald)";
        let ours: Vec<_> = plotted.iter().filter(is_plotted).map(|row| (row.x, row.y)).collect();
        let theirs = rows.iter().filter(|row| row.level == level && row.estimator == "plug-in");
        let theirs = theirs.filter(|row| !row.pattern.starts_with("hardest"));
        let theirs: Vec<_> = theirs.map(|row| (row.sigmas.unwrap_or(0.0), row.coverage.value.unwrap())).collect();
        assert_eq!((ours.len(), ours), (14, theirs));
    }
}

#[test]
fn any_pattern_of_size_zero_is_drawn_as_exact_ties() {
    let study = Study::new();
    let patterns = "patterns = [{ kind = 'ramp', theta = [0, 0.1] }, { kind = 'sparse', theta = 0, share = 0.5 }]";
    let grid = "grid = { d = 8, epsilon = 1, n = 1e6 }";
    study.sweep(&format!("replicates = 50\nestimators = 'minimax'\n{patterns}\n{grid}"), "r");
    study.ok("figures r --only coverage --format csv --out o");
    let plotted = read_table(&study.path("o/coverage.csv"), &["panel", "kind", "series"]);
    let series: Vec<_> = plotted.iter().filter(|row| row[..2] == ["1", "points"]).map(|row| &row[2]).collect();
    assert_eq!(series, ["minimax; other patterns", "minimax; exact ties", "minimax; exact ties"]);
}

#[test]
fn a_small_pilot_does_not_override_the_full_run() {
    let study = Study::new();
    let grid = "patterns = 'ties'\ngrid = { d = [4, 9, 30], epsilon = 1, n = [1e5, 1e6, 1e7] }";
    study.sweep(&format!("replicates = 200\n{grid}"), "full");
    study.sweep(&format!("replicates = 2\nseed = 2\n{grid}"), "pilot");
    let is_above = |(pilot, full): (&SummaryRow, &SummaryRow)| pilot.mse.value > full.mse.value;
    assert!(study.summary("pilot").iter().zip(&study.summary("full")).any(is_above));
    study.ok("figures full --only risk-vs-rate --format csv --out alone");
    study.ok("figures pilot full --only risk-vs-rate --format csv --out pooled");
    assert_eq!(study.read("pooled/risk-vs-rate.csv"), study.read("alone/risk-vs-rate.csv"));
    assert_eq!(
        study.ok("table full pilot --worst --columns mse").out,
        study.ok("table full --worst --columns mse").out
    );
}

#[test]
fn the_worst_pattern_is_not_chosen_between_a_measurement_and_a_prediction() {
    let study = Study::new();
    let design = "d = 100, epsilon = 1, n = 1e3";
    let grids = format!(
        "{{ {design}, patterns = 'ties' }}, {{ {design}, replicates = 0, patterns = {{ kind = 'constant', theta = 0.3 }} }}"
    );
    study.sweep(&format!("estimators = 'plug-in'\ngrid = [{grids}]"), "r");
    let [ties, constant] = &study.summary("r")[..] else { panic!("there are two rows") };
    assert!(ties.mse.value < constant.predicted_mse && constant.predicted_mse < ties.predicted_mse);
    assert_eq!(study.ok("table r --worst --columns pattern --format csv").out.trim(), "pattern\nties");
}
