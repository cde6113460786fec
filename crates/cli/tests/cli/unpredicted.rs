//! Rows that lack predictions, a radius, an interval or lower bounds, and labels across folders.

use welfare_core::{Interval, PatternKind};
use welfare_figures::{Pool, TableFormat, TableOptions, draw, report, table};
use welfare_sweep::{Check, Measured, Results, Review, SummaryRow, Verdict};

use crate::Study;

const NONE: Measured = Measured { value: None, mcse: None };

/// The results of `minimax`, with its rows turned into those of a user's estimator, `mine`.
fn as_a_users(mut results: Results) -> Results {
    results.exhibits = Default::default();
    results.rows.retain(|row| row.kind != PatternKind::LeastFavourable);
    for row in &mut results.rows {
        (row.estimator, row.family, row.interval) =
            ("mine".into(), SummaryRow::EXTERNAL_FAMILY.into(), Interval::External);
        [row.radius, row.worst_mse, row.predicted_bias, row.predicted_mse] = [None; 4];
        [row.least_predicted_mse, row.predicted_squared_error_sd, row.predicted_tail] = [None; 3];
    }
    results
}

fn swept(study: &Study, folder: &str, text: &str) -> Results {
    study.sweep(text, folder);
    Results::open(&study.path(folder)).unwrap()
}

fn text(n: &str) -> String {
    format!(
        "replicates = 200\nestimators = 'minimax'\npatterns = ['ties', 'least-favourable']\n\
         grid = {{ d = [2, 16], epsilon = 1, n = {n} }}\ncheck = {{ rate-band = [1e-9, 4] }}"
    )
}

#[test]
fn a_users_rows_get_every_check_that_needs_no_prediction() {
    let mut pooled = [as_a_users(swept(&Study::new(), "r", &text("1e6")))];
    let count = |pooled: &[Results], check, verdict| {
        let findings = Review::new(pooled, false).findings;
        findings
            .iter()
            .filter(|finding| finding.row.is_some() && (finding.check, finding.verdict) == (check, verdict))
            .count()
    };
    assert_eq!(Check::ALL.map(|check| count(&pooled, check, Verdict::Pass)), [2, 0, 2, 2, 0]);
    assert!(Review::new(&pooled, true).passes());
    pooled[0].rows[0].coverage.value = Some(0.5);
    pooled[0].rows[1].length.value = Some(0.4);
    assert_eq!([Verdict::Fail, Verdict::Coarse].map(|verdict| count(&pooled, Check::Coverage, verdict)), [1, 1]);
    (pooled[0].rows[0].coverage, pooled[0].rows[0].length) = (NONE, NONE);
    assert!(Review::new(&pooled, false).passes());
}

#[test]
fn a_users_rows_reach_figures_tables_and_the_report() {
    let study = Study::new();
    let built_in = swept(&study, "a", &text("[1e5, 1e6, 1e7]"));
    // At ties alone, and in designs that no built-in estimator was run in.
    let users = as_a_users(swept(&study, "b", &text("[2e5, 2e6, 2e7]")));
    let lacks: [fn(&mut SummaryRow); 4] = [
        |_| {},
        |row| (row.coverage, row.length) = (NONE, NONE),
        |row| (row.lower_bound, row.length_lower_bound) = (None, None),
        |row| {
            (row.replicates, [row.bias, row.mse, row.raw_bias, row.raw_mse, row.coverage, row.length]) = (0, [NONE; 6])
        },
    ];
    for lack in lacks {
        let mut users = users.clone();
        users.rows.iter_mut().for_each(lack);
        for pooled in [vec![users.clone()], vec![built_in.clone(), users.clone()]] {
            let pool = Pool::new(pooled);
            let options = TableOptions { versus: Some("mine".into()), worst: true, ..TableOptions::default() };
            let rows = table(&pool, TableFormat::Csv, &options).unwrap().text;
            assert_eq!(rows.matches(",mine,external").count(), 6, "{rows}");
            assert!(report(&pool).unwrap().contains("mine"));
            let drawings = draw(&pool).unwrap().drawings;
            let shown =
                drawings.iter().any(|one| one.name == "risk-vs-rate" && one.caption.contains("A user's estimator"));
            assert_eq!(shown, users.rows[0].replicates > 0);
        }
    }
}

#[test]
fn a_built_in_estimator_refuses_the_external_interval_and_no_error_offers_it() {
    let study = Study::new();
    let risk = |interval| {
        study.run(&format!("risk --n 1e6 --d 4 --epsilon 1 --estimator {{name='plug-in',interval='{interval}'}}"))
    };
    risk("external").assert_refused(&["`plug-in` cannot have interval"]);
    let unknown = risk("other");
    unknown.assert_refused(&["certified, bias-aware, wald, paper"]);
    assert!(!unknown.messages.contains("external"));
}

#[test]
fn digests_tell_only_customised_namesakes_apart() {
    let first = swept(&Study::new(), "r", &text("1e6"));
    for (customised, are_apart) in
        [([false, false], false), ([true, false], true), ([false, true], true), ([true, true], true)]
    {
        let mut pooled = vec![first.clone(), first.clone()];
        pooled[1].exhibits.definitions.insert("minimax".into(), "of another format".into());
        for (results, is_customised) in pooled.iter_mut().zip(customised) {
            results.exhibits.customised.extend(is_customised.then(|| "minimax".into()));
        }
        let rows = table(&Pool::new(pooled), TableFormat::Csv, &TableOptions::default()).unwrap().text;
        assert_eq!(rows.contains("minimax ("), are_apart, "{customised:?}");
    }
}
