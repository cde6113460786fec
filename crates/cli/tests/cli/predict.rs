//! `risk` and `plan`.

use crate::{Study, number};

#[test]
fn risk_gives_the_summarys_columns() {
    let study = Study::new();
    let (estimator, pattern) = ("{name='hybrid',degree=6}", "{kind='sparse',sigmas=[1,2],share=0.25}");
    study.sweep(&format!("replicates = 0\nlevel = 0.95\nestimators = {estimator}\npatterns = {pattern}\ngrid = {{ d = 40, epsilon = 0.5, n = 3e6 }}"), "r");
    let objects = study
        .ok(&format!(
            "risk --n 3e6 --d 40 --epsilon 0.5 --level 0.95 --estimator {estimator} --pattern {pattern} --json"
        ))
        .json();
    assert_eq!(objects.len(), 2);
    for (object, row) in objects.iter().zip(study.summary("r")) {
        let row = serde_json::to_value(row).unwrap();
        assert!(object.get("worst_mse").is_some() && object.get("mse").is_none());
        assert!(object.as_object().unwrap().iter().all(|(key, value)| row[key] == *value), "{object} against {row}");
    }
}

#[test]
fn plan_gives_the_least_n() {
    let study = Study::new();
    for model in ["", "--bounds any --treatment-probability 0.3", "--target paired-tv", "--target ate"] {
        for (goal, objective, column, limit) in
            [("--rmse 0.02", "mse", "worst_mse", 0.0004), ("--length 0.1", "length", "radius", 0.05)]
        {
            let n = number(&study.ok(&format!("plan --d 12 --epsilon 0.7 {goal} {model} --json")).json()[0], "n");
            let estimator = if model.contains("ate") {
                "mean".into()
            } else {
                format!("{{name='minimax',objective='{objective}'}}")
            };
            let at = |n: f64| {
                number(
                    &study
                        .ok(&format!(
                            "risk --n {} --d 12 --epsilon 0.7 --estimator {estimator} {model} --json",
                            n.round()
                        ))
                        .json()[0],
                    column,
                )
            };
            assert!(at(0.99 * n) > limit && at(n) <= limit && at(1.02 * n) <= limit, "{goal} {model}");
        }
    }
}
