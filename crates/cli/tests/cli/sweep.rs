//! What a sweep writes.

use std::process::Stdio;

use crate::{SMALL, Study, assert_close, number, read_table};

#[test]
fn the_summary_is_that_of_the_pooled_replicates() {
    let study = Study::new();
    // More replicates than one record or one slice holds.
    study.sweep(
        "replicates = 140_001\nestimators = 'plug-in'\npatterns = 'ties'\ngrid = { d = 2, epsilon = 1, n = 150 }",
        "r",
    );
    let (row, replicates) = (&study.summary("r")[0], study.replicates("r"));
    assert!(replicates.iter().map(|fields| fields[2].parse::<u64>().unwrap()).eq(0..140_001));
    let mut columns = vec![Vec::new(); 6];
    for fields in &replicates {
        let [truth, estimate, raw, squared, lower, upper, length] =
            [11, 12, 13, 14, 15, 16, 18].map(|column| fields[column].parse::<f64>().unwrap());
        let clip = |value: f64| value.clamp(0.25, 0.75);
        assert_eq!(
            [estimate, lower, upper],
            [clip(raw), clip(raw - row.radius.unwrap()), clip(raw + row.radius.unwrap())]
        );
        assert_eq!([squared, length], [(estimate - truth) * (estimate - truth), upper - lower]);
        let covered = lower <= truth && truth <= upper;
        assert_eq!(fields[17], covered.to_string());
        let values =
            [estimate - truth, squared, raw - truth, (raw - truth).powi(2), length, f64::from(u8::from(covered))];
        columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
    }
    assert!(row.raw_mse.value > row.mse.value, "the cell must be one where clipping matters");
    let count = replicates.len() as f64;
    for (place, (measured, values)) in
        [row.bias, row.mse, row.raw_bias, row.raw_mse, row.length, row.coverage].iter().zip(columns).enumerate()
    {
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        assert_close(measured.value.unwrap(), mean, 1e-10);
        assert_close(
            measured.mcse.unwrap(),
            (squares / count / if place == 5 { count } else { count - 1.0 }).sqrt(),
            1e-10,
        );
    }
}

#[test]
fn a_second_rule_moves_the_interval_alone_and_a_replay_gives_the_same_ends() {
    let study = Study::new();
    let text = "replicates = 3000\npatterns = 'ties'\ngrid = { d = 256, epsilon = 1, n = 8e6 }\n\
                estimators = ['minimax', { name = 'minimax', label = 'alone', second-rule = false }]";
    study.sweep(text, "r");
    let (rows, replicates) = (study.summary("r"), study.replicates("r"));
    let [radius, radius_alone] = [0, 1].map(|row| rows[row].radius.unwrap());
    assert!(radius < 0.9 * radius_alone && rows[0].mse == rows[1].mse);
    let numbers = |fields: &[String]| [13, 15, 16].map(|column| fields[column].parse::<f64>().unwrap());
    let (mut off_centre, mut total_length) = (0, 0.0);
    for (ours, alone) in replicates[..3000].iter().zip(&replicates[3000..]) {
        let [raw, lower, upper] = numbers(ours);
        assert_eq!(numbers(alone), [raw, raw - radius_alone, raw + radius_alone]);
        assert!(lower <= raw && raw <= upper && upper - lower >= 2.0 * radius - 1e-15);
        off_centre += u32::from((lower + upper - 2.0 * raw).abs() > 1e-9);
        total_length += upper - lower;
    }
    assert_eq!(off_centre, 3000);
    assert_close(rows[0].length.value.unwrap(), total_length / 3000.0, 1e-10);

    study.write("again.toml", text);
    let arguments = format!("replay again.toml --cell {} --estimator minimax --replicate 77", rows[0].cell);
    let replay = &study.ok(&arguments).json()[0];
    assert_eq!(["raw_estimate", "ci_lower", "ci_upper"].map(|key| number(replay, key)), numbers(&replicates[77]));
    study.ok("check r");
}

#[test]
fn values_that_do_not_exist_are_null() {
    let study = Study::new();
    study.sweep("patterns = 'ties'\n[[grid]]\nd = 2\nepsilon = 2\nn = 900\nreplicates = 1\n[[grid]]\nd = 3\nepsilon = 1\nn = 900\nreplicates = 0", "r");
    let rows = study.summary("r");
    assert_eq!((rows[0].rho, rows[0].regime, rows[0].mse.mcse, rows[0].coverage.mcse), (None, None, None, None));
    assert!(rows[0].mse.value.is_some() && rows[1].mse.value.is_none() && rows[1].predicted_mse.unwrap() > 0.0);
    assert_eq!(study.replicates("r").len(), 1);
}

