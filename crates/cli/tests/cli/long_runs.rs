//! However the work is split, stopped or edited, the rows are those of one clean run.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};

use crate::{SMALL, Study, copy_folder, files_in};

/// Seconds of work, with one cell of several parts and one of many rows.
const LONG: &str = "estimators = 'plug-in'\npatterns = { kind = 'constant', sigmas = 1 }\n\
                    grid = [{ d = 2_500_000, epsilon = 1, n = 1e14, replicates = 200 }, { d = 5, epsilon = 1, n = 1e4, replicates = 600_000 }]";

#[test]
fn threads_instruction_sets_and_shards_give_identical_files() {
    let (study, text) = (
        Study::new(),
        format!(
            "{}\n[[grid]]\nd = 1_200_000\nepsilon = 1\nn = 1e14\nreplicates = 9",
            SMALL.replace("[grid]", "[[grid]]")
        ),
    );
    study.write("a.toml", text.replace("replicates = 100", "replicates = { precision = 0.01, min = 300, max = 5000 }"));
    study.ok("sweep a.toml --out one --threads 1 --instruction-set portable");
    study.ok("sweep a.toml --out five --threads 5 --instruction-set avx2");
    for (done, shard) in [4, 0, 6, 2, 5, 1, 3].into_iter().enumerate() {
        study.ok(&format!("sweep a.toml --out shared --shard {shard}/7"));
        study.ok(&format!("sweep a.toml --out apart{shard} --shard {shard}/7"));
        copy_folder(&study.path(&format!("apart{shard}")), &study.path("merged"));
        if done == 2 {
            assert_eq!(study.ok("status merged --array").out, "1-3,5\n");
        }
        assert_eq!(study.run("check shared").status, 1);
    }
    assert!(study.ok("status shared").out.contains("missing shards: none"));
    for folder in ["shared", "merged"] {
        assert!(study.ok(&format!("sweep a.toml --out {folder}")).messages.contains("0 fits made, 0 replicates drawn"));
    }
    for folder in ["five", "shared", "merged"] {
        study.assert_same_results(folder, "one");
        assert!(
            study.snapshot(folder)[std::path::Path::new("summary.parquet")]
                == study.snapshot("one")[std::path::Path::new("summary.parquet")]
        );
    }
}

#[test]
fn fifty_kills_change_nothing() {
    let (study, start) = (Study::new(), Instant::now());
    study.sweep(LONG, "clean");
    let (whole, mut generator, mut unfinished) =
        (start.elapsed(), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1), 0);
    for _ in 0..50 {
        let mut child =
            study.command("sweep a.toml --out killed").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(0.08 * generator.random::<f64>()));
        child.kill().unwrap();
        child.wait().unwrap();
        if study.path("killed/summary.parquet").exists() {
            study.assert_same_results("killed", "clean");
        } else if study.path("killed/experiment.toml").exists() {
            unfinished += 1;
            let refusal = study.run("check killed");
            assert!(refusal.status == 1 && refusal.messages.contains("unfinished"));
            assert!(study.ok("status killed").out.starts_with("unfinished"));
        }
    }
    assert!(unfinished > 0);
    study.ok("sweep a.toml --out killed");
    study.assert_same_results("killed", "clean");
}

#[test]
fn a_signal_keeps_the_work_and_says_how_to_go_on() {
    for signal in ["-INT", "-TERM"] {
        let study = Study::new();
        study.write(
            "a.toml",
            "replicates = 1e8\nestimators = 'plug-in'\npatterns = 'ties'\ngrid = { d = 9999, epsilon = 1, n = 1e9 }",
        );
        // As under `nohup`, a hang-up is ignored.
        let start = ["-c", "trap '' HUP; exec \"$0\" sweep a.toml --out r", env!("CARGO_BIN_EXE_welfare")];
        let mut child =
            Command::new("sh").args(start).current_dir(study.path("")).stderr(Stdio::piped()).spawn().unwrap();
        while !files_in(&study.path("r/store")).iter().any(|path| path.metadata().is_ok_and(|file| file.len() > 20_000))
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let id = child.id();
        let send = |signal| {
            assert!(
                Command::new("sh").arg("-c").arg(format!("kill {signal} {id}; sleep 0.1")).status().unwrap().success()
            )
        };
        send("-HUP");
        assert!(child.try_wait().unwrap().is_none());
        send(signal);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert!(String::from_utf8_lossy(&output.stderr).contains("run the same command again"));
        assert!(!study.ok("status r").out.contains("replicates: 0 of"));
    }
}

