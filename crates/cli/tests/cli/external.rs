//! Users' programs get what built-in estimators get. The program here is `tests/programs/estimator.rs`.

mod faults;
mod staleness;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{Study, assert_close, files_in, number, read_table};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/estimator.rs");
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("test-estimator");
    let options = ["--edition=2024", "-Copt-level=1", "-Cstrip=symbols", "-o"];
    assert!(Command::new("rustc").args(options).args([&program, &source]).status().unwrap().success());
    program
});

const PLUG_IN: &str = "{ name = 'plug-in', baseline-share = 0.1 }";
const SHARE: &str = "baseline-share = 0.1";
const GRID: &str = "{ d = [3, 700], epsilon = 1, n = 9e7 }";

/// An entry with the label `mine`, the program's arguments, and further keys.
fn mine(arguments: &str, keys: &str) -> String {
    let command: Vec<_> = [PROGRAM.to_str().unwrap()].into_iter().chain(arguments.split(' ')).collect();
    let comma = if keys.is_empty() { "" } else { ", " };
    format!("{{ name = 'external', label = 'mine', command = {command:?}{comma}{keys} }}")
}

fn experiment(replicates: impl std::fmt::Display, estimators: &[&str], grid: &str) -> String {
    let patterns = "['ties', { kind = 'ramp', sigmas = 2 }]";
    format!("replicates = {replicates}\nestimators = [{}]\npatterns = {patterns}\ngrid = {grid}", estimators.join(", "))
}

/// The program beside the built-in plug-in, on the same draws.
fn race(replicates: u64, arguments: &str) -> String {
    experiment(replicates, &[PLUG_IN, &mine(arguments, SHARE)], GRID)
}

impl Study {
    /// Some columns of one estimator's rows, from a Parquet file or a folder of them.
    fn columns(&self, name: &str, estimator: &str, columns: &[&str]) -> Vec<Vec<String>> {
        let (path, names) = (self.path(name), [&["estimator"], columns].concat());
        let files = if path.is_dir() { files_in(&path) } else { vec![path] };
        let rows = files.iter().flat_map(|file| read_table(file, &names));
        let rows: Vec<_> = rows.filter(|row| row[0] == estimator).map(|row| row[1..].to_vec()).collect();
        assert!(!rows.is_empty(), "{name} has no row for {estimator}");
        rows
    }

    /// The lines that the program has logged in a file since the last call.
    fn take_log(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        self.write(name, "");
        text.lines().map(String::from).collect()
    }

    fn take_headers(&self) -> Vec<Value> {
        self.take_log("batches").iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn assert_mine_is_the_plug_in(&self, name: &str, columns: &[&str]) {
        let [ours, theirs] = ["mine", "plug-in"].map(|estimator| self.columns(name, estimator, columns).concat());
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs) {
            assert_close(ours.parse().unwrap(), theirs.parse().unwrap(), 1e-9);
        }
    }
}

#[test]
fn the_plug_in_as_a_program_equals_the_built_in_one() {
    for engine in ["counts", "participants"] {
        let study = Study::new();
        let text = if engine == "counts" { race(300, "wald") } else { race(30, "wald").replace("9e7", "500") };
        study.sweep(&format!("engine = '{engine}'\n{text}"), "r");
        let answers = ["cell", "replicate", "truth", "raw_estimate", "estimate", "ci_lower", "ci_upper", "covered"];
        study.assert_mine_is_the_plug_in("r/replicates", &answers);
        let measured = ["replicates", "bias", "mse", "mse_mcse", "raw_mse", "coverage", "length", "lower_bound"];
        study.assert_mine_is_the_plug_in("r/summary.parquet", &measured);
        let predictions = ["radius", "predicted_bias", "predicted_mse", "least_predicted_mse", "worst_mse"];
        assert!(study.columns("r/summary.parquet", "mine", &predictions).concat().iter().all(String::is_empty));
    }
}

