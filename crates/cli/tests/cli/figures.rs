//! Figures and tables.

use crate::{Study, assert_close, read_table};

const HOSTILE: [&str; 3] = ["<b>a&b_%</b>", "=1+1", "x|y \\z{}"];

fn names(study: &Study, folder: &str) -> Vec<String> {
    study.snapshot(folder).into_keys().map(|path| path.to_str().unwrap().into()).collect()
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
