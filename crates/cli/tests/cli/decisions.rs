//! What `estimate` decides, and the plans for it.
//!
//! `privatize` cannot be seeded. Each bound here is over six standard errors wide, or rests on an interval that
//! misses with a chance of at most 10⁻⁶. Seeded studies of coverage are in `welfare-core`.

use crate::{Study, number, read_table};

const PROTOCOL: &str = r#"
epsilon = 6
expected-participants = 120_000
treatment = { column = "arm", treated = "drug", control = "none" }
outcome = { column = "pain", range = [10, 0] }
stratum = { column = "=site", levels = ["a, b", "c", "d"] }
"#;

/// The drug changes pain by −6, +3 and 0: by −1 on average, and personalising is worth 1.
const ROWS: &str = "\"a, b\",none,8\n\"a, b\",drug,2\nc,none,2\nc,drug,5\nd,none,5\nd,drug,5\n";

fn privatized(protocol: &str) -> Study {
    let study = Study::new();
    study.write("p.toml", protocol);
    study.write("t.csv", format!("=site,arm,pain\n{}", ROWS.repeat(20_000)));
    study.ok("privatize p.toml t.csv --out r.csv");
    study
}

#[test]
fn the_decision_is_given_on_a_score_where_lower_is_better() {
    let study = privatized(PROTOCOL);
    for estimator in ["minimax", "hybrid"] {
        let result = &study.ok(&format!("estimate p.toml r.csv --estimator {estimator} --json")).json()[0];
        for (key, unit, own) in [("average_effect", 0.1, -1.0), ("personalising", 0.1, 1.0), ("gain", 0.15, 1.5)] {
            assert!((number(result, key) - unit).abs() < 0.05, "{key}: {result}");
            let [value, lower, upper] =
                ["", "_ci_lower", "_ci_upper"].map(|end| number(&result["score"], &format!("{key}{end}")));
            assert!((value - own).abs() < 0.5 && lower < value && value < upper, "{key}: {result}");
        }
    }
    let text = study.ok("estimate p.toml r.csv").out;
    assert!(text.starts_with("On the score's own range") && text.contains("the treatment is the better arm"), "{text}");
    assert!(text.contains("Personalising pays"), "{text}");

    study.write("strata.csv", study.ok("estimate p.toml r.csv --strata --level 0.999999").out);
    let rows = read_table(&study.path("strata.csv"), &["description", "decision", "score_ci_lower", "score_ci_upper"]);
    let objects = study.ok("estimate p.toml r.csv --strata --level 0.999999 --json").json();
    assert!(rows.len() == 3 && rows[0][0].starts_with("'=site") && rows[0][0].contains("a, b"), "{rows:?}");
    for ((row, object), (decision, change)) in
        rows.iter().zip(&objects).zip([("treat", -2.0), ("control", 1.0), ("undecided", 0.0)])
    {
        assert!(row[1] == decision && object["decision"] == decision);
        assert!((row[2].parse().unwrap()..=row[3].parse().unwrap()).contains(&change), "{row:?}");
        assert!((number(object, "ci_lower")..=number(object, "ci_upper")).contains(&(-change / 10.0)), "{object}");
    }
}

#[test]
fn groups_give_the_same_decisions() {
    let study = privatized(&format!("groups = 2\n{PROTOCOL}"));
    let result = &study.ok("estimate p.toml r.csv --json").json()[0];
    assert!(["average_effect", "personalising"].iter().all(|key| (number(result, key) - 0.1).abs() < 0.05), "{result}");
    let rows = study.ok("estimate p.toml r.csv --strata --level 0.999999 --json").json();
    assert!(rows.iter().map(|row| &row["decision"]).eq(["treat", "control", "undecided"]), "{rows:?}");
    let plan = &study.ok("plan --protocol p.toml --rmse 0.01 --json").json()[0];
    assert!(result["groups"] == 2 && plan["groups"] == 2 && plan["best_groups"] == 3, "{plan}");
}

#[test]
fn the_average_effect_needs_vector_reports_and_no_estimator_that_uses_them() {
    let result = &privatized(PROTOCOL).ok("estimate p.toml r.csv --estimator baseline-only --json").json()[0];
    assert!(result["personalising"].is_null() && (number(result, "average_effect") - 0.1).abs() < 0.05, "{result}");

    let study = privatized(&PROTOCOL.replace("120_000", "2"));
    let result = &study.ok("estimate p.toml r.csv --json").json()[0];
    assert!(result["average_effect"].is_null() && result["average_effect_ci_lower"] == -1.0, "{result}");
    let rows = study.ok("estimate p.toml r.csv --strata --json").json();
    assert!(rows.len() == 3 && rows.iter().all(|row| row["contribution"].is_null() && row["decision"] == "undecided"));
}

#[test]
fn a_plan_answers_to_its_power_its_interval_and_its_groups() {
    let study = Study::new();
    let plan = |more: &str| study.ok(&format!("plan --d 6 --epsilon 4 --bounds any {more} --json")).json().remove(0);
    let (usual, n) = (plan("--personalising 0.05"), |more: &str| number(&plan(more), "n"));
    assert!(usual["power"] == 0.8 && usual["groups"] == 1 && usual["best_groups"] == 6, "{usual}");
    assert_eq!(n("--personalising 0.05 --groups best"), number(&usual, "best_n"));
    assert!(n("--personalising 0.05 --power 0.95") > number(&usual, "n"));
    assert!(n("--length 0.1 --interval bias-aware") < n("--length 0.1"));
    for (more, word) in [
        ("--personalising 0.3", "at most 0.25"),
        ("--personalising 0.1 --power 80", "power"),
        ("--personalising 0.1 --target ate", "welfare"),
        ("--length 0.1 --power 0.9", "--power"),
        ("--length 0.1 --interval wald", "bias-aware"),
        ("--length 0.1 --groups 7", "groups"),
    ] {
        study.run(&format!("plan --d 6 --epsilon 4 {more}")).assert_refused(&[word]);
    }
}
