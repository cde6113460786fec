//! An output replaces an earlier one of its kind, and no other file.

use std::fs;
use std::process::Command;

use crate::{Outcome, Study};

const TINY: &str = "replicates = 20\nestimators = 'plug-in'\ngrid = { d = 4, epsilon = 1, n = 1e5 }";

#[test]
fn reports_and_draws_replace_only_their_own_kind() {
    let study = Study::new();
    study.sweep(TINY, "r");
    for _ in 0..2 {
        study.ok("report r --out page.html");
        study.ok("draws a.toml --out draws.parquet");
    }
    study.write("trial.parquet", "arm,outcome\n1,0\n");
    study.write("r/report.html", "<title>My notes</title>");
    let before = study.snapshot("");
    let part = crate::files_in(&study.path("r/replicates")).remove(0);
    for path in ["trial.parquet", "r/summary.parquet", part.to_str().unwrap()] {
        study.run(&format!("report r --out {path}")).assert_refused(&[path, "not a report"]);
        study.run(&format!("draws a.toml --out {path}")).assert_refused(&[path, "not a table of draws"]);
    }
    study.run("report r --out draws.parquet").assert_refused(&["not a report"]);
    study.run("report r").assert_refused(&["report.html", "not a report"]);
    assert!(before == study.snapshot(""));
}

/// A PNG file without the chunks that lie between its header and its pixels, as version 0.1.0 wrote it.
fn bare(png: &[u8]) -> Vec<u8> {
    let pixels = png.windows(4).position(|name| name == b"IDAT").unwrap() - 4;
    [&png[..33], &png[pixels..]].concat()
}

#[test]
fn figures_replace_and_remove_only_figures() {
    let study = Study::new();
    study.sweep(TINY, "r");
    for ending in ["svg", "pdf", "png"] {
        let command = format!("figures r --out {ending} --format {ending}");
        study.ok(&command);
        study.write(&format!("{ending}/elbow.{ending}"), "mine");
        fs::copy(study.path(&format!("{ending}/kink.{ending}")), study.path(&format!("{ending}/collapse.{ending}")))
            .unwrap();
        assert!(study.ok(&command).messages.contains(&format!("removed {ending}/collapse")));
        assert_eq!(study.read(&format!("{ending}/elbow.{ending}")), "mine");

        study.write(&format!("{ending}-mine/kink.{ending}"), "mine");
        study.run(&format!("figures r --out {ending}-mine --format svg,pdf,png")).assert_refused(&["not a figure"]);
        assert_eq!(study.snapshot(&format!("{ending}-mine")).into_values().collect::<Vec<_>>(), [b"mine"]);
    }

    let png = fs::read(study.path("png/kink.png")).unwrap();
    // 300 dots an inch are 11,811 a metre.
    assert!(png.windows(13).any(|chunk| chunk == b"pHYs\0\0\x2e\x23\0\0\x2e\x23\x01"));
    study.write("png/kink.png", bare(&png));
    study.run("figures r --out png --format png").assert_refused(&["kink.png"]);
    study.write("svg/kink.png", "mine");
    study.run("figures r --out svg --format png").assert_refused(&["kink.png"]);
    study.write("svg/kink.png", bare(&png));
    study.ok("figures r --out svg --format png");

    study.write("r/figures/kink.svg", "anything");
    study.ok("figures r");
    assert_eq!(study.read("r/figures/kink.svg"), study.read("svg/kink.svg"));
}

#[test]
fn a_file_size_limit_is_a_write_error() {
    let study = Study::new();
    study.sweep(TINY, "r");
    let before = study.snapshot("");
    let mut limited = Command::new("sh");
    limited.current_dir(study.path("")).args([
        "-c",
        "ulimit -f 1; exec \"$0\" report r",
        env!("CARGO_BIN_EXE_welfare"),
    ]);
    Outcome::of(&mut limited).assert_refused(&["report.html", "too large"]);
    assert!(before == study.snapshot(""));
}
