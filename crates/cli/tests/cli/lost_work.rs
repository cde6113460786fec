//! Finished results outlive a failed sweep, a flipped bit, a lost journal and version control.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::Mutex;

use welfare_sweep::{Experiment, Observer, Results, Sweep};
use welfare_tables::Footer;

use crate::{Study, assert_close, copy_folder, files_in};

const GOOD: &str = "name = 's'\nreplicates = 50\nestimators = 'plug-in'\n\
                    patterns = ['ties', { kind = 'constant', theta = 0.2 }]\ngrid = { d = 4, epsilon = 1, n = 10000 }";
/// It can be fitted, but its estimates are too large to summarise.
const WILD: &str = "{ name = 'hybrid', degree = 32, radius = 0.001, threshold = 1000 }";
/// What git keeps of a result folder.
const TRACKED: [&str; 2] = ["experiment.toml", "summary.parquet"];

#[derive(Default)]
struct Notices(Mutex<String>);

impl Observer for Notices {
    fn stage(&self, _: &'static str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn notice(&self, message: &str) {
        self.0.lock().unwrap().push_str(message);
    }
}

fn check_out(study: &Study, from: &str, to: &str) {
    for name in TRACKED {
        study.write(&format!("{to}/{name}"), fs::read(study.path(from).join(name)).unwrap());
    }
}

fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

#[test]
fn a_polynomial_that_the_pilot_never_chooses_may_overflow() {
    let study = Study::new();
    study.sweep(
        "replicates = 100\nestimators = { name = 'hybrid', degree = 32 }\n\
         patterns = ['ties', { kind = 'constant', theta = 0.5 }]\ngrid = { d = 2, epsilon = 1, n = [1e6, 1e14] }",
        "r",
    );
    // So far from a tie the rule is linear, and its variance falls as 1/n. The two fits split their people alike.
    let rows = study.summary("r");
    assert_close(rows[3].predicted_mse.unwrap(), rows[1].predicted_mse.unwrap() / 1e8, 0.05);
    assert_close(rows[3].predicted_squared_error_sd.unwrap(), 2f64.sqrt() * rows[3].predicted_mse.unwrap(), 0.01);
    study.ok("report r");
}

#[test]
fn shards_that_fail_together_leave_finished_results_standing() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    check_out(&study, "r", "clone");
    study.write("bad.toml", GOOD.replace("'plug-in'", WILD));
    let before = study.summary("r");
    for folder in ["r", "clone"] {
        study.run(&format!("sweep bad.toml --out {folder} --shard 0/1")).assert_refused(&["too large"]);
        assert_eq!(study.ok(&format!("status {folder}")).out.lines().count(), 3, "no shard is mentioned");
        for _ in 0..5 {
            let mut shard = study.command(&format!("sweep bad.toml --out {folder} --shard 0/1"));
            let shards = [(); 6].map(|()| shard.stderr(Stdio::null()).spawn().unwrap());
            assert_eq!(shards.map(|mut shard| shard.wait().unwrap().code()), [Some(2); 6]);
            assert_eq!(study.summary(folder), before);
        }
        // A shard with none of the impossible work succeeds, and the finishing job fails.
        study.ok(&format!("sweep bad.toml --out {folder} --shard 0/100000"));
        study.run(&format!("sweep bad.toml --out {folder}")).assert_refused(&["too large"]);
        assert_eq!(study.summary(folder), before);
    }
    // An edit of the folder's own file is the user's work, and is not taken back.
    study.run("sweep bad.toml --out r").assert_refused(&[]);
    study.write("r/experiment.toml", study.read("bad.toml"));
    study.run("sweep r/experiment.toml --out r").assert_refused(&["too large"]);
    assert_eq!(study.read("r/experiment.toml"), study.read("bad.toml"));
}

#[test]
fn every_flipped_bit_of_the_marker_is_named_and_repaired() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    let experiment = Experiment::open(&study.path("a.toml")).unwrap();
    let sound = study.read("r/store/format.json");
    for has_plan in [true, false] {
        for bit in 0..8 * sound.len() {
            study.write("r/store/format.json", flipped(sound.as_bytes(), bit));
            if !has_plan {
                fs::remove_file(study.path("r/store/plan")).unwrap();
            }
            assert!(Results::are_finished(&study.path("r")).unwrap(), "bit {bit}");
            let notices = Notices::default();
            Sweep::new(&experiment, &study.path("r"), None).run(&notices).unwrap();
            assert!(notices.0.into_inner().unwrap().contains("format.json"), "bit {bit}");
            assert_eq!(study.read("r/store/format.json"), sound);
        }
    }
    for newer in [r#"{"format": 99}"#, r#"{"format":3,"name":"s","layout":1}"#] {
        study.write("r/store/format.json", newer);
        let before = study.snapshot("r");
        study.run("sweep a.toml --out r").assert_refused(&["newer"]);
        assert!(study.snapshot("r") == before);
    }
}

