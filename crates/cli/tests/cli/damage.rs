//! Damaged files are named and made good. Folders that are not ours are left alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Outcome, SMALL, Study, copy_folder, files_in};

fn rewrite(path: &Path, change: fn(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn flip_the_middle(bytes: &mut [u8]) {
    let middle = bytes.len() / 2;
    bytes[middle] ^= 4;
}

#[test]
fn a_missing_truncated_corrupted_or_duplicated_piece_is_named_and_made_good() {
    let study = Study::new();
    study.sweep(SMALL, "clean");
    let harms: [fn(&Path) -> PathBuf; 5] = [
        |path| fs::remove_file(path).map(|()| path.into()).unwrap(),
        |path| (rewrite(path, |bytes| bytes.truncate(bytes.len() - 900)), path.into()).1,
        |path| (rewrite(path, |bytes| flip_the_middle(bytes)), path.into()).1,
        |path| (rewrite(path, |bytes| bytes[3] ^= 1), path.into()).1,
        |path| {
            let copy = path.with_file_name(format!("z copy.{}", path.extension().unwrap().display()));
            fs::copy(path, &copy).map(|_| copy).unwrap()
        },
    ];
    for (kind, piece) in [".journal", "replicates/", "summary"].into_iter().enumerate() {
        for (number, harm) in harms.iter().enumerate().take(if piece == "summary" { 4 } else { 5 }) {
            let folder = format!("r{kind}{number}");
            copy_folder(&study.path("clean"), &study.path(&folder));
            let harmed = harm(
                files_in(&study.path(&folder)).iter().find(|path| path.to_str().unwrap().contains(piece)).unwrap(),
            );
            let messages = study.ok(&format!("sweep a.toml --out {folder}")).messages;
            assert!(messages.contains(harmed.file_name().unwrap().to_str().unwrap()), "{folder}: {messages}");
            study.assert_same_results(&folder, "clean");
            assert!(!study.ok(&format!("sweep a.toml --out {folder}")).messages.contains("note:"), "{folder}");
        }
    }
}

#[test]
fn a_damaged_summary_is_an_error_or_a_warning_and_never_a_panic() {
    let study = Study::new();
    study.sweep(SMALL, "r");
    let sound = fs::read(study.path("r/summary.parquet")).unwrap();
    let key = sound.windows(5).rposition(|bytes| bytes == b"\x04plan").unwrap() + 1;
    for place in (0..sound.len()).step_by(sound.len() / 150).chain([key]) {
        let mut bytes = sound.clone();
        bytes[place] ^= 0x5a;
        study.write("r/summary.parquet", bytes);
        let outcome = study.run("table r");
        // Damage that hides all the metadata makes it look like another program's file.
        assert!(
            outcome.status == 2 || outcome.messages.contains("not as a sweep wrote it"),
            "{place}: {}",
            outcome.messages
        );
    }
}

#[test]
fn an_unfinished_folder_outlives_its_marker() {
    let study = Study::new();
    study.write("a.toml", SMALL);
    study.ok("sweep a.toml --out r --shard 0/2");
    study.write("r/store/format.json", "");
    assert!(!study.ok("sweep a.toml --out r").messages.contains(" 0 reused"));
    rewrite(&files_in(&study.path("r/replicates"))[0], |bytes| bytes.truncate(9));
    assert!(study.ok("status r").out.starts_with("unfinished"));
}

#[test]
fn a_full_disk_is_an_error_and_a_later_run_completes() {
    let study = Study::new();
    study.sweep(&SMALL.replace("replicates = 100", "replicates = 2000"), "clean");
    // A limit on the size of files fails a write part of the way, as a full disk does.
    for (blocks, place) in [(100, "journal"), (1500, "replicates")] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" sweep a.toml --out r");
        let mut shell = Command::new("sh");
        Outcome::of(shell.current_dir(study.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_welfare")]))
            .assert_refused(&[place, "too large"]);
        assert_eq!(study.run("check r").status, 1);
    }
    study.ok("sweep a.toml --out r");
    study.assert_same_results("r", "clean");
}

#[test]
fn a_folder_that_is_not_this_experiments_is_refused_untouched() {
    let study = Study::new();
    study.sweep(&format!("name = 'other'\n{SMALL}"), "other");
    for name in ["experiment.toml", "summary.parquet"] {
        study.write(&format!("shipped/{name}"), fs::read(study.path("other").join(name)).unwrap());
    }
    study.sweep(SMALL, "newer");
    copy_folder(&study.path("newer"), &study.path("mixed"));
    study.write("mixed/replicates/mine.parquet", "x");
    study.write("newer/store/format.json", r#"{"format": 3}"#);
    study.write("notes/thesis.tex", "x");
    study.write("shop/store/prices.csv", "x");
    let causes = [
        ("other", "another experiment"),
        ("shipped", "another experiment"),
        ("newer", "format 3"),
        ("mixed", "mine.parquet"),
        ("notes", "thesis.tex"),
        ("shop", "prices.csv"),
    ];
    for (folder, cause) in causes {
        let before = study.snapshot(folder);
        study.run(&format!("sweep a.toml --out {folder}")).assert_refused(&[cause]);
        assert!(before == study.snapshot(folder), "{folder}");
    }
    study.run("check newer").assert_refused(&["format 3"]);
    study.sweep(&format!("name = 'other'\n{SMALL}"), "shipped");
    study.assert_same_results("shipped", "other");
}