#[test]
fn it_takes_the_blocks_and_the_count_of_minimax_or_else_of_the_plug_in() {
    let (study, program) = (Study::new(), mine("wald", ""));
    // With so few people minimax asks for no vector message.
    for (n, lender) in [("9e7", "minimax"), ("2000", "plug-in")] {
        let grid = format!("{{ d = 300, epsilon = 1, n = {n} }}");
        let replicates = "{ precision = 0.1, min = 2, max = 5000 }";
        study.sweep(&experiment(replicates, &["'minimax'", "'plug-in'", &program], &grid), "r");
        let columns = ["cell", "replicates", "baseline_block", "pilot_block", "evaluation_block"];
        let rows = |estimator| study.columns("r/summary.parquet", estimator, &columns);
        assert_ne!(rows("minimax"), rows("plug-in"));
        assert_eq!(rows("mine"), rows(lender));

        study.ok("draws a.toml --out draws.parquet");
        let sums = |estimator| study.columns("draws.parquet", estimator, &["cell", "block", "replicate", "sum"]);
        assert!(sums("mine") == sums(lender));
    }
}

#[test]
fn shares_set_the_blocks_and_the_header_describes_them() {
    let (study, program) = (Study::new(), mine("wald", "baseline-share = 0.1, pilot-share = 0.3"));
    study.sweep(&experiment(5, &[&program], "{ d = 5, epsilon = 0.5, n = 1000 }"), "r");
    let expected = serde_json::json!({
        "width": 11, "n": 1000, "d": 5, "epsilon": 0.5, "level": 0.9, "target": "welfare", "bounds": "paper",
        "baseline_block": 100, "pilot_block": 300, "evaluation_block": 600, "groups": 1,
    });
    let headers = study.take_headers();
    assert!(!headers.is_empty());
    for mut header in headers {
        assert_close(number(&header, "delta"), 0.25f64.tanh(), 1e-15);
        assert_eq!(header["kappa"], header["delta"]);
        assert!(header["seed"].as_u64().unwrap() < 1 << 31);
        // Nothing else is there, and so neither the pattern nor the truth.
        header
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["delta", "kappa", "seed", "replicates"].contains(&key.as_str()));
        assert_eq!(header, expected);
    }

    // The evaluation sums come before the pilot's.
    let row = study.columns("r/replicates", "mine", &["cell", "raw_estimate"]).remove(0);
    let replay = study.ok(&format!("replay a.toml --cell {} --estimator mine --replicate 0", row[0])).json().remove(0);
    let sizes: f64 = replay["evaluation_sums"].as_array().unwrap().iter().map(|sum| sum.as_f64().unwrap().abs()).sum();
    let raw = 0.5 + (number(&replay, "baseline_sum") / 100.0 + sizes / 600.0) / (2.0 * 0.25f64.tanh());
    assert_close(row[1].parse().unwrap(), raw, 1e-12);
    assert_eq!(replay["pilot_sums"].as_array().unwrap().len(), 5);
}

#[test]
fn threads_shards_and_more_replicates_change_no_batch_and_no_result() {
    let (study, text) = (Study::new(), race(2501, "random"));
    let batches = || study.take_log("batches").into_iter().collect::<BTreeSet<_>>();
    study.write("a.toml", &text);
    study.ok("sweep a.toml --out one --threads 1");
    assert_eq!(study.take_log("starts").len(), 1);
    let whole = batches();
    assert!(whole.len() > 4, "some of the four cells must have several batches, each with its own seed");

    study.ok("sweep a.toml --out three --threads 3");
    assert!(study.take_log("starts").len() <= 3);
    assert_eq!(batches(), whole);

    for shard in [2, 0, 1] {
        study.ok(&format!("sweep a.toml --out shards --shard {shard}/3"));
    }
    assert!(study.ok("sweep a.toml --out shards").messages.contains(" 0 replicates drawn"));
    assert_eq!(batches(), whole);

    for count in [1, 777, 2501] {
        study.take_log("starts");
        study.write("a.toml", race(count, "random"));
        study.ok("sweep a.toml --out grown --threads 2");
        assert!(study.take_log("starts").len() <= 2);
        assert_eq!(study.replicates("grown").len() as u64, 8 * count);
    }
    assert_eq!(batches(), whole);
    for folder in ["three", "shards", "grown"] {
        study.assert_same_results(folder, "one");
    }

    study.sweep(&format!("seed = 2\n{text}"), "other");
    assert!(batches().is_disjoint(&whole));
}

