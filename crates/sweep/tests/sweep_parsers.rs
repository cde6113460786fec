//! Damaged experiment files and damaged stores.

#[path = "../../tables/tests/tables/fuzzing.rs"]
mod fuzzing;

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use welfare_sweep::{Experiment, Result, Silent, Status, Sweep};
use welfare_tables::Rows;

use crate::fuzzing::{damage, seeded};

const VARIED: &str = r#"seed = 7
level = 0.9
replicates = 30
estimators = ["minimax", { name = "hybrid", degree = 4, radius = 3, threshold = 1, pilot-share = 0.25 }]
patterns = ["ties", { kind = "sparse", sigmas = [1, 2], share = 0.5, baseline = 0.4 }]
check = { rate-band = [0.01, 4] }
[[grid]]
d = { from = 4, to = 64, count = 3 }
epsilon = [0.5, 1]
n = 2e5
[[grid]]
d = 8
epsilon = 1
t = { scale = [1, 4], d-power = 2, log-power = 1 }
patterns = { kind = "moment-matched", theta = 0.1, side = "low", degree = 2 }
"#;
const SMALL: &str = "replicates = 20\nestimators = 'plug-in'\n[grid]\nd = 4\nepsilon = 1\nn = 1e4";

fn parse(text: &str) -> Result<Experiment> {
    Experiment::parse(Path::new("e.toml"), text)
}

fn files_below(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else { return vec![path] };
    let mut files: Vec<_> = entries.flat_map(|entry| files_below(entry.unwrap().path())).collect();
    files.sort();
    files
}

/// Runs the small experiment, and gives the figures that it publishes.
fn sweep(folder: &Path) -> Result<Vec<[f64; 3]>> {
    Sweep::new(&parse(SMALL)?, folder, None).run(&Silent)?;
    let (mut rows, mut figures) = (Rows::open(folder.join("summary.parquet"), &["replicates", "bias", "mse"])?, vec![]);
    while let Some(row) = rows.next_row()? {
        figures.push([row.number(0)?, row.number(1)?, row.number(2)?]);
    }
    Ok(figures)
}

#[test]
fn every_axis_and_default_counts_towards_the_limit_on_rows() {
    parse(VARIED).unwrap();
    let many = "{ from = 1, to = 2, count = 1001 }";
    let resources = ["scale", "d-power", "log-power"].map(|key| format!("t = {{ {key} = {many} }}"));
    let patterns = ["theta", "sigmas", "baseline"].map(|key| format!("n = 9\npatterns = {{ {key} = {many} }}"));
    // Half as many sizes, since there are two default patterns.
    let defaults = format!("n = {}", many.replace("1001", "501"));
    for rest in resources.iter().chain(&patterns).chain([&defaults]) {
        let error = parse(&format!("[grid]\nd = 4\nepsilon = {many}\n{rest}")).unwrap_err();
        assert!(error.to_string().contains("summary rows, past the limit"), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_damaged_experiment_never_panics(damage in damage(&["[", "]", "{", "}", ",", "\"", "\n", "-", "e-", ", count = 2"])) {
        if let Err(error) = parse(&String::from_utf8_lossy(&damage.done_to(VARIED))) {
            prop_assert!(error.to_string().starts_with("e.toml"), "{error}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_damaged_store_never_changes_a_result(file: Index, damage in damage(&["\0", "\"", "{", "}", ","]), republish: bool) {
        let folder = tempfile::tempdir()?;
        let (folder, sound) = (folder.path(), sweep(folder.path())?);
        let files = files_below(folder.join("store"));
        let file = file.get(&files);
        fs::write(file, damage.done_to(fs::read(file)?))?;
        if republish {
            fs::remove_file(folder.join("summary.parquet"))?;
        }
        if let Ok(status) = Status::read(folder, None) {
            prop_assert!(status.rows.0 <= status.rows.1 && status.replicates.0 <= status.replicates.1);
        }
        match sweep(folder) {
            Ok(again) => prop_assert_eq!(again, sound),
            // The marker may now name another format, or another experiment.
            Err(error) => prop_assert!(file.ends_with("format.json"), "{}: {error}", file.display()),
        }
    }
}