#[test]
fn a_lost_journal_blames_its_own_shard() {
    let study = Study::new();
    study.write(
        "a.toml",
        "replicates = 20000\nestimators = ['minimax', 'plug-in']\n\
         patterns = ['ties', { kind = 'constant', sigmas = 1 }]\ngrid = { d = [4, 16], epsilon = 1, n = [1e4, 1e6] }",
    );
    // The second round adds no journal.
    for shard in (0..4).chain(0..4) {
        study.ok(&format!("sweep a.toml --out r --shard {shard}/4"));
    }
    let mut journals = files_in(&study.path("r/store"));
    journals.retain(|path| path.extension().is_some_and(|ending| ending == "journal"));
    assert_eq!(journals.len(), 4);
    for (shard, journal) in journals.iter().enumerate() {
        fs::rename(journal, study.path("lost")).unwrap();
        assert_eq!(study.ok("status r --array").out, format!("{shard}\n"));
        fs::rename(study.path("lost"), journal).unwrap();
    }
}

#[test]
fn a_summary_shows_its_damage_without_a_store() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    check_out(&study, "r", "clone");
    let sound = fs::read(study.path("r/summary.parquet")).unwrap();
    for byte in (0..sound.len()).step_by(97) {
        study.write("clone/summary.parquet", flipped(&sound, 8 * byte + byte % 8));
        let outcome = study.run("table clone");
        assert!(outcome.status == 2 || outcome.messages.contains("not as a sweep wrote it"), "byte {byte}");
    }
}

/// Makes a summary look as if another commit had written it, by the rule in `docs/results.md`.
fn change_commit(path: &Path) {
    let (footer, mut bytes) = (Footer::read(path).unwrap(), fs::read(path).unwrap());
    let [commit, checksum] = ["commit", "checksum"].map(|key| {
        let value = footer.get(key).unwrap().as_bytes();
        bytes.windows(value.len()).rposition(|window| window == value).unwrap()
    });
    bytes[commit] = b'x';
    bytes[checksum..][..16].fill(b'0');
    let digits = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes));
    bytes[checksum..][..16].copy_from_slice(digits.as_bytes());
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_sweep_keeps_a_summary_that_says_the_same() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    check_out(&study, "r", "clone");
    change_commit(&study.path("clone/summary.parquet"));
    let shipped = fs::read(study.path("clone/summary.parquet")).unwrap();
    assert!(!study.sweep(GOOD, "clone").messages.contains("note:"));
    assert!(fs::read(study.path("clone/summary.parquet")).unwrap() == shipped);
    study.assert_same_results("clone", "r");

    check_out(&study, "r", "clone");
    let status = study.ok("status clone");
    assert!(status.out.starts_with("finished") && status.messages.is_empty());
}

#[test]
fn a_summary_that_git_brings_is_finished() {
    let study = Study::new();
    study.sweep(GOOD, "committed");
    study.sweep(&GOOD.replace("50", "70"), "r");
    check_out(&study, "committed", "r");
    assert_eq!(study.summary("r"), study.summary("committed"));
    let status = study.ok("status r");
    assert!(status.out.starts_with("finished") && status.out.contains("100 of 100"), "{}", status.out);
    assert!(status.messages.contains("replicates/"));
    study.sweep(GOOD, "r");
    study.assert_same_results("r", "committed");
    assert_eq!(study.ok("status r").messages, "");
}

#[test]
fn a_released_summary_opens_over_a_newer_store() {
    let study = Study::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"), &study.path(""));
    let released = study.summary("results");
    study.ok("sweep small.toml --out r");
    check_out(&study, "results", "r");
    assert_eq!(study.summary("r"), released);
}

#[test]
fn an_edit_removes_what_was_drawn_and_nothing_else() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    study.ok("figures r --format svg");
    study.ok("report r");
    study.write("r/figures/mine.svg", "mine");
    let drawn = study.snapshot("r/figures");
    fs::remove_file(study.path("r/summary.parquet")).unwrap();
    study.sweep(GOOD, "r");
    study.write("bad.toml", GOOD.replace("'plug-in'", WILD));
    study.run("sweep bad.toml --out r").assert_refused(&[]);
    assert!(drawn.len() > 1 && study.snapshot("r/figures") == drawn && study.path("r/report.html").exists());

    assert!(study.sweep(&GOOD.replace("50", "60"), "r").messages.contains("report.html was drawn"));
    assert_eq!(files_in(&study.path("r/figures")), [study.path("r/figures/mine.svg")]);
    assert!(!study.path("r/report.html").exists());
    study.write("r/report.html", "mine");
    study.sweep(GOOD, "r");
    assert_eq!(study.read("r/report.html"), "mine");
}
