//! Verdicts, on sound results and on results with a planted fault.

use welfare_sweep::{Check, Results, SummaryRow, Verdict, check};

use crate::{Study, number};

#[test]
fn coverage_at_ties_is_as_the_manual_says() {
    let study = Study::new();
    study.ok("init ties");
    study.ok("sweep ties.toml");
    let findings: Vec<_> = study
        .ok("check results/ties --json")
        .json()
        .into_iter()
        .filter(|finding| finding["check"] == "coverage")
        .collect();
    for finding in &findings {
        let (d, verdict) = (number(finding, "d"), finding["verdict"].as_str().unwrap());
        match finding["interval"].as_str().unwrap() {
            "wald" => assert_eq!(verdict, "fail"),
            "paper" => assert_eq!(verdict, "vacuous"),
            _ if d >= 256.0 && number(finding, "n") >= 16.0 * d * d * (1.0 + d.ln()) => {
                assert!(verdict == "pass" && number(finding, "length") < 0.25)
            }
            _ if finding["regime"] == "saturated" => assert!(["coarse", "vacuous"].contains(&verdict)),
            _ => assert!(number(finding, "coverage") >= 0.9),
        }
    }
    assert!(
        ["saturated", "intermediate", "dense"]
            .iter()
            .all(|regime| findings.iter().any(|finding| finding["regime"] == *regime))
    );
    assert_eq!(study.run("check results/ties --strict").status, 1);

    let text = study.read("ties.toml");
    study.sweep(&text.replace(r#", expect-fail = ["coverage"]"#, ""), "uncontrolled");
    assert_eq!(study.run("check uncontrolled").status, 1);
}

#[test]
fn a_control_that_never_fails_is_a_failure_and_few_replicates_decide_nothing() {
    let study = Study::new();
    let text = "replicates = 10\nestimators = [{ name = 'minimax', expect-fail = ['coverage'] }]\ngrid = { d = 16, epsilon = 1, n = 1e6 }";
    study.sweep(text, "r");
    let idle = study.run("check r");
    assert!(idle.status == 1 && idle.out.contains("did not fail anywhere"));
    study.sweep(&text.replace("'coverage'", ""), "r");
    assert!(study.ok("check r").out.contains("undecided"));
    assert_eq!(study.run("check r --strict").status, 1);
}

#[test]
fn the_tuned_estimators_attain_the_rate_and_the_plug_in_does_not() {
    let study = Study::new();
    let text = "replicates = 1500\nestimators = ['minimax', 'calibrated', 'plug-in', 'paper']\npatterns = 'least-favourable'\n\
                grid = { d = [256, 1024, 4096], epsilon = 1, t = { scale = 16, d-power = 2, log-power = 1 } }\ncheck = { rate-band = [0.01, 4] }";
    study.sweep(text, "r");
    for finding in study.run("check r --json").json().iter().filter(|finding| finding["check"] == "rate") {
        assert_eq!(
            finding["verdict"] == "pass",
            finding["estimator"] == "minimax" || finding["estimator"] == "calibrated",
            "{finding}"
        );
    }
    // The predicted ratios are 46, 137 and 22, each over six standard errors above its mark.
    let risks: Vec<_> = study.summary("r")[8..].iter().map(|row| row.mse.value.unwrap()).collect();
    assert!(risks[2] > 40.0 * risks[0] && risks[3] > 120.0 * risks[0] && risks[2] > 12.0 * risks[1], "{risks:?}");

    // The band can be changed in the folder, and nothing else can.
    study.write("r/experiment.toml", text.replace("[0.01, 4]", "[0.01, 0.02]"));
    assert!(
        study
            .run("check r --json")
            .json()
            .iter()
            .any(|finding| finding["estimator"] == "minimax" && finding["verdict"] == "fail")
    );
    study.write("r/experiment.toml", text.replace("1500", "1600"));
    assert!(study.run("check r").messages.contains("unfinished"));
}

fn failures(results: &Results, kind: Check, plant: impl Fn(&mut SummaryRow)) -> usize {
    let mut planted = [results.clone()];
    planted[0].rows.iter_mut().for_each(plant);
    check(&planted).iter().filter(|finding| finding.check == kind && finding.verdict == Verdict::Fail).count()
}

/// Sound results fail either check with a chance of about 0.1%.
#[test]
fn planted_faults_fail_and_sound_results_do_not() {
    let study = Study::new();
    study.sweep("replicates = 20_000\npatterns = ['ties', { kind = 'ramp', theta = 0.5 }]\ngrid = { d = [2, 50], epsilon = 1, n = 1e6 }", "r");
    let results = Results::open(&study.path("r")).unwrap();
    assert_eq!(failures(&results, Check::Agreement, |_| {}) + failures(&results, Check::Coverage, |_| {}), 0);
    for factor in [0.9, 1.1] {
        assert_eq!(
            failures(&results, Check::Agreement, |row| row.raw_mse.value = row.raw_mse.value.map(|mse| factor * mse)),
            4
        );
    }
    assert_eq!(
        failures(&results, Check::Agreement, |row| row.raw_bias.value =
            Some(row.predicted_bias.unwrap() + 0.05 * row.predicted_mse.unwrap().sqrt())),
        4
    );
    assert_eq!(failures(&results, Check::Coverage, |row| row.coverage.value = Some(0.89)), 4);
    assert_eq!(failures(&results, Check::Coverage, |row| row.coverage.value = Some(0.897)), 0);
}

/// The first cell's risk is mostly a pilot miss of chance 3·10⁻⁵, which most of these runs never see.
#[test]
fn rare_events_and_tiny_trials_raise_no_false_alarm() {
    let study = Study::new();
    let text = "replicates = 2000\npatterns = ['ties', { kind = 'constant', theta = { from = 0.3, to = 0.5, count = 20 } }, { kind = 'ties', baseline = 0.75 }]\n\
                [[grid]]\nd = 16\nepsilon = 1\nn = 400_000\n\
                estimators = { name = 'hybrid', degree = 8, radius = 4.5, threshold = 1, baseline-share = 0.1, pilot-share = 0.3 }\n\
                [[grid]]\nd = [2, 5]\nepsilon = [0.2, 8]\nn = [2, 3, 11, 300]\nestimators = ['minimax', 'plug-in', 'polynomial', 'cross-fit', 'softmax', 'no-data']";
    for engine in ["counts", "participants"] {
        let text = if engine == "counts" {
            text.into()
        } else {
            text.replace("400_000", "2000").replace("count = 20", "count = 2")
        };
        study.sweep(&format!("engine = '{engine}'\n{text}"), engine);
        assert_eq!(failures(&Results::open(&study.path(engine)).unwrap(), Check::Agreement, |_| {}), 0, "{engine}");
    }
}

#[test]
fn strict_fails_if_any_folder_has_nothing_simulated() {
    let study = Study::new();
    let grid = "patterns = 'ties'\ngrid = { d = 16, epsilon = 1, n = 1e7 }";
    study.sweep(grid, "run");
    study.sweep(&format!("replicates = 0\n{grid}"), "predicted");
    study.ok("check run --strict");
    assert!(study.ok("check predicted").out.contains("nothing was simulated"));
    for arguments in ["predicted", "run predicted", "predicted --json"] {
        let outcome = study.run(&format!("check --strict {arguments}"));
        assert!(outcome.status == 1 && (outcome.out + &outcome.messages).contains("predicted: nothing was simulated"));
    }
}

#[test]
fn planted_faults_in_the_bounds_fail() {
    let study = Study::new();
    let grid = "grid = { d = [16, 256], epsilon = 1, n = 1e7 }";
    for lists in ["replicates = 0", "replicates = 0\npatterns = 'ties'", "replicates = 50\nestimators = 'plug-in'"] {
        study.sweep(&format!("{lists}\n{grid}"), "r");
        let results = Results::open(&study.path("r")).unwrap();
        let failing = |plant: fn(&mut SummaryRow)| failures(&results, Check::Bounds, plant);
        let rows = results.rows.len();
        assert_eq!(failing(|_| {}), 0);
        assert_eq!(failing(|row| row.worst_mse = row.worst_mse.map(|value| value / 10.0)), rows);
        assert_eq!(failing(|row| row.lower_bound = row.lower_bound.map(|value| value * 1e4)), rows);
        assert_eq!(failing(|row| row.lower_bound = row.lower_bound.map(|value| value * 1.01)), rows);
        assert_eq!(failing(|row| row.length_lower_bound = row.length_lower_bound.map(|value| value * 1.01)), rows);
        let worst_cases =
            results.rows.iter().filter(|row| row.kind == welfare_core::PatternKind::LeastFavourable).count();
        assert_eq!(failing(|row| row.worst_mse = row.worst_mse.map(|value| value * 1.1)), worst_cases);
        let certified = results.rows.iter().filter(|row| row.family == "minimax").count();
        assert_eq!(failing(|row| row.radius = row.length_lower_bound.map(|length| length / 4.0)), certified);
        let measured = results.rows.iter().filter(|row| row.replicates > 0).count();
        assert_eq!(failing(|row| row.raw_mse.value = row.raw_mse.value.map(|mse| 100.0 * mse)), measured);
    }
}

#[test]
fn the_channel_check_fails_on_either_side() {
    let study = Study::new();
    let lists = "replicates = 4000\nestimators = ['minimax', 'plug-in']\npatterns = ['least-favourable', 'hardest']";
    study.sweep(&format!("{lists}\ngrid = {{ d = [256, 1024], epsilon = 1, n = 2e8 }}"), "r");
    let results = Results::open(&study.path("r")).unwrap();
    let failing = |plant: fn(&mut SummaryRow)| failures(&results, Check::Channel, plant);
    assert!(results.rows.len() == 12 && results.rows[2].pattern == "hardest(low)");
    assert_eq!(failing(|_| {}), 0);
    assert_eq!(failing(|row| row.channel_bound = row.channel_bound.map(|bound| bound * 1.5)), 2);
    assert_eq!(failing(|row| row.channel_bound = row.channel_bound.map(|bound| bound / 1.5)), 2);
    assert_eq!(failing(|row| row.raw_mse.value = row.raw_mse.value.map(|mse| mse / 1000.0)), 4);
}

/// At ties these risks are under a tenth of the worst, so only the radius gives the fault away.
#[test]
fn a_small_worst_mse_fails_far_from_the_worst_case() {
    let study = Study::new();
    let estimators = "estimators = ['no-data', { name = 'cross-fit', interval = 'certified' }]";
    study.sweep(
        &format!("replicates = 0\npatterns = 'ties'\n{estimators}\ngrid = {{ d = 4096, epsilon = 1, n = 1e10 }}"),
        "r",
    );
    let results = Results::open(&study.path("r")).unwrap();
    assert!(results.rows.iter().all(|row| row.predicted_mse.unwrap() < row.worst_mse.unwrap() / 10.0));
    assert_eq!(failures(&results, Check::Bounds, |row| row.worst_mse = row.worst_mse.map(|value| value / 10.0)), 2);
}

#[test]
fn the_bounds_hold_in_the_shipped_results_and_in_every_model() {
    let study = Study::new();
    let grid = "replicates = 0\ngrid = { d = [2, 40], epsilon = [0.1, 9], n = [2, 50, 1e9] }";
    let patterns = "patterns = ['ties', 'least-favourable', { kind = 'least-favourable', baseline = 0.7 }]";
    let models = [
        format!("{patterns}\nestimators = ['plug-in', 'cross-fit', 'baseline-only', 'no-data']"),
        format!("{patterns}\nbounds = 'any'\ntreatment-probability = 0.2\nestimators = ['plug-in', 'no-data']"),
        format!("{patterns}\ntarget = 'ate'\nlevel = 0.5\nestimators = ['mean', 'no-data']"),
        "target = 'paired-tv'\nestimators = ['plug-in', 'no-data']".into(),
    ];
    for (number, model) in models.iter().enumerate() {
        study.sweep(&format!("{model}\n{grid}"), &format!("r{number}"));
        study.ok(&format!("check r{number}"));
    }
    let shipped = crate::files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/../../results").as_ref());
    let summaries: Vec<_> = shipped.iter().filter(|path| path.ends_with("summary.parquet")).collect();
    assert!(!summaries.is_empty());
    for summary in summaries {
        let results = Results::open(summary.parent().unwrap()).unwrap();
        assert_eq!(failures(&results, Check::Bounds, |_| {}), 0, "{summary:?}");
    }
}
