//! `tabulate`, `privatize` and `estimate`.
//!
//! `privatize` cannot be seeded, so the statistical bounds here are six standard errors wide: each
//! raises a false alarm with a chance of about 10⁻⁹. Seeded studies of coverage are in `welfare-trial`.

use std::fs;

use crate::{Study, assert_close, number, read_table};

pub(crate) const PROTOCOL: &str = r#"
epsilon = 4
expected-participants = 40_000
treatment = { column = "arm", treated = "drug", control = "none" }
outcome = { column = "result", success = [3, 4], failure = [1, 2], skip = [9] }
stratum = [{ column = "state", levels = ["A", "B b"] }, { column = "age", cuts = [74.5] }]
"#;

/// Each stratum has equal arms. The means are (1/2, 1), (1, 0), (0, 0) and none: a welfare of 3/4.
pub(crate) const ROWS: &str =
    "A,20,none,1\nA,74.25,none,3\nA,30,drug,4\nA,40,drug,3\nA,74.5,none,4\nA,90,drug,2\nB b,50,none,2\nB b,60,drug,1\n";
pub(crate) const HEADER: &str = "state,age,arm,result\n";

fn trial(protocol: &str, copies: usize) -> Study {
    let study = Study::new();
    study.write("p.toml", protocol);
    study.write("t.csv", format!("{HEADER}A,1,drug,9\n{}", ROWS.repeat(copies)));
    study
}

#[test]
fn the_table_is_right_and_can_be_simulated() {
    let study = trial(PROTOCOL, 1);
    let outcome = study.ok("tabulate p.toml t.csv");
    assert!(outcome.messages.contains("welfare 0.75000") && outcome.messages.contains("1 for result"));
    study.write("table.csv", outcome.out);
    let expected = [["0.5", "0.5", "1"], ["0.25", "1", "0"], ["0.25", "0", "0"], ["0", "0.5", "0.5"]];
    assert_eq!(read_table(&study.path("table.csv"), &["weight", "control", "treated"]), expected);
    study.sweep(
        "bounds = 'any'\npatterns = { kind = 'file', path = 'table.csv' }\ngrid = { epsilon = 4, n = 40_000 }",
        "r",
    );
    let row = &study.summary("r")[0];
    assert_close(row.truth, 0.75, 1e-15);
    // The simulated trial is the one that the protocol runs.
    assert_eq!(
        number(&study.ok("protocol p.toml --json").json()[0], "baseline_chance"),
        row.baseline_block as f64 / 40_000.0
    );
}

#[test]
fn both_channels_and_both_formats_give_the_welfare() {
    for (channel, reports) in
        [("hadamard", "r.csv"), ("signs", "r.csv.gz"), ("hadamard", "r.parquet"), ("signs", "r.parquet")]
    {
        let study = trial(&format!("channel = '{channel}'\n{PROTOCOL}"), 40_000);
        study.ok(&format!("privatize p.toml t.csv --out {reports}"));
        let result = &study.ok(&format!("estimate p.toml {reports} --json")).json()[0];
        let reach = 7.0 * number(result, "worst_mse").sqrt();
        assert!(reach < 0.03 && result["n"] == 320_000 && result["interval"] == "certified");
        for (key, truth) in [("estimate", 0.75), ("baseline", 0.5), ("gain", 0.25)] {
            assert!((number(result, key) - truth).abs() < reach, "{result}");
        }
    }
}

#[test]
fn a_report_tells_nothing_of_its_row_by_its_place_or_its_block() {
    let study = trial(&PROTOCOL.replace("epsilon = 4", "epsilon = 10"), 0);
    study.write("t.csv", format!("{HEADER}{}{}", "A,1,drug,1\n".repeat(150_000), "A,1,drug,4\n".repeat(150_000)));
    study.ok("privatize p.toml t.csv --out r.csv --allow-unbalanced");
    study.ok("privatize p.toml t.csv --out again.csv --allow-unbalanced");
    assert!(
        study.read("r.csv").starts_with("block,message,protocol,id\n")
            && study.read("r.csv") != study.read("again.csv")
    );
    let chance = number(&study.ok("protocol p.toml --json").json()[0], "baseline_chance");
    let is_near = |count: usize, total: usize, chance: f64| {
        (count as f64 - total as f64 * chance).abs() < 6.0 * (total as f64 * chance * (1.0 - chance)).sqrt()
    };
    // At this budget a baseline message is the outcome, so reports in the file's order would fail.
    for half in read_table(&study.path("r.csv"), &["block", "message"]).chunks(150_000) {
        let baseline: Vec<_> = half.iter().filter(|report| report[0] == "baseline").collect();
        assert!(is_near(baseline.len(), half.len(), chance));
        assert!(is_near(baseline.iter().filter(|report| report[1] == "1").count(), baseline.len(), 0.5));
    }
}

