//! Bad input is refused with its place and its cause, and changes nothing.

use crate::Study;

const GOOD: &str =
    "seed = 1\nreplicates = 5\nestimators = ['plug-in']\npatterns = ['ties']\n[grid]\nd = 4\nepsilon = 1\nn = 100\n";

#[test]
fn a_bad_experiment_file() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    let before = study.snapshot("r");
    let huge = format!("seed = 1\n#{}", "x".repeat(1 << 20));
    let cases: &[(&str, &str, &[&str])] = &[
        ("seed", "sede", &["line 1", "`sede`", "`seed`"]),
        ("epsilon", "epsilom", &["line 7", "`epsilon`"]),
        ("seed = 1", "seed = ", &["line 1"]),
        ("seed = 1", "seed = -1", &["line 1", "-1"]),
        ("seed = 1", "level = 1", &["line 1", "level"]),
        ("seed = 1", "target = 'value'", &["line 1", "paired-tv"]),
        ("seed = 1", "treatment-probability = 0.3", &["line 1", "bounds"]),
        ("seed = 1", "check = { rate-band = [4, 1] }", &["line 1", "rate-band"]),
        ("seed = 1", &huge, &["1 MiB"]),
        ("d = 4", "level = 0.8", &["line 6", "move it above"]),
        ("n = 100", "n = 100\n[grid]", &["line 9", "[[grid]]"]),
        ("d = 4", "d = []", &["line 6", "empty"]),
        ("d = 4", "d = 1", &["line 6", "d = 1", "2^30"]),
        ("d = 4", "d = 2.5", &["line 6", "whole"]),
        ("d = 4", "", &["line 5", "`d`"]),
        ("d = 4", "d = { from = 0, to = 8, count = 3 }", &["line 6", "logarithmic"]),
        ("epsilon = 1", "epsilon = 11", &["line 7", "11", "10"]),
        ("epsilon = 1", "epsilon = nan", &["line 7", "finite"]),
        ("n = 100", "n = 100\nt = 5", &["line 9", "both `n` and `t`"]),
        ("n = 100", "n = 9007199254740993", &["line 8", "2^53"]),
        ("n = 100", "t = { d-power = 900 }", &["line 8", "2^53"]),
        ("n = 100", "n = { from = 2, to = 9, count = 1e12 }", &["line 5", "10^6"]),
        (
            "d = 4\nepsilon = 1",
            "d = { from = 2, to = 1e9, count = 9999 }\nepsilon = { from = 0.1, to = 1, count = 999 }",
            &["line 5", "10^6"],
        ),
        ("replicates = 5", "replicates = 2e10", &["line 2", "10^10"]),
        ("replicates = 5", "replicates = { precision = 0.1, min = 9, max = 3 }", &["line 2", "min = 9"]),
        ("'plug-in'", "'plugin'", &["line 3", "plug-in"]),
        ("'plug-in'", "'plug-in', 'plug-in'", &["line 3", "label"]),
        ("'plug-in'", "'mean'", &["line 3", "ate"]),
        ("'plug-in'", "{ name = 'plug-in', degree = 4 }", &["line 3", "no `degree`"]),
        ("'plug-in'", "{ name = 'polynomial', degree = 34 }", &["line 3", "34", "32"]),
        (
            "'plug-in'",
            "{ name = 'polynomial', degree = 20, baseline-share = 0.9 }",
            &["line 3", "degree = 20", "10 of"],
        ),
        ("'plug-in'", "{ name = 'table', path = 'none.csv' }", &["line 3", "none.csv"]),
        ("'plug-in'", "{ name = 'plug-in', expect-fail = 'agreement' }", &["line 3", "coverage, rate"]),
        ("'ties'", "'tie'", &["line 4", "`ties`"]),
        ("'ties'", "'constant'", &["line 4", "size"]),
        ("'ties'", "{ kind = 'constant', theta = 0.6 }", &["line 4", "theta = 0.6", "0.5"]),
        ("'ties'", "{ kind = 'constant', theta = 0.3, baseline = 0.7 }", &["line 4", "theta = 0.3", "0.1"]),
        ("'ties'", "{ kind = 'ties', share = 0.5 }", &["line 4", "no `share`"]),
    ];
    for (old, new, words) in cases {
        study.write("a.toml", GOOD.replace(old, new));
        study.run("sweep a.toml --out r").assert_refused(&[&["a.toml"], *words].concat());
        assert!(before == study.snapshot("r"), "{new}");
    }
}

#[test]
fn a_setting_that_fails_only_when_it_is_run_leaves_the_results_standing() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    let before = study.summary("r");
    for (estimator, grid) in [
        ("'polynomial', degree = 32", "d = 4096\nepsilon = 1e-3"),
        ("'hybrid', degree = 32, radius = 0.01", "d = 4\nepsilon = 1"),
    ] {
        study.write(
            "a.toml",
            GOOD.replace("'plug-in'", &format!("{{ name = {estimator} }}")).replace("d = 4\nepsilon = 1", grid),
        );
        study.run("sweep a.toml --out r").assert_refused(&["line 3", "too large"]);
        assert_eq!((study.summary("r"), study.read("r/experiment.toml")), (before.clone(), GOOD.into()));
    }
    let grid = |precision| format!("{{ d = 4, epsilon = 1, n = 100, replicates = {{ precision = {precision} }} }}");
    study.write("a.toml", format!("grid = [{}, {}]", grid(0.1), grid(0.5)));
    study.run("sweep a.toml --out r").assert_refused(&["different `precision`"]);
}

#[test]
fn a_name_is_never_a_path() {
    let study = Study::new();
    for name in ["../up", "/tmp/absolute", "..", "a/b"] {
        study.write("a.toml", format!("name = '{name}'\n{GOOD}"));
        study.run("sweep a.toml").assert_refused(&["cannot name a folder"]);
    }
    assert_eq!(study.snapshot("").len(), 1);
}

#[test]
fn bad_arguments() {
    let study = Study::new();
    study.sweep(GOOD, "r");
    let cases = [
        ("sweep none.toml", "none.toml"),
        ("sweep a.toml --shard 3/3", "count from 0"),
        ("sweep a.toml --shard 3", "I/N"),
        ("sweep a.toml --threads 0", "threads"),
        ("sweep a.toml --out a.toml", "a.toml"),
        ("check .", "not a result folder"),
        ("figures r --format gif", "svg, pdf, png and csv"),
        ("table r --versus minimax", "the labels are plug-in"),
        ("risk --n 1 --d 4 --epsilon 1", "n = 1"),
        ("risk --n 100 --d 4 --epsilon -1", "epsilon = -1"),
        ("risk --n 100 --d 4 --epsilon 2 --estimator paper", "epsilon up to 1"),
        ("risk --n 100 --d 4 --epsilon 1 --estimator {nmae='x'}", "`name`"),
        ("plan --d 4 --epsilon 1 --rmse 0", "above 0"),
        ("plan --d 4 --epsilon 1 --length 1e-12", "2^53"),
        ("replay a.toml --cell x --estimator plug-in --replicate 0", "no cell"),
    ];
    cases.into_iter().for_each(|(arguments, word)| study.run(arguments).assert_refused(&[word]));
}
