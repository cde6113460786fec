//! What a program that wraps the binary relies on, as the R package does.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Outcome, Study, number, read_table};

const GRID: &str = "replicates = 600\ngrid = { d = 3, epsilon = 1, n = 1e5 }\n";

#[test]
fn json_can_end_with_the_text() {
    let study = Study::new();
    let printed = study.sweep(GRID, "a").out;
    assert_eq!(study.ok("status a --overview").out, printed);
    for command in ["status a", "check a", "risk --n 1e5 --d 3 --epsilon 1", "bounds --log-factor 9 --d-power 2"] {
        let mut expected = study.ok(&format!("{command} --json")).json();
        expected.push(json!({ "text": study.ok(command).out.trim_end() }));
        assert_eq!(study.ok(&format!("{command} --json --with-text")).json(), expected);
    }
    assert_eq!(study.ok("status a --json").json()[0]["replicates"], json!([1200, 1200]));
    study.ok("sweep a.toml --out b --shard 0/2");
    study.run("status b --overview").assert_refused(&["unfinished"]);
}

#[test]
fn a_table_in_json_has_the_numbers_of_csv_and_its_labels_as_typed() {
    let study = Study::new();
    study.sweep(&format!("{GRID}estimators = [{{ name = 'minimax', label = '=1' }}]"), "a");
    study.write("a.csv", study.ok("table a --format csv").out);
    let (names, objects) = (["n", "rho", "mse", "mse_mcse"], study.ok("table a --format json").json());
    let numbers = |object: &Value| names.map(|name| number(object, name)).to_vec();
    let parsed = |row: Vec<String>| row.iter().map(|text| text.parse().unwrap()).collect::<Vec<f64>>();
    let expected: Vec<_> = read_table(&study.path("a.csv"), &names).into_iter().map(parsed).collect();
    assert_eq!(objects.iter().map(numbers).collect::<Vec<_>>(), expected);
    assert_eq!(objects[0]["estimator"], "=1");
}

#[test]
fn a_trial_on_standard_input_reads_as_its_file() {
    let (study, cases) = (Study::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/file-forms"));
    std::os::unix::fs::symlink(cases, study.path("cases")).unwrap();
    for name in ["brotli.parquet", "trial.csv.gz", "utf16.txt"] {
        let file = File::open(study.path("cases").join(name)).unwrap();
        let piped = Outcome::of(study.command("tabulate cases/protocol.toml - --json").stdin(file));
        assert_eq!(piped.out, study.ok(&format!("tabulate cases/protocol.toml cases/{name} --json")).out);
        assert!(piped.json().iter().any(|stratum| number(stratum, "n_treated") > 0.0));
    }
    study.run("privatize cases/protocol.toml - --out r.csv").assert_refused(&["the data"]);
}

#[test]
fn an_experiment_can_be_read_as_if_it_lay_elsewhere() {
    let study = Study::new();
    study.write("there/p.csv", "theta\n0.1\n0\n0\n");
    study.write("a.toml", format!("{GRID}patterns = [{{ kind = 'file', path = 'p.csv' }}]"));
    study.run("sweep a.toml").assert_refused(&["p.csv"]);
    study.ok("sweep a.toml --as there/mine.toml");
    assert_eq!(study.summary("results/mine").len(), 1);
}

#[test]
fn the_caller_can_answer_for_an_estimator() {
    let study = Study::new();
    study.write("a.toml", format!("{GRID}estimators = [{{ name = 'external', label = 'mine' }}]"));
    let mut command = study.command("sweep a.toml --out a --ask mine --threads 3");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        let Some(header) = line.strip_prefix("batch: ") else { continue };
        let header: Value = serde_json::from_str(header).unwrap();
        assert_eq!(header["label"], "mine");
        let [replicates, width] = ["replicates", "width"].map(|key| number(&header, key) as usize);
        let mut bytes = vec![0; 8 * replicates * width];
        child.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
        // Each estimate is the replicate's baseline sum.
        let nan = f64::NAN.to_le_bytes();
        let answers: Vec<_> = bytes.chunks(8 * width).flat_map(|sums| [&sums[..8], &nan, &nan].concat()).collect();
        child.stdin.as_mut().unwrap().write_all(&answers).unwrap();
    }
    assert!(child.wait_with_output().unwrap().status.success());

    study.ok("draws a.toml --ask mine --out draws.parquet");
    let sums = read_table(&study.path("draws.parquet"), &["block", "sum"]);
    let baselines: Vec<f64> =
        sums.iter().filter(|row| row[0] == "baseline").map(|row| row[1].parse().unwrap()).collect();
    let parts = crate::files_in(&study.path("a/replicates"));
    let estimates: Vec<f64> =
        read_table(&parts[0], &["raw_estimate"]).iter().map(|row| row[0].parse().unwrap()).collect();
    assert_eq!((estimates.len(), estimates), (600, baselines));

    let unanswered = study.command("sweep a.toml --out b --ask mine").stdout(Stdio::null()).output().unwrap();
    assert_eq!(unanswered.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&unanswered.stderr).contains("the calling program did not answer"));
}