#[test]
fn a_budget_is_never_spent_twice_and_reports_belong_to_their_protocol() {
    let study = trial(PROTOCOL, 500);
    study.ok("privatize p.toml t.csv --out r.csv");
    let before = study.snapshot("");
    study.run("privatize p.toml t.csv --out r.csv").assert_refused(&["r.csv", "never overwritten"]);
    study.run("privatize p.toml t.csv --out s.csv --seed 1").assert_refused(&["--seed"]);
    assert!(before == study.snapshot(""));
    for (old, new) in [("epsilon = 4", "epsilon = 3"), ("74.5", "75"), ("\"A\", \"B b\"", "\"B b\", \"A\"")] {
        study.write("q.toml", PROTOCOL.replace(old, new));
        study.run("estimate q.toml r.csv").assert_refused(&["another protocol"]);
    }
    study.write(
        "q.toml",
        format!("# The same, retyped.\n{}", PROTOCOL.replace("[3, 4]", "[4.0, 3]").replace("= 4\n", "= 4.0\n")),
    );
    study.ok("estimate q.toml r.csv");
}

#[test]
fn a_small_trial_is_told_that_it_is_small() {
    let study = trial(PROTOCOL, 2);
    study.ok("privatize p.toml t.csv --out r.csv");
    let text = study.ok("estimate p.toml r.csv").out;
    assert!(
        text.contains("Guarantee")
            && text.contains("includes 0")
            && (text.contains("vacuous") || text.contains("coarse")),
        "{text}"
    );
    assert!(text.contains("welfare plan") && text.contains("one by one") && !text.contains("estimated gain"));
    assert!(study.ok("estimate p.toml r.csv --estimator plug-in --interval wald").out.contains("No guarantee"));
    assert_eq!(study.ok("estimate p.toml r.csv --estimator plug-in --json").json()[0]["interval"], "certified");
}

#[test]
fn a_protocol_that_does_not_suit_the_trial_is_pointed_out() {
    let study = trial(&PROTOCOL.replace("40_000", "9"), 5000);
    let warnings = study.ok("privatize p.toml t.csv --out r.csv").messages;
    assert!(warnings.contains("everyone joins the baseline block") && !warnings.contains("nobody falls"));
    assert!(study.ok("estimate p.toml r.csv").out.contains("not estimated"));
    study.write("q.toml", format!("treatment-probability = 0.48\n{}", PROTOCOL.replace("= 4\n", "= 10\n")));
    study.run("privatize q.toml t.csv --out s.csv").assert_refused(&["the whole file: 20000 of 40000", "0.480"]);
    assert!(study.ok("protocol q.toml").out.contains("99.995% of the time"));
}

#[test]
fn a_value_that_the_protocol_lacks_stops_everything() {
    let study = trial(PROTOCOL, 0);
    let cases = [
        ("C,20,none,1", &["line 10", "`state`", "\"C\""][..]),
        ("A,20,,9", &["line 10", "`arm`", "empty"]),
        ("A,old,none,1", &["line 10", "`age`", "\"old\""]),
        ("A,nan,none,1", &["line 10", "`age`"]),
        ("A,20,none,2.5", &["line 10", "`result`", "2.5"]),
        ("A,20,none", &["line 10", "3 fields"]),
        ("A,20,none,\"1", &["line 10", "quotation"]),
    ];
    for (line, words) in cases {
        study.write("t.csv", format!("{HEADER}{ROWS}{line}\n{ROWS}"));
        study.run("tabulate p.toml t.csv").assert_refused(words);
        study.run("privatize p.toml t.csv --out r.csv").assert_refused(words);
        assert_eq!(fs::read_dir(study.path("")).unwrap().count(), 2);
    }
}

#[test]
fn a_bad_protocol_or_report_is_refused() {
    let study = trial(PROTOCOL, 9);
    study.ok("privatize p.toml t.csv --out r.csv");
    let fingerprint = study.ok("protocol p.toml --json").json()[0]["fingerprint"].as_str().unwrap().to_string();
    for (report, word) in
        [("baseline,2", "0 to 1"), ("vector,8", "0 to 7"), ("vector,1.5", "0 to 7"), ("pilot,1", "neither")]
    {
        study.write("bad.csv", format!("{}{report},{fingerprint},\n", study.read("r.csv")));
        study.run("estimate p.toml bad.csv").assert_refused(&["line 74", word]);
    }
    let cases = [
        ("epsilon", "epsilo", "`epsilon`"),
        ("[1, 2]", "[1, 3.0]", "twice"),
        ("\"B b\"", "\" a\"", "twice"),
        ("[74.5]", "[5, 5]", "rise"),
        ("\"age\"", "\"ARM\"", "used twice"),
    ];
    for (old, new, word) in cases {
        study.write("q.toml", PROTOCOL.replace(old, new));
        study.run("tabulate q.toml t.csv").assert_refused(&["q.toml", word]);
    }
}
