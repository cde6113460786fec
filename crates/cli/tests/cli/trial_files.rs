//! Trial files that could be misread, or that have an unusual form. The small ones in `tests/cases` are made up.

use std::path::Path;

use welfare_tables::{Column, Kind, ParquetWriter};

use crate::{Study, assert_close, copy_folder, number, read_table};

fn case(name: &str) -> Study {
    let study = Study::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name), &study.path(""));
    study
}

impl Study {
    fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old));
        self.write(name, self.read(name).replace(old, new));
    }

    #[track_caller]
    fn assert_tabulates(&self, file: &str, words: &str) {
        let messages = self.ok(&format!("tabulate protocol.toml {file}")).messages;
        assert!(messages.contains(words), "{file}: {messages}");
    }

    fn write_numbers(&self, name: &str, columns: &[(&str, &[f64])]) {
        let schema: Vec<_> = columns.iter().map(|column| (column.0.into(), Kind::Float, false)).collect();
        let mut writer = ParquetWriter::new(Vec::new(), name.as_ref(), &schema, false).unwrap();
        writer.write(columns[0].1.len(), columns.iter().map(|column| Column::Floats(column.1.into()))).unwrap();
        self.write(name, writer.finish(&[]).unwrap());
    }
}

/// The estimates may stray by seven times their worst RMSE: a false alarm once in 10¹⁰ runs.
#[test]
fn arms_that_contradict_the_protocol_are_refused_until_it_states_their_chances() {
    let study = case("chance-by-stratum");
    study.run("privatize protocol.toml trial.csv --out r.csv").assert_refused(&["g = a", "100 of 500", "g = b"]);
    assert!(!study.path("r.csv").exists());
    study.assert_tabulates("trial.csv", "stratum 1 (g = b): 400 of 500");

    let (text, fingerprint) =
        (study.read("trial.csv"), |study: &Study| study.ok("protocol protocol.toml --json").json().remove(0));
    study.write("trial.csv", text.clone() + &text.split_once('\n').unwrap().1.repeat(199));
    study.ok("privatize protocol.toml trial.csv --out wrong.csv --allow-unbalanced");
    let (text, json) =
        (study.run("estimate protocol.toml wrong.csv"), study.run("estimate protocol.toml wrong.csv --json"));
    assert!(text.status == 1 && text.out.contains("another chance of treatment") && !text.out.contains("Guarantee"));
    assert!(json.status == 1 && json.json()[0]["outside_range"] == true && number(&json.json()[0], "ci_lower") > 1.1);

    let before = fingerprint(&study);
    study.edit("protocol.toml", "levels", "treatment-probability = [0.2, 0.8]\nlevels");
    let after = fingerprint(&study);
    assert!(after["fingerprint"] != before["fingerprint"] && after.get("treatment_probability").is_none());
    assert_eq!(after["treatment_probabilities"], serde_json::json!([0.2, 0.8]));
    study.ok("privatize protocol.toml trial.csv --out r.csv");
    let result = &study.run("estimate protocol.toml r.csv --json").json()[0];
    let reach = 7.0 * number(result, "worst_mse").sqrt();
    assert!(reach < 0.05 && (number(result, "estimate") - 0.9).abs() < reach && number(result, "gain") < reach);

    study.edit("protocol.toml", "0.2, 0.8", "0.2");
    study.run("protocol protocol.toml").assert_refused(&["each of the 2 levels"]);
}

#[test]
fn rows_that_are_skipped_in_one_arm_count_against_the_balance() {
    let study = case("ditto-marks");
    study.write("trial.csv", format!("g,arm,y\n{}", "a,1,1\na,0,NA\na,1,0\na,0,0\nb,1,1\nb,0,1\n".repeat(200)));
    study.run("privatize protocol.toml trial.csv --out r.csv").assert_refused(&["g = a", "400 of 600"]);
}

