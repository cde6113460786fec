//! The real binary, in temporary folders.

#![cfg(unix)]

mod bad_input;
mod callers;
mod check;
mod damage;
mod decisions;
mod external;
mod figure_numbers;
mod figure_options;
mod figures;
mod fixture;
mod grouped_reports;
mod keywords;
mod long_runs;
mod lost_work;
mod outputs;
mod pattern_files;
mod predict;
mod rates;
mod report_page;
mod reports;
mod saved_files;
mod sweep;
mod tables;
mod totals;
mod trial;
mod trial_files;
mod unpredicted;
mod versus;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use welfare_sweep::{Results, SummaryRow};
use welfare_tables::Rows;

const REPLICATE_COLUMNS: [&str; 19] = [
    "cell",
    "estimator",
    "replicate",
    "n",
    "d",
    "epsilon",
    "t",
    "rho",
    "regime",
    "pattern",
    "interval",
    "truth",
    "estimate",
    "raw_estimate",
    "squared_error",
    "ci_lower",
    "ci_upper",
    "covered",
    "length",
];

/// A small experiment with every kind of block.
const SMALL: &str = r#"
seed = 3
replicates = 100
estimators = ["minimax", { name = "plug-in", expect-fail = ["coverage"] }, { name = "hybrid", degree = 4, radius = 3, threshold = 1 }]
patterns = ["ties", { kind = "ramp", sigmas = 2 }]

[grid]
d = [3, 700]
epsilon = 1
n = [4e7, 9e7]
"#;

struct Outcome {
    status: i32,
    out: String,
    messages: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!messages.contains("panicked"), "{messages}");
        Self { status: output.status.code().unwrap_or(-1), out, messages }
    }

    fn json(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn assert_refused(&self, words: &[&str]) {
        assert_eq!(self.status, 2, "{words:?}: {}", self.messages);
        assert!(words.iter().all(|word| self.messages.contains(word)), "{words:?}: {}", self.messages);
    }
}

/// A folder to work in.
struct Study(tempfile::TempDir);

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn read_table(path: &Path, names: &[&str]) -> Vec<Vec<String>> {
    let (mut table, mut rows) = (Rows::open(path, names).unwrap(), Vec::new());
    while let Some(row) = table.next_row().unwrap() {
        rows.push((0..names.len()).map(|column| row.text(column).unwrap().into()).collect());
    }
    rows
}

fn copy_folder(from: &Path, to: &Path) {
    for path in files_in(from) {
        let target = to.join(path.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(path, target).unwrap();
    }
}

impl Study {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_welfare"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{arguments}: {}{}", outcome.messages, outcome.out);
        outcome
    }

    /// Writes `a.toml` and runs it into a folder.
    #[track_caller]
    fn sweep(&self, text: &str, folder: &str) -> Outcome {
        self.write("a.toml", text);
        self.ok(&format!("sweep a.toml --out {folder}"))
    }

    fn summary(&self, folder: &str) -> Vec<SummaryRow> {
        Results::open(&self.path(folder)).unwrap().rows
    }

    fn replicates(&self, folder: &str) -> Vec<Vec<String>> {
        files_in(&self.path(folder).join("replicates"))
            .iter()
            .flat_map(|part| read_table(part, &REPLICATE_COLUMNS))
            .collect()
    }

    /// Every file under a folder, with its content.
    fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let root = self.path(folder);
        files_in(&root)
            .into_iter()
            .map(|path| (path.strip_prefix(&root).unwrap().into(), fs::read(&path).unwrap()))
            .collect()
    }

    #[track_caller]
    fn assert_same_results(&self, ours: &str, theirs: &str) {
        assert_eq!(self.summary(ours), self.summary(theirs));
        let [ours, theirs] = [ours, theirs].map(|folder| self.snapshot(&format!("{folder}/replicates")));
        assert!(!ours.is_empty() && ours == theirs, "the replicates differ");
    }
}

#[track_caller]
fn assert_close(ours: f64, theirs: f64, relative: f64) {
    assert!((ours - theirs).abs() <= relative * theirs.abs() + 1e-15, "{ours} against {theirs}");
}

fn number(object: &Value, key: &str) -> f64 {
    object[key].as_f64().unwrap_or_else(|| panic!("no number `{key}` in {object}"))
}
