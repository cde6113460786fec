//! `table --where`, `--columns`, `--pivot` and `--worst`, against the summary and the replicates.

use std::collections::BTreeMap;

use serde_json::Value;
use welfare_sweep::{Results, mse_ratios};

use crate::{Study, assert_close, number};

/// At ε = 0.3 no whole n gives a round t.
const STUDY: &str = r#"
replicates = 400
estimators = ["minimax", { name = "plug-in", label = 'A,"b"' }]
patterns = ["ties", { kind = "constant", theta = 0.1, label = "far" }]
grid = { d = [4, 64], epsilon = [0.3, 1], t = 1e6 }
"#;

fn swept() -> Study {
    let study = Study::new();
    study.sweep(STUDY, "r");
    study
}

fn lines(study: &Study, options: &str) -> Vec<Value> {
    study.ok(&format!("table r --format json {options}")).json()
}

#[test]
fn conditions_match_by_value_and_must_all_hold() {
    let study = swept();
    let counts = [
        ("d=4", 8),
        ("d=4.0,6.4e1", 16),
        ("N=1e6", 8),
        ("epsilon=1.0 --where d=64 --where kind=TIES", 2),
        ("t=1e6", 16),
        ("t=1000000.00", 8),
        ("estimator=Minimax", 8),
        (r#"estimator="A,""b""",minimax"#, 16),
        ("expect-fail= --where private=true", 16),
    ];
    for (condition, count) in counts {
        assert_eq!(lines(&study, &format!("--where {condition}")).len(), count, "{condition}");
    }
    assert!(lines(&study, "--where d=64").iter().all(|line| line["d"] == 64));
}

#[test]
fn what_cannot_be_shown_is_refused_with_its_cause() {
    let study = swept();
    let cases: [(&str, &[&str]); 11] = [
        ("--where d", &["COLUMN=VALUE"]),
        ("--where epsilom=1", &["nearest is `epsilon`"]),
        ("--where d=4,46", &["`46`", "are 4, 64"]),
        ("--where epsilon=0.3001", &["are 0.3, 1"]),
        ("--where estimator=A", &[r#"minimax, "A,""b""""#]),
        ("--where n=1e6 --where epsilon=0.3", &["n=1e6 and epsilon=0.3"]),
        ("--columns d,covrage", &["nearest is `coverage`"]),
        ("--columns d,D", &["twice"]),
        ("--columns least_coverage", &["needs --worst"]),
        ("--pivot mse", &["is a result"]),
        ("--pivot estimator --columns d,epsilon,mse", &["2 rows fall in one cell", "`pattern`"]),
    ];
    for (options, words) in cases {
        study.run(&format!("table r {options}")).assert_refused(words);
    }
    study.sweep(STUDY, "again");
    study.run("table r again --pivot estimator").assert_refused(&["several folders"]);
}

#[test]
fn chosen_columns_keep_every_row_and_warn_if_they_hide_which_is_which() {
    let study = swept();
    let all = study.ok("table r --format csv --columns regime,t,raw_mse,raw_mse_mcse,d");
    assert_eq!(all.out.lines().next(), Some("regime,t,raw_mse,raw_mse_mcse,d"));
    assert_eq!(all.out.lines().count(), 17);
    assert!(all.messages.contains("differ in `epsilon`"), "{}", all.messages);
    assert_eq!(study.ok("table r --columns n,d,pattern,estimator,mse").messages, "");
    for (line, row) in lines(&study, "--columns t,raw_mse").iter().zip(study.summary("r")) {
        assert_close(number(line, "t"), row.n as f64 * row.epsilon.powi(2), 0.005);
        assert!((number(line, "raw_mse") - row.raw_mse.value.unwrap()).abs() < row.raw_mse.mcse.unwrap());
    }
}

#[test]
fn a_pivot_puts_each_row_in_its_own_cell() {
    let study = swept();
    let (long, wide) = (lines(&study, ""), lines(&study, "--pivot estimator --columns mse,coverage"));
    assert_eq!(wide.len(), 8);
    for row in &long {
        let line = wide.iter().find(|line| ["n", "d", "pattern"].iter().all(|name| line[name] == row[name])).unwrap();
        for name in ["mse", "mse_mcse", "coverage", "coverage_mcse"] {
            assert_eq!(line[format!("{name}_{}", row["estimator"].as_str().unwrap())], row[name]);
        }
    }
    // Designs with one t share a line, though rounding n has moved it.
    let by_epsilon = study.ok("table r --pivot epsilon --columns d,t,pattern,estimator,mse");
    assert_eq!((by_epsilon.out.lines().count(), by_epsilon.messages.as_str()), (2 + 8, ""));
    assert!(by_epsilon.out.contains("| MSE (SE), ε = 0.3 | MSE (SE), ε = 1 |"), "{}", by_epsilon.out);

    // The default columns grow to keep another seed's rows apart, and a missing row leaves its cell empty.
    study.sweep(&format!("seed = 99\n{}", STUDY.replace("\"minimax\", ", "")), "other");
    let pooled = lines(&study, "other --pivot estimator");
    assert_eq!(pooled.len(), 16);
    assert!(pooled.iter().all(|line| line["coverage_minimax"].is_null() == (line["seed"] == 99)));
}

#[test]
fn a_pivot_warns_if_a_line_compares_unlike_designs() {
    let study = Study::new();
    for (folder, estimator, n) in [("r", "minimax", 1e5), ("s", "plug-in", 1e6)] {
        let grid = format!("grid = {{ d = 4, epsilon = 1, n = {n} }}");
        study.sweep(&format!("estimators = '{estimator}'\npatterns = 'ties'\n{grid}"), folder);
    }
    assert!(study.ok("table r s --pivot estimator --columns d,mse").messages.contains("differ in `n`"));
}

#[test]
fn the_least_coverage_is_that_of_any_pattern() {
    let study = Study::new();
    let patterns = "patterns = ['ties', 'least-favourable', { kind = 'ramp', sigmas = [1, 3, 9] }]";
    let grid = "grid = { d = [2, 4, 64], epsilon = 1, n = 1e7 }";
    study.sweep(&format!("replicates = 500\nestimators = ['minimax', 'plug-in']\n{patterns}\n{grid}"), "r");
    let mut covered = BTreeMap::<_, f64>::new();
    for row in study.replicates("r") {
        let [truth, lower, upper] = [11, 15, 16].map(|column| row[column].parse::<f64>().unwrap());
        let key = (row[4].parse::<u64>().unwrap(), row[1].clone(), row[9].clone());
        *covered.entry(key).or_default() += f64::from(lower <= truth && truth <= upper);
    }
    let worst = lines(&study, "--worst");
    assert_eq!(worst.len(), 6);
    for line in &worst {
        let own = covered.iter().filter(|(key, _)| line["d"] == key.0 && line["estimator"] == *key.1);
        let least = own.map(|(_, count)| count / 500.0).fold(1.0, f64::min);
        let error = (least * (1.0 - least) / 500.0).sqrt();
        assert!((number(line, "least_coverage") - least).abs() <= error / 3.0 + 1e-9, "{line} against {least}");
        assert_close(number(line, "least_coverage_mcse"), error, 0.17);
    }
    assert!(worst.iter().any(|line| number(line, "least_coverage") < number(line, "coverage")));
}

#[test]
fn a_ratio_keeps_its_pairing_when_its_reference_is_left_out() {
    let study = Study::new();
    let softmax =
        |label, kappa| format!("{{ name = 'softmax', label = '{label}', baseline-share = 0.1, kappa = {kappa} }}");
    let estimators = format!("estimators = [{}, {}]", softmax("a", 2), softmax("b", 3));
    study.sweep(&format!("{estimators}\ngrid = {{ d = [4, 8], epsilon = 1, n = 1e6 }}"), "r");
    let mut expected = lines(&study, "--versus a");
    expected.retain(|line| line["estimator"] == "b" && line["d"] == 8);
    assert_eq!(lines(&study, "--versus a --where estimator=b --where d=8"), expected);
}

#[test]
fn equal_blocks_in_other_channels_are_independent() {
    let study = Study::new();
    let entry = |label, key| format!("{{ name = 'plug-in', label = '{label}', baseline-share = 0.1, {key} }}");
    let entries = [entry("one", "groups = 1"), entry("four", "groups = 4"), entry("open", "private = false")];
    let grid = "grid = { d = 8, epsilon = 1, n = 1e6 }";
    study.sweep(&format!("estimators = [{}]\npatterns = 'ties'\n{grid}", entries.join(", ")), "r");
    let pooled = [Results::open(&study.path("r")).unwrap()];
    let (rows, ratios) = (&pooled[0].rows, mse_ratios(&pooled, "one"));
    let relative = |row: usize| rows[row].mse.mcse.unwrap() / rows[row].mse.value.unwrap();
    assert_eq!(rows[0].evaluation_block, rows[1].evaluation_block);
    for row in [1, 2] {
        let ratio = ratios[row].measured;
        assert_close(ratio.mcse.unwrap(), ratio.value.unwrap() * relative(0).hypot(relative(row)), 1e-12);
    }
}

#[test]
fn print_has_one_notation_in_a_column_and_no_error_of_zero() {
    let study = swept();
    let text = study.ok("table r --versus minimax").out;
    let cells: Vec<Vec<_>> = text.lines().skip(2).map(|line| line.split(" | ").collect()).collect();
    for column in 0..cells[0].len() {
        assert!(cells.iter().all(|line| line[column].contains('×') == cells[0][column].contains('×')), "{text}");
    }
    assert!(text.contains("| 11,111,11") && text.contains(" 1.00 |") && !text.contains("0.00)"), "{text}");
    let latex = study.ok("table r --format latex --pivot estimator").out;
    assert!(latex.contains(r"\multicolumn{2}{c}{coverage (SE)}") && latex.contains(r"\cline{5-6}"), "{latex}");
}