#[test]
fn stray_quotation_marks_are_refused_and_real_fields_of_several_lines_are_not() {
    let study = case("ditto-marks");
    study.run("tabulate protocol.toml trial.csv").assert_refused(&["line 3", "quotation mark"]);
    let strays = [
        "site,g,arm,y\n\",a,1,1\n\",b,0,0\n",
        "g,arm,y,site\na,1,1,\"\nb,0,0,\"\n",
        "g;site;arm;y\r\na;\";1;1\r\nb;\"York\";0;0\r\n",
        "g,site,arm,y\na,\"Leeds,1,1\nb,pipe of 5\",0,0\n",
        "g,site,ward,arm,y\na,\",\",1,1\n",
    ];
    for text in strays {
        study.write("trial.csv", text);
        study.run("tabulate protocol.toml trial.csv").assert_refused(&["line 2", "quotation mark"]);
    }
    let note = "\"1 High St, Leeds, UK, Earth\nflat 2, rear, left, up\"";
    for text in
        ["site,g,arm,y\n@,a,1,1\n@,b,0,0\n", "g,site,arm,y\na,@,1,1\nb,@,0,0\n", "g,arm,y,site\na,1,1,@\nb,0,0,@"]
    {
        study.write("trial.csv", text.replace('@', note));
        study.assert_tabulates("trial.csv", "2 participants");
    }
}

#[test]
fn a_number_with_two_readings_needs_a_decimal_mark() {
    let study = case("thousands");
    study.run("tabulate protocol.toml trial.tsv").assert_refused(&[
        "line 4",
        "2.279 with",
        "2279 with",
        "decimal-mark",
    ]);
    study.write("settled.tsv", study.read("trial.tsv") + "12.5\t1\t0\n");
    study.assert_tabulates("settled.tsv", "nobody falls in: g from 1000");
    study.write("commas.csv", study.read("trial.tsv").replace('\t', ";").replace('.', ","));
    study.run("tabulate protocol.toml commas.csv").assert_refused(&["2.279 with", "2279 with"]);

    let fingerprint = study.ok("protocol protocol.toml --json").json()[0]["fingerprint"].clone();
    study.edit("protocol.toml", "epsilon", "decimal-mark = ','\nepsilon");
    study.assert_tabulates("trial.tsv", "welfare 1.00000, baseline 0.50000, gain 0.50000");
    study.run("tabulate protocol.toml settled.tsv").assert_refused(&["12.5", "decimal-mark"]);
    assert_eq!(study.ok("protocol protocol.toml --json").json()[0]["fingerprint"], fingerprint);

    // A score that cannot be in the thousands has one reading.
    let study = case("lower-is-better");
    study.edit("trial.csv", "1,2,a", "1,2.000,a");
    study.assert_tabulates("trial.csv", "welfare 0.75000");
}

#[test]
fn a_quoted_level_matches_as_text_and_a_number_by_value() {
    let study = case("codes");
    study.run("tabulate protocol.toml trial.csv").assert_refused(&["line 3", "250.10", "protocol lists"]);
    study.write("zeros.csv", "arm,y,g\n1.0,1,250.1\n0.00,0,250.1\n1,0,401.0\n0,1.0,401\n");
    study.write_numbers(
        "typed.parquet",
        &[("arm", &[1.0, 0.0, 1.0, 0.0]), ("y", &[1.0, 0.0, 0.0, 1.0]), ("g", &[250.1, 250.1, 401.0, 401.0])],
    );
    study.assert_tabulates("zeros.csv", "welfare 1.00000");
    study.assert_tabulates("typed.parquet", "welfare 1.00000");
    study.edit("zeros.csv", "401\n", "0401\n");
    study.run("tabulate protocol.toml zeros.csv").assert_refused(&["0401"]);

    study.edit("protocol.toml", "\"250.1\"", "250.1");
    study.assert_tabulates("trial.csv", "welfare 1.00000");
    study.edit("protocol.toml", "250.1", "'250.1', '250.10'");
    study.assert_tabulates("trial.csv", "one arm only, which are written as ties: 2");
    study.run("tabulate protocol.toml typed.parquet").assert_refused(&["stored as a number", "250.10"]);
}

#[test]
fn fingerprints_are_those_that_were_released() {
    let study = case("codes");
    study.edit(
        "protocol.toml",
        r#"["250.1", "401"]"#,
        r#"["250.10", "01", 7.50, "1e3", "Süd  X", true, "12345678901234567890"]"#,
    );
    study.edit(
        "protocol.toml",
        "success = [\"1\"]\nfailure = [\"0\"]",
        "range = [-1, 2.5]\nskip = ['', '-99.0', 'NaN']",
    );
    assert_eq!(study.ok("protocol protocol.toml --json").json()[0]["fingerprint"], "p436026e0288af103");
}