#[test]
fn replay_gives_the_stored_answer() {
    for mode in ["random", "varying", "no-interval"] {
        let study = Study::new();
        study.sweep(&race(900, mode), "r");
        let numbers = ["raw_estimate", "estimate", "ci_lower", "ci_upper"];
        let rows = study.columns("r/replicates", "mine", &[&["cell", "replicate"], &numbers[..]].concat());
        for row in [&rows[0], &rows[rows.len() - 1]] {
            let replay = study.ok(&format!("replay a.toml --cell {} --estimator mine --replicate {}", row[0], row[1]));
            for (key, stored) in numbers.iter().zip(&row[2..]) {
                assert_eq!(replay.json()[0][key].as_f64(), stored.parse().ok(), "{mode}: {key}");
            }
        }
    }
}

#[test]
fn no_interval_gives_null_coverage_and_length() {
    let study = Study::new();
    study.sweep(&race(50, "no-interval"), "r");
    study.assert_mine_is_the_plug_in("r/summary.parquet", &["mse"]);
    let summary = study.columns("r/summary.parquet", "mine", &["coverage", "coverage_mcse", "length", "length_mcse"]);
    let replicates = study.columns("r/replicates", "mine", &["ci_lower", "ci_upper", "covered", "length"]);
    assert!([summary, replicates].concat().concat().iter().all(String::is_empty));
}

#[test]
fn it_has_no_least_favourable_row() {
    let study = Study::new();
    study.sweep(&race(5, "wald").replace("{ kind = 'ramp', sigmas = 2 }", "'least-favourable'"), "r");
    assert_eq!(study.columns("r/summary.parquet", "mine", &["pattern"]).concat(), ["ties", "ties"]);
    assert_eq!(study.columns("r/summary.parquet", "plug-in", &["pattern"]).len(), 4);
}

#[test]
fn it_starts_in_the_folder_of_the_experiment() {
    let study = Study::new();
    study.write("sub/run me.sh", format!("exec '{}' \"$1\"", PROGRAM.display()));
    let program = "{ name = 'external', label = 'mine', command = ['sh', 'run me.sh', 'wald; $HOME'] }";
    study.write("sub/a.toml", experiment(5, &[program], GRID));
    study.ok("sweep sub/a.toml --out r");
    assert!(study.path("sub/starts").exists() && !study.path("starts").exists());
}

#[test]
fn its_coverage_and_rate_are_checked() {
    let study = Study::new();
    let check = |keys: &str, band: &str| {
        let text = experiment(200, &[&mine("wald", keys)], "{ d = 700, epsilon = 1, n = 9e7 }");
        study.sweep(&format!("{text}\n{band}"), "r");
        study.run("check r").status
    };
    // The Wald interval misses at ties.
    assert_eq!(check("", ""), 1);
    let control = "expect-fail = ['coverage']";
    assert_eq!(check(control, ""), 0);
    assert_eq!(check(control, "check.rate-band = [1e-6, 1e6]"), 0);
    assert_eq!(check(control, "check.rate-band = [1e5, 1e6]"), 1);
}

