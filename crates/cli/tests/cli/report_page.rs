//! The HTML report: its verdicts, and what its first sentences make of them.

use std::collections::BTreeSet;
use std::path::Path;

use welfare_figures::{Basis, Pool, Ruling, claims, report};
use welfare_sweep::{Results, SummaryRow};

use crate::Study;

fn shipped() -> Vec<Results> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results");
    let folders = crate::files_in(&root).into_iter().filter(|path| path.ends_with("summary.parquet"));
    folders.map(|summary| Results::open(summary.parent().unwrap()).unwrap()).collect()
}

fn open(study: &Study) -> Results {
    Results::open(&study.path("r")).unwrap()
}

/// The names of the claims that fail in the paper's own model, or else in the first that tests them.
fn failed(results: Vec<Results>) -> Vec<&'static str> {
    let mut judged = claims(&Pool::new(results));
    judged.dedup_by_key(|claim| claim.name);
    judged.iter().filter(|claim| claim.ruling == Ruling::Failed).map(|claim| claim.name).collect()
}

/// The page from the element with this id to the next closing tag of this kind.
fn part<'a>(page: &'a str, id: &str, tag: &str) -> &'a str {
    page.split_once(&format!("id=\"{id}\"")).unwrap().1.split_once(&format!("</{tag}>")).unwrap().0
}

fn scale(row: &mut SummaryRow, factor: f64) {
    for measured in [&mut row.mse, &mut row.raw_mse] {
        (measured.value, measured.mcse) =
            (measured.value.map(|value| factor * value), measured.mcse.map(|mcse| factor * mcse));
    }
}

#[test]
fn a_study_that_cannot_decide_a_claim_does_not_fail_it() {
    let study = Study::new();
    let studies = [
        "estimators = ['minimax', 'plug-in', 'paper']\ngrid = { d = [2, 3, 4, 8], epsilon = 1, n = [1e4, 1e6] }",
        "estimators = [{ name = 'minimax', baseline-share = 0.95 }, 'plug-in']\ngrid = { d = [2, 300], epsilon = 1, n = [1e3, 1e8] }",
        "grid = [{ d = 9, epsilon = 1, n = 1e6 }, { d = 900, epsilon = 1, n = [1e3, 1e5], patterns = { kind = 'constant', theta = 0.25 } }]",
        "replicates = 2\ngrid = { d = [2, 30], epsilon = [0.5, 1], t = [1e4, 1e5, 1e6, 1e7] }",
    ];
    for text in studies {
        study.sweep(text, "r");
        assert_eq!(failed(vec![open(&study)]), [""; 0], "{text}");
    }
}

#[test]
fn every_claim_stands_on_the_shipped_results_and_fails_on_a_planted_fault() {
    let mut sound = claims(&Pool::new(shipped()));
    assert!(sound.iter().all(|claim| claim.ruling != Ruling::Failed), "{sound:?}");
    sound.dedup_by_key(|claim| claim.name);
    assert!(sound.iter().all(|claim| [Ruling::Held, Ruling::Trivial].contains(&claim.ruling)), "{sound:?}");
    assert_eq!(sound.iter().map(|claim| claim.name).collect::<BTreeSet<_>>().len(), 23);
    let plants: [fn(&mut SummaryRow); 5] = [
        |row| scale(row, if row.family == "minimax" { 1e3 * row.t * row.epsilon } else { 1.0 }),
        |row| scale(row, 1.0 / (row.d as f64).powi(2)),
        |row| (row.coverage.value, row.length.value) = (Some(f64::from(u8::from(row.family == "plug-in"))), Some(1e-9)),
        |row| row.lower_bound = Some(1.0),
        |row| row.channel_bound = row.channel_bound.map(|bound| bound / 2.0),
    ];
    // No row enters a verdict on an order. Their faults are planted beside their rules.
    let of_rows = sound.iter().filter(|claim| claim.basis != Basis::NormalLimit || claim.rule.contains("worst_mse"));
    let mut standing: BTreeSet<_> = of_rows.map(|claim| claim.name).collect();
    assert_eq!(standing.len(), 23 - 7);
    for plant in plants {
        let mut results = shipped();
        results.iter_mut().flat_map(|results| &mut results.rows).for_each(plant);
        let fallen = failed(results);
        standing.retain(|name| !fallen.contains(name));
    }
    assert!(standing.is_empty(), "{standing:?}");
}

