//! Figures, tables and the report.

use std::path::Path;

use welfare_figures::{Basis, JudgedClaim, Pool, Ruling, claims, report};
use welfare_sweep::{Results, SummaryRow};

use crate::{Study, assert_close, read_table};

const HOSTILE: [&str; 3] = ["<b>a&b_%</b>", "=1+1", "x|y \\z{}"];

fn names(study: &Study, folder: &str) -> Vec<String> {
    study.snapshot(folder).into_keys().map(|path| path.to_str().unwrap().into()).collect()
}

fn shipped() -> Vec<Results> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results");
    let folders = crate::files_in(&root).into_iter().filter(|path| path.ends_with("summary.parquet"));
    folders.map(|summary| Results::open(summary.parent().unwrap()).unwrap()).collect()
}

#[test]
fn odd_experiments_give_what_they_support_and_name_what_they_do_not() {
    let study = Study::new();
    let ten: Vec<_> =
        (1..=10).map(|k| format!("{{ name = 'plug-in', label = 'rule {k}', baseline-share = 0.0{k} }}")).collect();
    let cases = [
        ("grid = { d = 4, epsilon = 1, n = 500 }".into(), "risk-vs-rate.svg", "log-gain"),
        (
            "replicates = 1\ngrid = [{ d = 4, epsilon = 1, n = [9, 500, 1e5] }, { d = 90, epsilon = 0.3, n = 1e9 }]"
                .into(),
            "log-gain.svg",
            "elbow",
        ),
        ("replicates = 0\ngrid = { d = 2, epsilon = 1, n = [50, 500, 1e5] }".into(), "two-strata.svg", "coverage"),
        ("grid = { d = 4, epsilon = 3, n = [500, 1e4] }".into(), "precision.svg", "risk-vs-rate"),
        (
            "estimators = 'no-data'\npatterns = 'ties'\ngrid = { d = 4, epsilon = 1, n = [5, 50, 500] }".into(),
            "risk-vs-resource.svg",
            "kink",
        ),
        (
            format!("estimators = [{}]\ngrid = {{ d = 4, epsilon = 1, n = 1e5 }}", ten.join(", ")),
            "kink.svg",
            "collapse",
        ),
    ];
    for (text, drawn, skipped) in &cases {
        study.sweep(text, "r");
        assert!(
            study.ok("figures r --format svg,pdf,png").messages.contains(&format!("skipped {skipped}: it needs")),
            "{text}"
        );
        let files = names(&study, "r/figures");
        assert!(files.contains(&drawn.to_string()) && !files.contains(&format!("{skipped}.png")), "{text}: {files:?}");
        for svg in
            files.iter().filter(|name| name.ends_with("svg")).map(|name| study.read(&format!("r/figures/{name}")))
        {
            assert!(!svg.contains("NaN") && !svg.contains("2147483"), "{text}");
        }
        assert_eq!(study.read(&format!("r/figures/{drawn}")).contains("exactly 0"), text.contains("no-data"));
        study.ok("report r");
    }
    study.sweep(&cases[2].0, "r");
    study.ok("figures r --format pdf");
    study.sweep(&cases[0].0, "r");
    study.ok("figures r");
    assert!(!study.path("r/figures/two-strata.pdf").exists());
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
        let verdicts = verdicts(vec![Results::open(&study.path("r")).unwrap()]);
        assert!(verdicts.iter().all(|(_, verdict)| verdict != "failed"), "{text}: {verdicts:?}");
    }
}

#[test]
fn rows_that_cannot_be_compared_are_kept_apart() {
    let study = Study::new();
    let grid = "grid = { d = 4, epsilon = 1, n = [1e3, 1e4] }";
    study.sweep(&format!("name = 'one'\nestimators = 'hybrid'\n{grid}"), "one");
    study.sweep(&format!("name = 'two'\nestimators = {{ name = 'hybrid', degree = 6 }}\n{grid}"), "two");
    study.sweep(&format!("level = 0.8\n{grid}"), "level");
    study.sweep(&format!("bounds = 'any'\n{grid}"), "any");
    study.ok("figures one --out alone");
    study.ok("figures any level one one --out pooled --threads 3");
    assert_eq!(study.read("pooled/precision.svg"), study.read("alone/precision.svg"));
    assert!(
        ["precision--level-0.8.svg", "precision--bounds-any.svg"]
            .iter()
            .all(|name| names(&study, "pooled").contains(&name.to_string()))
    );
    study.ok("figures one two --out namesakes");
    assert!(study.read("namesakes/risk-vs-rate.svg").contains("hybrid (two)"));
}

#[test]
fn labels_stay_text() {
    let study = Study::new();
    let estimators = HOSTILE.map(|label| format!("{{ name = 'minimax', label = '{label}' }}")).join(", ");
    study.sweep(&format!("name = '<b>n</b>'\nestimators = [{estimators}]\npatterns = {{ kind = 'ties', label = '@<b>' }}\ngrid = {{ d = 4, epsilon = 1, n = 1e5 }}"), "r");
    study.ok("figures r");
    study.ok("report r");
    for text in [study.read("r/figures/coverage.svg"), study.read("r/report.html"), study.ok("table r").out] {
        assert!(text.contains("&lt;b&gt;a&amp;b") && !text.contains("<b>"));
    }
    assert!(study.ok("table r").out.contains(r"x\|y \\z{}"));
    assert!(study.ok("table r --format latex").out.contains(r"\textless{}b\textgreater{}a\&b\_\%"));
    study.write("t.csv", study.ok("table r --format csv").out);
    let expected = [HOSTILE[0], "'=1+1", HOSTILE[2]].map(|label| vec![label.to_string(), "'@<b>".into()]);
    assert_eq!(read_table(&study.path("t.csv"), &["estimator", "pattern"]), expected);
}

