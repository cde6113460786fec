//! The tables that experiments name are read as their authors meant them, or refused.

use crate::{Outcome, Study, assert_close, number};

fn risk(study: &Study, table: &str, keys: &str) -> Outcome {
    study.write("p.csv", table);
    study.run(&format!(
        "risk --n 1e4 --epsilon 1 --bounds any --estimator plug-in --json --pattern {{kind='file',path='p.csv'{keys}}}"
    ))
}

#[test]
fn a_column_that_would_be_ignored_to_ill_effect_is_refused() {
    let study = Study::new();
    let arms = |name: &str| format!("{name},control,treated\n0.95,0.5,0.5\n0.05,0.1,0.9\n");
    let truth = |table: &str| number(&risk(&study, table, "").json()[0], "truth");
    for name in ["weights", "wieght", "StratumWeight", "w", "Share", "N", "n_people", "counts", "pop.size", "%"] {
        risk(&study, &arms(name), "").assert_refused(&[name, "`weight`"]);
        risk(&study, &format!("theta,{name}\n0.1,3\n0.2,1\n"), "").assert_refused(&[name, "`weight`"]);
    }
    risk(&study, "theta,baseline\n0.1,0.3\n0.2,0.3\n", "").assert_refused(&["the key `baseline`"]);
    assert_close(truth(&arms("Weight")), 0.52, 1e-12);
    assert_close(truth("n,weight,control,treated\n1,19,0.5,0.5\n1,1,0.1,0.9\n"), 0.52, 1e-12);
    for name in ["", "stratum", "id", "notes", "effect_size", "p-value"] {
        assert_close(truth(&arms(name)), 0.7, 1e-12);
    }
}

#[test]
fn joined_tables_must_have_the_same_columns() {
    let study = Study::new();
    let plain = "control,treated\n0.5,0.5\n";
    assert_eq!(number(&risk(&study, &plain.repeat(2), "").json()[0], "d"), 2.0);
    let [weighted, unweighted, misspelt] =
        ["weight", "id", "weights"].map(|name| format!("{name},control,treated\n3,0.1,0.9\n"));
    for (first, second) in [(&weighted, &unweighted), (&unweighted, &weighted), (&unweighted, &misspelt)] {
        risk(&study, &format!("{first}{second}"), "").assert_refused(&["`weight`"]);
    }
}

#[test]
fn a_decimal_mark_settles_a_doubt_and_changes_no_name() {
    let study = Study::new();
    let plain = risk(&study, "weight,control,treated\n2500,0,1\n950,1,1\n", "").json();
    let grouped = "weight;control;treated\n2.500;0;1\n950;1;1\n";
    risk(&study, grouped, "").assert_refused(&["2.500"]);
    assert_eq!(risk(&study, grouped, ",decimal-mark=','").json(), plain);

    let table = |content: &str, keys: &str| {
        study.write("g.csv", content);
        study.run(&format!("risk --n 1e4 --d 4 --epsilon 1 --json --estimator {{name='table',path='g.csv'{keys}}}"))
    };
    let plain = table("x,g\n0,0\n2.5,2\n", "").json();
    assert_eq!(plain.len(), 1);
    assert_eq!(table("x,g\n0,0\n2.500,2\n", "").json(), plain);
    assert_eq!(table("x;g\n0;0\n2,500;2\n", ",decimal-mark=','").json(), plain);
    study.run("risk --n 1e4 --d 4 --epsilon 1 --estimator {name='plug-in',sheet='a'}").assert_refused(&["`sheet`"]);
}

/// The sheets `Small` and `Large` each have two contrasts, of 0.1 and of 0.4.
#[test]
fn a_sheet_is_chosen_by_name() {
    let study = Study::new();
    study.write("p.xlsx", include_bytes!("../fixtures/two-patterns.xlsx"));
    let risk =
        |keys| study.run(&format!("risk --n 99 --epsilon 1 --json --pattern {{kind='file',path='p.xlsx'{keys}}}"));
    risk("").assert_refused(&["Small", "Large"]);
    let row = risk(",sheet='Large'").json().remove(0);
    assert_eq!(row["pattern"], "file(p.xlsx)");
    assert_close(number(&row, "truth"), 0.7, 1e-12);
}
