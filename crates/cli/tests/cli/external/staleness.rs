//! No row is left over from, or mixed with, an earlier form of a program.

use super::{PLUG_IN, SHARE, experiment, mine, race};
use crate::{Study, copy_folder};

/// Part of the note that a program's answers have changed.
const ANNOUNCED: &str = "answers a stored batch differently";

/// Redone work has a new key, which shows in the names of its files and not in their rows.
#[track_caller]
fn assert_same_rows(study: &Study, ours: &str, theirs: &str) {
    assert_eq!(study.summary(ours), study.summary(theirs));
    assert!(study.replicates(ours) == study.replicates(theirs), "the replicates differ");
}

#[test]
fn an_unchanged_program_is_asked_for_one_batch_and_its_work_is_reused() {
    let study = Study::new();
    study.sweep(&race(100, "wald"), "r");
    study.take_log("batches");
    let again = study.ok("sweep a.toml --out r").messages;
    assert!(again.contains(" 0 replicates drawn") && !again.contains(ANNOUNCED), "{again}");
    assert_eq!(study.take_log("batches").len(), 1);
}

#[test]
fn an_edited_file_or_a_new_version_is_new_work() {
    let (study, text) = (Study::new(), race(100, "wald named"));
    study.write("named", "0");
    study.sweep(&text, "r");
    // The same number in other bytes, so that only the key can tell.
    study.write("named", "0.0");
    assert!(study.sweep(&text, "r").messages.contains(" 400 replicates drawn and 400 reused"));
    let versioned = text.replace("label = 'mine'", "label = 'mine', version = '2'");
    assert!(study.sweep(&versioned, "r").messages.contains(" 400 replicates drawn and 400 reused"));
    assert!(study.sweep(&text.replace("'mine'", "'renamed'"), "r").messages.contains(" 0 replicates drawn"));

    study.write("named", "0.01");
    study.sweep(&text, "r");
    study.sweep(&text, "fresh");
    assert_same_rows(&study, "r", "fresh");
}

#[test]
fn a_change_that_no_named_file_shows_is_announced_and_redone() {
    let study = Study::new();
    study.sweep(&race(100, "wald"), "r");
    for (step, (shift, count)) in [("0.01", 100), ("0.02", 900), ("0", 900)].into_iter().enumerate() {
        study.write("shift", shift);
        let messages = study.sweep(&race(count, "wald"), "r").messages;
        assert!(messages.contains(ANNOUNCED) && messages.contains("mine"), "{shift}: {messages}");
        study.ok(&format!("sweep a.toml --out fresh{step}"));
        assert_same_rows(&study, "r", &format!("fresh{step}"));
        let again = study.ok("sweep a.toml --out r").messages;
        assert!(again.contains(" 0 replicates drawn") && !again.contains(ANNOUNCED), "{shift}: {again}");
        assert!(study.ok("status r").out.starts_with("finished"));
    }
}

#[test]
fn a_change_is_found_when_the_grid_has_changed_too() {
    let study = Study::new();
    let text = |d: &str| experiment(50, &[&mine("wald", SHARE)], &format!("{{ d = {d}, epsilon = 1, n = 1e7 }}"));
    study.sweep(&text("3"), "r");
    study.write("shift", "0.01");
    study.sweep(&text("4"), "r");
    study.sweep(&text("[3, 4]"), "r");
    study.ok("sweep a.toml --out fresh");
    assert_same_rows(&study, "r", "fresh");
}

#[test]
fn one_stale_shard_is_found_among_fresh_ones() {
    let grid = "{ d = [500, 600, 700], epsilon = 1, n = 9e7 }";
    for (stale, apart) in (0..3).flat_map(|stale| [(stale, true), (stale, false)]) {
        let study = Study::new();
        study.write("a.toml", experiment(1500, &[PLUG_IN, &mine("wald", SHARE)], grid));
        study.ok("sweep a.toml --out fresh");
        let mut messages = String::new();
        for shard in 0..3 {
            study.write("shift", if shard == stale { "0.01" } else { "0" });
            let folder = if apart { format!("apart{shard}") } else { "r".into() };
            messages += &study.ok(&format!("sweep a.toml --out {folder} --shard {shard}/3")).messages;
            if apart {
                copy_folder(&study.path(&folder), &study.path("r"));
            }
        }
        study.write("shift", "0");
        messages += &study.ok("sweep a.toml --out r").messages;
        assert!(messages.contains(ANNOUNCED) && messages.contains("mine"), "{stale}, {apart}: {messages}");
        assert_same_rows(&study, "r", "fresh");
    }
}