#[test]
fn readers_show_it_and_never_start_it() {
    for (mode, others) in [("varying", &["'minimax'"][..]), ("no-interval", &["'minimax'"]), ("no-interval", &[])] {
        let (study, program) = (Study::new(), mine(mode, ""));
        let grid = "{ d = [4, 64], epsilon = 1, n = [1e6, 1e7, 1e8] }";
        study.sweep(&experiment(40, &[others, &[program.as_str()]].concat(), grid), "r");
        assert!(!study.take_log("starts").is_empty());

        assert_eq!(study.run("check r").status, i32::from(mode == "varying"));
        for command in ["figures r", "report r", "status r", "draws a.toml --out draws.parquet"] {
            study.ok(command);
        }
        for command in ["table r", "table r --worst --versus mine --format csv", "sweep a.toml --out r --dry-run"] {
            assert!(study.ok(command).out.contains("mine"), "{command}");
        }
        assert!(study.read("r/figures/risk-vs-rate.svg").contains("mine"));
        assert!(study.read("r/report.html").contains("mine"));
        let risk = crate::Outcome::of(study.command("risk --n 1e6 --d 4 --epsilon 1 --estimator").arg(&program));
        risk.assert_refused(&["external", "no predictions"]);
        assert_eq!(study.take_log("starts"), [""; 0]);
    }
}

#[test]
fn a_replicate_takes_more_disk_only_if_its_interval_varies() {
    const REPLICATES: u64 = 50_000;
    for (mode, numbers) in [("no-interval", 1.0), ("wald", 1.0), ("varying", 3.0)] {
        let study = Study::new();
        study.sweep(&experiment(REPLICATES, &[&mine(mode, SHARE)], "{ d = 3, epsilon = 1, n = 1e6 }"), "r");
        let bytes: usize = study.snapshot("r/store").values().map(Vec::len).sum();
        let each = bytes as f64 / (2 * REPLICATES) as f64;
        // Headers and the fit may add a twentieth.
        assert!(each <= 1.05 * 8.0 * numbers, "{mode}: {each} bytes");
    }
}

#[test]
fn groups_reach_a_program_the_draws_and_the_summary() {
    let (study, grouped) = (Study::new(), "baseline-share = 0.1, groups = 3");
    let built_in = format!("{{ name = 'plug-in', {grouped} }}");
    let entries = [&built_in, &mine("wald", grouped), "{ name = 'minimax', private = false }"];
    study.sweep(&experiment(50, &entries, "{ d = 7, epsilon = 1, n = 1000 }"), "r");
    let (header, kappa) = (study.take_headers().remove(0), 1f64.exp_m1() / (1f64.exp() + 5.0));
    assert_eq!([number(&header, "groups"), number(&header, "width")], [3.0, 11.0]);
    assert_close(number(&header, "kappa"), kappa, 1e-14);
    let rows = study.summary("r");
    assert!(rows[0].groups == 3 && rows[0].private && rows[0].lower_bound.is_some());
    assert!(rows[2].groups == 7 && !rows[2].private && rows[2].lower_bound.is_none() && rows[2].rho.is_none());

    study.ok("draws a.toml --out draws.parquet");
    let sums = |estimator| study.columns("draws.parquet", estimator, &["cell", "replicate", "block", "sum", "delta"]);
    assert!(sums("mine") == sums("plug-in"));
    let first: Vec<_> = sums("plug-in").into_iter().filter(|row| row[0] == rows[0].cell && row[1] == "0").collect();
    let of = |block: &str, column: usize| -> Vec<f64> {
        first.iter().filter(|row| row[2] == block).map(|row| row[column].parse().unwrap()).collect()
    };
    assert_eq!(of("groups", 3).iter().sum::<f64>(), 900.0);
    let gain = of("evaluation", 3).iter().map(|sum| sum.abs()).sum::<f64>() / (1800.0 * of("evaluation", 4)[0]);
    let replay =
        study.ok(&format!("replay a.toml --cell {} --estimator plug-in --replicate 0", rows[0].cell)).json().remove(0);
    assert_close(
        number(&replay, "raw_estimate"),
        0.5 + of("baseline", 3)[0] / (200.0 * of("baseline", 4)[0]) + gain,
        1e-12,
    );
    assert_eq!(replay["group_counts"].as_array().unwrap().len(), 3);

    study.write("bad.toml", experiment(5, &["{ name = 'minimax', groups = 8 }"], "{ d = 7, epsilon = 1, n = 1000 }"));
    study.run("sweep bad.toml").assert_refused(&["groups = 8", "d = 7"]);
}
