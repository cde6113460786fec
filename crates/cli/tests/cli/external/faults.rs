//! A program that misbehaves is named, costs no finished work, and is not left running.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use super::{PLUG_IN, SHARE, experiment, mine};
use crate::Study;

/// The program misbehaves only where d is 7.
fn text(d: &str) -> String {
    experiment(50, &[PLUG_IN, &mine("wald", SHARE)], &format!("{{ d = {d}, epsilon = 1, n = 1e7 }}"))
        .replace(", { kind = 'ramp', sigmas = 2 }", "")
}

fn last_cell(study: &Study, folder: &str) -> String {
    study.summary(folder).into_iter().find(|row| row.d == 7).unwrap().cell
}

#[track_caller]
fn assert_fault_is_reported(fault: &str) {
    let study = Study::new();
    study.sweep(&text("[3, 7]"), "clean");
    study.sweep(&text("3"), "r");
    let published = || (study.summary("r"), study.snapshot("r/replicates"));
    let before = published();

    study.write("fault", fault);
    study.write("a.toml", text("[3, 7]"));
    let cell = last_cell(&study, "clean");
    let outcome = study.run("sweep a.toml --out r --threads 1");
    outcome.assert_refused(&["mine", &cell, "chatter 499.", "my last words"]);
    assert!(!outcome.messages.contains("chatter 0."), "{fault}: {}", outcome.messages);
    let replay = study.run(&format!("replay a.toml --cell {cell} --estimator mine --replicate 0"));
    replay.assert_refused(&["mine", &cell, "my last words"]);
    assert!(published() == before, "{fault} changed the earlier results");

    fs::remove_file(study.path("fault")).unwrap();
    let messages = study.ok("sweep a.toml --out r").messages;
    // The earlier cell's 100 are reused, and any of the new cell's that were finished before the fault showed.
    let kept = [100, 150, 200].iter().any(|count| messages.contains(&format!(" {count} reused")));
    assert!(kept, "{fault}: {messages}");
    study.assert_same_results("r", "clean");
}

#[test]
fn a_crash_is_reported() {
    ["crash", "crash-unread", "quit"].into_iter().for_each(assert_fault_is_reported);
}

#[test]
fn printing_to_the_output_is_reported() {
    ["print-before", "print-24-bytes", "print-after", "print-late"].into_iter().for_each(assert_fault_is_reported);
}

#[test]
fn a_short_answer_is_reported() {
    ["short-exit", "short"].into_iter().for_each(assert_fault_is_reported);
}

#[test]
fn numbers_that_are_no_answer_are_reported() {
    ["infinite", "nan", "crossed", "one-end", "some-intervals"].into_iter().for_each(assert_fault_is_reported);
}

#[test]
fn a_missing_program_or_script_is_reported() {
    let study = Study::new();
    study.sweep(&text("7"), "r");
    let before = study.summary("r");
    for command in ["['./absent']", "['sh', 'absent']"] {
        study.write("a.toml", text("7").replace(&format!("{:?}", [super::PROGRAM.to_str().unwrap(), "wald"]), command));
        study.run("sweep a.toml --out r").assert_refused(&["mine", "absent", &before[0].cell]);
        assert_eq!(study.summary("r"), before);
    }
}

#[test]
fn a_bad_entry_is_refused() {
    let study = Study::new();
    for (entry, word) in [
        ("name = 'external'", "command"),
        ("name = 'external', command = []", "command"),
        ("name = 'external', command = ['sh'], degree = 4", "degree"),
        ("name = 'external', command = ['sh'], baseline-share = 0.5, pilot-share = 0.5", "share"),
        ("name = 'minimax', command = ['sh']", "command"),
    ] {
        study.write("a.toml", experiment(5, &[&format!("{{ {entry} }}")], super::GRID));
        study.run("sweep a.toml --out r").assert_refused(&[word]);
    }
    study.write("a.toml", text("16_777_217"));
    study.run("sweep a.toml --out r").assert_refused(&["2^24"]);
}

/// The deadline only keeps a failure from hanging the tests.
#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process that has ended may stay listed, in state Z, until something reaps it.
#[cfg(target_os = "linux")]
fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
#[cfg(target_os = "linux")]
fn silence_is_shown_and_a_signal_leaves_no_process_behind() {
    let study = Study::new();
    study.sweep(&text("[3, 7]"), "clean");
    study.write("fault", "hang");
    let log = File::create(study.path("log")).unwrap();
    let mut sweep = study.command("sweep a.toml --out r --threads 2").stderr(log).spawn().unwrap();
    wait_until(|| study.read("log").contains("mine"));
    let family = study.read("hanging");
    assert_eq!(family.split_whitespace().filter(|id| is_running(id)).count(), 2);

    assert!(Command::new("sh").arg("-c").arg(format!("kill -INT {}", sweep.id())).status().unwrap().success());
    assert_eq!(sweep.wait().unwrap().code(), Some(130));
    let started = study.read("starts");
    wait_until(|| !family.split_whitespace().chain(started.lines()).any(is_running));

    fs::remove_file(study.path("fault")).unwrap();
    assert!(!study.ok("sweep a.toml --out r").messages.contains(" 0 reused"));
    study.assert_same_results("r", "clean");
}