#[test]
fn a_score_may_be_better_when_lower_and_may_be_capped() {
    let study = case("lower-is-better");
    study.assert_tabulates("trial.csv", "welfare 0.75000");
    study.assert_tabulates("trial.csv", "score of 2.5");
    study.write("trial.csv", format!("arm,y,g\n{}", "1,2,a\n0,6,a\n1,5,b\n0,3,b\n".repeat(5000)));
    study.ok("privatize protocol.toml trial.csv --out r.csv");
    let result = &study.ok("estimate protocol.toml r.csv --json").json()[0];
    assert_close(number(&result["score"], "ci_lower"), 10.0 - 10.0 * number(result, "ci_upper"), 1e-12);
    assert_close(number(&result["score"], "gain"), 10.0 * number(result, "gain"), 1e-12);

    let study = case("above-range");
    let refusal = study.run("tabulate protocol.toml trial.csv");
    refusal.assert_refused(&["250", "cap = true"]);
    assert!(!refusal.messages.contains("skip"));
    study.edit("protocol.toml", "range", "cap = true\nrange");
    study.assert_tabulates("trial.csv", "welfare 0.65000");
    study.assert_tabulates("trial.csv", "count as its end: 1");
}

#[test]
fn a_missing_value_can_be_a_stratum_beside_cuts() {
    let study = case("missing-covariate");
    study.assert_tabulates("trial.csv", "welfare 1.00000");
    study.write("table.csv", study.ok("tabulate protocol.toml trial.csv").out);
    let third = (1.0f64 / 3.0).to_string();
    let expected = ["g below 65", "g from 65", "g = NA"].map(|words| [words, &third]);
    assert_eq!(read_table(&study.path("table.csv"), &["description", "weight"]), expected);

    study.edit("protocol.toml", "\"NA\"", "'', -99");
    study.write_numbers("t.parquet", &[("arm", &[1.0; 3]), ("y", &[1.0; 3]), ("g", &[f64::NAN, -99.0, 70.0])]);
    study.assert_tabulates("t.parquet", "nobody falls in: g below 65\n");
}

#[test]
fn other_forms_of_file_are_read_or_named() {
    let study = case("file-forms");
    study.edit("protocol.toml", "epsilon", "channel = 'Signs'\nOBJECTIVE = 'MSE'\nEpsilon");
    study
        .write("aligned.txt", "Our trial\n  arm   y  g\n    1   1  a\n    0   0  \"a\"\n    1   0  b \n    0   1  b\n");
    study.write("joined.csv", "arm,y,g\n1,1,a\n0,0,a\n\u{feff}G,arm,y,site\nb,1,0,x\nb,0,1,x\n");
    study.write_numbers("parts/g=a/0.parquet", &[("arm", &[1.0, 0.0]), ("y", &[1.0, 0.0])]);
    study.write_numbers("parts/g=b/0.parquet", &[("y", &[0.0, 1.0]), ("arm", &[1.0, 0.0])]);
    study.write("parts/_SUCCESS", "");
    let files = [
        "trial.xlsx",
        "trial.csv.gz",
        "utf16.txt",
        "spaces.txt",
        "aligned.txt",
        "joined.csv",
        "brotli.parquet",
        "parts",
    ];
    for file in files {
        study.assert_tabulates(file, "4 participants");
        study.assert_tabulates(file, "welfare 1.00000, baseline 0.50000, gain 0.50000");
    }
    study.write("parts/more.csv", "");
    study.write("short.csv.gz", &std::fs::read(study.path("trial.csv.gz")).unwrap()[..40]);
    let refused = [
        ("rownames.tsv", "row.names = FALSE"),
        ("trial.dta", "Stata"),
        ("trial.SAV", "SPSS"),
        ("trial.sas7bdat", "SAS"),
        ("trial.rds", "write.csv"),
        ("trial.xlsx --sheet other", "no sheet `other`"),
        ("parts", "more.csv"),
        ("short.csv.gz", "short.csv.gz"),
    ];
    for (file, words) in refused {
        study.run(&format!("tabulate protocol.toml {file}")).assert_refused(&[words]);
    }
}
