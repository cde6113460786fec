//! Standard errors of `table --versus`, against a direct computation from the replicates.

use std::fs;

use welfare_sweep::{Results, mse_ratios};

use crate::{Study, assert_close, copy_folder, files_in, read_table};

/// Both have the same blocks, so they share their draws.
const RIVAL: &str = "{ name = 'softmax', label = 'rival', baseline-share = 0.1, kappa = 2 }";
const SOFTMAX: &str = "{ name = 'softmax', baseline-share = 0.1, kappa = 3 }";

fn sweep(study: &Study, folder: &str, estimators: &[&str], settings: &str) {
    let grid = "patterns = ['ties', { kind = 'ramp', sigmas = 2 }]\ngrid = { d = 8, epsilon = 1, n = 1e6 }";
    study.sweep(&format!("{settings}\nestimators = [{}]\n{grid}", estimators.join(", ")), folder);
}

/// An estimator's squared errors on the ramp, in the order of their replicates.
fn errors(study: &Study, folder: &str, estimator: &str) -> Vec<f64> {
    let parts = files_in(&study.path(folder).join("replicates"));
    let rows = parts.iter().flat_map(|part| read_table(part, &["estimator", "pattern", "squared_error"]));
    rows.filter(|row| row[0] == estimator && row[1] != "ties").map(|row| row[2].parse().unwrap()).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn covariance(x: &[f64], y: &[f64]) -> f64 {
    let (mean_x, mean_y) = (mean(x), mean(y));
    x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)).sum::<f64>() / (x.len() - 1) as f64
}

/// The delta method in its textbook form, from the two means' variances and covariance.
fn direct(x: &[f64], y: &[f64]) -> f64 {
    let shared = x.len().min(y.len());
    let variance = |all: &[f64]| {
        let of_shared = shared as f64 * covariance(&all[..shared], &all[..shared]);
        (of_shared + (all.len() - shared) as f64 * covariance(all, all)) / (all.len() as f64).powi(2)
    };
    let between = shared as f64 * covariance(&x[..shared], &y[..shared]) / (x.len() * y.len()) as f64;
    let ratio = mean(x) / mean(y);
    (variance(x) - 2.0 * ratio * between + ratio * ratio * variance(y)).sqrt() / mean(y)
}

/// The standard error of softmax over its rival on the ramp, and what the summaries alone allow.
fn reported(study: &Study, folders: &[&str]) -> (f64, f64) {
    let pooled: Vec<_> = folders.iter().map(|folder| Results::open(&study.path(folder)).unwrap()).collect();
    let rows: Vec<_> = pooled.iter().flat_map(|results| &results.rows).collect();
    let [ours, theirs] = ["softmax", "rival"]
        .map(|label| rows.iter().position(|row| row.estimator == label && row.pattern != "ties").unwrap());
    let ratio = mse_ratios(&pooled, "rival")[ours].measured;
    let relative = |row: usize| rows[row].mse.mcse.unwrap() / rows[row].mse.value.unwrap();
    (ratio.mcse.unwrap(), ratio.value.unwrap() * (relative(ours) + relative(theirs)))
}

#[test]
fn shared_draws_are_paired_by_replicate() {
    let study = Study::new();
    // Enough replicates to fill several files.
    sweep(&study, "r", &[SOFTMAX, RIVAL], "replicates = 100_000");
    assert!(files_in(&study.path("r/replicates")).len() > 1);
    let expected = direct(&errors(&study, "r", "softmax"), &errors(&study, "r", "rival"));
    let (paired, largest) = reported(&study, &["r"]);
    assert_close(paired, expected, 1e-8);
    assert!(paired < largest / 2.0, "{paired} against {largest}");
    study.write("t.csv", study.ok("table r --format csv --versus rival").out);
    let table = read_table(&study.path("t.csv"), &["estimator", "pattern", "mse_ratio_mcse"]);
    let printed = table.iter().find(|row| row[0] == "softmax" && row[1] != "ties").unwrap();
    // The table keeps one or two digits of a standard error.
    assert_close(printed[2].parse().unwrap(), expected, 0.17);
}

#[test]
fn folders_with_unequal_counts_are_paired_on_the_replicates_that_both_have() {
    let study = Study::new();
    sweep(&study, "theirs", &[RIVAL], "replicates = 700");
    for count in [300, 2000] {
        let folder = format!("ours-{count}");
        sweep(&study, &folder, &[SOFTMAX], &format!("replicates = {count}"));
        let expected = direct(&errors(&study, &folder, "softmax"), &errors(&study, "theirs", "rival"));
        assert_close(reported(&study, &[&folder, "theirs"]).0, expected, 1e-8);
    }
}

#[test]
fn replicates_that_are_missing_damaged_or_of_other_draws_are_not_used() {
    let study = Study::new();
    sweep(&study, "r", &[SOFTMAX, RIVAL], "replicates = 500");
    sweep(&study, "other", &[SOFTMAX, RIVAL], "replicates = 500\nseed = 99");
    let assert_unpaired = || {
        let (error, largest) = reported(&study, &["r"]);
        assert_close(error, largest, 1e-12);
    };
    fs::write(&files_in(&study.path("r/replicates"))[0], "not Parquet").unwrap();
    assert_unpaired();
    fs::remove_dir_all(study.path("r/replicates")).unwrap();
    assert_unpaired();
    copy_folder(&study.path("other/replicates"), &study.path("r/replicates"));
    assert_unpaired();
}