#[test]
fn more_or_fewer_replicates_equal_a_fresh_run() {
    let study = Study::new();
    study.sweep(SMALL, "r");
    for (count, work) in [
        (250, "0 fits made, 3,600 replicates drawn and 2,400 reused"),
        (40, " 0 replicates drawn"),
        (250, " 0 replicates drawn"),
    ] {
        let text = SMALL.replace("replicates = 100", &format!("replicates = {count}"));
        assert!(study.sweep(&text, "r").messages.contains(work));
        study.sweep(&text, &format!("fresh{count}"));
        study.assert_same_results("r", &format!("fresh{count}"));
        assert_eq!(study.replicates("r").len(), 24 * count);
    }
}

#[test]
fn an_edit_leaves_the_other_rows_and_no_stale_one() {
    let study = Study::new();
    study.sweep(SMALL, "r");
    let rows = || study.replicates("r").into_iter().collect::<HashSet<_>>();
    let (before, summary) = (rows(), study.summary("r"));

    let reordered = SMALL.replace("[3, 700]", "[700, 3]").replace("[\"minimax\",", "[\"paper\", \"minimax\",");
    assert!(study.sweep(&reordered, "r").messages.contains("4 fits made, 800 replicates drawn"));
    assert!(rows().is_superset(&before) && summary.iter().all(|row| study.summary("r").contains(row)));

    study.sweep(&SMALL.replace("9e7", "8e7"), "r");
    assert!(rows().iter().all(|fields| fields[3] != "90000000" && fields[1] != "paper"));
    assert_eq!((rows().len(), rows().intersection(&before).count()), (2400, 1200));

    assert!(study.sweep(SMALL, "r").messages.contains(" 0 replicates drawn"));
    assert_eq!(rows(), before);
}

#[test]
fn whatever_changes_the_numbers_is_new_work() {
    let study = Study::new();
    let text = "seed = 1\nlevel = 0.9\nreplicates = 7\nestimators = { name = 'plug-in', baseline-share = 0.2 }\n\
                patterns = { kind = 'file', path = 'p.csv' }\ngrid = { epsilon = 0.1, n = 1e6 }";
    study.write("p.csv", "theta\n0.1\n0.2\n");
    study.sweep(text, "r");
    let cell = study.summary("r").remove(0).cell;
    for (old, new) in [("seed = 1", "seed = 2"), ("0.9", "0.95"), ("0.2 }", "0.3 }"), ("0.1,", "0.1000001,")] {
        assert!(study.sweep(&text.replace(old, new), "r").messages.contains(" 7 replicates drawn"), "{new}");
    }
    assert_ne!(study.summary("r")[0].cell, cell);
    study.write("p.csv", "theta\n0.1\n0.3\n");
    study.write("a.toml", text);
    study.ok("sweep a.toml --out r --shard 0/1");
    assert_eq!(study.run("check r").status, 1);
    study.sweep(text, "r");
    assert_eq!(study.summary("r")[0].truth, 0.6);
}

#[test]
fn sweeps_that_start_together_do_not_corrupt_the_folder() {
    let study = Study::new();
    study.sweep(SMALL, "clean");
    let start = |options: &str| {
        study
            .command(&format!("sweep a.toml --out r {options}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    assert!(
        ["", "--shard 0/2", "", "--shard 1/2"].map(start).into_iter().all(|mut child| child.wait().unwrap().success())
    );
    study.assert_same_results("r", "clean");
}
