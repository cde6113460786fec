//! Values from a slow implementation that sums over the whole binomial lattice, and from published tables.

use serde_json::Value;
use welfare_core::*;

use crate::{assert_close, constant, design, fit, tuned};

fn values(key: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../data/reference.json")).unwrap()[key].take()
}

fn rows(key: &str) -> Vec<Value> {
    let rows: Vec<Value> = serde_json::from_value(values(key)).unwrap();
    assert!(rows.len() >= 7);
    rows
}

fn number(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap()
}

fn cell(row: &Value) -> Design {
    design(number(row, "n") as u64, number(row, "d") as u64, number(row, "epsilon"))
}

#[test]
fn rate_and_regime() {
    for row in rows("rate") {
        let rate = Rate::at(number(&row, "t"), number(&row, "d"));
        assert_close(rate.rho, number(&row, "rho"), 1e-13);
        assert_eq!(rate.regime.name(), row["regime"]);
    }
}

#[test]
fn pinned_estimators() {
    for row in rows("pinned") {
        let given = &row["estimator"];
        for (interval, key) in [(Interval::Certified, "certified_radius"), (Interval::BiasAware, "bias_aware_radius")] {
            let options = Options {
                degree: given["degree"].as_u64().map(|degree| degree as u32),
                radius: given["radius"].as_f64(),
                threshold: given["threshold"].as_f64(),
                baseline_share: given["baseline-share"].as_f64(),
                pilot_share: given["pilot-share"].as_f64(),
                interval: Some(interval),
                ..Options::default()
            };
            let procedure = fit(given["name"].as_str().unwrap(), options, &cell(&row));
            let prediction =
                procedure.predict(&constant(number(&row, "theta")).population(&procedure).unwrap()).unwrap();
            assert_close(prediction.bias, number(&row, "predicted_bias"), 1e-4);
            assert_close(prediction.mse, number(&row, "predicted_mse"), 1e-4);
            assert_close(procedure.worst_mse(), number(&row, "worst_mse"), 5e-3);
            assert_close(procedure.radius(), number(&row, key), 5e-3);
        }
    }
}

#[test]
fn minimax_is_within_two_percent_or_better() {
    for row in rows("minimax") {
        let (ours, theirs) = (tuned("minimax", &cell(&row)).worst_mse(), number(&row, "worst_mse"));
        assert!(ours <= 1.02 * theirs && ours >= 0.9 * theirs, "{ours} against {row}");
    }
}

#[test]
fn lower_bounds() {
    for row in rows("lower_bound") {
        let (matching, two_point) = (number(&row, "moment_matching"), number(&row, "two_point"));
        assert_close(LowerBound::optimised(&cell(&row)).risk, matching.max(two_point), 0.02);
        let paired = Model { target: Target::PairedTv, ..Model::default() };
        let without_baseline = Design::new(cell(&row).n(), cell(&row).d(), cell(&row).epsilon(), paired).unwrap();
        assert_close(LowerBound::optimised(&without_baseline).risk, matching, 0.02);
    }
}

#[test]
fn varga_and_carpenters_best_approximation_errors() {
    let table = values("best_approximation_error");
    for degree in [2, 4, 8, 16, 32, 64] {
        let ours = f64::from(degree) * MatchedPriors::of_degree(degree).error();
        assert_close(ours, number(&table, &degree.to_string()), 1e-9);
    }
}

#[test]
fn armstrong_and_kolesars_critical_values() {
    let rows: Vec<[f64; 3]> = serde_json::from_value(values("bias_aware_critical_value")["rows"].take()).unwrap();
    for [level, bias, radius] in rows {
        assert_close(bias_aware_radius(-3.0 * bias, 9.0, level), 3.0 * radius, 1e-6);
    }
}