#[test]
fn ratios_have_the_delta_methods_standard_errors() {
    let study = Study::new();
    study.sweep("estimators = ['minimax', 'paper']\npatterns = 'ties'\ngrid = { d = 30, epsilon = 1, n = 1e6 }", "r");
    study.write("t.csv", study.ok("table r --format csv --versus paper").out);
    let table = read_table(&study.path("t.csv"), &["mse_ratio", "mse_ratio_mcse"]);
    let [ours, theirs] = [0, 1]
        .map(|row| study.summary("r")[row].mse)
        .map(|mse| (mse.value.unwrap(), mse.mcse.unwrap() / mse.value.unwrap()));
    assert_close(table[0][0].parse().unwrap(), ours.0 / theirs.0, 0.02);
    assert_close(table[0][1].parse().unwrap(), ours.0 / theirs.0 * ours.1.hypot(theirs.1), 0.17);
    assert_eq!(table[1], ["1.000", "0.000"]);

    study.sweep("estimators = 'plug-in'\npatterns = [{ kind = 'constant', theta = 0.4 }, 'ties']\ngrid = { d = 30, epsilon = 1, n = 1e6 }", "r");
    study.write("t.csv", study.ok("table r --format csv --worst").out);
    assert_eq!(read_table(&study.path("t.csv"), &["pattern"]), [["ties"]]);
}

/// The class of the verdict of each claim, in order, for the paper's own model or else the first.
fn verdicts(results: Vec<Results>) -> Vec<(String, String)> {
    let page = report(&Pool::new(results)).unwrap();
    let lines = page.lines().filter_map(|line| {
        Some((
            line.strip_prefix("<tr><td>")?.split(" <em>").next()?.split('<').next()?,
            line.split_once("class=\"verdict ")?.1.split('"').next()?,
        ))
    });
    let mut verdicts: Vec<_> = lines.map(|(claim, verdict)| (claim.to_string(), verdict.to_string())).collect();
    verdicts.dedup_by(|a, b| a.0 == b.0);
    verdicts
}

fn scale(row: &mut SummaryRow, factor: f64) {
    for measured in [&mut row.mse, &mut row.raw_mse] {
        (measured.value, measured.mcse) =
            (measured.value.map(|value| factor * value), measured.mcse.map(|mcse| factor * mcse));
    }
}

#[test]
fn every_claim_stands_on_the_shipped_results_and_fails_on_a_planted_fault() {
    let sound = verdicts(shipped());
    assert!(
        sound.len() == 23 && sound.iter().all(|(_, verdict)| ["held", "trivial"].contains(&verdict.as_str())),
        "{sound:?}"
    );
    let plants: [fn(&mut SummaryRow); 5] = [
        |row| scale(row, if row.family == "minimax" { 1e3 * row.t * row.epsilon } else { 1.0 }),
        |row| scale(row, 1.0 / (row.d as f64).powi(2)),
        |row| (row.coverage.value, row.length.value) = (Some(f64::from(u8::from(row.family == "plug-in"))), Some(1e-9)),
        |row| row.lower_bound = Some(1.0),
        |row| row.channel_bound = row.channel_bound.map(|bound| bound / 2.0),
    ];
    // No row enters a verdict on an order. Their faults are planted beside their rules.
    let pool = Pool::new(shipped());
    let mut judged = claims(&pool);
    judged.dedup_by_key(|claim| claim.statement);
    let is_of_an_order = |claim: &JudgedClaim| claim.basis == Basis::NormalLimit && !claim.rule.contains("worst_mse");
    let mut failed: Vec<_> = judged.iter().map(is_of_an_order).collect();
    assert_eq!(failed.iter().filter(|is_exempt| **is_exempt).count(), 7);
    for plant in plants {
        let mut results = shipped();
        results.iter_mut().flat_map(|results| &mut results.rows).for_each(plant);
        failed.iter_mut().zip(verdicts(results)).for_each(|(failed, (_, verdict))| *failed |= verdict == "failed");
    }
    assert!(
        failed.iter().all(|failed| *failed),
        "{:?}",
        sound.iter().zip(failed).filter(|pair| !pair.1).collect::<Vec<_>>()
    );
}

/// The measured claim's false alarms are those of the channel check: about 0.1% at most.
#[test]
fn the_claims_on_the_channels_bound_fail_on_either_side_and_need_the_bound() {
    let study = Study::new();
    study.sweep("grid = { d = [16, 64, 256], epsilon = 1, t = { scale = 16, d-power = 2, log-power = 1 } }", "r");
    let rulings = |factor: Option<f64>| {
        let mut results = Results::open(&study.path("r")).unwrap();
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
    for name in ["reach", "risk-vs-bound"] {
        assert!(study.read(&format!("r/figures/{name}.svg")).contains("s bound"), "{name}");
    }
}
