//! Each report counts once, and none is left behind.

use std::io::Write;
use std::process::{Command, Stdio};

use rand::{RngExt, SeedableRng};

use crate::trial::{HEADER, PROTOCOL, ROWS};
use crate::{Study, files_in, number};

/// Two sites' reports, in `a.csv` and `b.csv`.
pub(crate) fn sites(protocol: &str, copies: usize) -> Study {
    let study = Study::new();
    study.write("p.toml", protocol);
    study.write("t.csv", format!("{HEADER}{}", ROWS.repeat(copies)));
    study.ok("privatize p.toml t.csv --out a.csv");
    study.ok("privatize p.toml t.csv --out b.csv");
    study
}

pub(crate) fn without_ids(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect()
}

pub(crate) fn reordered(text: &str, reorder: fn(&mut [&str])) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    reorder(&mut lines[1..]);
    lines.join("\n")
}

#[test]
fn a_report_that_is_given_twice_counts_once() {
    // More reports than are held in memory.
    let study = sites(PROTOCOL, 20_000);
    let estimate = |files: &str| study.ok(&format!("estimate p.toml {files} --json")).json().remove(0);
    let (a, b, clean) = (study.read("a.csv"), study.read("b.csv"), estimate("a.csv b.csv"));
    study.write("pooled.csv", format!("{a}{b}"));
    study.write("saved.csv", reordered(&a.to_uppercase(), |lines| lines.sort()));
    study.write("old-and-new.csv", without_ids(&a) + &b);
    for (files, repeats) in [
        ("pooled.csv", 0),
        ("a.csv b.csv pooled.csv", 320_000),
        ("saved.csv b.csv a.csv ./a.csv", 320_000),
        ("old-and-new.csv b.csv", 160_000),
    ] {
        let result = estimate(files);
        assert!(result["n"] == 320_000 && result["repeats"] == repeats, "{files}: {result}");
        assert_eq!(result["raw_estimate"], clean["raw_estimate"], "{files}");
    }
    assert_eq!(estimate("a.csv pooled.csv --estimator cross-fit")["n"], 320_000);
    assert!(study.ok("estimate p.toml a.csv a.csv").out.contains("160,000 further reports were given twice"));

    let numbered = |text: &str| {
        without_ids(text)
            .lines()
            .zip(0..)
            .map(|(line, id)| format!("{line},{id}\n"))
            .collect::<String>()
            .replacen(",0", ",id", 1)
    };
    study.write("c.csv", numbered(&a));
    study.write("d.csv", numbered(&b));
    study.run("estimate p.toml c.csv d.csv").assert_refused(&["same `id`"]);
}

#[test]
fn copies_without_ids_are_refused() {
    for channel in ["hadamard", "signs"] {
        let study = sites(&format!("channel = '{channel}'\n{PROTOCOL}"), 500);
        let [a, b] = ["a.csv", "b.csv"].map(|name| without_ids(&study.read(name)));
        study.write("old-a.csv", &a);
        study.write("old-b.csv", &b);
        study.write("pooled.csv", format!("{b}{a}"));
        study.write("earlier.csv", a.lines().take(300).collect::<Vec<_>>().join("\n"));
        study.write("sorted-a.csv", reordered(&a, |lines| lines.sort()));
        study.write("sorted-b.csv", reordered(&b, |lines| lines.sort()));
        for again in ["./old-a.csv", "a.csv", "pooled.csv", "earlier.csv", "sorted-a.csv"] {
            study.run(&format!("estimate p.toml old-a.csv {again}")).assert_refused(&["given twice", again]);
        }
        for files in ["old-a.csv old-b.csv", "sorted-a.csv sorted-b.csv", "old-a.csv b.csv", "pooled.csv"] {
            assert_eq!(study.ok(&format!("estimate p.toml {files} --json")).json()[0]["n"], 8000);
        }
    }
}

/// At ε = 8 these sites often send the very same reports. A false alarm has a chance below 10⁻⁶.
#[test]
fn small_sites_at_a_large_budget_are_not_taken_for_copies() {
    let study = sites(&PROTOCOL.replace("epsilon = 4", "epsilon = 8"), 1);
    let fingerprint = study.ok("protocol p.toml --json").json()[0]["fingerprint"].as_str().unwrap().to_string();
    let (mut generator, mut names) = (rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1), String::new());
    for site in 0..200 {
        let reports = (0..60).map(|_| format!("baseline,{},{fingerprint}\n", u8::from(generator.random_bool(0.03))));
        study.write(&format!("s{site}.csv"), format!("block,message,protocol\n{}", reports.collect::<String>()));
        names += &format!(" s{site}.csv");
    }
    assert_eq!(number(&study.ok(&format!("estimate p.toml {names} --json")).json()[0], "n"), 12_000.0);
}

#[test]
fn a_best_rule_below_the_coin_is_explained() {
    let study = sites(PROTOCOL, 1);
    let fingerprint = study.ok("protocol p.toml --json").json()[0]["fingerprint"].as_str().unwrap().to_string();
    // Every column sums to 0, where the rule is below 0.
    let reports =
        ["baseline,0", "baseline,1", "vector,0", "vector,1"].map(|report| format!("{report},{fingerprint}\n"));
    study.write("r.csv", format!("block,message,protocol\n{}", reports.concat().repeat(2000)));
    let result = &study.ok("estimate p.toml r.csv --json").json()[0];
    assert!(number(result, "estimate") < number(result, "baseline") && result["below_baseline"] == true);
    assert!(study.ok("estimate p.toml r.csv").out.contains("worse than the coin's"));
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_is_left_whatever_ends_privatize() {
    let study = sites(PROTOCOL, 50_000);
    let before = files_in(&study.path(""));
    for signal in ["-HUP", "-KILL", "-TERM"] {
        let mut child = study
            .command("privatize p.toml /dev/stdin --out r.csv")
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // A pipe holds little, so by the end of this the output has been started and reports wait on the disk.
        child.stdin.as_mut().unwrap().write_all(study.read("t.csv").as_bytes()).unwrap();
        assert_eq!(files_in(&study.path("")), before);
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill {signal} {0}; sleep 0.1; kill -KILL {0}", child.id()))
            .output()
            .unwrap();
        assert!(!child.wait().unwrap().success());
        assert_eq!(files_in(&study.path("")), before);
    }
    let limited =
        ["-c", "ulimit -c 0 -f 2000; exec \"$0\" privatize p.toml t.csv --out r.csv", env!("CARGO_BIN_EXE_welfare")];
    assert!(!Command::new("bash").args(limited).current_dir(study.path("")).output().unwrap().status.success());
    assert_eq!(files_in(&study.path("")), before);
}