#[test]
fn axes_are_read_as_documented() {
    let study = Study::new();
    let designs = |grid: &str| {
        study.sweep(&format!("replicates = 0\nestimators = 'no-data'\npatterns = 'ties'\n{grid}"), "r");
        study.summary("r").iter().map(|row| (row.n, row.d)).collect::<Vec<_>>()
    };
    assert_eq!(
        designs("grid = { d = [4, 4.0], epsilon = [1, 1.0], n = [1e6, 1_000_000, 1000000.0] }"),
        [(1_000_000, 4)]
    );
    assert_eq!(
        designs("grid = { d = { from = 16, to = 4096, count = 3 }, epsilon = 0.1, t = 3 }"),
        [(300, 16), (300, 256), (300, 4096)]
    );
    assert_eq!(
        designs("grid = { d = 4, epsilon = 1, t = { from = 0.1, to = 1e3, count = 5 } }"),
        [(2, 4), (10, 4), (100, 4), (1000, 4)]
    );
    assert_eq!(
        designs("grid = { d = 16, epsilon = 0.5, t = { scale = 2, d-power = 2, log-power = 1 } }"),
        [(7727, 16)]
    );
    assert_eq!(
        designs("grid = [{ d = 2, epsilon = 1, n = [5, 6] }, { d = 2, epsilon = 1, n = [6, 7] }]"),
        [(5, 2), (6, 2), (7, 2)]
    );
}

#[test]
fn a_wanted_precision_is_met() {
    let study = Study::new();
    study.sweep("replicates = { precision = 0.02, min = 50, max = 1e5 }\nestimators = ['minimax', 'plug-in']\npatterns = 'ties'\ngrid = { d = [2, 2000], epsilon = 1, n = 1e10 }", "r");
    let rows = study.summary("r");
    // The measured relative error is itself known to 7% or better here, so 30% is over four of those.
    for row in rows.iter().filter(|row| row.replicates > 50) {
        assert_close(row.raw_mse.mcse.unwrap() / row.raw_mse.value.unwrap(), 0.02, 0.3);
    }
    assert!(rows[0].replicates > 3000 && rows[3].replicates == 50);
}

#[test]
fn a_dry_run_lists_the_cells_and_writes_nothing() {
    let study = Study::new();
    study.write("a.toml", SMALL);
    let plan = study.ok("sweep a.toml --dry-run").out;
    assert!(
        plan.contains("8 cells, 24 summary rows, 2,400 replicates")
            && plan.contains("expected time")
            && plan.contains("disk space")
    );
    assert!(!study.path("results").exists());
    study.ok("sweep a.toml");
    assert!(study.summary("results/a").iter().all(|row| plan.contains(&row.cell)));
    assert!(study.ok("sweep a.toml --dry-run").out.contains("of which 0 are"));
}

#[test]
fn draws_and_replays_give_the_stored_estimates() {
    let study = Study::new();
    study.sweep(SMALL, "r");
    let stored = study.replicates("r");
    for fields in stored.iter().step_by(401) {
        let replay = &study
            .ok(&format!("replay a.toml --cell {} --estimator {} --replicate {}", fields[0], fields[1], fields[2]))
            .json()[0];
        assert_eq!(number(replay, "raw_estimate"), fields[13].parse::<f64>().unwrap());
    }
    // The plug-in, as a user would write it from the table of draws.
    study.ok("draws a.toml --out draws.parquet");
    let mut estimates = std::collections::HashMap::new();
    for fields in
        read_table(&study.path("draws.parquet"), &["cell", "estimator", "replicate", "block", "delta", "people", "sum"])
    {
        let [delta, people, sum] = [4, 5, 6].map(|column| fields[column].parse::<f64>().unwrap());
        *estimates.entry(fields[..3].to_vec()).or_insert(0.5) +=
            if fields[3] == "baseline" { sum } else { sum.abs() } / (2.0 * delta * people);
    }
    assert_eq!(estimates.len(), stored.len());
    stored
        .iter()
        .filter(|fields| fields[1] == "plug-in")
        .for_each(|fields| assert_close(estimates[&fields[..3]], fields[13].parse().unwrap(), 1e-12));
}

#[test]
fn a_users_table_of_the_absolute_value_is_the_plug_in() {
    let study = Study::new();
    study.write("rule.csv", "x,g\n0,0\n1,1\n");
    let estimators = "[{ name = 'table', path = 'rule.csv', baseline-share = 0.2 }, { name = 'plug-in', baseline-share = 0.2, interval = 'certified' }]";
    study.sweep(
        &format!(
            "replicates = 200\nestimators = {estimators}\npatterns = 'ties'\ngrid = {{ d = 9, epsilon = 1, n = 1e5 }}"
        ),
        "r",
    );
    let rows = study.summary("r");
    assert_close(rows[0].mse.value.unwrap(), rows[1].mse.value.unwrap(), 1e-12);
    assert_close(rows[0].radius.unwrap(), rows[1].radius.unwrap(), 1e-6);
}

#[test]
fn init_writes_each_shipped_experiment_once() {
    let study = Study::new();
    for path in crate::files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("WELFARE_EXPERIMENTS")).as_ref()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        study.ok(&format!("init {name}"));
        assert_eq!(study.read(&format!("{name}.toml")), std::fs::read_to_string(&path).unwrap());
        study.ok(&format!("sweep {name}.toml --dry-run"));
    }
    study.run("init").assert_refused(&["dense.toml exists"]);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let study = Study::new();
    study.sweep(SMALL, "r");
    for arguments in ["table r", "check r --json", "sweep a.toml --out r", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(
            study.command(arguments).stdout(writer).stderr(Stdio::null()).status().unwrap().success(),
            "{arguments}"
        );
    }
}
