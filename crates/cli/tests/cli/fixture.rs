//! Results and reports that released versions wrote. Every later version must open them whole.
//! Never rewrite a fixture: a new format adds a folder beside them.

use std::path::Path;

use crate::{Study, assert_close, copy_folder, number};

fn fixture(format: u32) -> Study {
    let study = Study::new();
    copy_folder(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}")),
        &study.path(""),
    );
    study
}

#[test]
fn results_of_format_1_open_whole() {
    let study = fixture(1);
    assert_eq!(study.ok("table results --format csv").out, study.read("table.csv"));
    assert!(study.ok("status results").out.contains("finished\nrows: 4 of 4 done\nreplicates: 120 of 120 done"));
    assert_eq!(study.replicates("results").len(), 120);
    for command in ["check", "figures", "report"] {
        assert!(!study.ok(&format!("{command} results")).messages.contains("warning"));
    }
    // A sweep does the work again, and the cells keep their names and their draws.
    // Without a second rule the intervals are the same too.
    let before = study.replicates("results");
    let experiment = study.read("small.toml").replace("\"minimax\"", "{ name = 'minimax', second-rule = false }");
    study.write("small.toml", experiment);
    study.ok("sweep small.toml --out results");
    assert_eq!(study.replicates("results"), before);
}

#[test]
fn results_of_format_2_open_whole() {
    let study = fixture(2);
    let rows: Vec<_> = study.summary("results").iter().map(|row| serde_json::to_value(row).unwrap()).collect();
    let then: Vec<serde_json::Map<_, _>> = serde_json::from_str(&study.read("summary.json")).unwrap();
    assert!(
        rows.len() == 8 && rows.iter().zip(&then).all(|(now, then)| then.iter().all(|(key, value)| now[key] == *value))
    );
    assert!(study.ok("status results").out.contains("finished\nrows: 8 of 8 done\nreplicates: 240 of 240 done"));
    for command in ["check", "figures", "report", "table"] {
        assert!(!study.ok(&format!("{command} results")).messages.contains("warning"));
    }
    // Stored records are read, and their keys are found, for as long as no version is raised.
    let before = study.replicates("results");
    std::fs::remove_dir_all(study.path("results/replicates")).unwrap();
    assert!(study.ok("sweep small.toml --out results").messages.contains("0 fits made, 0 replicates drawn"));
    assert_eq!(study.replicates("results"), before);
}

#[test]
fn reports_of_format_1_open_whole() {
    let study = fixture(1);
    for channel in ["hadamard", "signs"] {
        for ending in ["csv", "parquet"] {
            let then: serde_json::Value =
                serde_json::from_str(&study.read(&format!("{channel}.{ending}.json"))).unwrap();
            let now =
                &study.ok(&format!("estimate {channel}.toml {channel}.{ending} --estimator plug-in --json")).json()[0];
            assert_eq!(now["n"], then["n"]);
            assert_close(number(now, "raw_estimate"), number(&then, "raw_estimate"), 1e-12);
        }
    }
}