/// The measured claim's false alarms are those of the channel check: about 0.1% at most.
#[test]
fn the_claims_on_the_channels_bound_fail_on_either_side_and_need_the_bound() {
    let study = Study::new();
    study.sweep("grid = { d = [16, 64, 256], epsilon = 1, t = { scale = 16, d-power = 2, log-power = 1 } }", "r");
    let rulings = |factor: Option<f64>| {
        let mut results = open(&study);
        for row in &mut results.rows {
            row.channel_bound = row.channel_bound.zip(factor).map(|(bound, factor)| bound * factor);
        }
        let judged = claims(&Pool::new(vec![results])).into_iter();
        judged.filter(|claim| claim.rule.contains("channel_bound")).map(|claim| claim.ruling).collect::<Vec<_>>()
    };
    assert_eq!(rulings(Some(1.0)), [Ruling::Held; 2]);
    assert_eq!(rulings(Some(1.6)), [Ruling::Failed; 2]);
    assert_eq!(rulings(Some(0.6)), [Ruling::Failed; 2]);
    assert_eq!(rulings(None), [Ruling::Untested; 2]);
    study.ok("figures r");
    assert!(study.read("r/figures/risk-vs-bound.svg").contains("the bound"));
}

#[test]
fn the_claim_on_the_computed_worst_case_allows_for_rounding_as_check_does() {
    let study = Study::new();
    study.sweep("replicates = 0\ngrid = { d = 64, epsilon = 1, n = 1e6 }", "r");
    for (excess, fails) in [(1.0005, false), (1.002, true)] {
        let mut results = open(&study);
        results.rows.iter_mut().for_each(|row| row.channel_bound = row.worst_mse.map(|worst| excess * worst));
        let results = vec![results];
        assert_eq!(welfare_sweep::check(&results).iter().any(|finding| finding.counts_against(false)), fails);
        assert_eq!(failed(results).contains(&"near-the-bound-computed"), fails);
    }
}

#[test]
fn the_shipped_results_open_on_every_finding_and_give_each_claim_one_line() {
    let page = report(&Pool::new(shipped())).unwrap();
    assert!(
        part(&page, "verdict", "div").contains("No claim and no check failed. Of the paper’s 12 claims, all held.")
    );
    let answer = part(&page, "answer", "div");
    for words in ["all three regimes", "at ties and away from them", "factor of 1.6", "Wald", "Algorithm 1"] {
        assert!(answer.contains(words), "{words}: {answer}");
    }
    assert_eq!(page.matches("id=\"claim-").count(), 23);
}

#[test]
fn the_opening_says_only_what_a_study_tested() {
    let study = Study::new();
    let opening = |text: &str| {
        study.sweep(&format!("{text}\npatterns = 'ties'\ngrid = {{ d = 4, epsilon = 1, n = 1e5 }}"), "r");
        part(&report(&Pool::new(vec![open(&study)])).unwrap(), "answer", "div").to_string()
    };
    let answer = opening("estimators = 'minimax'\nreplicates = 700");
    let coverage =
        format!("at ties. Its least coverage there was {:.3},", study.summary("r")[0].coverage.value.unwrap());
    for words in ["1 estimator and 1 design", "d = 4.", "700 replicates", "in the dense regime.", &coverage] {
        assert!(answer.contains(words), "{words}: {answer}");
    }
    assert_eq!(answer.matches("<li>").count(), 2, "{answer}");

    let answer = opening("target = 'ate'\nreplicates = 0");
    assert!(answer.contains("target = ate. Nothing was simulated.") && !answer.contains("<li>"), "{answer}");
}

#[test]
fn a_failure_at_one_level_comes_first_and_shows_on_its_claims_line() {
    let study = Study::new();
    let text = "estimators = 'minimax'\npatterns = 'ties'\ngrid = { d = 4, epsilon = 1, n = 1e5 }";
    study.sweep(text, "sound");
    study.sweep(&format!("level = 0.8\n{text}"), "r");
    let mut spoiled = open(&study);
    spoiled.rows[0].coverage.value = Some(0.5);
    let page = report(&Pool::new(vec![Results::open(&study.path("sound")).unwrap(), spoiled])).unwrap();

    let verdict = part(&page, "verdict", "div");
    for words in
        ["<p>1 claim and 1 check failed.", "Failed for level = 0.8", "coverage check failed for minimax, in 1 row"]
    {
        assert!(verdict.contains(words), "{words}: {verdict}");
    }
    let line = part(&page, "claim-covers-at-ties", "summary");
    assert!(line.contains(">failed<") && line.contains("Failed for level = 0.8"), "{line}");
    assert!(!part(&page, "answer", "div").contains("keeps its level"));
}
